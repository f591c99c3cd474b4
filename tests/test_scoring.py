import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from support import marked

import nestner
from nestner import Document, Entity, NestnerError

TAGS = ["O", "O", "O", "B-A", "I-A", "B-B", "I-B", "E-A", "S-B"]


@pytest.mark.parametrize("seed", range(10))
def test_scores_equal_seqevals_on_flat_data(tmp_path, seed):
    chance = random.Random(seed)
    gold = [chance.choices(TAGS, k=chance.randint(1, 12)) for _ in range(30)]
    guess = [[chance.choice([tag, tag, chance.choice(TAGS)]) for tag in row] for row in gold]
    for name, rows in [("gold", gold), ("guess", guess)]:
        lines = ("".join(f"word {tag}\n" for tag in row) for row in rows)
        (tmp_path / f"{name}.conll").write_text("\n".join(lines))

    ours = nestner.evaluate(tmp_path / "gold.conll", tmp_path / "guess.conll")
    theirs = classification_report(gold, guess, output_dict=True)
    for name, scores in [("micro avg", ours), *ours.by_type.items()]:
        assert (scores.precision, scores.recall, scores.f1, scores.gold) == pytest.approx(
            tuple(theirs[name].values())
        )
    assert list(ours.macro.values()) == pytest.approx(list(theirs["macro avg"].values())[:3])


GOLD = marked("[ORG Bank of [LOC Peru]] paid [PER Ana Torres] and [PER Tom] in [LOC Lima] today")
GUESS = marked("[ORG Bank of Peru] paid [PER Ana] Torres and [LOC Tom] in [LOC Lima] [PER today]")


def counts(scores):
    return scores.gold, scores.predicted, scores.correct


def test_errors_and_groups():
    result = nestner.evaluate([GOLD], [GUESS], train=[marked("[LOC Lima] and [PER Tom]")])
    assert counts(result) == (5, 5, 2)
    assert result.errors == {"wrong_boundary": 1, "wrong_type": 1, "missed": 1, "spurious": 1}
    assert counts(result.by_nesting["nested"]) == (2, 1, 1)
    assert counts(result.by_nesting["flat"]) == (3, 4, 1)
    assert counts(result.by_novelty["seen"]) == (2, 2, 1)
    assert counts(result.by_novelty["unseen"]) == (3, 3, 1)


def test_overlap_matching_forgives_boundaries_but_pairs_one_to_one():
    assert counts(nestner.evaluate(GOLD, GUESS, match="overlap")) == (5, 5, 3)
    whole, halves = marked("[PER Ana Torres]"), marked("[PER Ana] [PER Torres]")
    assert counts(nestner.evaluate(whole, halves, match="overlap")) == (1, 2, 1)


def test_a_repeated_entity_counts_once_and_two_labels_twice():
    entities = [Entity(0, 3, "A"), Entity(0, 3, "A", meta={"by": "x"}), Entity(0, 3, "B")]
    document = Document("Ana", entities)
    assert counts(nestner.evaluate(document, document)) == (2, 2, 2)


def test_a_discontinuous_entity_is_not_its_hull():
    gapped = Document("T and B cells", [Entity(0, 13, "A", fragments=((0, 1), (8, 13)))])
    assert nestner.evaluate(gapped, gapped).f1 == 1
    assert nestner.evaluate(gapped, marked("[A T and B cells]")).f1 == 0


def test_the_interval_is_that_of_a_share():
    right, wrong = marked("[A x]"), marked("[B x]")
    result = nestner.evaluate([right] * 400, [right, wrong] * 200)
    assert result.f1_interval == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.008)
    assert nestner.evaluate([right], [right]).f1_interval is None


def test_documents_are_paired_by_id():
    documents = [marked("[A x]", id="1"), marked("y [A z]", id="2")]
    assert nestner.evaluate(documents, documents[::-1]).f1 == 1


@pytest.mark.parametrize(
    ("predicted", "message"), [([], "1 gold documents and 0"), ([marked("other")], "not that of")]
)
def test_other_texts_are_refused(predicted, message):
    with pytest.raises(NestnerError, match=message):
        nestner.evaluate([GOLD], predicted)


SPANS = st.sets(st.tuples(st.integers(0, 8), st.integers(1, 5), st.sampled_from("AB")))


@settings(derandomize=True, deadline=None)
@given(SPANS, SPANS)
def test_nested_counts_equal_those_of_sets(gold, guess):
    result = nestner.evaluate(
        *(
            Document("x" * 13, [Entity(s, s + w, label) for s, w, label in side])
            for side in (gold, guess)
        )
    )
    assert counts(result) == (len(gold), len(guess), len(gold & guess))
    assert sum(result.errors.values()) - result.errors["spurious"] == len(gold - guess)
    holding = [
        (a, b) for a in gold for b in gold - {a} if a[0] <= b[0] and sum(b[:2]) <= sum(a[:2])
    ]
    assert result.by_nesting["nested"].gold == len({span for pair in holding for span in pair})
