import asyncio
import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import hypothesis
import pytest
import schemathesis
from fastapi.testclient import TestClient
from support import HARD_CASES, STORED, serving

from nestner.formats.jsonl import to_record
from nestner.recognizer import Model, open_model
from nestner.server.app import make_app
from nestner.server.lanes import BusyError, Lanes

TEXT = "The Bank of Peru hired Ana."
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(model):
    with (
        serving(model, "--max-body", "50000") as server,
        httpx.Client(base_url=server.url) as client,
    ):
        yield client


def test_concurrent_clients_get_what_tag_gives(client, recognizer):
    texts = [document.text for document in HARD_CASES] + ["", " "]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda text: client.post("/v1/tag", json={"texts": [text, TEXT]}), texts)
    for text, answer in zip(texts, answers, strict=True):
        expected = list(map(to_record, recognizer.pipe([text, TEXT])))
        for entity in (entity for one in expected for entity in one["entities"]):
            entity["score"] = pytest.approx(entity["score"], abs=1e-3)
        assert answer.json() == {"documents": expected}


def test_it_describes_itself_and_explains(client, recognizer):
    assert client.base_url.host == "127.0.0.1"
    assert client.get("/healthz").json() == {"status": "ok"}
    assert client.get("/v1/model").json()["labels"] == recognizer.labels
    assert client.post("/v1/tag", json={"texts": []}).json() == {"documents": []}
    [span] = client.post("/v1/explain", json={"text": TEXT, "span": [12, 16]}).json()["spans"]
    assert (span["label"], next(iter(span["distances"]))) == ("LOC", "LOC")


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("tag", b'{"text": "a"}', 422, "texts"),
        ("tag", b'{"texts": "a"}', 422, "list"),
        ("tag", b'{"texts": ["a", "\\ud800"]}', 422, "texts[1]"),
        ("tag", b'{"texts": [], "\\ud800": 1}', 422, "body"),
        ("tag", b'{"texts": [', 422, "JSON"),
        ("tag", b"\xff\xfe\xfd", 400, "body"),
        ("tag", b"[" * 40_000, 400, "body"),
        ("tag", b" " * 50_001, 413, "50,000 bytes"),
        ("tag", [b" " * 30_000] * 2, 413, "50,000 bytes"),
        ("explain", b'{"text": "%s"}' % (b"a" * 20_001), 422, "Name a span"),
        ("explain", b'{"text": "a", "span": [0, 9]}', 422, "does not fit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_cause(client, path, body, status, cause):
    answer = client.post(f"/v1/{path}", content=body, headers=JSON)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_form_is_told_to_be_json(client):
    assert "Content-Type" in client.post("/v1/tag", data={"texts": "a"}).json()["detail"]


def test_generated_requests_get_documented_answers(client):
    schema = schemathesis.openapi.from_url(str(client.base_url.join("/openapi.json")))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 4
    checks = [schemathesis.checks.not_a_server_error]
    modes = schemathesis.GenerationMode
    cases = [one.as_strategy(generation_mode=modes.POSITIVE) for one in operations]
    cases += [one.as_strategy(generation_mode=modes.NEGATIVE) for one in operations if one.body]

    @hypothesis.given(hypothesis.strategies.one_of(cases))
    @hypothesis.settings(
        max_examples=60,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    def check(case):
        case.call_and_validate(checks=checks)

    check()


def test_a_token_guards_the_model_and_sigterm_finishes_what_was_accepted():
    body = json.dumps({"texts": [TEXT]}).encode()
    with serving(STORED / "span-1", NESTNER_TOKEN="sesame") as server:
        for path, token, status in [
            ("/v1/model", "", 401),
            ("/v1/model", "Bearer wrong", 401),
            ("/page/draw", "Basic sesame", 401),
            ("/v1/model", "Bearer sesame", 200),
            ("/healthz?text=Ana", "", 200),
            ("/", "", 200),
        ]:
            answer = httpx.get(server.url + path, headers={"Authorization": token})
            assert answer.status_code == status
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as connection:
            connection.sendall(
                b"POST /v1/tag HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer sesame\r\n"
                b"Content-Type: application/json\r\nExpect: 100-continue\r\n"
                b"Content-Length: %d\r\n\r\n" % len(body)
            )
            assert b"100 Continue" in connection.recv(100)
            server.terminate()
            time.sleep(0.5)
            connection.sendall(body)
            assert b'"label":"LOC"' in connection.makefile("rb").read()
        assert (server.wait(), server.stderr.read()) == (0, "")


def test_a_taken_port_is_an_error(cli, client):
    done = cli("serve", "--model", STORED / "span-1", "--port", client.base_url.port)
    assert (done.returncode, "Choose another" in done.stderr) == (1, True)


def stub_client(backend, **limits):
    model = open_model(STORED / "span-1")
    stub = Model(model.codec, lambda arrays: backend() or model.backend(arrays))
    return TestClient(make_app(stub, token=None, max_body=10**6, **limits))


def test_a_full_queue_gives_503():
    release = threading.Event()
    with (
        stub_client(lambda: not release.wait(20), max_queue=1) as client,
        ThreadPoolExecutor(3) as pool,
    ):
        answers = [pool.submit(client.post, "/v1/tag", json={"texts": [TEXT]}) for _ in range(3)]
        while not any(answer.done() for answer in answers):
            time.sleep(0.01)
        release.set()
    assert {answer.result().status_code for answer in answers} == {200, 503}


def test_a_failure_logs_no_text(caplog):
    def fail():
        raise BaseException("Ana")  # As a Rust library's panic is.

    with stub_client(fail, max_queue=1) as client, caplog.at_level(logging.ERROR):
        answer = client.post("/v1/tag", json={"texts": [TEXT]})
    assert answer.status_code == 500
    assert ("RuntimeError" in caplog.text, "Ana" in caplog.text + answer.text) == (True, False)


def test_requests_share_batches_and_a_long_one_holds_up_no_short_one():
    batches, release = [], threading.Event()

    def work(items):
        batches.append(items)
        if "long" in items:
            release.wait(20)
        return [item.upper() for item in items]

    async def scenario():
        lanes = Lanes(work, max_waiting=3)
        long = asyncio.create_task(lanes.submit(["long"], 10**6))
        requests = [lanes.submit(items, 1) for items in (["a"], ["b", "c"], [None], ["d"])]
        *answers, faulty, refused = await asyncio.gather(*requests, return_exceptions=True)
        assert answers == [["A"], ["B", "C"]]
        assert (type(faulty), type(refused), long.done()) == (AttributeError, BusyError, False)
        release.set()
        assert await long == ["LONG"]

    asyncio.run(scenario())
    assert ["a", "b", "c", None] in batches


def test_the_documented_request_works(client):
    page = (Path(__file__).parents[1] / "docs/serving.md").read_text()
    path, body = page.split("curl http://127.0.0.1:8000")[1].split("'")[:2]
    answer = client.post(path.split()[0], content=body, headers=JSON)
    assert answer.json()["documents"][0]["entities"][0]["text"] == "Bank of Peru"
