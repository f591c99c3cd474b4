"""Which examples each step of a run trains on, and at what rate."""

import math
import random
from collections.abc import Sequence

from nestner.batching import batches_by_length
from nestner.config.base import Config

# A smaller corpus is read more often: 10,000 words take 22 epochs, and 100,000 take 5.
_EPOCH_SCALE = 10_000
_EPOCH_RANGE = (4, 40)
# A small corpus gets small batches, so that an epoch still has about this many steps.
_STEPS_AN_EPOCH = 50
_SMALLEST_BATCH = 128
_FEWEST_STEPS_AN_EPOCH = 8


class Schedule:
    """A function of the settings and the step alone, which lets a run resume at any step."""

    def __init__(self, lengths: Sequence[int], config: Config) -> None:
        self._lengths = lengths
        self._config = config
        n_words = sum(lengths)
        usual_epochs = _clamp(_EPOCH_SCALE / n_words ** (2 / 3), *_EPOCH_RANGE)
        epochs = config.epochs or max(round(config.effort * usual_epochs), 1)
        usual_words = int(_clamp(n_words / _STEPS_AN_EPOCH, _SMALLEST_BATCH, config.largest_batch))
        most_words = math.ceil(n_words / _FEWEST_STEPS_AN_EPOCH)
        self.batch_words = config.batch_words or min(usual_words, most_words)
        self.steps_an_epoch = len(self.batches(epoch=0))
        self.n_steps = min(epochs * self.steps_an_epoch, config.max_steps or 2**63)
        self.n_epochs = math.ceil(self.n_steps / self.steps_an_epoch)

    def batches(self, *, epoch: int) -> list[list[int]]:
        """An epoch's batches of example indices. Every epoch has as many."""
        shuffler = random.Random(f"{self._config.seed}/{epoch}")
        order = shuffler.sample(range(len(self._lengths)), len(self._lengths))
        batches = list(
            batches_by_length(
                self._lengths,
                order,
                max_words=self.batch_words,
                max_items=self._config.batch_sentences,
            )
        )
        shuffler.shuffle(batches)
        return batches

    def rate(self, step: int) -> float:
        """The share of the full learning rate: a line up, then a line down to nothing."""
        n_warmup = int(self._config.warmup * self.n_steps)
        return min((step + 1) / (n_warmup + 1), (self.n_steps - step) / (self.n_steps - n_warmup))


def _clamp(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)
