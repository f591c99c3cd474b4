"""The model inside the package, which answers when no other is named."""

import json
from pathlib import Path

import pytest
from support import found

import nestner

FOLDER = Path(nestner.__file__).with_name("starter")
SENTENCE = "Laura Vidal told the mayor of Oslo about the Bank of Peru."
ENTITIES = [
    ("Laura Vidal", "PER"),
    ("the mayor of Oslo", "PER"),
    ("Oslo", "LOC"),
    ("Bank of Peru", "ORG"),
    ("Peru", "LOC"),
]


@pytest.fixture(scope="module")
def starter():
    return nestner.load()


def named(document):
    return [(entity.text, entity.label) for entity in document.entities]


def test_it_finds_what_the_readme_shows(starter):
    assert starter.labels == ["LOC", "ORG", "PER"]
    assert named(starter(SENTENCE)) == ENTITIES


def test_it_passes_over_pronouns_and_plain_nouns(starter):
    assert named(starter("She told that boy to wait for the doctor at the station.")) == []


def test_a_text_is_tagged_alike_alone_and_among_others(starter, news):
    texts = [document.text for document in news[:12]]
    assert list(map(found, starter.pipe(texts))) == [found(starter(text)) for text in texts]


def test_the_commands_use_it(run):
    tagged = json.loads(run("tag", SENTENCE))["entities"]
    explained = json.loads(run("explain", SENTENCE, "--json"))["spans"]
    for entities in (tagged, explained):
        assert [(entity["text"], entity["label"]) for entity in entities] == ENTITIES


def test_it_is_small():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 30e6


def test_it_has_no_revisions():
    with pytest.raises(nestner.NestnerError, match="Only a Hub id"):
        nestner.load(revision="main")
