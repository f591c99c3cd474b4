import json
import os
import pty
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HARD_CASES, NEWS, found, marked

import nestner
from nestner import Document
from nestner.render import draw

TEXT = "The Bank of Peru hired Ana."
ENTITIES = [("Bank of Peru", "ORG"), ("Peru", "LOC"), ("Ana", "PER")]


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ([TEXT], ""),
        ([], TEXT),
        (["-"], json.dumps({"text": TEXT})),
        (["--input", "texts/a.txt"], ""),
        (["--input", "texts"], ""),
    ],
)
def test_tag_writes_json_lines_to_a_pipe(cli, model, tmp_path, arguments, stdin):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.txt").write_text(TEXT)
    record = json.loads(cli("tag", *arguments, "--model", model, stdin=stdin.encode()).stdout)
    assert record["text"] == TEXT
    assert [(TEXT[e["start"] : e["end"]], e["label"]) for e in record["entities"]] == ENTITIES


def test_tag_draws_on_a_terminal(model):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "nestner", "tag", TEXT, "--model", model]
    subprocess.run(command, stdout=terminal, check=True, env=os.environ | {"NO_COLOR": "1"})
    assert os.read(reader, 4096).decode().splitlines() == [
        "The Bank of Peru hired Ana.",
        "    ━━━━━━━━━━━━ ORG   ━━━ PER",
        "            ━━━━ LOC",
    ]


def drawn(document, width=80):
    return [line.plain for line in draw(document, width)]


def test_drawing_follows_wide_characters_and_wrapped_lines():
    assert drawn(marked("李明在[LOC 上海]")) == ["李明在上海", "      ━━━━ LOC"]
    assert drawn(marked("It is at the [ORG Bank of [LOC Peru]]"), width=24) == [
        "It is at the Bank of",
        "             ━━━━━━━ ORG",
        "Peru",
        "━━━━ ORG",
        "━━━━ LOC",
    ]


def test_drawing_passes_no_control_characters():
    document = Document("\x1b[2J[red]a", [nestner.Entity(0, 1, "\x1b[1m")])
    assert drawn(document) == ["\ufffd[2J[red]a", "━ \ufffd[1m"]


@settings(derandomize=True, deadline=None)
@given(st.text("ab上😀 \t\r\n", max_size=200))
def test_drawing_shows_all_the_text(text):
    assert "".join("".join(drawn(Document(text), 20)).split()) == "".join(text.split())


def test_evaluate_agrees_on_a_model_and_on_its_output(cli, model, tmp_path):
    nestner.write([*HARD_CASES, marked("[LOC It] rained all day.")], tmp_path / "gold.jsonl")
    cli("tag", "--input", "gold.jsonl", "--model", model, "--output", "tagged.jsonl")
    direct = json.loads(cli("evaluate", "gold.jsonl", "--model", model, "--json").stdout)
    stored = json.loads(
        cli("evaluate", "gold.jsonl", "--predicted", "tagged.jsonl", "--json").stdout
    )
    assert direct == stored
    assert (direct["precision"], direct["recall"]) == (1, 19 / 20)
    table = cli("evaluate", "gold.jsonl", "--model", model, "--train", NEWS).stdout
    assert all(part in table for part in ["95.00", "GENE", "nested", "unseen", "1 missed"])


def test_tag_reads_a_column_and_passes_the_others_through(cli, model, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"id;año;body\n7;=1;{TEXT}\n".encode("cp1252"))
    reading = ["--input", "a.csv", "--text-field", "body", "--encoding", "cp1252"]
    cli("tag", *reading, "--model", model, "--output", "b.csv")
    [document] = nestner.read(tmp_path / "b.csv")
    assert (document.id, document.meta, found(document)) == ("7", {"año": "=1"}, ENTITIES)
    renamed = cli("convert", "b.csv", "-", "--label", "ORG=FIRM", "--label", "*=").stdout
    assert [entity["label"] for entity in json.loads(renamed)["entities"]] == ["FIRM"]


def test_convert(cli, tmp_path, news):
    assert cli("convert", NEWS, "brat", "--to", "brat").returncode == 0
    assert "cannot hold document ids: 60" in cli("convert", "brat", "a.conll").stderr
    assert list(map(found, nestner.read(tmp_path / "a.conll")))[1] == found(news[1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.jsonl", "--out", "m"], "absent.jsonl: There is no such file"),
        (["train", NEWS, "--out", "m", "--set", "epochs"], "KEY=VALUE"),
        (["train", NEWS, "--out", "m", "--config", "a.toml"], "a.toml: Unknown setting 'epoch'"),
        (["train", NEWS, "--out", "."], "current folder"),
        (["tag", "Ana", "--model", "absent"], "absent: Not a model"),
        (["tag", "--input", ".", "--output", "a.toml"], "part of the input"),
        (["evaluate", NEWS], "--model DIR or --predicted"),
        (["convert", NEWS, "out.xyz"], "--to"),
        (["convert", NEWS, "-", "--from", "json"], "Did you mean 'jsonl'"),
    ],
)
def test_a_mistake_exits_with_its_cause(cli, tmp_path, arguments, message):
    (tmp_path / "a.toml").write_text("epoch = 3")
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
