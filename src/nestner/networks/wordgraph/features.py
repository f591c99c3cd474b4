"""What a word's node holds before any message is passed."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.spelling import N_SPELLING_PARTS
from nestner.networks.words import Tensors

# A byte stands for this many numbers of a word vector.
_PART_SIZE = 4
_N_CODES = 256
_N_SAMPLED = 20_000
_N_ROUNDS = 8
_SPREAD = 0.4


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
    """Fixed word vectors, product-quantised: each part of one is the nearest of 255 centroids.

    Code 0 is all zeros, and so is row 0, for words without a vector.
    """

    codes: Tensor
    centroids: Tensor

    def __init__(self, *, n_vectors: int, size: int) -> None:
        super().__init__()
        self.size, n_parts = size, size // _PART_SIZE
        self.register_buffer("codes", torch.zeros(1 + n_vectors, n_parts, dtype=torch.uint8))
        self.register_buffer("centroids", torch.zeros(n_parts, _N_CODES, _PART_SIZE))

    def fill(self, vectors: Tensor) -> None:
        """Keep the first principal components of `vectors` `[vectors, any size]`."""
        centred = F.pad(vectors - vectors.mean(dim=0), (0, max(self.size - vectors.shape[1], 0)))
        components = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -self.size :]
        components *= _SPREAD / components.square().mean().sqrt().clamp(min=1e-6)
        # Dealt out in turn, so that every part has strong components and weak ones.
        for index, part in enumerate(components.view(len(vectors), _PART_SIZE, -1).unbind(2)):
            self.centroids[index, 1:] = centroids = _k_means(part, _N_CODES - 1)
            self.codes[1:, index] = 1 + _nearest(part, centroids)

    def forward(self, inputs: Tensors) -> Tensor:
        codes = F.embedding(inputs["vector_ids"], self.codes).long()
        rows = codes + _N_CODES * torch.arange(len(self.centroids), device=codes.device)
        return F.embedding(rows, self.centroids.flatten(0, 1)).flatten(2)


def _k_means(points: Tensor, k: int) -> Tensor:
    sample = points[torch.randperm(len(points))[:_N_SAMPLED]]
    centroids = sample[torch.arange(k) % len(sample)]
    for _ in range(_N_ROUNDS):
        groups = _nearest(sample, centroids)[:, None].expand_as(sample)
        centroids = centroids.scatter_reduce(0, groups, sample, "mean", include_self=False)
    return centroids


def _nearest(points: Tensor, centroids: Tensor) -> Tensor:
    squares = centroids.square().sum(dim=1)
    distances = (torch.addmm(squares, own, centroids.T, alpha=-2) for own in points.split(2048))
    return torch.cat([torch.from_numpy(own.numpy().argmin(axis=1)) for own in distances])
