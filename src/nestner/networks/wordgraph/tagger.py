"""Parts of speech and chunks for text that comes without them."""

import torch
from torch import Tensor, nn

from nestner.codecs.vocabulary import N_RESERVED
from nestner.codecs.word import WordSpec
from nestner.networks.wordgraph.context import presence, side_sums
from nestner.networks.wordgraph.features import SpellingInput
from nestner.networks.wordgraph.layers import Convolution
from nestner.networks.words import Tensors, WordInput

_SIZE = 64
_N_LAYERS = 2


class Tagger(nn.Module):
    """It shares no weights with the entity model, so only the corpus's tags teach it."""

    def __init__(self, *, spec: WordSpec) -> None:
        super().__init__()
        #: Where each column lies among the tags. They come last.
        self.columns = [spec.kinds[name] for name in spec.columns]
        self.words = WordInput(
            n_words=N_RESERVED + len(spec.words), size=32, dropout=spec.config.word_dropout
        )
        self.spelling = SpellingInput(n_rows=spec.config.n_spellings, part_size=8)
        self.project = nn.Linear(self.words.size + self.spelling.size, _SIZE)
        self.layers = nn.ModuleList(Convolution(size=_SIZE, n_types=3) for _ in range(_N_LAYERS))
        self.outputs = nn.ModuleList(nn.Linear(_SIZE, len(own)) for own in spec.columns.values())

    def forward(self, inputs: Tensors) -> list[Tensor]:
        """For each column, logits `[batch, words, tags]`."""
        states = self.project(torch.cat([self.words(inputs), self.spelling(inputs)], dim=2))
        for layer in self.layers:
            states = states * presence(inputs)
            states = states + layer([states, *side_sums(states, 1)])
        return [output(states) for output in self.outputs]

    def complete(self, tags: Tensor, logits: list[Tensor]) -> Tensor:
        """`tags` `[batch, words, tags]`, with the likeliest tag wherever a column has none."""
        parts = [tags[:, :, : self.columns[0].start]]
        for column, own in zip(self.columns, logits, strict=True):
            given = tags[:, :, column]
            choices = torch.arange(column.stop - column.start, device=tags.device)
            guessed = (own.argmax(dim=2, keepdim=True) == choices).float()
            parts.append(given + guessed * (1 - given.sum(dim=2, keepdim=True)))
        return torch.cat(parts, dim=2)
