"""What a span network makes of chosen spans, whether or not its filter would pass them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Array, Arrays
from nestner.codecs.span import NO_CUT
from nestner.document import Document, Entity, Span
from nestner.recognizer import Model, grouped
from nestner.segment import Window, Words
from nestner.threads import mapped_ahead
from nestner.training.gold import align


class Query(NamedTuple):
    document: Document
    words: Words
    #: In words.
    extents: Collection[Span]


class Probed(NamedTuple):
    vector: Array
    filter_score: float


def probe(model: Model, queries: Sequence[Query]) -> list[dict[Span, Probed]]:
    """For each query, those of its extents that are within the model's reach."""
    jobs = [
        (owner, window, extents)
        for owner, query in enumerate(queries)
        for window, extents in _windows(model, query)
    ]
    answers: list[dict[Span, Probed]] = [{} for _ in queries]
    batches = (
        _batch(model, [jobs[index] for index in indices])
        for indices in model.codec.batches([window for _, window, _ in jobs])
    )
    for (_, cells), outputs in mapped_ahead(
        lambda batch: model.backend(batch[0]), batches, n_threads=model.n_threads
    ):
        for cell, vector in zip(
            map(tuple, outputs["spans"].tolist()), outputs["vectors"], strict=True
        ):
            if cell in cells:  # A model without a filter gives every span.
                owner, extent = cells[cell]
                answers[owner][extent] = Probed(
                    vector.copy(), float(outputs["filter_scores"][cell])
                )
    return answers


def mentions(
    model: Model, documents: Iterable[Document]
) -> Iterator[tuple[Document, Entity, Array]]:
    """Each entity of `documents` that is within reach, with its vector."""
    for group in grouped(documents):
        corpus = list(map(align, group))
        queries = [
            Query(one.document, one.words, {span[:2] for span in one.spans}) for one in corpus
        ]
        for item, answer in zip(corpus, probe(model, queries), strict=True):
            for span, entity in item.spans.items():
                if probed := answer.get((span.start, span.end)):
                    yield item.document, entity, probed.vector


def distances(vector: Array, others: Array) -> Array:
    return np.asarray(np.linalg.norm(others - vector, axis=1))


def _batch(
    model: Model, jobs: Sequence[tuple[int, Window, list[Span]]]
) -> tuple[Arrays, dict[tuple[int, ...], tuple[int, Span]]]:
    """Inputs that pass just the jobs' extents, and the query and extent of each such cell."""
    cells: dict[tuple[int, ...], tuple[int, Span]] = {
        (row, start - window.start, end - start - 1): (owner, (start, end))
        for row, (owner, window, extents) in enumerate(jobs)
        for start, end in extents
    }
    arrays = model.codec.encode([window for _, window, _ in jobs])
    cut = np.full((len(jobs), arrays["lengths"].max(), model.spec.max_width), -NO_CUT, np.float32)
    cut[tuple(np.array(list(cells)).T)] = NO_CUT
    return arrays | {"cut": cut}, cells


def _windows(model: Model, query: Query) -> Iterator[tuple[Window, list[Span]]]:
    extents = sorted(query.extents)
    for window in model.codec.windows(query.document, query.words) if extents else []:
        first, last = (
            bisect_left(extents, (at, 0)) for at in (window.owned.start, window.owned.stop)
        )
        own = [
            (start, end)
            for start, end in extents[first:last]
            if end <= min(window.end, start + model.spec.max_width)
        ]
        if own:
            yield window, own
