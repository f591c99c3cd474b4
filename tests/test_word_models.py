"""Word models as users train and run them."""

import logging
from xml.etree import ElementTree

import pytest
import safetensors.numpy
from support import FILLER, HARD_CASES, SMALL_WORD, found, marked, saved, with_pos

import nestner
from nestner import Document, Entity, NestnerError, folder
from nestner.codecs.word import WordCodec
from nestner.segment import find_words
from nestner.training import loop
from nestner.training.checkpoint import Checkpoint

FLAT = [case for case in HARD_CASES if len(case.entities) == 1 or "上海" in case.text]
TAGGED = [with_pos(marked(one)) for one in ["[PER Ana] left [LOC Oslo].", "We saw [PER Tom]."]]


@pytest.fixture
def train(tmp_path, caplog):
    caplog.set_level(logging.INFO, logger="nestner")

    def run(data, out="model", preset="word", dev=None, resume=False, **settings):
        settings = SMALL_WORD | {"batch_words": 128} | settings
        arguments = {"preset": preset, "settings": settings, "resume": resume}
        return nestner.train(data, tmp_path / out, dev=dev or data, **arguments)

    return run


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    long = marked(FILLER * 9 + "Then [PER Ana] left.")
    out, settings = tmp_path_factory.mktemp("word") / "model", SMALL_WORD | {"batch_words": 96}
    return nestner.train([*FLAT, long], out, dev=FLAT, preset="word", settings=settings)


def test_the_hard_cases_are_learned(flat):
    assert list(flat.pipe(case.text for case in FLAT)) == FLAT


@pytest.mark.parametrize("n_fillers", [204, 205, 2000])
def test_a_name_is_found_at_a_passages_edge_and_at_the_end(flat, n_fillers):
    text = FILLER * n_fillers + "They cite Roe v. Wade often. Then Ana left."
    assert found(flat(text)) == [("Roe v. Wade", "CASE"), ("Ana", "PER")]


def test_an_entity_ends_with_a_given_sentence_but_not_a_guessed_one(flat):
    assert found(flat("She joined Wham ! Records today.")) == [("Wham ! Records", "ORG")]
    text = "She joined Wham! Records today."
    tagged = flat(Document(text, sentences=[(0, 16), (17, len(text))]))
    assert found(tagged) == [("Wham!", "ORG"), ("Records", "ORG")]


def test_the_defaults_learn_from_a_small_corpus(news, tmp_path):
    def outermost(document):
        inner = [
            e
            for e in document.entities
            for o in document.entities
            if o != e and o.start <= e.start and e.end <= o.end
        ]
        return Document(document.text, [e for e in document.entities if e not in inner])

    recognizer = nestner.train(news[:50], tmp_path / "m", preset="word", settings={"epochs": 25})
    assert nestner.evaluate(map(outermost, news[50:]), recognizer.pipe(news[50:])).f1 > 0.5


def test_flattening_and_joining_are_reported(train, caplog):
    data = [marked("[ORG Bank of [LOC Peru]] has [PER Ana] [PER Tom]")]
    train(data, preset="word-gcn", epochs=1)
    assert "learns the outermost entities, and not 1 others" in caplog.text
    assert "LOC 'Peru' at 8-12" in caplog.text
    assert "1 out of reach: touches another of its type" in caplog.text
    assert "has no 'pos' tags" in caplog.text


def test_given_tags_are_used_and_raw_text_gets_the_taggers(train, tmp_path, cli):
    same = [
        Document("x", [Entity(0, 1, label)], words=[(0, 1)], tags={"chunk": [label.lower()]})
        for label in "AB"
    ]
    recognizer = train([*TAGGED, *same], preset="word-gcn")
    assert list(recognizer.pipe(same)) == same
    assert found(recognizer("Ana left Oslo.")) == [("Ana", "PER"), ("Oslo", "LOC")]
    assert "pos: NAME" in texts(cli("graph", "Ana left Oslo.", "--word", 2, "--model", "model"))


@pytest.mark.parametrize("preset", ["word", "span-light"])
def test_gazetteers_travel_with_the_model_and_find_unseen_names(tmp_path, preset):
    names = [f"{a}{b} {b}{a}" for a in "abcdefg" for b in "hijklmn"]
    (lists := tmp_path / "lists").mkdir()
    (lists / "drug.txt").write_text("\n".join(names[::2]))
    data = [
        marked(f"take [DRUG {n}] now" if at % 2 == 0 else f"take {n} now")
        for at, n in enumerate(names)
    ]
    settings = {"gazetteers": lists, "epochs": 12, "min_word_count": 9, "hidden_size": 32}
    settings |= {"use_spelling": False} if preset == "word" else {"use_characters": False}
    nestner.train(data[:40], tmp_path / "model", preset=preset, dev=data[:40], settings=settings)
    (lists / "drug.txt").unlink()
    assert list(nestner.load(tmp_path / "model").pipe(data[40:])) == data[40:]
    assert names[0].encode() not in b"".join(f.read_bytes() for f in (tmp_path / "model").iterdir())
    (tmp_path / "model" / "gazetteers.bin").write_bytes(b"")
    with pytest.raises(NestnerError, match=r"gazetteers\.bin: This file is damaged"):
        nestner.load(tmp_path / "model")


def test_vectors_are_cut_to_the_first_and_looked_up_by_case(train, tmp_path, vectors):
    train(TAGGED, vectors=vectors, n_vectors=4, epochs=1)
    codec = WordCodec(folder.read_spec(tmp_path / "model"))
    document = Document("peru Peru Oslo OSLO oslo chile")
    arrays = codec.encode(list(codec.windows(document, find_words(document))))
    [[peru, capitalised, oslo, upper, lower, chile]] = arrays["vector_ids"]
    assert (peru, oslo, chile) == (capitalised, upper, 0)
    assert len({0, peru, oslo, lower}) == 4


@pytest.mark.parametrize("preset", ["word-node2vec", "word-transe", "word-autoencoder"])
def test_nodes_are_fitted_without_labels_or_dev_and_then_stay(train, tmp_path, preset):
    relabelled = [with_pos(marked(one)) for one in ["Ana [X left] [Y Oslo].", "We saw Tom."]]
    train(TAGGED, "a", preset, epochs=1)
    train(relabelled, "b", preset, dev=[marked("[X Other] words words")], epochs=3)
    a, b = (folder.read_spec(tmp_path / name) for name in "ab")
    assert a.words == b.words
    a, b = (safetensors.numpy.load(folder.read_weights(tmp_path / name)) for name in "ab")
    names = [name for name in a if name.startswith("graph.")]
    assert names
    assert all((a[name] == b[name]).all() for name in names)


def test_resuming_equals_never_stopping(train, tmp_path, monkeypatch):
    train(TAGGED, "whole", "word-transe", epochs=3)
    real = loop.Loop._train_on

    def interrupt(self, batch):
        if self._step == 2:
            raise KeyboardInterrupt
        real(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(loop.Loop, "_train_on", interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(TAGGED, preset="word-transe", epochs=3)
    train(TAGGED, preset="word-transe", epochs=3, resume=True)
    assert folder.read_weights(tmp_path / "model") == folder.read_weights(tmp_path / "whole")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "word-transe", "use_spelling": True}, "a setting of the gcn"),
        ({"use_filter": False}, "Unknown setting 'use_filter'"),
        ({"layer": "attention", "n_heads": 5}, "multiple of 'n_heads'"),
        ({"gazetteers": "absent"}, "absent: Not a folder"),
        ({"unlabelled": "absent"}, "absent: There is no such file"),
    ],
)
def test_a_bad_setting_is_named(train, settings, message):
    with pytest.raises(NestnerError, match=message):
        train(TAGGED, **settings)


def test_changed_lists_stop_a_resume_and_are_not_read_by_init(train, tmp_path, monkeypatch, caplog):
    (lists := tmp_path / "lists").mkdir()
    saved(lists, "a.txt", "Oslo")
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "remove", lambda self: None)
        train(TAGGED, gazetteers=lists, epochs=1)
    saved(lists, "a.txt", "Lima")
    with pytest.raises(NestnerError, match="other data or settings"):
        train(TAGGED, gazetteers=lists, epochs=1, resume=True)
    nestner.train(
        TAGGED, tmp_path / "next", init=tmp_path / "model", settings={"gazetteers": lists}
    )
    assert "lists is not read" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [("0 50\n", "no vectors"), ("a 1 2\nb nan 2\n", "'b' is not all numbers")],
)
def test_bad_vectors_are_named(train, tmp_path, content, message):
    with pytest.raises(NestnerError, match=f"v.txt: .*{message}"):
        train(TAGGED, vectors=saved(tmp_path, "v.txt", content))


def test_the_word_level_measure_counts_words_and_skips_punctuation():
    gold = marked("[PER Ana Torres] left [LOC Oslo], alas")
    predicted = marked("[PER Ana] Torres left [PER Oslo,] alas")
    scores = nestner.evaluate(gold, predicted).word_level
    assert (scores.words, scores.micro_f1) == (5, 3 / 5)
    assert scores.macro_f1 == pytest.approx((2 / 4 + 0 + 4 / 5) / 3)


def texts(done):
    svg = ElementTree.fromstring(done.stdout)
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("shape", "labels"),
    [
        ("star", ["Capitalized", "firm (last)", "place"]),
        (
            "chain",
            [*["next"] * 6, "case", *["gazetteer"] * 2, "Capitalized", "firm (last)", "place"],
        ),
        (
            "features",
            [*["next"] * 6, "case: Capitalized", "gazetteer: firm (last)", "gazetteer: place"],
        ),
    ],
)
def test_graph_draws_each_shape_and_keeps_text_as_text(cli, gazetteers, shape, labels):
    arguments = ["--word", 4, "--shape", shape, "--gazetteers", gazetteers]
    drawn = texts(cli("graph", "Yes the Bank of Peru <b\x01 more", *arguments))
    assert sorted(drawn) == sorted(["the", "Bank", "of", "Peru", "<", "b", "\ufffd", *labels])


def test_graph_names_a_mistake(cli, model):
    assert "Count from 0 among these 2" in cli("graph", "Ana left", "--word", 2).stderr
    assert "span model" in cli("graph", "Ana", "--word", 0, "--model", model).stderr
