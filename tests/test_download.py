"""Downloading, from a local server."""

import logging
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from support import DATA

import nestner
from nestner import NestnerError
from nestner.corpora.catalogue import Corpus, File, describe
from nestner.corpora.fetch import fetch

# The checksums are from `git hash-object`.
CORPUS = Corpus(
    "owner/name/commit",
    "Under a licence.",
    [
        File("train/a.txt", "ce013625030ba8dba906f756967f9e9ca394464a"),
        File("test/b.txt", "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"),
    ],
)


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (content := self.server.files.get(Path(self.path).name)) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)


@pytest.fixture
def host(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("NESTNER_CACHE", str(tmp_path / "cache"))
    server = serve(Host)
    server.asked, server.files = [], {"a.txt": b"hello\n", "b.txt": b""}
    return server


def test_files_are_fetched_once_and_the_licence_is_shown(host, tmp_path, caplog):
    caplog.set_level(logging.INFO, logger="nestner")
    for out in (tmp_path / "first", tmp_path / "first", tmp_path / "second"):
        assert fetch(CORPUS, out, mirror=host.url) == [out / "train", out / "test"]
        assert (out / "train/a.txt").read_text() == "hello\n"
    assert host.asked == ["/owner/name/commit/a.txt", "/owner/name/commit/b.txt"]
    assert "Under a licence." in caplog.text


@pytest.mark.parametrize(("content", "message"), [(b"other", "checksum differs"), (None, "404")])
def test_a_bad_file_writes_nothing_and_a_rerun_goes_on(host, tmp_path, content, message):
    host.files["b.txt"] = content
    with pytest.raises(NestnerError, match=f"b.txt: .*{message}"):
        fetch(CORPUS, tmp_path / "out", mirror=host.url)
    assert not (tmp_path / "out").exists()
    host.asked, host.files["b.txt"] = [], b""
    fetch(CORPUS, tmp_path / "out", mirror=host.url)
    assert host.asked == ["/owner/name/commit/b.txt"]


def test_a_damaged_cache_is_mended_and_an_edited_file_is_spared(host, tmp_path):
    fetch(CORPUS, tmp_path / "out", mirror=host.url)
    for path in (tmp_path / "out/train/a.txt", *(tmp_path / "cache").rglob("ce01*")):
        path.write_text("mine")
    with pytest.raises(NestnerError, match="Another file is already here"):
        fetch(CORPUS, tmp_path / "out", mirror=host.url)
    fetch(CORPUS, tmp_path / "again", mirror=host.url)
    assert [(tmp_path / name / "train/a.txt").read_text() for name in ("out", "again")] == [
        "mine",
        "hello\n",
    ]


def test_litbank_is_split_by_the_order_of_its_books():
    books = sorted(
        (Path(file.target) for file in describe("litbank").files[::2]), key=lambda path: path.name
    )
    assert [path.parent.name for path in books] == [
        *["train"] * 4,
        "dev",
        *["train"] * 4,
        "test",
    ] * 10


def test_genia_refuses_other_files_than_its_own(host, cli):
    host.files = {"train.json": b"[]"}
    done = cli("download", "genia", "--mirror", host.url)
    assert done.returncode == 1
    assert "CC BY 3.0" in done.stderr
    assert "data/genia/train.json: This is not the pinned file" in done.stderr


@pytest.mark.skipif(not DATA.is_dir(), reason="the public corpora are not beside the project")
@pytest.mark.parametrize(("name", "sizes"), [("litbank", [80, 10, 10]), ("gum", [84, 12, 12])])
def test_the_real_files_pass_their_checksums(host, cli, tmp_path, name, sizes):
    host.files = {path.name: path.read_bytes() for path in (DATA / name).rglob("*.*")}
    splits = cli("download", name, "--mirror", host.url).stdout.split()
    assert [len(list(nestner.read(tmp_path / split, text_only=True))) for split in splits] == sizes
