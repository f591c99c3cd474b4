"""What holds for every reader: detection, files as they are really saved, and bad input."""

import gzip
import io
import random
import re
import sys
import time
import zlib

import pytest
from exports import BANK, EXPORTS, FLAT_EXPORTS, bioc, line
from support import HARD_CASES, found, saved

import nestner
from nestner import NestnerError
from nestner.formats import docbin, source

ALL = EXPORTS | FLAT_EXPORTS
SAVES = {
    "clean": str,
    "no last line end": str.rstrip,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "classic mac": lambda text: text.replace("\n", "\r"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n\n") + "\n\n",
}


@pytest.fixture
def folder(tmp_path):
    saved(tmp_path, "brat.txt", "Bank of Peru")
    return tmp_path


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("save", SAVES)
def test_each_format_is_detected_however_it_was_saved(folder, name, save):
    [document] = nestner.read(saved(folder, name, SAVES[save](ALL[name])))
    assert document.text.rstrip() == "Bank of Peru"
    assert found(document) == (BANK if name in EXPORTS else BANK[:1])


@pytest.mark.parametrize("name", ALL)
def test_packing_and_another_encoding_change_nothing(folder, name):
    clean = list(nestner.read(saved(folder, name, ALL[name])))
    (folder / name).unlink()
    packed = saved(folder, f"{name}.gz", gzip.compress(ALL[name].encode()))
    assert list(nestner.read(packed)) == clean
    saved(folder, "brat.txt", "Bank of Peru".encode("utf-16"))
    wide = saved(folder, name, ALL[name].encode("utf-16"))
    with pytest.raises(NestnerError, match="--encoding"):
        list(nestner.read(wide))
    assert list(nestner.read(wide, encoding="utf-16")) == clean


@pytest.mark.parametrize("name", sorted(ALL.keys() - {"brat.ann"}))
def test_standard_input_is_detected_too(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ALL[name].encode())))
    assert found(next(nestner.read("-")))[0] == BANK[0]


@pytest.mark.parametrize("name", ["words.csv", "table.csv"])
def test_a_semicolon_does_for_a_comma(tmp_path, name):
    cells = ALL[name].partition('"')
    semicolons = saved(tmp_path, "a.csv", cells[0].replace(",", ";") + "".join(cells[1:]))
    assert list(nestner.read(semicolons)) == list(nestner.read(saved(tmp_path, name, ALL[name])))


@pytest.mark.parametrize("name", ["native.jsonl", "iob2.conll", "bioc.xml", "words.csv"])
def test_a_legacy_encoding_is_named_with_its_line(tmp_path, name):
    content = ALL[name].replace("Peru", "Perú")
    number = content[: content.index("ú")].count("\n") + 1
    path = saved(tmp_path, name, content.encode("cp1252"))
    with pytest.raises(NestnerError, match=f"{name}:{number}: .*--encoding"):
        list(nestner.read(path))
    assert next(nestner.read(path, encoding="cp1252")).text == "Bank of Perú"


@pytest.mark.parametrize(
    "name",
    [
        "native.jsonl",
        "doccano.jsonl",
        "hub.jsonl",
        "three.data",
        "iob2.conll",
        "a.conllu",
        "pubtator.txt",
    ],
)
def test_line_formats_stream(monkeypatch, name):
    stream = io.BytesIO((ALL[name] + "\n").encode() * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    documents = nestner.read("-")
    assert found(next(documents))[0] == BANK[0]
    assert stream.tell() < 400_000


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("native.jsonl", '{"text": \n'),
        ("doccano.jsonl", line(text="a", label=[[0, 9, "A"]])),
        ("hub.jsonl", line(tokens=["a"], ner_tags=[])),
        ("three.data", "a b\n0,9 A\n"),
        ("iob2.conll", "a\tPER\tO\n"),
        ("a.conllu", "1\ta\n"),
        ("pubtator.txt", "8|t|a\n8\t0\t1\tb\tA\n"),
    ],
)
def test_a_broken_record_is_an_error_or_is_skipped_and_counted(tmp_path, caplog, name, bad):
    path = saved(tmp_path, name, "\n".join([ALL[name], bad, ALL[name], bad]))
    first = ALL[name].count("\n") + 1 + bad.count("\n")
    with pytest.raises(NestnerError, match=f"{name}:{first}: "):
        list(nestner.read(path))
    assert [found(one)[0] for one in nestner.read(path, skip_bad=True)] == [BANK[0]] * 2
    assert "Skipped 2 bad records" in caplog.text


def test_labels_are_renamed_merged_or_left_out(tmp_path, caplog):
    labels = ["GPE", "LOC", "G#DNA_N/A", "G#lipid", "DATE", "PER"]
    spans = [
        [0, 1, "LOC"],
        *([2 * at, 2 * at + 1, label] for at, label in enumerate(labels) if at != 1),
    ]
    path = saved(tmp_path, "a.jsonl", [{"text": "a b c d e f", "label": spans}])
    [document] = nestner.read(
        path, labels={"GPE": "LOC", "D*": None, "GEP": "X"}, genia_classes=True
    )
    assert found(document) == [("a", "LOC"), ("c", "DNA"), ("f", "PER")]
    assert "Left out as asked: D*: 1" in caplog.text
    assert "No label is 'GEP'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"encoding": "zip"}, "Unknown encoding"),
        ({"encoding": "idna"}, "Unknown encoding"),
        ({"lables": {}}, "Did you mean 'labels'"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, message):
    with pytest.raises(NestnerError, match=message):
        nestner.read(".", **options)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BOMB = f'<!DOCTYPE collection [<!ENTITY e0 "ha">{LAUGHS}]>' + bioc((0, "&e9;")).partition("\n")[2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", BOMB, "declares entities"),
        ("a.xml", f"<!--{' ' * 70_000}-->{BOMB}", "entit|--from"),
        (
            "a.xml",
            '<!DOCTYPE collection SYSTEM "a.dtd">' + bioc((0, "&x;")).partition("\n")[2],
            "x",
        ),
        ("a.xml", "<set><article>" + "<cons>" * 100_000, "deeper than the limit of 256"),
        ("a.xml", bioc((10**11, "a")), "from 0 to 100,000,000"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 100_000, "deeper than the limit of 200"),
        ("a.json", '[{"text": "a", "x": ' + "[" * 300 + "]" * 300 + "}]", "limit of 200"),
        ("a.json", '[{"text": "a"} {"text": "b"}]', "after record 1"),
        ("a.json", '[{"text": "a"},\n{"text": "b', r":2 \(record 2\)"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}\n', mtime=0)[:-5], "not a whole gzip file"),
        ("a.csv", 'text\n"open\nand never closed\n', ":2: .*not valid CSV"),
        ("a.xlsx", b"PK\3\4\0\0\0", "save the sheet as CSV"),
        ("a.spacy", b"junk", "not a whole DocBin"),
        ("a.parquet", b"PAR1\0junk", "not a whole Parquet file"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_hostile_file_is_refused_at_once(tmp_path, name, content, message):
    import pyarrow.parquet, spacy  # noqa: F401, E401, I001  Their loading is not what is timed.

    started = time.process_time()
    with pytest.raises(NestnerError, match=message):
        list(nestner.read(saved(tmp_path, name, content)))
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", line(text="a" * 2000)),
        ("a.json", f"[{line(text='a' * 1200)}]"),
        ("a.json", f"[{','.join([line(text='a')] * 200)}]"),
        ("a.conll", "a O\n" * 101),
        ("a.csv", 'text\n"' + "a" * 2000 + '"'),
        ("a.xml", bioc((0, "a" * 2000))),
        ("a.spacy", zlib.compress(b"\0" * 2000)),
    ],
    ids=lambda value: ascii(value[:9]),
)
def test_a_record_over_the_limit_is_refused(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(source, "MAX_RECORD_CHARACTERS", 1000)
    monkeypatch.setattr(source, "MAX_RECORD_LINES", 100)
    for module in (source, docbin):
        monkeypatch.setattr(module, "MAX_WHOLE_CHARACTERS", 1500)
    with pytest.raises(NestnerError, match="limit of 1,[05]00"):
        list(nestner.read(saved(tmp_path, name, content)))
    assert len(list(nestner.read(saved(tmp_path, "b.jsonl", [{"text": "a"}] * 500)))) == 500


N_FUZZ_ROUNDS = 150
JUNK = [
    *(bytes([byte]) for byte in b'\n\t 0"|\\()[]<#\xff\0'),
    *(word.encode() for word in ["", "-1", "9" * 30, "null", "[]", "{}", '""', "😀²", "1.5"]),
]


def mutated(content, chance):
    parts = re.findall(rb'"[^"\n]*"|\w+|.', content, re.DOTALL)
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.randrange(len(parts))
        parts[at : at + chance.choice([0, 1, 1, 1, 9])] = [
            chance.choice(chance.choice([JUNK, parts]))
        ]
    return b"".join(parts)


@pytest.mark.parametrize("name", [*ALL, "a.parquet", "a.spacy"])
def test_fuzzing_gives_only_documents_or_clear_errors(folder, name):
    if name in ALL:
        saved(folder, name, ALL[name])
    else:
        nestner.write(HARD_CASES[:2], folder / name)
    content, chance, n_refused = (folder / name).read_bytes(), random.Random(name), 0
    for _ in range(N_FUZZ_ROUNDS):
        path = saved(folder, name, mutated(content, chance))
        try:
            for document in nestner.read(path, skip_bad=chance.random() < 0.3):
                assert all(
                    e.text == " ".join(document.text[a:b] for a, b in e.spans)
                    for e in document.entities
                )
        except NestnerError as error:
            n_refused += str(error).startswith(str(folder)) or pytest.fail(f"No place: {error}")
    assert n_refused
