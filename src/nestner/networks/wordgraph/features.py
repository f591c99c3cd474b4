"""What a word's node holds before any message is passed."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.spelling import N_SPELLING_PARTS
from nestner.networks.words import Tensors

_LARGEST_BYTE = 127
# In standard deviations. The rare value beyond it is clipped.
_RANGE = 4.0
_SPREAD = 0.3


class SpellingInput(nn.Module):
    """A vector for each affix of a word, and one for its shape."""

    def __init__(self, *, n_rows: int, part_size: int) -> None:
        super().__init__()
        self.size = N_SPELLING_PARTS * part_size
        self.table = nn.Embedding(n_rows, part_size)
        nn.init.normal_(self.table.weight, std=0.1)

    def forward(self, inputs: Tensors) -> Tensor:
        parts: Tensor = self.table(inputs["spelling_ids"])
        return parts.flatten(2)


class VectorInput(nn.Module):
    """Fixed word vectors, a byte a number. Row 0 is for words without one."""

    table: Tensor

    def __init__(self, *, n_vectors: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("table", torch.zeros(1 + n_vectors, size, dtype=torch.int8))

    def fill(self, vectors: Tensor) -> None:
        """Keep the principal components of `vectors` `[vectors, size or more]`."""
        centred = vectors - vectors.mean(dim=0)
        components = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -self.size :]
        spreads = components.square().mean(dim=0).sqrt().clamp(min=1e-6)
        self.table[1:] = (_LARGEST_BYTE * (components / spreads / _RANGE).clamp(-1, 1)).round()

    def forward(self, inputs: Tensors) -> Tensor:
        return F.embedding(inputs["vector_ids"], self.table).float() * (
            _SPREAD * _RANGE / _LARGEST_BYTE
        )
