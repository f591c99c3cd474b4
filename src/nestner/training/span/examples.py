"""Training windows with their answers, and their arrays."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nestner.codecs.arrays import Arrays, padded
from nestner.codecs.span import SpanCodec
from nestner.networks.spangraph.loss import ALONE, NO_TAG
from nestner.segment import Window, Words
from nestner.training.gold import Aligned, label_sets


class Gold(NamedTuple):
    """A span's first word in its window, how many more it has, and its class."""

    first: int
    extra: int
    class_id: int

    @property
    def end(self) -> int:
        return self.first + self.extra + 1


@dataclass(frozen=True, slots=True)
class Example:
    window: Window
    gold: list[Gold]
    pos_ids: list[int]


def make_examples(corpus: Sequence[Aligned], codec: SpanCodec) -> Iterator[Example]:
    class_ids = {labels: index for index, labels in enumerate(codec.spec.classes)}
    for item in corpus:
        labels = label_sets(item.spans)
        extents = list(labels)
        pos_ids = _pos_ids(item.words, codec.spec.pos_tags)
        for window in codec.windows(item.document, item.words):
            first, last = (
                bisect_left(extents, (at, 0)) for at in (window.owned.start, window.owned.stop)
            )
            gold = [
                Gold(start - window.start, end - start - 1, class_ids[labels[start, end]])
                for start, end in extents[first:last]
                if end <= min(window.end, start + codec.spec.max_width)
            ]
            yield Example(window, gold, pos_ids[window.start : window.end])


def collate(examples: Sequence[Example], codec: SpanCodec) -> Arrays:
    """One batch for `SpanLoss`."""
    arrays = _encode(examples, codec)
    if codec.spec.pos_tags:
        arrays["pos_ids"] = padded([example.pos_ids for example in examples], NO_TAG)
    if codec.spec.config.mentions == "alone" and len(arrays["gold"]):
        mentions = [mention for example in examples for mention in _mentions_alone(example)]
        arrays |= {ALONE + name: array for name, array in _encode(mentions, codec).items()}
    return arrays


def _encode(examples: Sequence[Example], codec: SpanCodec) -> Arrays:
    gold = [(row, *span) for row, example in enumerate(examples) for span in example.gold]
    arrays = codec.encode([example.window for example in examples])
    return arrays | {"gold": np.array(gold, dtype=np.int64).reshape(-1, 4)}


def _mentions_alone(example: Example) -> Iterator[Example]:
    for span in example.gold:
        words = Words(example.window.forms[span.first : span.end], starts=[], ends=[])
        yield Example(Window(words, 0, len(words), range(1)), [span._replace(first=0)], [])


def _pos_ids(words: Words, pos_tags: Sequence[str]) -> list[int]:
    ids = {tag: index for index, tag in enumerate(pos_tags)}
    return [ids.get(tag, NO_TAG) for tag in words.tags.get("pos", [""] * len(words))]
