"""Text as users bring it."""

import itertools
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FILLER, HARD_CASES, found

import nestner
from nestner import Document, Entity, NestnerError


@pytest.mark.parametrize("gold", HARD_CASES, ids=lambda document: ascii(document.text[:24]))
def test_each_hard_case_is_learned_and_found_in_raw_text(recognizer, gold):
    tagged = recognizer(gold.text)
    assert tagged.text == gold.text
    assert tagged.entities == gold.entities
    assert all(0 < entity.score <= 1 for entity in tagged.entities)


@pytest.mark.parametrize(
    "text",
    [FILLER * 2000 + "Then Ana left.", "a," * 600 + " Ana left."],
    ids=["sentences", "one sentence"],
)
def test_a_name_at_the_end_of_a_long_text_is_found(recognizer, text):
    start = text.index("Ana")
    assert recognizer(text).entities == [Entity(start, start + 3, "PER", "Ana")]


def test_blank_texts_each_give_a_document(recognizer):
    documents = list(recognizer.pipe(["", " ", "Ana"]))
    assert [document.text for document in documents] == ["", " ", "Ana"]
    assert [found(document) for document in documents] == [[], [], [("Ana", "PER")]]


def test_spacing_does_not_change_the_entities(recognizer):
    assert found(recognizer("Cells  bound anti - CD28\tbeads .")) == [("CD28", "GENE")]


def test_entities_keep_to_the_words_that_a_document_gives(recognizer):
    text = "Cells bound anti-CD28 beads."
    whole = [(0, 5), (6, 11), (12, 21), (22, 28)]
    split = [(0, 5), (6, 11), (12, 17), (17, 21), (22, 28)]
    assert found(recognizer(Document(text, words=whole))) == []
    assert found(recognizer(Document(text, words=split))) == [("CD28", "GENE")]
    stuck = Document("We grew E. coli overnight.", words=[(0, 2), (3, 7), (8, 15), (16, 26)])
    assert found(recognizer(stuck)) == [("E. coli", "BUG")]
    stuck = Document("The Bank of Peru hired Ana.", words=[(0, 22), (23, 27)])
    assert found(recognizer(stuck)) == [("Ana", "PER")]


def test_a_document_keeps_its_id_and_meta_but_not_its_entities(recognizer):
    tagged = recognizer(Document("Ana", [Entity(0, 1, "OLD")], "d1", meta={"year": 1}))
    assert (tagged.id, tagged.meta, found(tagged)) == ("d1", {"year": 1}, [("Ana", "PER")])


def test_pipe_is_lazy(recognizer):
    endless = (f"Ana {number}" for number in itertools.count())
    first = itertools.islice(recognizer.pipe(endless), 300)
    assert [document.text for document in first] == [f"Ana {number}" for number in range(300)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [("Ana", "many texts"), ([None], "must be a str"), (["a\ud83d"], "offset 1")],
)
def test_wrong_input_is_refused(recognizer, texts, message):
    with pytest.raises(NestnerError, match=message):
        list(recognizer.pipe(texts))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text() | st.sampled_from([case.text for case in HARD_CASES]), max_size=5))
def test_any_text_is_unchanged_and_tagged_alike_alone_and_in_a_batch(recognizer, texts):
    for text, document in zip(texts, recognizer.pipe(texts), strict=True):
        assert document.text == text
        assert document == recognizer(text)
        assert all(text[entity.start : entity.end] == entity.text for entity in document.entities)


def test_tagging_imports_no_training_library(model):
    program = (
        "import sys, nestner;"
        f"assert nestner.load({str(model)!r})('Ana').entities;"
        "print({'torch', 'transformers', 'accelerate', 'safetensors'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_command_line_starts_without_heavy_libraries():
    program = "import sys, nestner.cli; print({'rich', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_every_public_name_resolves():
    assert all(getattr(nestner, name).__name__ == name for name in nestner.__all__)


@pytest.mark.parametrize("space", "\u00a0\u0085\u2009\u2028\u3000")
def test_a_wide_space_before_a_full_stop_reads_like_a_plain_one(recognizer, space):
    text = "Plan B . The Bank of Peru hired Ana. A ."
    assert recognizer(text.replace(" .", f"{space}.")).entities == recognizer(text).entities
