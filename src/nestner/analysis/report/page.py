"""The report's sections."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path

from nestner import bands
from nestner.analysis.context import surroundings
from nestner.analysis.probe import mentions
from nestner.analysis.report import plots
from nestner.bands import literal
from nestner.codecs.span import SpanSpec
from nestner.document import Document
from nestner.files import replacing
from nestner.recognizer import Model
from nestner.scoring import Evaluation, Scores
from nestner.scoring.matching import Outcome, judge, pair_documents
from nestner.scoring.reliability import judged_scores

MAX_PASSAGES = 500
_N_MAPPED = 2000
_LONGEST_PASSAGE = 400

_Judged = tuple[Document, Document, list[Outcome]]


def write_report(
    path: Path,
    evaluation: Evaluation,
    gold: Sequence[Document],
    predicted: Sequence[Document],
    model: Model | None,
) -> None:
    pairs = pair_documents(gold, predicted)
    judged = [(truth, guess, judge(truth, guess, evaluation.match)) for truth, guess in pairs]
    outcomes = [outcome for _, _, own in judged for outcome in own]
    sections = [
        bands.page_head("Evaluation", (files(__package__) / "report.css").read_text("utf-8")),
        *_scores(evaluation),
        *_confusion(list(evaluation.by_type), outcomes),
        *_plots(evaluation, outcomes),
        *_map(model, gold),
        *_errors(evaluation, judged),
    ]
    with replacing(path) as file:
        file.write("\n".join(sections).encode())


def _scores(evaluation: Evaluation) -> Iterator[str]:
    yield "<h1>Evaluation</h1>"
    interval = " to ".join(f"{100 * end:.1f}" for end in evaluation.f1_interval or ())
    yield (
        f"<p>F1 by {evaluation.match} match is <b>{100 * evaluation.f1:.1f}</b>, over "
        f"{evaluation.documents:,} documents.{interval and f' Its 95% interval is {interval}.'}</p>"
    )
    overall: dict[str, Scores] = {"All": evaluation}
    groups = [overall, evaluation.by_type, evaluation.by_nesting, evaluation.by_novelty]
    rows = [
        (
            name,
            [f"<td>{100 * share:.1f}</td>" for share in (one.precision, one.recall, one.f1)]
            + [f"<td>{count:,}</td>" for count in (one.gold, one.predicted)],
        )
        for group in groups
        for name, one in group.items()
    ]
    yield _table(["", "Precision", "Recall", "F1", "Gold", "Predicted"], rows)


def _confusion(labels: Sequence[str], outcomes: Iterable[Outcome]) -> Iterator[str]:
    columns = {label: index for index, label in enumerate(labels)}
    n_labels, counts = len(labels), Counter[tuple[int, int]]()
    for verdict, gold, predicted in outcomes:
        column = columns[predicted.entity.label] if predicted else n_labels + 1
        row = columns[gold.entity.label] if gold else n_labels
        counts[row, n_labels if verdict == "wrong_boundary" else column] += 1
    rows = []
    for row, name in enumerate([*labels, "(spurious)"]):
        own = [counts[row, column] for column in range(n_labels + 2)]
        total = max(sum(own), 1)
        rows.append((name, [f'<td style="--share:{n / total:.2f}">{n or ""}</td>' for n in own]))
    yield "<h2>Confusion matrix</h2><p>A row is a gold type, and a column what was predicted.</p>"
    yield _table(["", *labels, "(wrong boundary)", "(missed)"], rows)


def _plots(evaluation: Evaluation, outcomes: Iterable[Outcome]) -> Iterator[str]:
    yield "<h2>Scores of the predictions</h2>"
    if evaluation.calibration_error is None:
        yield "<p>There are no plots: those need a score from 0 to 1 on every prediction.</p>"
        return
    judged = judged_scores(outcomes)
    yield f'<div class="plots">{plots.precision_recall(judged, evaluation.gold)}'
    yield f"{plots.reliability_plot(judged, evaluation.calibration_error)}</div>"


def _map(model: Model | None, gold: Sequence[Document]) -> Iterator[str]:
    if not (model and isinstance(model.spec, SpanSpec)) or model.spec.prototypes is None:
        return
    found = mentions(model, random.Random(0).sample(gold, len(gold)))
    if sample := [(entity, vector) for _, entity, vector in islice(found, _N_MAPPED)]:
        yield "<h2>Map of mentions</h2>"
        yield plots.mention_map(sample, model.spec.labels, model.spec.prototypes)


def _errors(evaluation: Evaluation, judged: Iterable[_Judged]) -> Iterator[str]:
    passages = [
        (truth, guess, *passage)
        for truth, guess, own in judged
        for passage in _passages(truth, own)
    ]
    counts = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in evaluation.errors.items())
    yield f"<h2>Errors</h2><p>{counts}.</p>"
    if len(passages) > MAX_PASSAGES:
        yield f"<p>These are the first {MAX_PASSAGES} of {len(passages):,} passages.</p>"
    yield '<table class="errors"><tr><th>Gold</th><th>Predicted</th></tr>'
    for truth, guess, start, end, faults in passages[:MAX_PASSAGES]:
        name = truth.place if truth.id is None else truth.id
        yield f'<tr><td class="where" colspan="2">{literal(name)}: {"; ".join(faults)}</td></tr>'
        left, right = (
            bands.draw(document, start, end, labels=evaluation.by_type)
            for document in (truth, guess)
        )
        yield f"<tr><td>{left}</td><td>{right}</td></tr>"
    yield "</table>"


def _passages(document: Document, outcomes: Iterable[Outcome]) -> list[tuple[int, int, list[str]]]:
    """The stretches that hold errors, with a few words on each. Errors close by share one."""
    errors = []
    for verdict, *pair in outcomes:
        if verdict != "correct":
            entities = [mention.entity for mention in pair if mention]
            extent = min(one.start for one in entities), max(one.end for one in entities)
            fault = f"{verdict.replace('_', ' ')} <bdi>“{literal(entities[0].text)}”</bdi>"
            errors.append((*surroundings(document.text, *extent), fault))
    passages: list[tuple[int, int, list[str]]] = []
    for start, end, fault in sorted(errors):
        if passages and start < passages[-1][1] and end - passages[-1][0] <= _LONGEST_PASSAGE:
            first, last, faults = passages.pop()
            passages.append((first, max(last, end), [*faults, fault]))
        else:
            passages.append((start, end, [fault]))
    return passages


def _table(headings: Iterable[str], rows: Iterable[tuple[str, list[str]]]) -> str:
    head = "".join(f"<th>{literal(heading)}</th>" for heading in headings)
    body = "".join(f"<tr><th>{literal(name)}</th>{''.join(cells)}</tr>" for name, cells in rows)
    return f'<div class="scroll"><table><tr>{head}</tr>{body}</table></div>'
