"""Building gazetteers, against a local SPARQL engine behind a server that misbehaves."""

import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

import pytest
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

from nestner import NestnerError
from nestner.wikidata import service
from nestner.wikidata.lists import PAPER_CLASSES, build_lists

GRAPH = r"""
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
wd:Q901 wdt:P279 wd:Q515 ; rdfs:label "a class"@en .
wd:Q902 wdt:P279 wd:Q901 .
wd:Q903 wdt:P279 wd:Q902 .
wd:Q7 wdt:P31 wd:Q515 ; rdfs:label "Oslo"@en ; skos:altLabel "Christiania"@en .
wd:Q17 wdt:P31 wd:Q515 ; rdfs:label "Munich"@en, "München"@de .
wd:Q27 wdt:P31 wd:Q901 ; rdfs:label "New\nYork"@en .
wd:Q30 wdt:P31 wd:Q902 ; rdfs:label "Lima"@mul .
wd:Q31 wdt:P31 wd:Q903 ; rdfs:label "Too Deep"@en .
"""
CITIES = "Christiania\nLima\nMunich\nNew York\nOslo\n"
FAULTS = {
    "gateway": lambda body: (504, {}, b""),
    "java": lambda body: (500, {}, b"java.util.concurrent.TimeoutException"),
    "trace": lambda body: (200, {}, body[:-3] + b"\njava.util.concurrent.TimeoutException"),
    "cut": lambda body: (200, {"Content-Length": len(body)}, body[:-9]),
    "empty": lambda body: (200, {}, b"{}"),
}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        [query] = form["query"]
        self.server.queries.append(query)
        self.server.agent = self.headers["User-Agent"]
        body = self.server.store.query(query).serialize(format=QueryResultsFormat.JSON)
        status, headers, body = self.server.spoil(query, body) or (200, {}, body)
        self.send_response(status)
        for name, value in ({"Content-Type": "application/sparql-results+json"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(serve, monkeypatch):
    server = serve(Endpoint)
    server.store, server.queries, server.waits = Store(), [], []
    server.spoil = lambda query, body: None
    server.store.load(GRAPH, RdfFormat.TURTLE)
    monkeypatch.setattr(service, "sleep", server.waits.append)
    return server


@pytest.fixture
def build(server, tmp_path):
    def run(classes=None, language="en"):
        client = service.Service(server.url, None)
        build_lists(tmp_path, classes or {"city": "Q515"}, language, client)
        return (tmp_path / "city.txt").read_text()

    return run


def test_the_command_builds_the_papers_classes(server, cli, tmp_path):
    prefixes = GRAPH[: GRAPH.index("wd:Q901")]
    for name, id in PAPER_CLASSES.items():
        if name != "city":
            item = f'wd:{id}00 wdt:P31 wd:{id} ; rdfs:label "A {name}"@en .'
            server.store.load(prefixes + item, RdfFormat.TURTLE)
    done = cli("gazetteer", "lists", "--endpoint", server.url, "--contact", "a@example.org\r\nX: y")
    lists = {path.name: path.read_text() for path in (tmp_path / "lists").iterdir()}
    assert lists == {f"{name}.txt": f"A {name}\n" for name in PAPER_CLASSES} | {"city.txt": CITIES}
    assert len(lists) == 14
    assert "city.txt: 5 names" in done.stderr
    assert re.fullmatch(r"nestner/[\d.]+ \(a@example.org%0D%0AX: y\)", server.agent)


def test_any_class_and_language(build):
    assert build(language="de") == "Lima\nMünchen\n"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_query_that_is_too_large_is_split_until_nothing_is_missing(server, build, fault):
    server.spoil = lambda _, body: body.count(b'"xml:lang"') > 2 and FAULTS[fault](body)
    assert build() == CITIES
    assert any('"Q7"' in query for query in server.queries)
    assert min(server.waits) >= 2  # At most 30 errors a minute.


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [(429, {"Retry-After": 120}, 120), (429, {}, 60), (503, {}, 2.5), (504, {"Retry-After": 9}, 9)],
)
def test_it_waits_as_it_is_told_and_asks_again(server, build, status, headers, wait):
    server.spoil = lambda *_: len(server.queries) == 1 and (status, headers, b"")
    assert build() == CITIES
    assert (server.waits, server.queries[0]) == ([wait], server.queries[1])


def test_a_stopped_build_writes_no_list_and_asks_nothing_twice(server, build, tmp_path):
    def spoil(query, body):
        if is_down and len(server.queries) > 5:
            return 502, {}, b""
        return body.count(b'"xml:lang"') > 2 and FAULTS["trace"](body)

    server.spoil, is_down = spoil, True
    with pytest.raises(NestnerError, match="No answer in 6 tries: HTTP 502"):
        build()
    assert not list(tmp_path.glob("*.txt"))
    answered, server.queries, is_down = server.queries[:5], [], False
    assert build() == CITIES
    assert not set(answered) & set(server.queries)
    server.queries = []
    assert (build(), server.queries) == (CITIES, [])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda query, body: "P31" in query and FAULTS["cut"](body),
            "6 tries: The reply broke off",
        ),
        (lambda *_: (403, {}, b""), "refused a query: HTTP 403"),
        (lambda *_: (200, {"Content-Type": "text/html"}, b"<p>"), "text/html, not SPARQL"),
    ],
)
def test_a_hopeless_service_gives_an_error_and_no_list(server, build, tmp_path, spoil, message):
    server.spoil = spoil
    with pytest.raises(NestnerError, match=message):
        build()
    assert not list(tmp_path.glob("*.txt"))
    assert len(server.queries) < 20


@pytest.mark.parametrize(
    ("classes", "language", "message"),
    [
        ({"city": "Q1 } #"}, "en", "not a plain name and a Wikidata id"),
        ({"../city": "Q515"}, "en", "not a plain name"),
        ({"city": "Q515"}, 'en")', "not a language code"),
        ({"city": "Q404"}, "en", "no instances"),
    ],
)
def test_a_mistake_is_named(build, tmp_path, classes, language, message):
    with pytest.raises(NestnerError, match=message):
        build(classes, language)
    assert not list(tmp_path.iterdir())


def test_an_empty_class_does_not_stop_the_others(build, tmp_path):
    with pytest.raises(NestnerError, match="for none=Q404"):
        build({"none": "Q404", "city": "Q515"})
    assert (tmp_path / "city.txt").read_text() == CITIES


def test_wikidatas_own_service_needs_a_contact():
    with pytest.raises(NestnerError, match="Add --contact"):
        service.Service(None, None)
