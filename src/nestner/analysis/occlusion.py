"""Explains a word graph's answer by taking the nodes of its graph away, one at a time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nestner.codecs.arrays import Arrays
from nestner.codecs.vocabulary import PADDING, UNKNOWN
from nestner.codecs.word import WordSpec
from nestner.document import Span
from nestner.recognizer import Model, Proposal
from nestner.segment import Window

_N_NODES = 5
_BATCH_ROWS = 32


@dataclass(frozen=True)
class Node:
    #: "word", "context", "other mentions", or a kind of tag.
    kind: str
    name: str
    #: How much the type's probability changes without it.
    change: float


def telling_nodes(
    model: Model, proposal: Proposal, windows: Sequence[Window], extent: Span, label: str
) -> list[Node]:
    """Those that change the probability of `label` most."""
    spec, (first, last) = model.spec, extent
    assert isinstance(spec, WordSpec)
    config = spec.config
    whole = windows[bisect_right(windows, first, key=lambda window: window.owned.stop)]
    # Only so much can reach the span, or the word beside it. The rest counts as one node.
    reach = 1 + config.reach
    start, end = max(first - reach, whole.start), min(last + reach, whole.end)
    window = Window(proposal.words, start, end, range(start, end), whole.breaks)
    arrays = model.codec.encode([window])
    if spec.columns:
        arrays["tags"] = model.backend(arrays)["used_tags"]

    def probabilities(rows: list[Arrays]) -> Iterator[float]:
        for at in range(0, len(rows), _BATCH_ROWS):
            batch = _joined(rows[at : at + _BATCH_ROWS])
            for spans in model.codec.scored([window] * len(batch["tags"]), model.backend(batch)):
                own = spans.probabilities[(spans.extents == extent).all(axis=1)]
                yield float(own[:, spec.classes.index((label,))].sum())

    removals = list(_removals(spec, window, arrays, range(first - start, last - start)))
    intact, *changed = probabilities([arrays, *(own for _, _, own in removals)])
    nodes = [
        Node(kind, name, round(probability - intact, 4))
        for (kind, name, _), probability in zip(removals, changed, strict=True)
    ]
    if config.use_same_word and len(window) < len(whole):
        row = (proposal.spans.extents == extent).all(axis=1)
        in_full = proposal.spans.probabilities[row, spec.classes.index((label,))].sum()
        nodes.append(
            Node("other mentions", "the rest of the text", round(intact - float(in_full), 4))
        )
    return sorted(nodes, key=lambda node: -abs(node.change))[:_N_NODES]


def _removals(
    spec: WordSpec, window: Window, arrays: Arrays, inside: range
) -> Iterator[tuple[str, str, Arrays]]:
    tags, kinds = spec.tags, spec.kinds
    for at, form in enumerate(window.forms):
        without = {name: array.copy() for name, array in arrays.items()}
        for name in {"spelling_ids", "vector_ids"} & without.keys():
            without[name][0, at] = 0
        if at not in inside:
            without["word_ids"][0, at], without["tags"][0, at] = PADDING, 0
            yield "context", form, without
            continue
        # The span's own word must keep a node to be labelled, so it becomes an unknown one.
        without["word_ids"][0, at] = UNKNOWN
        yield "word", form, without
        for index in np.flatnonzero(arrays["tags"][0, at]):
            tag, flags = tags[index], arrays["tags"].copy()
            flags[0, at, index] = 0
            if tag.kind in spec.columns:  # The model's tagger would fill an empty column again.
                flags[0, at, kinds[tag.kind]] = 1 / len(spec.columns[tag.kind])
            yield tag.kind, f"{tag.name} ({form})", arrays | {"tags": flags}


def _joined(rows: list[Arrays]) -> Arrays:
    batch = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    if "same_word" in batch:
        batch["same_word"] += batch["same_word"].shape[1] * np.arange(len(rows))[:, None]
    return batch
