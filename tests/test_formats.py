import json

import pytest
import support
from exports import EXPORTS
from support import found, marked

import nestner
from nestner import Document, Entity, NestnerError


def saved(folder, name, content):
    if name.endswith(".ann"):
        (folder / name).with_suffix(".txt").write_text("Bank of Peru")
    return support.saved(folder, name, content)


def test_conll_keeps_its_other_columns(tmp_path):
    [document] = nestner.read(saved(tmp_path, "a.conll", EXPORTS["iob1.train"]))
    assert document.tags == {"pos": ["NN", "IN", "NNP"], "chunk": ["I-NP", "I-PP", "I-NP"]}
    nestner.write([document], tmp_path / "b.conll")
    assert list(nestner.read(tmp_path / "b.conll")) == [document]


@pytest.mark.parametrize(
    "text",
    [
        "Ana studies B-cells.",
        "Take I-95\nor the U-Bahn\n",
        "Type O",
        "Die Preise stiegen laut Bank um\n2,5 Prozent\n",
        "Words, tags, and labels\nare here",
    ],
)
def test_prose_that_ends_like_a_tag_is_text(tmp_path, text):
    assert [document.text for document in nestner.read(saved(tmp_path, "a.txt", text))] == [text]


def test_sparse_layers_and_rare_chunk_types_keep_their_roles(tmp_path):
    rows = "a B-NP _ O\nb B-VP _ O\nc B-NAC B-ORG O\n"
    [document] = nestner.read(saved(tmp_path, "a.conll", rows))
    assert (found(document), list(document.tags)) == ([("c", "ORG")], ["chunk"])


def test_numbers_can_be_words_and_a_phrases_name_a_label(tmp_path):
    documents = nestner.read(saved(tmp_path, "a.conll", "1990 CD B-DATE\n\n2001 CD B-DATE"))
    assert [document.text for document in documents] == ["1990", "2001"]
    nestner.write(document := marked("[ORG Bank of [NP Peru]]"), tmp_path / "a.conll")
    assert next(nestner.read(tmp_path / "a.conll")).entities == document.entities


def test_token_json_writes_a_documents_meta_once(tmp_path):
    document = Document("a b", sentences=[(0, 1), (2, 3)], meta={"lines": [7, 8]})
    nestner.write(document, tmp_path / "a.jsonl", "tokens")
    assert (tmp_path / "a.jsonl").read_text().count("lines") == 1
    assert next(nestner.read(tmp_path / "a.jsonl")).meta == document.meta


def test_brat_fragments_may_come_in_any_order(tmp_path):
    [document] = nestner.read(saved(tmp_path, "a.ann", "T1\tORG 8 12;0 4\tPeru Bank"))
    assert found(document) == [("Bank Peru", "ORG")]


def test_brat_spares_another_text_and_tells_of_other_documents(tmp_path, caplog):
    path = saved(tmp_path, "a.txt", "mine")
    with pytest.raises(NestnerError, match="Another text"):
        nestner.write(Document("new", id="a"), tmp_path, "brat")
    assert path.read_text() == "mine"
    for id in "bc":
        nestner.write(Document("new", id=id), tmp_path, "brat")
    assert "already held 1 other" in caplog.text


def test_a_hash_sign_can_be_a_word(tmp_path):
    [document] = nestner.read(saved(tmp_path, "a.conll", "# O\n#peru B-LOC\n"))
    assert (document.text, found(document)) == ("# #peru", [("#peru", "LOC")])


def test_token_lines_with_one_id_are_one_document(tmp_path):
    lines = [{"doc_id": id, "tokens": [word]} for id, word in ["1a", "1b", "2c"]]
    documents = nestner.read(saved(tmp_path, "a.jsonl", "\n".join(map(json.dumps, lines))))
    assert [(one.id, one.text, one.sentences) for one in documents] == [
        ("1", "a\nb", [(0, 1), (2, 3)]),
        ("2", "c", [(0, 1)]),
    ]


@pytest.mark.parametrize(
    "offsets", ["6 10", "4 8", "7 11"], ids=["plain", "CRLF as one", "with the mark"]
)
def test_brat_offsets_may_be_counted_in_three_ways(tmp_path, offsets):
    saved(tmp_path, "a.ann", f"T1\tLOC {offsets}\tPeru")
    [document] = nestner.read(saved(tmp_path, "a.txt", "\ufeffa\r\nb\r\nPeru"))
    assert document.entities == [Entity(6, 10, "LOC", "Peru")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "a", "entites": []}', ":2: .*'entites'.*'entities'"),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 0}]}', r":1: .*'spans\[0\].end' is missing"),
        ("a.jsonl", '{"tokens": ["a"], "Entities": []}', ":1: .*'Entities'.*'entities'"),
        (
            "a.jsonl",
            '{"text": "a", "entities": [{"start": 0, "end": 9, "label": "A"}]}',
            ":1: .*0-9",
        ),
        (
            "a.jsonl",
            '{"text": "a", "entities": [{"start": 0, "end": 1}]}',
            r"\[0\].label' is missing",
        ),
        ("a.jsonl", '{"text": "a", "words": [[0, 1]], "tags": {"pos": []}}', "0 'pos' tags for 1"),
        ("a.jsonl", '{"text": 7}', ":1: .*'text' is 7"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', ":2: .*not valid JSON"),
        ("a.jsonl", "[" * 10_000, ":1 .*deeper than the limit"),
        (
            "a.jsonl",
            '{"tokens": ["a"], "entities": [{"start": 0, "end": 2, "type": "A"}]}',
            "1 tokens",
        ),
        ("a.jsonl", '{"text": "a"}\n{"text": "é"}'.encode("cp1252"), ":2: .*UTF-8"),
        ("a.txt", "Ana".encode("utf-16"), ":1: .*UTF-8"),
        ("a.jsonl", '{"text": "a", "tokens": ["a"], "entities": []}', ":1: .*could count either"),
        ("a.conll", "#Peru LOC\nb O\n", ":1: 'LOC' is not an entity tag"),
        ("a.conll", "a O\nb\nc O\n", ":2: Expected 2 columns"),
        ("a.conll", "a O O\nb PER O\nc O O\n", ":2: 'PER' is not an entity tag"),
        ("a.ann", "T1\tORG 0 4\tBank\nT2\tLOC 7 11\tPeru", ":2: .*'Peru'.*' Per'"),
        ("a.txt", "1|t|Peru\n1\t-1\t4\tPeru\tLOC\tQ1", ":2: .*not a PubTator line"),
        ("a.tsv", "id\tbody\n1\tAna left\n", ":1: .*--text-field"),
        ("a.tsv", EXPORTS["webanno.tsv"] + "\n#Text=More", ":10: .*no tokens"),
        ("a.ann", "T1\tORG 0 40\tBank", ":1: .*0-40"),
        ("a.ann", "T1\tORG 0\tBank", ":1: .*not a brat annotation"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(NestnerError, match=message) as error:
        list(nestner.read(saved(tmp_path, name, content)))
    assert str(error.value).startswith(str(tmp_path / name))


def test_fields_of_ones_own_go_to_meta(tmp_path):
    [document] = nestner.read(saved(tmp_path, "a.jsonl", '{"text": "a", "year": 1922}'))
    assert document.meta == {"year": 1922}


def test_the_native_format_keeps_everything(tmp_path):
    entity = Entity(0, 13, "CELL", score=0.5, meta={"id": "C1"}, fragments=((0, 1), (8, 13)))
    document = Document(
        "T and B cells\u2028",
        [entity],
        0,
        meta={"year": 1},
        words=[(0, 1)],
        sentences=[(0, 13)],
        tags={"pos": ["NN"]},
    )
    nestner.write([document], tmp_path / "a.jsonl")
    [again] = nestner.read(tmp_path / "a.jsonl")
    assert again == document
    assert (again.entities[0].text, again.entities[0].score) == ("T cells", 0.5)
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 1


def test_brat_names_stay_distinct_and_inside_the_folder(tmp_path):
    ids = ["../up", "same", "SAME", "a.b"]
    nestner.write([Document(id, id=id) for id in ids], tmp_path / "out", "brat")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(document.text for document in nestner.read(tmp_path / "out")) == sorted(ids)


def test_a_folder_is_read_in_order_and_says_what_it_skips(tmp_path, caplog):
    (tmp_path / "sub").mkdir()
    nestner.write([marked("[A x]")], tmp_path / "sub" / "c.ann")
    for name in ["a.txt", "b.pdf", ".hidden.txt"]:
        saved(tmp_path, name, "one\r\ntwo")
    assert [(one.id, one.text) for one in nestner.read(tmp_path)] == [
        ("a", "one\r\ntwo"),
        ("sub/c", "x"),
    ]
    assert "b.pdf" in caplog.text
    assert "a.txt has no .ann" in caplog.text
