"""The filter that drops spans unlike any entity (eq. 6-7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.networks.spangraph.spans import SpanGrid


class SpanFilter(nn.Module):
    def __init__(
        self, *, hidden_size: int, size: int, use_boundary: bool, projects_first: bool
    ) -> None:
        super().__init__()
        self.projects_first = projects_first
        self.pool = nn.Linear(hidden_size, size)
        self.boundary = nn.Linear(hidden_size, 2 * size, bias=False) if use_boundary else None
        self.output = nn.Linear(size, 1)
        # Few spans are entities. Starting from that prior spares the first steps.
        nn.init.constant_(self.output.bias, -2.0)

    def forward(self, grid: SpanGrid) -> Tensor:
        """A logit for each cell, `[batch, words, widths]`."""
        if self.projects_first:
            hidden = grid.pooled(self.pool(grid.states))
        else:
            hidden = self.pool(grid.pooled(grid.states))
        if self.boundary:
            # Projected once a word, not once a span.
            first, last = self.boundary(grid.states).chunk(2, dim=2)
            hidden = hidden + first[:, :, None] + grid.at_last_word(last)
        logits: Tensor = self.output(F.gelu(hidden))
        return logits.squeeze(3)


def focal_loss(logits: Tensor, is_entity: Tensor, *, alpha: float, gamma: float) -> Tensor:
    """The summed loss of `logits` `[spans]` against `is_entity` `[spans]`."""
    margin = torch.where(is_entity, logits, -logits)
    weight = torch.where(is_entity, alpha, 1 - alpha) * (gamma * F.logsigmoid(-margin)).exp()
    return -(weight * F.logsigmoid(margin)).sum()
