"""Word vectors, which both families begin with."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from nestner.codecs.vocabulary import PADDING, UNKNOWN

Tensors = Mapping[str, Tensor]


class WordInput(nn.Module):
    """Training hides some words, which teaches the network what to make of unknown ones."""

    def __init__(self, *, n_words: int, size: int, dropout: float) -> None:
        super().__init__()
        self.size = size
        self.dropout = dropout
        self.table = nn.Embedding(n_words, size)
        nn.init.normal_(self.table.weight, std=0.1)

    def forward(self, inputs: Tensors) -> Tensor:
        """`[batch, words, size]`"""
        ids, is_hiding = inputs["word_ids"], self.training and self.dropout
        vectors: Tensor = self.table(hide_words(ids, self.dropout) if is_hiding else ids)
        return vectors


def hide_words(ids: Tensor, share: float) -> Tensor:
    is_hidden = torch.rand(ids.shape, device=ids.device) < share
    return ids.masked_fill(is_hidden & (ids != PADDING), UNKNOWN)
