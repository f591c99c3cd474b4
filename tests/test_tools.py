"""What is particular to each annotation tool's export."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from exports import EXPORTS, WEBANNO, annotation, bioc, conllu, region
from spacy.tokens import DocBin, Span
from support import found, saved

import nestner
from nestner import NestnerError

EMOJI = "😀😀 Ana met Bob"
CRLF = "a\r\nb\r\nAna met Bob"


@pytest.fixture
def read(tmp_path):
    def run(name, content, text=None, **options):
        if text is not None:
            saved(tmp_path, "a.txt", text)
        return list(nestner.read(saved(tmp_path, name, content), **options))

    return run


def task(text, *annotations, **fields):
    return {"data": {"text": text}, "annotations": list(annotations), **fields}


@pytest.mark.parametrize(
    ("text", "start"),
    [(EMOJI, 3), (EMOJI, 5), (CRLF, 6), (CRLF, 4), ("😀\r\nAna met", 3)],
    ids=["code points", "UTF-16", "CRLF as two", "CRLF as one", "both"],
)
def test_the_entity_settles_what_its_offsets_count(read, text, start):
    end = start + 3
    documents = [
        *read("a.ann", f"T1\tPER {start} {end}\tAna", text),
        *read("a.json", [task(text, {"result": [region(start, end, "PER", text="Ana")]})]),
        *read("a.json", [task(text, {"result": [region(start, end, "PER")]})]),
        *read("a.jsonl", [{"text": text, "label": [[start, end, "PER"]]}]),
        *read("a.jsonl", [{"text": text, "spans": [{"start": start, "end": end, "label": "PER"}]}]),
    ]
    assert [(one.text, found(one)) for one in documents] == [(text, [("Ana", "PER")])] * 5


def test_offsets_that_nothing_settles_need_a_choice(read):
    record = {"text": "😀李明在上海", "label": [[2, 4, "PER"]]}
    with pytest.raises(NestnerError, match="could be '明在' or '李明'.*--offsets"):
        read("a.jsonl", [record])
    assert found(*read("a.jsonl", [record], offsets="utf-16")) == [("李明", "PER")]
    tokens = [{"text": "李明", "start": 1, "end": 3}]
    span = {"start": 1, "end": 3, "label": "PER"}
    text = "😀李明在上海"
    assert found(*read("a.jsonl", [{"text": text, "tokens": tokens, "spans": [span]}])) == [
        ("李明", "PER")
    ]


def test_a_mismatch_is_an_error_that_says_where_the_text_is(read):
    with pytest.raises(NestnerError, match=r"a.json:1: .*'Ana'.*'Bob'.* starts at 3"):
        read("a.json", [task(EMOJI, {"result": [region(11, 14, "PER", text="Ana")]})])


@pytest.mark.parametrize(("second", "start"), [(5, 7), (7, 12)], ids=["code points", "bytes"])
def test_bioc_counts_code_points_or_bytes(read, second, start):
    [document] = read(
        "a.xml",
        bioc((0, "Été."), (second, "😀 Zoé", annotation("PER", "Zoé", (start, 3 + (start > 7))))),
    )
    assert (document.text, found(document)) == ("Été. 😀 Zoé", [("Zoé", "PER")])


@pytest.mark.parametrize("start", [2, 3])
def test_bioc_finds_an_entity_after_a_crlf_that_xml_made_lf(read, start):
    assert found(*read("a.xml", bioc((0, "a\r\nAna b", annotation("PER", "Ana", (start, 3)))))) == [
        ("Ana", "PER")
    ]


def test_webanno_counts_utf16_and_unescapes(read, caplog):
    rows = [
        "#Text=😀 a\\r\n#Text=x_y",
        "1-1\t0-2\t😀\t_\t_",
        "1-2\t3-4\ta\t*[1]\tA\\|B[1]",
        "1-3\t6-9\tx\\_y\t*[1]|*[2]\tA\\|B[1]|*[2]",
        "1-3.1\t8-9\ty\tQ1\tC\n",
    ]
    [document] = read("a.tsv", WEBANNO + "\n".join(rows))
    assert (document.text, found(document)) == ("😀 a\r\nx_y", [("a\r\nx_y", "A|B"), ("y", "C")])
    assert document.entities[1].meta == {"identifier": "Q1"}
    assert "a.tsv:9: The first of 1 spans without a label" in caplog.text


def test_discontinuous_entities_are_read_from_every_format_that_has_them(read):
    rows = [
        (1, "T", "Entity=(e1[1/2]-CELL)"),
        (2, "and", "_"),
        (3, "B", "_"),
        (4, "cells", "Entity=(e1[2/2]-CELL)"),
    ]
    text = "T and B cells"
    documents = [
        *read("a.ann", "T1\tCELL 0 1;8 13\tT cells", text),
        *read("a.conllu", conllu(*rows)),
        *read("a.xml", bioc((0, text, annotation("CELL", "T cells", (0, 1), (8, 5))))),
        *read("a.json", [{"sentence": text.split(), "ner": [{"index": [0, 3], "type": "CELL"}]}]),
    ]
    assert [[e.fragments for e in one.entities] for one in documents] == [[((0, 1), (8, 13))]] * 4
    assert nestner.evaluate(documents[:2], documents[2:]).f1 == 1


def test_conllu_mentions_cross_and_tokens_hold_several_words(read):
    content = "# newdoc id = d\n# text = Ana's  del río.\n" + conllu(
        ("1-2", "Ana's", "_"),
        (1, "Ana", "Entity=(e1-A(e2-B)"),
        (2, "'s", "Entity=(e3-C"),
        ("3-4", "del", "_"),
        (3, "de", "Entity=e1)"),
        (4, "el", "_"),
        ("4.1", "_", "Entity=(e4-D)"),
        (5, "río", "Entity=e3)|SpaceAfter=No"),
        (6, ".", "_"),
    )
    [document] = read(
        "a.conllu",
        content + "\n" + conllu((1, "Oslo", "NER=B-LOC|SpaceAfter=No"), (2, "!", "NER=O")),
    )
    assert (document.id, document.text) == ("d", "Ana's  del río.\nOslo!")
    assert found(document) == [
        ("Ana's  del", "A"),
        ("Ana", "B"),
        ("'s  del río", "C"),
        ("Oslo", "LOC"),
    ]
    with pytest.raises(NestnerError, match=r"a.conllu:1: This mention never ends"):
        read("a.conllu", conllu((1, "Ana", "Entity=(e1-A")))


def test_brat_keeps_attributes_and_concepts_and_counts_the_rest(read, caplog):
    lines = [
        "T1\tDrug 0 7\taspirin",
        "T2\tTake 8 13\ttaken",
        "E1\tTake:T2 Theme:T1",
        "R1\tIs Arg1:T1 Arg2:T1",
        "A1\tNegated T1",
        "A2\tCertainty T1 low",
        "N1\tReference T1 MeSH:D001241\tAspirin",
    ]
    [document] = read("a.ann", "\n".join(lines), "aspirin taken")
    [entity] = document.entities
    assert entity.meta == {"Negated": True, "Certainty": "low", "concept": "MeSH:D001241"}
    assert "events and their triggers: 1" in caplog.text
    assert "relations: 1" in caplog.text


def test_pubtator_keeps_concepts_and_counts_relations(read, caplog):
    [document] = read("a.txt", EXPORTS["pubtator.txt"] + "7\tCID\tQ1\tQ2\n")
    assert [entity.meta for entity in document.entities] == [{}, {"concept": "Q419"}]
    assert "relations: 1" in caplog.text


ANA, BOB = {"result": [region(0, 3, "PER")]}, {"result": [region(4, 7, "PER")]}


@pytest.mark.parametrize(
    ("annotations", "options", "expected"),
    [
        ([{"was_cancelled": True, "result": []}], {}, []),
        ([], {}, []),
        ([{"result": []}], {}, [[]]),
        ([BOB | {"was_cancelled": True}, ANA], {}, [["Ana"]]),
        ([BOB | {"reviews": [{"accepted": False}]}, ANA], {}, [["Ana"]]),
        ([ANA | {"ground_truth": True}, BOB], {}, [["Ana"]]),
        ([ANA, ANA], {}, [["Ana"]]),
        ([ANA | {"completed_by": 1}, BOB | {"completed_by": 2}], {"annotator": 1}, [["Ana"]]),
        ([ANA, BOB], {"text_only": True}, [[]]),
    ],
)
def test_label_studio_reads_only_finished_annotations(read, annotations, options, expected):
    documents = read(
        "a.json", [task("Ana Bob", *annotations, predictions=[BOB], drafts=[BOB])], **options
    )
    assert [[entity.text for entity in one.entities] for one in documents] == expected


def test_label_studio_annotators_who_differ_need_a_choice(read):
    with pytest.raises(NestnerError, match="2 annotations that differ, by 1, 2.*--annotator"):
        read(
            "a.json",
            [task("Ana Bob", ANA | {"completed_by": 1}, BOB | {"completed_by": {"id": 2}})],
        )


def test_label_studio_choices_on_a_region_become_its_meta(read, caplog):
    choice = {"id": "r0", "type": "choices", "from_name": "negated", "value": {"choices": ["yes"]}}
    [document] = read(
        "a.json", [task("Ana", {"result": [*ANA["result"], choice, {"type": "relation"}]})]
    )
    assert document.entities[0].meta == {"negated": "yes"}
    assert "relations: 1" in caplog.text


def test_prodigy_reads_accepted_answers_and_merges_those_for_one_text(read, caplog):
    ana, bob = ({"start": at, "end": at + 3, "label": "PER"} for at in (0, 4))
    records = [
        {"text": "Ana Bob", "_input_hash": 1, "answer": "accept", "spans": [ana]},
        {"text": "Rejected", "_input_hash": 2, "answer": "reject", "spans": [ana]},
        {"text": "Ignored", "_input_hash": 3, "answer": "ignore"},
        {"text": "Nothing", "_input_hash": 4, "answer": "accept"},
        {"text": "Unknown", "_input_hash": 5, "answer": "accept", "_view_id": "ner"},
        {
            "text": "Not Tom",
            "_input_hash": 6,
            "answer": "accept",
            "spans": [ana | {"answer": "reject"}, bob],
        },
        {"text": "Ana Bob", "_input_hash": 1, "answer": "accept", "spans": [bob, ana]},
    ]
    assert [(one.text, [e.text for e in one.entities]) for one in read("a.jsonl", records)] == [
        ("Ana Bob", ["Ana", "Bob"]),
        ("Nothing", []),
        ("Not Tom", ["Tom"]),
    ]
    assert "rejected or ignored answers: 2" in caplog.text
    assert len(read("a.jsonl", records, text_only=True)) == len(records)


def test_three_lines_may_lack_tags_or_mentions(read):
    documents = read("a.data", "a b\n0,1 A\n\nc  d\nNN NN\n\n\n1,000 e\n\n\nf g\n0,2,1,2 B")
    assert [(one.text, found(one)) for one in documents] == [
        ("a b", [("a", "A")]),
        ("c d", []),
        ("1,000 e", []),
        ("f g", [("f g", "B")]),
    ]


def test_a_genia_coordination_is_one_mention(read):
    sentence = (
        '<cons sem="(AND G#cell_type G#cell_type)"><cons>T</cons> and <cons>B cells</cons></cons>'
    )
    content = f"<set><article><sentence>{sentence}</sentence></article></set>"
    assert found(*read("a.xml", content, genia_classes=True)) == [("T and B cells", "cell_type")]


def test_numbered_tags_need_names_unless_the_file_has_them(read, tmp_path):
    record = {"tokens": ["Ana", "left"], "ner_tags": [1, 0]}
    with pytest.raises(NestnerError, match="--tag-names"):
        read("a.jsonl", [record])
    assert found(*read("a.jsonl", [record], tag_names=["O", "B-PER"])) == [("Ana", "PER")]
    features = '{"info": {"features": {"ner_tags": {"feature": {"names": ["O", "B-PER"]}}}}}'
    pq.write_table(
        pa.Table.from_pylist([record], metadata={"huggingface": features}), tmp_path / "a.parquet"
    )
    assert found(*nestner.read(tmp_path / "a.parquet")) == [("Ana", "PER")]


def test_a_docbin_gives_its_ents_and_a_span_group(tmp_path):
    doc = spacy.blank("en")("Bank of Peru")
    doc.ents = [Span(doc, 0, 3, "ORG", kb_id="Q1")]
    doc.spans["inner"], doc.spans["other"] = [Span(doc, 2, 3, "LOC")], [Span(doc, 1, 2, "X")]
    DocBin(docs=[doc]).to_disk(path := tmp_path / "a.spacy")
    with pytest.raises(NestnerError, match="'inner', 'other', 'ents'.*--label-field"):
        list(nestner.read(path))
    assert found(*nestner.read(path, label_field="inner")) == [("Peru", "LOC")]
    assert next(nestner.read(path, label_field="ents")).entities[0].meta == {"concept": "Q1"}


@pytest.mark.parametrize("source", ["in.csv", "in.parquet"])
@pytest.mark.parametrize("target", ["out.csv", "out.parquet", "out.jsonl"])
def test_a_tables_other_fields_pass_through(tmp_path, source, target):
    saved(tmp_path, "in.csv", 'ID,year,body\n007,1922,"Ana,\r\n""Bob"""\n8,,\n')
    rows = {"ID": ["007", "8"], "year": ["1922", ""], "body": ['Ana,\r\n"Bob"', ""]}
    pq.write_table(pa.table(rows), tmp_path / "in.parquet")
    with pytest.raises(NestnerError, match="'body'.*--text-field"):
        list(nestner.read(tmp_path / source))
    nestner.write(nestner.read(tmp_path / source, text_field="body"), tmp_path / target)
    assert [
        (one.id, one.meta["year"], one.text) for one in nestner.read(tmp_path / target)
    ] == list(zip(*rows.values(), strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\nAna, Bob\n", ":2: This row has 2 cells"),
        ("My corpus\nsentence,word,tag\n", ":1: .*header in the first row"),
        ("text,a,a\n", "Two columns are called 'a'"),
        ("sentence,word,tag\n1,Ana,B-PER\n1,,O\n", ":3: The cell under 'word' is empty"),
    ],
)
def test_a_fault_in_a_table_is_named(read, content, message):
    with pytest.raises(NestnerError, match=message):
        read("a.csv", content)


@pytest.mark.parametrize(
    ("content", "text"), [('id, text\n1, "a, b"', "a, b"), ("id,text\n1, a", " a")]
)
def test_a_space_after_a_comma_is_text_unless_the_header_has_one(read, content, text):
    assert [one.text for one in read("a.csv", content)] == [text]


def test_a_brat_pair_may_have_endings_in_capitals(read, tmp_path):
    saved(tmp_path, "A.TXT", "Ana")
    assert (
        found(*read("A.ANN", "T1\tPER 0 3\tAna"))
        == found(*nestner.read(tmp_path))
        == [("Ana", "PER")]
    )


JOHN = [("John", "PER")]
JOHN_TAGS = {"tokens": ["John", "left"]}


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.tsv", 'sentence\tword\ttag\n1\t"\tO\n1\tJohn\tB-PER\n1\t"\tO\n', {}),
        ("a.txt", "word\ttag\nJohn\tB-PER\n\nleft\tO\n", {}),
        ("a.txt", "# vitamin B-12\nJohn B-PER\nleft O\n", {}),
        ("a.txt", "1\tJohn\tB-PER\t-\tana\n2\tleft\tO\t-\t-\n", {}),
        ("a.conll", "John NNP B-PER B-NP\nleft VBD O B-VP\n", {}),
        ("a.conllu", conllu((1, "John", "B-PER"), (2, "left", "ner=O")), {}),
        ("a.jsonl", [JOHN_TAGS | {"ner": ["B-PER", "O"], "text": "John left"}], {}),
        (
            "a.jsonl",
            [JOHN_TAGS | {"ner_tags": ["B-X", "O"], "fine": ["B-PER", "O"]}],
            {"label_field": "fine"},
        ),
        (
            "a.jsonl",
            [{"text": "a" * 1000, "label": []}] * 250
            + [{"text": "John", "label": [[0, 4, "PER"]]}],
            {},
        ),
        (
            "a.json",
            [
                {"text": "John", "annotator": n, "ner": [{"start": 0, "end": 4, "labels": [label]}]}
                for n, label in enumerate(["X", "PER"])
            ],
            {"label_field": "ner", "annotator": 1},
        ),
        (
            "a.csv",
            'id,text,label\n1,John,"[{""start"": 0, ""end"": 4, ""labels"": [""PER""]}]"\n2,a,\n',
            {},
        ),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_less_usual_export_keeps_its_entities(read, caplog, name, content, options):
    assert [mention for one in read(name, content, **options) for mention in found(one)] == JOHN
    assert "matches nothing" not in caplog.text


@pytest.mark.parametrize("option", ["label_field", "annotator"])
def test_a_choice_that_matches_nothing_is_reported(read, caplog, option):
    read("a.conllu", EXPORTS["a.conllu"], **{option: "x"})
    assert f"--{option.replace('_', '-')} x matches nothing" in caplog.text


@pytest.mark.parametrize("span", [[0, 4], [None, 4, "PER"], [0, 4, 3], {"begin": 0}])
def test_a_broken_first_span_is_an_error(read, span):
    with pytest.raises(NestnerError, match="a.jsonl:1: "):
        read("a.jsonl", [{"text": "Mary lives", "label": [span, [5, 10, "X"]]}])


@pytest.mark.parametrize(
    "field",
    [{"tags": ["news"]}, {"words": 2}, {"entities": {"hashtags": []}}, {"data": {}}, {"tokens": 7}],
)
def test_text_to_tag_may_have_any_other_fields(read, field):
    [document] = read(
        "a.jsonl", [{"id": 1, "body": "Ana"} | field], text_only=True, text_field="body"
    )
    assert (document.id, document.text, document.meta) == (1, "Ana", field)


def test_a_stray_quote_costs_a_later_cell_nothing(read):
    [document] = read("a.csv", 'size,text,label,tokens\n5" disk,"Dear Ana, \nBob called",x,4 \n')
    assert (document.text, document.meta["tokens"]) == ("Dear Ana, \nBob called", "4")


def test_parquet_times_become_text_and_a_missing_text_can_be_tagged(tmp_path):
    times = pa.array([1], pa.timestamp("ns"))
    pq.write_table(
        pa.table({"text": pa.array([None], "string"), "at": times}), tmp_path / "a.parquet"
    )
    [document] = nestner.read(tmp_path / "a.parquet", text_only=True)
    assert (document.text, document.meta) == ("", {"at": "1970-01-01 00:00:00.000000001"})


def test_word_rows_join_into_documents_and_keep_words_that_look_like_values(read):
    content = 'doc,sentence,word,tag\nd,1,NA,B-X\nd,1,",",O\nd,2,007,I-X\ne,2,null,O\n'
    assert [(one.id, one.text) for one in read("a.csv", content)] == [
        ("d", "NA ,\n007"),
        ("e", "null"),
    ]
