"""A word graph in training."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

from nestner.codecs.arrays import Array, Arrays, padded
from nestner.codecs.schemes import word_classes
from nestner.codecs.word import WordCodec
from nestner.config.word import WordConfig
from nestner.decode import outermost
from nestner.errors import NestnerError
from nestner.formats import gather
from nestner.networks.wordgraph.autoencoder import Encoder
from nestner.networks.wordgraph.model import NO_CLASS, WordGraph, WordLoss
from nestner.segment import Window, find_words
from nestner.training.export import export, sample_windows
from nestner.training.gold import Aligned
from nestner.training.trainee import Trainee
from nestner.training.word.build import continued_model, has_fitted_nodes, new_model
from nestner.training.word.nodes import fit_nodes

logger = logging.getLogger(__name__)


class WordTrainee(Trainee):
    codec: WordCodec
    network: WordGraph

    def __init__(self, corpus: Sequence[Aligned], config: WordConfig, parent: Path | None) -> None:
        self._fits_nodes = has_fitted_nodes(config) and not parent
        texts = gather(config.unlabelled) if config.unlabelled and not parent else []
        unlabelled = list(map(find_words, texts))
        if config.unlabelled and not parent and not any(unlabelled):
            raise NestnerError(f"{config.unlabelled}: There is no text here. Check 'unlabelled'.")
        spec, self.network = (
            continued_model(parent, corpus, config)
            if parent
            else new_model(corpus, config, unlabelled=unlabelled)
        )
        if isinstance(self.network.graph, Encoder):
            self.network.graph.requires_grad_(False)
        self.codec = WordCodec(spec)
        self.objective = WordLoss(network=self.network)
        self.description = f"A word graph (`{config.method}`, shape `{config.shape}`)"

        self._windows: list[Window] = []
        self._classes: list[Array] = []
        self._n_flattened = 0
        for item in corpus:
            flat = outermost(item.spans, "flat")
            self._n_flattened += len(item.spans) - len(flat)
            spans = ((span.start, span.end, spec.labels.index(span.label)) for span in flat)
            classes = word_classes(spans, len(item.words), config.scheme)
            for window in self.codec.windows(item.document, item.words):
                self._windows.append(window)
                self._classes.append(classes[window.start : window.end])
        self.lengths = list(map(len, self._windows))
        self._unlabelled = [
            window
            for pair in zip(texts, unlabelled, strict=True)
            for window in self.codec.windows(*pair)
        ]

    def announce(self) -> None:
        if self._n_flattened:
            logger.warning(
                "A word graph is flat: it learns the outermost entities, and not %s others. "
                "The span presets learn those too.",
                f"{self._n_flattened:,}",
            )

    def begin(self) -> None:
        if self._fits_nodes:
            fit_nodes(self.network, self._windows + self._unlabelled, self.codec)

    def collate(self, indices: list[int], chance: random.Random) -> Arrays:
        arrays = self.codec.encode([self._windows[index] for index in indices])
        return arrays | {"classes": padded([self._classes[index] for index in indices], NO_CLASS)}

    def export(self) -> bytes:
        return export(self.network, WordGraph.AXES, list(map(self.codec.encode, sample_windows())))
