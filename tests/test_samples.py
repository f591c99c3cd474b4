"""Files that real tools wrote. They are not part of the project, so these skip without them."""

import gzip
import json

import pytest
from support import DATA, found

import nestner
from nestner import NestnerError

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the samples are not beside the project")

SAMPLES = DATA / "formats"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text()) if DATA.is_dir() else []
#: What the message names, and the choice that then reads the file.
REFUSED = {
    "bioc_xml/CDR_bad_offsets.BioC.xml": (r"xml:\d+: .*is given as .*Mend the offsets", None),
    "bioc_xml/everything.xml": ("no 'type' infon.*--label-field", "annotation-infon-key"),
    "webanno_tsv/test_input_v3.3.tsv": ("--label-field: .*LetterEntity.value", "LetterEntity"),
}


@pytest.mark.parametrize("is_named", [False, True], ids=["detected", "named"])
@pytest.mark.parametrize("sample", EXPECTED, ids=lambda sample: sample["path"])
def test_each_sample_gives_its_answer(sample, is_named):
    path, format = SAMPLES / sample["path"], sample["format"] if is_named else None
    message, choice = REFUSED.get(sample["path"], (None, None))
    if message:
        with pytest.raises(NestnerError, match=message):
            list(nestner.read(path, format))
    if choice or not message:
        documents = list(nestner.read(path, format, label_field=choice))
        mentions = [mention for document in documents for mention in found(document)]
        assert len(mentions) == sample["entities"]
        assert (
            sum(bool(e.fragments) for d in documents for e in d.entities) == sample["discontinuous"]
        )
        for (text, label), (its_text, its_label) in zip(mentions, sample["first"], strict=False):
            assert (text, label) == (its_text, its_label or label)


@pytest.mark.parametrize(
    "name",
    [
        one["path"]
        for one in EXPECTED
        if one["path"] not in REFUSED and one["format"] not in {"brat", "spacy"}
    ],
)
def test_each_sample_reads_alike_from_windows_and_packed(tmp_path, name):
    path = tmp_path / f"{(SAMPLES / name).name}.gz"
    content = (SAMPLES / name).read_bytes().replace(b"\n", b"\r\n").rstrip()
    path.write_bytes(gzip.compress(b"\xef\xbb\xbf" + content))
    assert list(nestner.read(path)) == list(nestner.read(SAMPLES / name))


@pytest.mark.parametrize(
    ("path", "n_entities"),
    [
        ("genia/test.jsonl", 5506),
        ("conll2003/eng.testb", 5648),
        ("litbank/test", 1448),
        ("gum/GUM_news_worship.conllu", 44),
    ],
)
def test_public_corpora_have_their_published_counts(path, n_entities):
    assert sum(len(document.entities) for document in nestner.read(DATA / path)) == n_entities


def test_the_word_level_measure_counts_the_papers_words():
    splits = [DATA / "conll2003" / name for name in ("eng.testa", "eng.testb")]
    assert [nestner.evaluate(one, one).word_level.words for one in splits] == [44_900, 40_760]
