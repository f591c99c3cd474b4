"""What the codecs of both families share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from nestner.batching import batches_by_length
from nestner.codecs.arrays import Array, Arrays
from nestner.codecs.calibration import Calibration
from nestner.codecs.gazetteers import Gazetteers, GazetteerSpec
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.vocabulary import Vocabulary
from nestner.config.base import Config, Overlap
from nestner.document import Document, Span
from nestner.segment import Window, Words, find_sentences

Table = Literal["gazetteers", "vectors", "prototypes"]

_BATCH_WORDS = 1024


class Spec(BaseModel, frozen=True):
    """All of a model but its weights: the settings, and what it took from the data."""

    config: Config
    labels: list[str] = []
    #: The sets of labels that one span may bear. The first is empty: "no entity".
    classes: list[tuple[str, ...]] = [()]
    #: Digests of lower-case words, and of endings that do not end a sentence.
    words: list[str] = []
    abbreviations: list[str] = []
    gazetteers: GazetteerSpec | None = None
    #: Arrays too large for JSON.
    tables: dict[Table, bytes] = Field(default={}, exclude=True, repr=False)
    max_width: int = 1
    overlap: Overlap = "flat"
    threshold: float = 0.5
    agreement: float = 0.0
    calibration: Calibration = Calibration()

    @property
    def membership(self) -> Array:
        """`[classes, labels]`: one where the class has the label."""
        flags = [[label in labels for label in self.labels] for labels in self.classes]
        return np.array(flags, np.float32)

    @property
    def joins_neighbours(self) -> bool:
        """Whether two entities of one type, with no word between, come out as one."""
        return False


class Codec(ABC):
    """Turns documents into a network's arrays, and its outputs into scored spans."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._words = Vocabulary(spec.words)
        self._abbreviations = Vocabulary(spec.abbreviations)
        self.gazetteers = None
        if spec.gazetteers:
            self.gazetteers = Gazetteers(spec.gazetteers, spec.tables["gazetteers"])

    def sentences(self, document: Document, words: Words) -> list[Span]:
        return find_sentences(
            document,
            words,
            language=self.spec.config.language,
            is_abbreviation=self._abbreviations.__contains__,
        )

    def length(self, window: Window) -> int:
        """In the units that the network spends most on. A batch has windows of like length."""
        return len(window)

    @property
    def batch_length(self) -> int:
        return _BATCH_WORDS

    def batches(self, windows: Sequence[Window]) -> Iterator[list[int]]:
        """The indices of the windows that are tagged together."""
        lengths = list(map(self.length, windows))
        return batches_by_length(lengths, range(len(windows)), max_words=self.batch_length)

    @abstractmethod
    def windows(self, document: Document, words: Words) -> Iterator[Window]: ...

    @abstractmethod
    def encode(self, windows: Sequence[Window]) -> Arrays:
        """The network's inputs. Its `AXES` give their shapes."""

    @abstractmethod
    def scored(self, windows: Sequence[Window], outputs: Arrays) -> Iterator[ScoredSpans]:
        """For each window, the spans that may be entities."""
