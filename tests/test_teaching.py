"""`teach`, `distill` and `experiment`."""

import json
import shutil
from pathlib import Path

import pytest
from support import HARD_CASES, SMALL, STORED, found, marked, saved

import nestner
from nestner import Document, NestnerError
from nestner.analysis.experiment import runs

TEXT = "The Bank of Peru hired Ana."
QUICK = [f"--set={name}={value}" for name, value in SMALL.items()]
EXPERIMENTS = sorted((Path(__file__).parents[1] / "experiments").glob("*.toml"))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_new_type_is_learned_and_the_unmarked_old_ones_are_kept(run, model):
    before = contents(shutil.copytree(model, "old"))
    nestner.write(marked("The Bank of Peru [VERB hired] Ana."), "new.jsonl")
    printed = run("teach", "new.jsonl", "--model", "old", "--out", "new", "--steps", 100)
    expected = marked("The [ORG Bank of [LOC Peru]] [VERB hired] [PER Ana].")
    assert found(nestner.load("new")(TEXT)) == found(expected)
    assert "all: 3 kept, 0 lost, 0 added" in printed
    assert contents("old") == before
    assert "VERB" in run("explain", TEXT, "--model", "new").split("Distance to prototype")[1]


def test_a_model_with_an_encoder_is_taught_and_compared_on_other_text(run, tmp_path, caplog):
    nestner.write(marked("The Bank of [LAND Peru] hired Ana."), "new.jsonl")
    options = ["--compare-on", saved(tmp_path, "other.txt", TEXT), "--steps", 2]
    printed = run(
        "teach", "new.jsonl", "--model", STORED / "span-1-encoder", "--out", "new", *options
    )
    assert "ORG: 1 kept" in printed
    assert "LAND" in nestner.load("new").labels
    assert "LOC 'Peru', against LAND 'Peru'" in caplog.text


@pytest.mark.parametrize(
    ("markup", "model", "out", "cause"),
    [
        ("Nothing.", "span-1", "new", "no entities"),
        (
            "[VERB Go], [PER Ana].",
            "span-1",
            "new",
            "new.jsonl:1: The model already has the type 'PER'",
        ),
        ("[VERB Go].", "word-1", "new", "word graph cannot"),
        ("[VERB Go].", "span-1", "old", "original model"),
        ("[VERB G]o.", "span-1", "new", "out of the model's reach"),
    ],
)
def test_what_cannot_be_taught_is_refused(run, markup, model, out, cause):
    shutil.copytree(STORED / model, "old")
    nestner.write(marked(markup), "new.jsonl")
    with pytest.raises(NestnerError, match=cause):
        run("teach", "new.jsonl", "--model", "old", "--out", out)
    assert not Path("new").exists()


def test_a_student_learns_from_the_teachers_labels(run, model):
    nestner.write([Document(one.text) for one in HARD_CASES[:2]], "plain.jsonl")
    nestner.write(HARD_CASES[8], "gold.jsonl")
    nestner.write(HARD_CASES[:1] * 2, "again.jsonl")
    common = ["distill", "plain.jsonl", "--model", model, "--out", "student", *QUICK]
    run(*common, "--train", "gold.jsonl", "--set", "epochs=40", "--set", "dev_share=0.01")
    assert nestner.load("student").labels == ["BUG", "LOC", "ORG", "PER"]
    with pytest.raises(NestnerError, match="type 'NEW'"):
        run(*common, "--train", "gold.jsonl", "--label", "BUG=NEW")
    with pytest.raises(NestnerError, match="no entity in 0 new texts"):
        run(*common[:1], "again.jsonl", *common[2:], "--dev", "again.jsonl")


PLAN = """
preset = "span-light"
seeds = [0, 1]
train = "a.jsonl"
dev = "a.jsonl"
settings.epochs = 3

[variants.plain]

[variants."half | $x$"]
share = 0.5
seeds = [0]
settings.prototypes = "none"
"""


def test_two_commands_share_out_an_experiment(run, tmp_path, monkeypatch):
    nestner.write(HARD_CASES[:4], "a.jsonl")
    saved(tmp_path, "plan.toml", PLAN)
    command, trained = ["experiment", "plan.toml", "--out", "out", *QUICK], []

    def train(documents, *arguments, **options):
        trained.append((len(documents), options["settings"]["seed"]))
        if len(trained) == 1:
            run(*command, "--max-runs", 1)
        nestner.train(documents, *arguments, **options)

    monkeypatch.setattr(runs, "train", train)
    assert "| plain | 2 |" in run(*command)
    assert trained == [(4, 0), (2, 0), (4, 1)]


def test_an_experiment_goes_on_after_a_kill_and_makes_no_run_twice(run, tmp_path, monkeypatch):
    nestner.write(HARD_CASES[:4], "a.jsonl")
    saved(tmp_path, "plan.toml", PLAN)
    trained = []

    def train(documents, *arguments, **options):
        trained.append((len(documents), options["settings"]["seed"]))
        nestner.train(documents, *arguments, **options)
        if len(trained) == 2:
            raise SystemExit

    monkeypatch.setattr(runs, "train", train)
    command = ["experiment", "plan.toml", "--out", "out", *QUICK]
    with pytest.raises(SystemExit):
        run(*command)
    assert "| plain | 1 of 2 |" in (tmp_path / "out/plan.md").read_text()
    table = run(*command)
    assert run(*command) == table
    assert trained == [(4, 0), (2, 0), (4, 1)]
    assert {line.count("|") for line in table.splitlines()} == {7}

    plain, half = json.loads((tmp_path / "out/plan.json").read_text())["variants"]
    results = [json.loads((tmp_path / f"out/runs/{id}.json").read_text()) for id in plain["runs"]]
    first, second = (result["dev"]["f1"] for result in results)
    assert plain["measures"]["dev_f1"]["mean"] == pytest.approx((first + second) / 2)
    assert plain["measures"]["dev_f1"]["spread"] == pytest.approx(abs(first - second) / 2**0.5)
    assert half["measures"]["dev_f1"]["spread"] is None
    assert "half | $x$" in (tmp_path / "out/plan.svg").read_text()
    assert not list((tmp_path / "out/models").iterdir())
    results[0]["settings"]["warmup"] = 0.5  # As if a default had changed since.
    saved(tmp_path, f"out/runs/{plain['runs'][0]}.json", results[:1])
    assert "| plain | 1 of 2 |" in run(*command, "--max-runs", 0)
    assert "| plain | 0 of 2 |" in run(*command, "--set", "epochs=4", "--max-runs", 0)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("settings.prototypes", "prototypes", "plan.toml: Unknown key .*prototypes"),
        ("settings.prototypes", "settings.prototype", "Variant 'half.*Did you mean 'prototypes'"),
        ("[0, 1]", "[1, 1]", "each seed once"),
        ("share = 0.5", "documents = 9", "9 documents"),
        ('dev = "a.jsonl"', "", "Name the data"),
        ("settings.epochs = 3", "epochs", "plan.toml: .*line 6"),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(run, tmp_path, old, new, cause):
    nestner.write(HARD_CASES[:4], "a.jsonl")
    saved(tmp_path, "plan.toml", PLAN.replace(old, new))
    with pytest.raises(NestnerError, match=cause):
        run("experiment", "plan.toml", "--out", "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", EXPERIMENTS, ids=lambda file: file.stem)
def test_the_papers_experiments_take_its_presets(run, file):
    nestner.write(HARD_CASES[:1] * 160, "a.jsonl")
    data = ["--train", "a.jsonl", "--test", "a.jsonl"]
    table = run(
        "experiment", file, "--out", "out", "--preset", "paper-ace05", "--max-runs", 0, *data
    )
    assert table.count("| 0 of") == file.read_text().count("[variants.")
