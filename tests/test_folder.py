import json
import shutil
from pathlib import Path

import pytest
from support import HARD_CASES, SIZES, STORED, found

import nestner
from nestner import NestnerError, folder


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def retrain(out, **arguments):
    return nestner.train(HARD_CASES[:1], out, settings=SIZES | {"epochs": 1}, **arguments)


@pytest.mark.parametrize("name", ["span-1", "span-1-encoder"])
def test_a_stored_model_tags_and_trains_further(tmp_path, name):
    tagged = nestner.load(STORED / name)("The Bank of Peru hired Ana.")
    assert found(tagged) == [("Bank of Peru", "ORG"), ("Peru", "LOC"), ("Ana", "PER")]
    grown = nestner.train(HARD_CASES, tmp_path / "m", init=STORED / name, settings={"epochs": 1})
    assert "GENE" in grown.labels


def test_a_stored_word_model_tags_and_trains_further(tmp_path):
    tagged = nestner.load(STORED / "word-1")("The Bank of Peru hired Ana.")
    assert found(tagged) == [("Bank of Peru", "ORG"), ("Ana", "PER")]
    still = {"epochs": 1, "learning_rate": 0}
    grown = nestner.train(HARD_CASES, tmp_path / "m", init=STORED / "word-1", settings=still)
    assert "GENE" in grown.labels
    assert found(grown(tagged.text)) == found(tagged)


def test_tagging_needs_no_safetensors(copy, tmp_path):
    (copy / "model.safetensors").unlink()
    assert found(nestner.load(copy)("Ana")) == [("Ana", "PER")]
    with pytest.raises(NestnerError, match="can tag but not be trained"):
        retrain(tmp_path / "next", init=copy)


def test_a_folder_holds_no_training_words(model):
    everything = b"".join(contents(model).values()).lower()
    assert not [word for word in (b"overnight", b"leeds", b"smith") if word in everything]


@pytest.mark.parametrize("name", ["nestner.json", "spec.json", "model.onnx"])
@pytest.mark.parametrize("damage", ["missing", "cut short", "emptied"])
def test_damage_is_named(copy, name, damage):
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    if damage != "missing":
        (copy / name).write_bytes(content[:-20] if damage == "cut short" else b"")
    with pytest.raises(NestnerError, match=name):
        nestner.load(copy)


def test_a_later_format_asks_for_an_upgrade(copy):
    (copy / "nestner.json").write_text(json.dumps({"format_version": folder.FORMAT_VERSION + 1}))
    with pytest.raises(NestnerError, match="Upgrade nestner"):
        nestner.load(copy)


@pytest.mark.parametrize("name", ["notes.txt", "README.md"])
def test_a_folder_with_the_users_files_is_refused_and_untouched(copy, name):
    (copy / name).write_text("mine")
    before = contents(copy)
    with pytest.raises(NestnerError, match=f"holds '{name}'"):
        retrain(copy, preset="span-light")
    assert contents(copy) == before


def test_a_file_is_not_replaced_by_a_model(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(NestnerError, match="Not a directory"):
        retrain(tmp_path / "out", preset="span-light")
    assert (tmp_path / "out").read_text() == "mine"


@pytest.mark.parametrize(
    ("method", "n_calls"), [("replace", 0), ("replace", 3), ("rename", 0), ("rename", 1)]
)
def test_a_kill_at_any_step_of_saving_loses_nothing(copy, tmp_path, monkeypatch, method, n_calls):
    before, spec = contents(copy), folder.read_spec(copy)
    real, calls = getattr(Path, method), iter(range(n_calls))

    def die_in_time(*arguments):
        if next(calls, None) is None:
            raise SystemExit
        return real(*arguments)

    monkeypatch.setattr(Path, method, die_in_time)
    with pytest.raises(SystemExit):
        folder.write(copy, spec=spec, graph=b"new", weights=b"new", card="new")
    assert contents(copy if copy.exists() else next(tmp_path.glob("*/old"))) == before
