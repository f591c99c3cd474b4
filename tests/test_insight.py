"""Calibration, explanations, the audit and suggestions."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import HARD_CASES, SMALL, STORED, found, marked, saved

import nestner
from nestner import Document, Entity, NestnerError
from nestner.analysis.explain import explain
from nestner.codecs.calibration import Calibration, fit_calibration
from nestner.recognizer import Model, open_model

TEXT = "The Bank of Peru hired Ana."
WORD_MODEL = STORED / "word-1"


def lines(printed):
    return list(map(json.loads, printed.splitlines()))


def test_calibration_finds_the_true_line():
    chance, truth = np.random.default_rng(0), Calibration(slope=0.5, shift=-0.4)
    scores = chance.beta(3, 0.4, 20_000).round(4)
    fitted = fit_calibration(scores, chance.random(len(scores)) < truth(scores))
    assert (fitted.slope, fitted.shift) == pytest.approx((0.5, -0.4), abs=0.05)


@pytest.mark.parametrize("is_correct", [[], [True] * 50, [False] * 50, [True] * 25 + [False] * 25])
def test_calibration_keeps_the_order_whatever_dev_holds(is_correct):
    fitted = fit_calibration(np.linspace(0.3, 1, len(is_correct)), is_correct)
    low, middle, high = fitted([0.3, 0.6, 1])
    assert 0 <= low < middle < high <= 1


def test_the_calibration_error_weighs_its_bins():
    scores = [0.95, 0.95, 0.95, 0.55]
    guess = Document("abcd", [Entity(at, at + 1, "X", score=one) for at, one in enumerate(scores)])
    gold = Document("abcd", [Entity(at, at + 1, "X") for at in (0, 1, 3)])
    expected = 0.75 * (0.95 - 2 / 3) + 0.25 * 0.45
    assert nestner.evaluate(gold, guess).calibration_error == pytest.approx(expected)
    assert nestner.evaluate(gold, gold).calibration_error is None


@pytest.mark.parametrize("family", ["span-1", "word-1"])
def test_entities_bear_the_calibrated_score(family):
    model, line = open_model(STORED / family), Calibration(slope=0.3, shift=-1)
    [proposal] = model.proposals([TEXT])
    raw, scaled = (
        [
            e.score
            for e in proposal.annotate(model.spec.model_copy(update={"calibration": one})).entities
        ]
        for one in (Calibration(), line)
    )
    assert scaled == pytest.approx(line(raw), abs=2e-3)
    assert max(scaled) < min(raw)


def test_min_score_leaves_out_the_rest(run):
    model = STORED / "span-1"
    low, *rest = sorted(nestner.load(model)(TEXT).entities, key=lambda entity: entity.score)
    [tagged] = lines(run("tag", TEXT, "--model", model, "--min-score", rest[0].score))
    assert low.score < rest[0].score
    assert {entity["text"] for entity in tagged["entities"]} == {entity.text for entity in rest}


def test_each_entity_is_explained_with_its_like(run, model):
    nestner.write([marked("We left [LOC Peru] for [PER Ana]."), *HARD_CASES], "examples.jsonl")
    spans = json.loads(
        run("explain", TEXT, "--model", model, "--examples", "examples.jsonl", "--json")
    )["spans"]
    assert [(one["text"], one["label"]) for one in spans] == found(HARD_CASES[0])
    for one in spans:
        best, second = list(one["probabilities"].items())[:2]
        assert (best[0], second[0] if second[1] else None) == (one["label"], one["runner_up"])
        assert min(one["distances"], key=one["distances"].get) == one["label"]
        nearest = one["examples"][0]
        assert (nearest["text"], nearest["place"]) == (one["text"], "examples.jsonl:2")
        assert nearest["distance"] == pytest.approx(0, abs=1e-3)
        assert len({(other["text"], other["label"]) for other in one["examples"]}) == 3
    assert "Distance to prototype: LOC" in run("explain", TEXT, "--model", model)


@pytest.mark.parametrize(
    ("text", "span", "outcome"),
    [
        (TEXT, (12, 16), "found"),
        (TEXT, (12, 15), "not_whole_words"),
        (TEXT, (3, 4), "not_whole_words"),
        (TEXT, (17, 27), "filtered"),
        ("It rained.\n\nAna left.", (3, 15), "crosses_sentences"),
        ("a " * 40, (0, 79), "too_wide"),
    ],
)
def test_a_span_is_told_why_it_is_no_entity(model, text, span, outcome):
    [explanation] = explain(open_model(model), text, span=span)
    assert (explanation.outcome, explanation.text) == (outcome, text[slice(*span)])
    assert bool(explanation.distances) == (outcome in {"found", "filtered"})


def test_a_span_is_told_what_beat_it():
    real = open_model(STORED / "span-1")

    def backend(arrays):
        probabilities = np.array([[0.1, 0.9, 0, 0], [0.2, 0.8, 0, 0], [0.9, 0.1, 0, 0]])
        return {
            "spans": np.array([[0, 0, 1], [0, 1, 1], [0, 2, 0]]),
            "filter_scores": np.zeros((1, 3, 2)),
            "probabilities": probabilities,
            "vectors": real.spec.prototypes,
        }

    beaten, doubted = (
        explain(Model(real.codec, backend), "a b c", span=span)[0] for span in [(2, 5), (4, 5)]
    )
    assert (beaten.outcome, doubted.outcome) == ("beaten", "no_entity")
    assert "'a b' at 0:3" in beaten.reason


def test_a_word_graph_names_its_telling_nodes(run):
    spans = json.loads(run("explain", TEXT, "--model", WORD_MODEL, "--json"))["spans"]
    assert [one["text"] for one in spans] == ["Bank of Peru", "Ana"]
    changes = [abs(node["change"]) for node in spans[1]["nodes"]]
    assert changes == sorted(changes, reverse=True)
    assert changes[0] > 0
    assert all(node["name"] != "The" for node in spans[1]["nodes"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["explain", TEXT, "--span", "4-16"], "START:END"),
        (["explain", TEXT, "--span", "4:99"], "does not fit"),
        (["explain", TEXT, "--examples", "a.jsonl"], "no vectors for mentions"),
        (["audit", "empty.jsonl"], "no entities"),
        (["audit", "a.jsonl", "--label", "*=X"], "none of the model's types"),
        (["suggest", "empty.jsonl"], "no text"),
        (["suggest", "a.jsonl", "--output", "a.jsonl"], "part of the input"),
        (["suggest", "brat", "--output", "brat", "--to", "brat"], "part of the input"),
        (["tag", "--input", "brat", "--output", "brat", "--to", "brat"], "part of the input"),
        (["suggest", "absent", "--to", "labelstudio"], "Cannot write"),
        (["evaluate", "a.jsonl", "--report", "a.jsonl"], "part of the input"),
    ],
)
def test_a_mistake_is_named(run, tmp_path, arguments, cause):
    nestner.write(HARD_CASES, "a.jsonl")
    nestner.write(HARD_CASES[0], "brat", "brat")
    saved(tmp_path, "empty.jsonl", "")
    with pytest.raises(NestnerError, match=cause):
        run(*arguments, "--model", WORD_MODEL)


def test_the_audit_finds_each_kind_of_error(run, model):
    spoiled = {
        "clean": "The [ORG Bank of [LOC Peru]] hired [PER Ana].",
        "wrong_type": "The [ORG Bank of [LOC Peru]] hired [LOC Ana].",
        "wrong_boundary": "[ORG The Bank of [LOC Peru]] hired [PER Ana].",
        "missed": "The [ORG Bank of Peru] hired [PER Ana].",
        "spurious": "The [ORG Bank of [LOC Peru]] [PER hired] [PER Ana].",
        "unknown type": "The [ORG Bank of [LOC Peru]] [VERB hired] [PER Ana].",
    }
    nestner.write([marked(markup, id) for id, markup in spoiled.items()], "a.jsonl")
    findings = lines(run("audit", "a.jsonl", "--model", model, "--json"))
    assert [one["score"] for one in findings] == sorted(
        (one["score"] for one in findings), reverse=True
    )
    assert all(one["id"] == one["kind"] for one in findings)
    assert {
        one["kind"]: (TEXT[one["start"] : one["end"]], (one["suggestion"] or {}).get("text"))
        for one in findings
    } == {
        "wrong_type": ("Ana", "Ana"),
        "wrong_boundary": ("The Bank of Peru", "Bank of Peru"),
        "missed": ("Peru", "Peru"),
        "spurious": ("hired", None),
    }
    printed = run("audit", "a.jsonl", "--model", model, "--kind", "wrong_type")
    assert ("Suggestion: PER 'Ana'" in printed, "1 of 1 findings" in printed) == (True, True)


def test_the_audit_names_a_misspelt_type_and_misses_none_that_is_never_marked(run, model, caplog):
    nestner.write([marked("The Bank of Peru hired [PER Ana]."), marked("[PRE Ana]")], "a.jsonl")
    assert run("audit", "a.jsonl", "--model", model, "--json") == ""
    assert "a.jsonl:2: The model lacks the type 'PRE'" in caplog.text


def test_without_a_model_the_audit_cross_validates_even_one_document(run):
    right = "[PER Ana] left [LOC Peru].\n\n"
    document = marked(right * 9 + "[LOC Ana] left [LOC Peru].\n\n" + right * 9, "only")
    nestner.write(document, "a.jsonl")
    settings = [f"--set={name}={value}" for name, value in (SMALL | {"epochs": 5}).items()]
    first = lines(run("audit", "a.jsonl", "--json", "--folds", 2, *settings))[0]
    assert (first["id"], first["kind"], first["start"]) == ("only", "wrong_type", 9 * 16)
    assert first["suggestion"]["start"] == first["start"]


def test_suggestions_are_doubtful_and_unlike_each_other():
    from nestner.analysis.suggest import suggest

    real = open_model(STORED / "span-1")

    def backend(arrays):
        """The longer a sentence, the less sure of its first word."""
        doubts = (arrays["lengths"] - 1) / 10
        return {
            "spans": np.array([[row, 0, 0] for row in range(len(doubts))]),
            "filter_scores": np.zeros((len(doubts), 1, 1)),
            "probabilities": np.array([[doubt, 1 - doubt, 0, 0] for doubt in doubts]),
            "vectors": np.zeros((len(doubts), real.spec.prototypes.shape[1])),
        }

    texts = ["sure", "odd a b c d", "odd a b c", "odd a b c d ", "rare a b", " "]
    chosen = list(suggest(Model(real.codec, backend), map(Document, texts), 9))
    assert [one.text for one in chosen[:2]] == ["odd a b c d", "rare a b"]
    assert (len(chosen), found(chosen[0])) == (3, [("odd", "LOC")])


@pytest.mark.parametrize("family", ["span-1", "word-1"])
def test_suggestions_are_written_for_an_annotation_tool(run, family):
    nestner.write([replace(one, entities=[]) for one in HARD_CASES[:2]], "pool.jsonl")
    run(
        "suggest",
        "pool.jsonl",
        "--model",
        STORED / family,
        "--to",
        "label_studio",
        "--output",
        "a.json",
    )
    assert ("Bank of Peru", "ORG") in [
        pair for one in nestner.read("a.json") for pair in found(one)
    ]


def test_a_model_adds_its_map_to_the_report(run, model, tmp_path):
    nestner.write(HARD_CASES, "a.jsonl")
    run("evaluate", "a.jsonl", "--model", model, "--report", "r.html")
    n_mentions = sum(len(document.entities) for document in HARD_CASES)
    assert (tmp_path / "r.html").read_text().count('class="mention') == n_mentions
