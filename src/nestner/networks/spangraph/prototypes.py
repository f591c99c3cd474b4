"""One mean vector for each entity type (eq. 8-11)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

# How much of its weight a mention keeps, in the running mean, from one step to the next.
_MOMENTUM = 0.9


class Prototypes(nn.Module):
    """They are buffers, so the optimiser takes them as constants."""

    vectors: Tensor
    weights: Tensor

    def __init__(self, *, n_labels: int, size: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(n_labels, size))
        self.register_buffer("weights", torch.zeros(n_labels))

    def distances(self, spans: Tensor) -> Tensor:
        """Euclidean distances `[spans, labels]` from `spans` `[spans, span]`."""
        with torch.autocast(spans.device.type, enabled=False):
            spans = spans.float()
            squares = spans.square().sum(dim=1, keepdim=True) + self.vectors.square().sum(dim=1)
            return (squares - 2 * spans @ self.vectors.T).clamp(min=1e-6).sqrt()

    def nearest(self, spans: Tensor) -> Tensor:
        """Each span's nearest prototype, `[spans, span]`: the paper's M1."""
        return self.vectors.index_select(0, self.distances(spans).argmin(dim=1))

    def loss(self, mentions: Tensor, labels: Tensor) -> Tensor:
        """The summed loss of `mentions` `[mentions, span]`, with `labels` `[mentions, labels]`."""
        return -(labels * (-self.distances(mentions)).log_softmax(dim=1)).sum()

    def pool(self, mean: Callable[[Tensor], Tensor]) -> None:
        """Join the means of all processes, given a function that averages a tensor over them."""
        sums, self.weights = mean(self.weights[:, None] * self.vectors), mean(self.weights)
        is_seen = self.weights[:, None] > 1e-6
        self.vectors = torch.where(is_seen, sums / self.weights[:, None], self.vectors)

    @torch.no_grad()
    def absorb(self, mentions: Tensor, labels: Tensor, *, momentum: float = _MOMENTUM) -> None:
        """Move the means towards `mentions`. With a momentum of 1 they are exact."""
        with torch.autocast(mentions.device.type, enabled=False):
            counts = labels.sum(dim=0)
            self.weights = momentum * self.weights + counts
            pull = labels.T @ mentions.float() - counts[:, None] * self.vectors
            self.vectors = self.vectors + pull / self.weights.clamp(min=1)[:, None]
