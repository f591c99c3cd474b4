"""What is written reads back, here and in other tools, or its loss is reported."""

import csv
import json
import random
import tracemalloc

import pytest
import seqeval.metrics
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin
from support import HARD_CASES, found, marked, saved

import nestner
from nestner import Document, Entity, NestnerError
from nestner.formats import WRITERS

READ_BACK = [format for format in WRITERS if format != "html"]

TOKENISED = {"tokens", "conll"}
WITH_FRAGMENTS = {"jsonl", "brat", "csv", "parquet"}
GAPPED = Document("T and B cells", [Entity(0, 13, "A", fragments=((0, 1), (8, 13)))])


def unspaced(document):
    return "".join(document.text.split()), sorted(
        ("".join(text.split()), label) for text, label in found(document)
    )


@st.composite
def annotated(draw):
    text = draw(st.text("ab-.é😀上#O='\",;| \t\r\n", max_size=20))
    solid = [index for index, char in enumerate(text) if not char.isspace()]
    ends = (
        st.lists(st.sampled_from(solid), min_size=2, max_size=2).map(sorted)
        if solid
        else st.nothing()
    )
    spans = draw(st.lists(st.tuples(ends, st.sampled_from("AB")), max_size=5 if solid else 0))
    return Document(text, [Entity(first, last + 1, label) for (first, last), label in spans])


@pytest.mark.parametrize("format", READ_BACK)
@settings(derandomize=True, deadline=None, max_examples=50)
@given(documents=st.just(HARD_CASES) | st.lists(annotated(), min_size=1, max_size=3))
def test_text_and_entities_survive_every_format(tmp_path_factory, format, documents):
    path = tmp_path_factory.mktemp("trip") / "out"
    nestner.write(documents, path, format)
    again = list(nestner.read(path, format))
    assert list(map(unspaced, again)) == list(map(unspaced, documents))
    if format not in TOKENISED:
        assert [(one.text, one.entities) for one in again] == [
            (one.text, one.entities) for one in documents
        ]


@pytest.mark.parametrize("format", sorted(set(READ_BACK) - {"brat"}))
def test_no_documents_make_an_empty_file_of_the_format(tmp_path, format):
    nestner.write([], tmp_path / "out", format)
    assert list(nestner.read(tmp_path / "out", format)) == []


@pytest.mark.parametrize("format", READ_BACK)
def test_fragments_survive_or_are_reported(tmp_path, caplog, format):
    nestner.write(GAPPED, tmp_path / "out", format)
    [again] = nestner.read(tmp_path / "out", format)
    assert again.entities == (GAPPED.entities if format in WITH_FRAGMENTS else [])
    assert ("discontinuous" in caplog.text) == (format not in WITH_FRAGMENTS)


@pytest.mark.parametrize("format", READ_BACK)
def test_meta_survives_or_is_reported(tmp_path, caplog, format):
    details = {"concept": "MeSH:D1", "Negated": True, "note": "see me"}
    document = Document("Ana", [Entity(0, 3, "A", meta=details)], "d", meta={"year": "1922"})
    nestner.write(document, tmp_path / "out", format)
    [again] = nestner.read(tmp_path / "out", format)
    assert (again.entities == document.entities) != ("meta of entities" in caplog.text)
    assert (again.meta == document.meta) != ("meta of documents" in caplog.text)
    assert (again.id == "d") != ("document ids" in caplog.text)


def test_parquet_keeps_the_types_of_fields(tmp_path):
    metas = [{"n": 1, "mixed": 1, "deep": {"a": [1]}, "huge": 2**70}, {"n": 2, "mixed": "1"}]
    documents = [Document("a", id=id, meta=meta) for id, meta in enumerate(metas)]
    nestner.write(documents, tmp_path / "a.parquet")
    assert list(nestner.read(tmp_path / "a.parquet")) == documents


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "'=1"])
def test_no_cell_is_a_formula(tmp_path, text):
    document = Document(text, id=text, meta={text.strip(): text, "number": "-1.5"})
    nestner.write(document, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        header, row = csv.reader(file)
    assert [header[3], *row] == [
        f"'{text.strip()}",
        f"'{text}",
        f"'{text}",
        "[]",
        f"'{text}",
        "-1.5",
    ]
    assert next(nestner.read(tmp_path / "a.csv")) == document


def test_spacy_opens_the_docbin(tmp_path, caplog):
    nestner.write(HARD_CASES, tmp_path / "a.spacy")
    docs = list(DocBin().from_disk(tmp_path / "a.spacy").get_docs(spacy.blank("en").vocab))
    for doc, document in zip(docs, HARD_CASES, strict=True):
        assert doc.text == document.text
        assert [(span.text, span.label_) for span in doc.spans["sc"]] == found(document)
    assert [span.text for span in docs[0].ents] == ["Bank of Peru", "Ana"]
    assert "nested entities in doc.ents" in caplog.text


def test_seqeval_scores_the_conll_output_as_evaluate_does(tmp_path):
    chance = random.Random(0)

    def sentence():
        marks = [chance.choice(["w", "[A w]", "[B w]"]) for _ in range(8)]
        return marked(" ".join(marks).replace("] [A", "", chance.randrange(2)))

    gold, predicted = ([sentence() for _ in range(40)] for _ in range(2))
    columns = []
    for documents in (gold, predicted):
        nestner.write(documents, tmp_path / "a.conll")
        blocks = (tmp_path / "a.conll").read_text().split("\n\n")
        columns.append([[row.split()[-1] for row in block.splitlines()] for block in blocks])
    assert (
        0
        < seqeval.metrics.f1_score(*columns)
        == pytest.approx(nestner.evaluate(gold, predicted).f1)
    )


def test_label_studio_gets_tasks_with_predictions(tmp_path):
    nestner.write(
        Document("😀 Ana", [Entity(2, 5, "PER", score=0.5)], 7), tmp_path / "a.json", "label-studio"
    )
    [task] = json.loads((tmp_path / "a.json").read_text())
    [result] = task["predictions"][0]["result"]
    assert task["data"] == {"text": "😀 Ana", "id": 7}
    assert result["value"] == {"start": 2, "end": 5, "text": "Ana", "labels": ["PER"]}
    assert (result["type"], result["score"]) == ("labels", 0.5)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.gz", "a.parquet.gz"])
def test_a_name_that_ends_in_gz_is_packed(tmp_path, name):
    nestner.write(HARD_CASES, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b")
    assert list(nestner.read(tmp_path / name)) == HARD_CASES


@pytest.mark.parametrize("format", WRITERS)
def test_a_failed_write_leaves_the_old_file(tmp_path, format):
    path = saved(tmp_path, "a.ann", "old")
    with pytest.raises(NestnerError, match="must be a str"):
        nestner.write((Document(text) for text in ["fine", None]), path, format)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("format", ["jsonl", "csv", "label_studio", "brat"])
def test_converting_holds_a_document_at_a_time(tmp_path, format):
    path = saved(
        tmp_path,
        "a.jsonl",
        [{"text": "a" * 100_000, "entities": [{"start": 0, "end": 1, "label": "A"}]}] * 100,
    )
    tracemalloc.start()
    nestner.write(nestner.read(path), tmp_path / "out", format)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3
