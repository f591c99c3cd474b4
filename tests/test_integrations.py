"""spaCy and the Hugging Face Hub."""

import json
import pickle
import shutil
import subprocess
import sys
from hashlib import sha256
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
import spacy
from huggingface_hub import ModelCard
from support import STORED

import nestner
from nestner import NestnerError

TEXT = "The Bank of Peru hired Ana."
NESTED = [("Bank of Peru", "ORG"), ("Peru", "LOC"), ("Ana", "PER")]


def pipeline(model, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("nestner", config={"model": str(model), **config})
    return nlp


def named(spans):
    return [(span.text, span.label_) for span in spans]


def test_the_component_fills_spans_and_on_request_ents(model):
    doc, empty = pipeline(model).pipe([TEXT, ""])
    assert (named(doc.spans["nestner"]), doc.ents, len(empty.spans["nestner"])) == (NESTED, (), 0)
    assert doc.spans["nestner"].attrs["scores"] == pytest.approx(
        [entity.score for entity in nestner.load(model)(TEXT).entities], abs=1e-3
    )
    assert named(pipeline(model, set_ents=True)(TEXT).ents) == NESTED[::2]


def test_entities_off_the_tokens_are_reported(model, caplog):
    doc = pipeline(model)("李明在上海工作")
    assert [one["text"] for one in doc.spans["nestner"].attrs["unaligned"]] == ["李明", "上海"]
    assert "do not fall on spaCy's tokens" in caplog.text
    assert (
        spacy.tokens.Doc(doc.vocab).from_bytes(doc.to_bytes()).spans["nestner"].attrs["unaligned"]
    )


def test_a_saved_pipeline_carries_its_model(model, tmp_path):
    nlp = pipeline(shutil.copytree(model, tmp_path / "model"))
    nlp.to_disk(tmp_path / "pipeline")
    packed, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    shutil.rmtree(tmp_path / "model")
    copies = [
        spacy.load(tmp_path / "pipeline"),
        pipeline("gone").from_bytes(packed),
        pickle.loads(pickled),
    ]
    docs = [copy(TEXT) for copy in copies]
    assert [named(doc.spans["nestner"]) for doc in docs] == [NESTED] * 3


def test_the_card_has_the_hubs_metadata(model):
    card = ModelCard.load(model / "README.md").data
    assert (card.library_name, card.pipeline_tag) == ("nestner", "token-classification")


REVISIONS = {"main": "span-1", "flat": "word-1"}
COMMITS = {sha256(name.encode()).hexdigest()[:40]: name for name in REVISIONS.values()}


class Hub(BaseHTTPRequestHandler):
    """Serves one repository, owner/name, with a stored model at each of two revisions."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        parts = urlsplit(self.path).path.removeprefix("/api/models").split("/")[1:]
        owner, name, kind, revision, file = [*parts, "main", "main", ""][:5]
        folder = REVISIONS.get(revision) or COMMITS.get(revision)
        if (owner, name) != ("owner", "name") or not folder:
            self.send_error(404)
            return b""
        commit = next(key for key, one in COMMITS.items() if one == folder)
        files = {path.name: path.read_bytes() for path in (STORED / folder).iterdir()}
        if kind == "resolve":
            self.server.fetched.add(file)
            body = files[file]
        elif kind == "tree":
            entries = [
                {"type": "file", "path": one, "size": len(data), "oid": sha256(data).hexdigest()}
                for one, data in files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            siblings = [{"rfilename": one} for one in files]
            body = json.dumps({"id": "owner/name", "sha": commit, "siblings": siblings}).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass


def test_a_model_comes_from_the_hub_at_its_revision(serve, cli, tmp_path, monkeypatch):
    hub = serve(Hub)
    hub.fetched = set()
    for name, value in {
        "ENDPOINT": hub.url,
        "HUB_CACHE": tmp_path / "cache",
        "HUB_OFFLINE": 0,
    }.items():
        monkeypatch.setenv(f"HF_{name}", str(value))
    program = f"""
import nestner
for revision in (None, "flat"):
    print(len(nestner.load("owner/name", revision=revision)({TEXT!r}).entities))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"3", b"2"]
    assert "model.onnx" in hub.fetched
    assert "model.safetensors" not in hub.fetched
    assert "did not give such a model" in cli("tag", TEXT, "--model", "owner/name@typo").stderr
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert cli("tag", TEXT, "--model", "owner/name@flat").stdout.count("label") == 2


def test_a_slip_in_a_local_path_does_not_ask_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name in ("models/mine", "./other/mine"):
        with pytest.raises(NestnerError, match="Not a model"):
            nestner.load(name)
    with pytest.raises(NestnerError, match="Only a Hub id"):
        nestner.load(STORED / "span-1", revision="v1")
