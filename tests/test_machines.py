"""A Ray cluster, and training in two processes. Both run on this machine alone."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from support import HARD_CASES, SMALL, STORED, documented, found, saved

import nestner
from nestner import Document, NestnerError
from nestner.formats.options import Options
from nestner.integrations.shards import UnreadableError, find_shards, read_shard

PROGRAMS = Path(sys.executable).parent
# Ray would replace 127.0.0.1 by the address that other machines can reach.
LOOPBACK = "127.0.0.2"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def stop(process):
    family = [process, *process.children(recursive=True)]
    process.terminate()
    for survivor in psutil.wait_procs(family, timeout=5)[1]:
        survivor.kill()


@pytest.fixture
def cluster(monkeypatch):
    """The address of two nodes with a core each, and their processes."""
    port, folder = free_port(), tempfile.mkdtemp()  # pytest's paths are too long for a socket.
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    monkeypatch.setenv("RAY_TMPDIR", folder)
    start = [PROGRAMS / "ray", "start", "--block", f"--node-ip-address={LOOPBACK}", "--num-cpus=1"]
    start += ["--object-store-memory=200000000", "--min-worker-port=0", "--max-worker-port=0"]
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        nodes = []
        for role in (
            ["--head", f"--port={port}", "--include-dashboard=false"],
            [f"--address={LOOPBACK}:{port}"],
        ):
            unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
            node = psutil.Popen([*start, *role], stdout=subprocess.PIPE, text=True, env=unbuffered)
            stack.callback(stop, node)
            assert any("runtime started" in line for line in node.stdout)
            nodes.append(node)
        yield f"{LOOPBACK}:{port}", nodes


def taggers(nodes):
    found = []
    for process in (child for node in nodes for child in node.children(recursive=True)):
        with suppress(psutil.Error):
            found += [process] * ("_Tagger" in " ".join(process.cmdline()))
    return found


def test_a_cluster_that_loses_a_worker_gives_what_one_process_gives(cluster, cli, tmp_path):
    (address, nodes), model = cluster, STORED / "span-1"
    texts = [Document(f"The Bank of Peru hired Ana {n} times. " * 25, id=n) for n in range(720)]
    for index in range(5):
        nestner.write(texts[index::6], tmp_path / f"abstracts/{index}.jsonl")
    nestner.write(texts[5::6], tmp_path / "abstracts/more/5.parquet")
    with (tmp_path / "abstracts/1.jsonl").open("a") as file:
        file.write('{"text": 7}\n{"text": "Ana", "id": "last"}\n')
    saved(tmp_path, "abstracts/empty.jsonl", "")
    _, *arguments = documented("machines.md", "nestner tag", ADDRESS=address, **{"my-model": model})

    command = [sys.executable, "-m", "nestner", *arguments]
    with subprocess.Popen(command, cwd=tmp_path) as driver:
        while not ((tmp_path / "tagged/0.jsonl").exists() and taggers(nodes)):
            assert driver.poll() is None
            time.sleep(0.05)
        assert not (tmp_path / "tagged/more/5.jsonl").exists()
        taggers(nodes)[-1].kill()
    assert driver.returncode == 0

    expected = nestner.load(model).pipe(
        nestner.read(tmp_path / "abstracts", skip_bad=True, text_only=True)
    )
    assert list(nestner.read(tmp_path / "tagged")) == list(expected)
    rejected = json.loads((tmp_path / "tagged/.nestner/1.rejected").read_text())
    assert (rejected["place"].endswith("1.jsonl:121"), "text" in rejected["reason"]) == (True, True)

    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "tagged").rglob("*")}
    assert "7 of 7 files are already tagged" in cli(*arguments).stderr
    assert written == {path: path.stat().st_mtime_ns for path in (tmp_path / "tagged").rglob("*")}


def shard(folder, source="in", to="jsonl", recipe="a"):
    return find_shards(folder / source, folder / "out", format=None, to=to, recipe=recipe)[0]


def copy(one):
    one.store(read_shard(one.source, one.source.parent, None, Options(text_only=True)))


def test_a_rerun_redoes_what_changed_and_replaces_only_its_own_output(tmp_path):
    for name in ("in", "other"):
        nestner.write(Document("Ana"), tmp_path / name / "a.jsonl")
    copy(shard(tmp_path))
    assert (shard(tmp_path).is_done, shard(tmp_path, recipe="b").is_done) == (True, False)
    for change in ({"source": "other"}, {"source": "out/a.jsonl"}, {"to": "parquet"}):
        with pytest.raises(NestnerError, match="not from an earlier run"):
            shard(tmp_path, **change)
    nestner.write(Document("Peru"), tmp_path / "in/a.jsonl")
    assert not shard(tmp_path).is_done


def test_bad_lines_are_set_aside_but_a_file_that_cannot_be_read_is_not_done(tmp_path):
    (tmp_path / "in").mkdir()
    path = saved(tmp_path, "in/a.jsonl", b'[1]\n{"text": "a"}\n{"text": "\xe9"}\n{"text": "b"}\n')
    first = shard(tmp_path)
    copy(first)
    assert [document.text for document in nestner.read(tmp_path / "out")] == ["a", "b"]
    assert len(first.rejected.read_text().splitlines()) == 2
    for spoil in (lambda: path.write_text('{"body": "a"}'), path.unlink):
        spoil()
        with pytest.raises(UnreadableError):
            copy(first)
        assert (first.is_done, len(list(nestner.read(tmp_path / "out")))) == (False, 2)


@pytest.mark.parametrize(
    ("files", "output", "cause"),
    [
        (["in/a.jsonl"], "-", "--output DIR"),
        (["in/a.jsonl"], "in/out", "outside the input"),
        (["in/a.jsonl", "in/a.parquet"], "out", "both become"),
        (["in/a.jsonl", "out/a.jsonl"], "out", "not from an earlier run"),
    ],
)
def test_a_job_that_would_lose_a_file_is_refused(run, files, output, cause):
    for name in files:
        nestner.write(Document("Ana"), name)
    with pytest.raises(NestnerError, match=cause):
        run(
            "tag",
            "--input",
            "in",
            "--model",
            STORED / "span-1",
            "--ray",
            "auto",
            "--output",
            output,
        )


def test_threads_are_refused_with_ray_rather_than_ignored(run):
    with pytest.raises(NestnerError, match="Leave out --threads"):
        run("tag", "--input", "in", "--ray", "auto", "--threads", "2", "--output", "out")


# Stands in for the package's __main__. Each process saves what it holds when it exports.
SPY = """
import os, pathlib
from nestner.cli import main
from nestner.training.span.trainee import SpanTrainee
from nestner.training.trainee import stored_weights

def export(self, export=SpanTrainee.export):
    pathlib.Path("weights" + os.environ["RANK"]).write_bytes(stored_weights(self.network))
    return export(self)

SpanTrainee.export = export
main()
"""


def test_two_processes_end_with_the_same_weights_and_exact_prototypes(tmp_path):
    import numpy as np

    from nestner.analysis.probe import mentions
    from nestner.recognizer import open_model

    corpus = HARD_CASES[:4]
    nestner.write(corpus, tmp_path / "train.jsonl")
    saved(tmp_path, "spy.py", SPY)
    settings = [
        f"--set={name}={value}"
        for name, value in (SMALL | {"epochs": 40, "batch_words": 20}).items()
    ]
    program, launch, *rest = documented("machines.md", "accelerate launch", nestner="spy")
    command = [PROGRAMS / program, launch, f"--main_process_port={free_port()}", *rest, *settings]
    command += ["--dev", "train.jsonl", "--preset", "span-light", "--set=device=cpu"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("2 processes share each batch") == 1
    stored = [
        (tmp_path / name).read_bytes()
        for name in ("weights0", "weights1", "my-model/model.safetensors")
    ]
    assert len(set(stored)) == 1

    model = open_model(tmp_path / "my-model")
    assert list(map(found, model.tag(corpus))) == list(map(found, corpus))
    vectors = [(entity.label, vector) for _, entity, vector in mentions(model, corpus)]
    means = [
        np.mean([v for label, v in vectors if label == own], axis=0) for own in model.spec.labels
    ]
    np.testing.assert_allclose(model.spec.prototypes, means, atol=1e-4)
