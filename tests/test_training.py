import logging
import random
import re
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy
from gensim.models import KeyedVectors
from support import HARD_CASES, LONG_NAME, NEWS, SIZES, SMALL, found, marked

import nestner
from nestner import Document, Entity, NestnerError, folder
from nestner.codecs.span import SpanCodec
from nestner.codecs.vocabulary import Vocabulary
from nestner.training import loop
from nestner.training.gold import align
from nestner.training.span.augment import Augmenter
from nestner.training.span.examples import make_examples

TWO = [marked("[PER Ana] left [LOC Peru]."), marked("It rained.")]


@pytest.fixture
def train(tmp_path, caplog):
    caplog.set_level(logging.INFO, logger="nestner")

    def run(data, out="model", dev=None, resume=False, preset="span-light", **settings):
        settings = SIZES | {"epochs": 1} | settings
        nestner.train(
            data, tmp_path / out, dev=dev, preset=preset, settings=settings, resume=resume
        )
        return tmp_path / out

    return run


def weights(model):
    return safetensors.numpy.load(folder.read_weights(model))


def test_the_defaults_learn_from_a_small_corpus(news, tmp_path):
    recognizer = nestner.train(news[:50], tmp_path / "model", preset="span-light")
    assert nestner.evaluate(news[50:], recognizer.pipe(news[50:])).f1 > 0.65


def test_it_reports_what_it_read_and_cannot_reach(train, tmp_path, caplog):
    documents = [
        marked("The [ORG Bank of [LOC Peru]]"),
        marked(f"The [ORG {LONG_NAME}]"),
        marked("[LOC Peru]vian [PER Ana ]left"),
        Document("T and B cells", [Entity(0, 13, "ORG", fragments=((0, 1), (8, 13)))]),
        Document("a b", [Entity(0, 3, "ORG")], sentences=[(0, 1), (2, 3)]),
        Document("anti-Peru", [Entity(5, 9, "LOC")], words=[(0, 9)]),
    ]
    nestner.write(documents, tmp_path / "a.jsonl")
    train(tmp_path / "a.jsonl", dev=[marked("[NEW x]")], max_width=10, overlap="flat")
    assert "Train: 6 documents, 42 words, 8 entities, 2 of them nested" in caplog.text
    assert "ORG 4, LOC 3, PER 1" in caplog.text
    assert "cannot teach: NEW" in caplog.text
    for reason, place in [
        ("overlap=flat", "a.jsonl:1: LOC 'Peru'"),
        ("wider than 10", "a.jsonl:2: ORG 'Society"),
        ("inside a word", "a.jsonl:3: LOC 'Peru' at 0-4"),
        ("space at its edge", "a.jsonl:3: PER 'Ana '"),
        ("discontinuous", "a.jsonl:4: ORG 'T cells'"),
        ("own words", "a.jsonl:6: LOC 'Peru'"),
        ("end of a sentence", "a.jsonl:5: ORG 'a b'"),
    ]:
        assert re.search(f"1 out of reach: .*{reason}.*\n.*{place}", caplog.text)


@pytest.mark.parametrize(
    ("spans", "overlap"),
    [([(0, 1), (2, 3)], "flat"), ([(0, 3), (2, 3)], "nested"), ([(0, 3), (2, 5)], "any")],
)
def test_the_overlap_policy_comes_from_the_data(train, spans, overlap):
    data = [Document("a b c", [Entity(start, end, "A") for start, end in spans])]
    assert folder.read_spec(train(data, dev=data)).overlap == overlap


def test_dev_is_split_off_by_document(train, news, caplog):
    train(news)
    assert "Train: 54 documents" in caplog.text
    assert "Dev: 6 documents" in caplog.text


def test_one_long_document_is_split_into_passages(train, caplog):
    train([marked("[PER Ana] left [LOC Peru]. " * 39)])
    assert "2 of 20 passages" in caplog.text
    assert sum(map(int, re.findall(r"(\d+) entities", caplog.text))) == 78


def test_a_batch_without_entities_has_a_finite_loss(train, caplog):
    train(TWO, dev=TWO, batch_sentences=1)
    assert 0 < float(re.search(r"loss (\S+),", caplog.text)[1]) < 100


def test_one_seed_gives_one_result(train, news):
    first, again, other = (train(news, out, seed=seed) for out, seed in ["a1", "b1", "c2"])
    assert folder.read_weights(first) == folder.read_weights(again) != folder.read_weights(other)


def test_the_best_epoch_is_kept(train, monkeypatch, caplog):
    seen = []
    real = loop.Loop._end_epoch

    def spoil_the_last_epochs(self, epoch, *arguments):
        if epoch > 40:
            self._objective.network.classifier[-1].bias.data[0] = 1e3
        real(self, epoch, *arguments)
        seen.append(epoch)

    monkeypatch.setattr(loop.Loop, "_end_epoch", spoil_the_last_epochs)
    model = train(TWO, dev=TWO, **SMALL, epochs=45, batch_words=128)
    assert seen[-1] == 45
    assert "Saved epoch 40" in caplog.text
    assert nestner.load(model)(TWO[0].text).entities == TWO[0].entities


def test_resuming_in_mid_epoch_equals_never_stopping(train, news, monkeypatch, tmp_path):
    whole = train(news, "whole", epochs=2)
    real = loop.Loop._train_on

    def interrupt(self, batch):
        if self._step == self._schedule.steps_an_epoch + 3:
            raise KeyboardInterrupt
        real(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(loop.Loop, "_train_on", interrupt)
        patch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
        with pytest.raises(KeyboardInterrupt):
            train(news, epochs=2)
    with pytest.raises(NestnerError, match="Add --resume"):
        train(news, epochs=2)
    with pytest.raises(NestnerError, match="other data or settings"):
        train(news[1:], epochs=2, resume=True)
    assert folder.read_weights(train(news, epochs=2, resume=True)) == folder.read_weights(whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "whole"]


def test_a_killed_run_resumes_and_spares_the_old_model(model, tmp_path, cli):
    out = shutil.copytree(model, tmp_path / "model")
    arguments = ["train", NEWS, "--out", out, "--preset", "span-light", "--set", "epochs=4"]
    arguments += [f"--set={name}={size}" for name, size in SIZES.items()]
    with subprocess.Popen([sys.executable, "-m", "nestner", *arguments]) as process:
        while not (tmp_path / "model.checkpoint").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    assert "GENE" in nestner.load(out).labels
    assert "Resuming at step" in cli(*arguments, "--resume").stderr
    assert nestner.load(out).labels == ["LOC", "ORG", "PER"]


def test_init_keeps_what_was_learned_and_adds_a_type(model, tmp_path):
    more = [marked("We sell [FOOD quinoa] to [PER Ana].")]
    still = {"epochs": 1, "learning_rate": 0}
    kept = nestner.train(more, tmp_path / "kept", dev=more, init=model, settings=still)
    assert found(kept("We grew E. coli overnight.")) == [("E. coli", "BUG")]
    grown = nestner.train(more, tmp_path / "grown", dev=more, init=model)
    assert grown(more[0].text).entities == more[0].entities
    with pytest.raises(NestnerError, match=r"'hidden_size' is 48 .* cannot change"):
        nestner.train(more, tmp_path / "other", init=model, settings={"hidden_size": 64})


@pytest.mark.parametrize(
    ("freeze", "moved"),
    [("nothing", [True, True]), ("embeddings", [False, True]), ("encoder", [False, False])],
)
def test_freezing(train, encoders, freeze, moved):
    before = safetensors.numpy.load_file(f"{encoders['wordpiece']}/model.safetensors")
    after = weights(
        train(TWO, dev=TWO, preset="span", encoder=encoders["wordpiece"], freeze=freeze)
    )
    names = ["embeddings.word_embeddings.weight", "encoder.layer.0.output.dense.weight"]
    assert [
        bool((before[name] != after[f"encoder.transformer.model.{name}"]).any()) for name in names
    ] == moved


@pytest.mark.parametrize("name", ["glove.txt", "word2vec.txt", "word2vec.bin"])
def test_word_vectors_load_from_a_file(train, tmp_path, name):
    vectors = KeyedVectors(3)
    vectors.add_vectors(["Peru", "peru", "chile"], np.arange(9.0).reshape(3, 3))
    path = str(tmp_path / name)
    vectors.save_word2vec_format(path, binary="bin" in name, write_header="glove" not in name)
    model = train(TWO, dev=TWO, vectors=path)
    rows, table = (
        Vocabulary(folder.read_spec(model).words),
        weights(model)["encoder.words.table.weight"],
    )
    assert table[[rows["peru"], rows["chile"]]].tolist() == [[0, 1, 2], [6, 7, 8]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "Unknown setting 'epoch'. Did you mean 'epochs'"),
        ({"epochs": "many"}, "'epochs' is 'many'"),
        ({"max_width": 10**6}, "less than or equal to 128"),
        ({"use_words": False, "use_characters": False}, "no input"),
        ({"encoder": "bert-base-cased"}, "'use_encoder' is off"),
        ({"preset": "span-lite"}, "Did you mean 'span-light'"),
        ({"preset": "span", "encoder": "no/such-model"}, "Cannot load the encoder"),
        ({"vectors": "absent.txt"}, "absent.txt: Cannot read word vectors"),
        ({"device": "cpu", "mixed_precision": "fp16"}, "needs a GPU"),
    ],
)
def test_a_bad_setting_stops_the_run_before_it_writes(train, tmp_path, settings, message):
    with pytest.raises(NestnerError, match=message):
        train(TWO, dev=TWO, **settings)
    assert not list(tmp_path.iterdir())


def test_a_paper_preset_can_do_without_its_transformer(train):
    model = train(TWO, dev=TWO, preset="paper-genia", use_encoder=False)
    assert folder.read_spec(model).encoder is None


def test_swapped_mentions_bring_their_inner_entities(model):
    spec = folder.read_spec(model)
    config = spec.config.model_copy(update={"augmentation": 0.5})
    codec = SpanCodec(spec.model_copy(update={"config": config}))
    examples = list(make_examples([align(document) for document in HARD_CASES], codec))
    augmenter, chance = Augmenter(examples, codec), random.Random(0)

    def mentions(example):
        return {(*example.window.forms[s.first : s.end], s.class_id) for s in example.gold}

    swapped = [augmenter._swapped(example, chance) for example in examples * 20]
    assert set().union(*map(mentions, swapped)) == set().union(*map(mentions, examples))
    assert len({tuple(example.window.forms) for example in swapped}) > len(examples)
    assert all(("Bank" in one.window.forms) == ("Peru" in one.window.forms) for one in swapped)


def test_data_without_entities_is_refused(train):
    with pytest.raises(NestnerError, match="no entities"):
        train([Document("It rained.")])
