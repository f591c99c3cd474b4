"""A span-prototype graph in training."""

import logging
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from torch import Tensor, nn

from nestner.codecs.arrays import Arrays
from nestner.codecs.base import Spec
from nestner.codecs.span import SpanCodec
from nestner.config.span import SpanConfig
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.networks.spangraph.loss import SpanLoss
from nestner.networks.spangraph.model import SpanGraph
from nestner.recognizer import Proposal, propose
from nestner.terminal import progress_bar
from nestner.training.backend import TorchBackend, to_tensors
from nestner.training.gold import Aligned
from nestner.training.span.augment import Augmenter
from nestner.training.span.build import continued_model, new_model
from nestner.training.span.encoders import suit_precision
from nestner.training.span.examples import collate, make_examples
from nestner.training.span.store import export_network, with_prototypes
from nestner.training.trainee import Trainee

logger = logging.getLogger(__name__)

# However easy dev is, a span with this filter score (a probability of 0.27) is classified.
_HIGHEST_CUT = -1.0


class SpanTrainee(Trainee):
    codec: SpanCodec
    network: SpanGraph
    objective: SpanLoss

    def __init__(self, corpus: Sequence[Aligned], config: SpanConfig, parent: Path | None) -> None:
        spec, self.network = (
            continued_model(parent, corpus, config) if parent else new_model(corpus, config)
        )
        if transformer := self.network.encoder.transformer:
            suit_precision(transformer.model, config)
        self.codec = SpanCodec(spec)
        self.objective = SpanLoss(network=self.network, spec=spec)
        self._examples = list(make_examples(corpus, self.codec))
        self._augmenter = Augmenter(self._examples, self.codec)
        lengths = [self.codec.length(example.window) for example in self._examples]
        words_a_unit = sum(len(example.window) for example in self._examples) / sum(lengths)
        self.lengths = [max(round(length * words_a_unit), 1) for length in lengths]
        self.description = (
            f"A span-prototype graph {'with' if spec.encoder else 'without'} a transformer"
        )

    def announce(self) -> None:
        spec = self.codec.spec
        if not any(example.gold for example in self._examples):
            raise NestnerError("Every training entity is out of reach, for the reasons above.")
        logger.info("Spans of up to %d words, overlap=%s.", spec.max_width, spec.overlap)
        if n_shared := sum(len(labels) > 1 for labels in spec.classes):
            logger.info("Some spans bear several labels. All %d such sets are learned.", n_shared)
        if self._augmenter.share:
            logger.info("The corpus is varied with augmentation=%.2f.", self._augmenter.share)

    def begin(self) -> None:
        if self.codec.spec.encoder:
            # An encoder that cannot be exported should fail now, not after hours.
            self.export()

    def own_rates(self) -> dict[nn.Parameter, float]:
        transformer = self.network.encoder.transformer
        rate = self.codec.spec.config.encoder_learning_rate
        return dict.fromkeys(transformer.parameters(), rate) if transformer else {}

    def collate(self, indices: list[int], chance: random.Random) -> Arrays:
        return self._augmenter.collate([self._examples[index] for index in indices], chance)

    def propose(self, dev: Sequence[Document]) -> tuple[Spec, list[Proposal]]:
        # The classifier has not been trained on spans that score lower.
        cut = min(float(self.objective.lowest_score), _HIGHEST_CUT)
        proposals = propose(self._cut_at(cut), TorchBackend(self.network), dev)
        cut = highest_cut(proposals, recall=self.codec.spec.config.filter_recall, lowest=cut)
        kept = [replace(one, spans=one.spans[one.spans.filter_scores >= cut]) for one in proposals]
        return with_prototypes(self._cut_at(cut).spec, self.network), kept

    def pool(self, mean: Callable[[Tensor], Tensor]) -> None:
        self.objective.lowest_score = mean(self.objective.lowest_score)
        if self.network.prototypes:
            self.network.prototypes.pool(mean)

    def finish(self, batches: Iterable[list[int]]) -> None:
        """Replace the prototypes' running means by exact ones."""
        if not (prototypes := self.objective.eval().network.prototypes):
            return
        prototypes.weights.zero_()
        with progress_bar() as bar:
            for batch in bar.track(batches, description="Prototypes"):
                if own := [self._examples[index] for index in batch if self._examples[index].gold]:
                    tensors = to_tensors(collate(own, self.codec), self.objective)
                    prototypes.absorb(*self.objective.mentions(tensors), momentum=1.0)

    def export(self) -> bytes:
        return export_network(self.network, self.codec.spec)

    def _cut_at(self, cut: float) -> SpanCodec:
        return SpanCodec(self.codec.spec.model_copy(update={"filter_cut": cut}))


def highest_cut(proposals: Iterable[Proposal], *, recall: float, lowest: float) -> float:
    """The filter's cut that keeps `recall` of the gold entities among `proposals`."""
    scores = []
    for proposal in proposals:
        words, spans = proposal.words, proposal.spans
        gold = {(words.index(e.start), words.index(e.end)) for e in proposal.document.entities}
        scored = zip(spans.extents.tolist(), spans.filter_scores.tolist(), strict=True)
        scores += [score for (start, end), score in scored if (start, end) in gold]
    n_lost = int((1 - recall) * len(scores))
    return min(sorted(scores)[n_lost], _HIGHEST_CUT) if n_lost else lowest
