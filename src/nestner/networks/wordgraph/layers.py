"""Three ways for a node to take in its messages.

Each maps one message `[batch, words, size]` for each type of edge, the node's own state first,
to the change in that state. A node that lacks an edge has zeros for its message.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_SLOPE = 0.2
_SCORE_SIZE = 32
# Its exponential still fits a float.
_WIDEST_SCORE = 80


class Convolution(nn.Module):
    """A relational graph convolution: a weight for each type of edge."""

    def __init__(self, *, size: int, n_types: int) -> None:
        super().__init__()
        self.project = nn.Linear(n_types * size, size)

    def forward(self, messages: list[Tensor]) -> Tensor:
        return F.relu(self.project(torch.cat(messages, dim=2)))


class Gated(nn.Module):
    """A gated graph network: the summed messages update the state as in a GRU."""

    def __init__(self, *, size: int, n_types: int) -> None:
        super().__init__()
        self.project = nn.Linear((n_types - 1) * size, size)
        self.gates = nn.Linear(2 * size, 2 * size)
        self.candidate = nn.Linear(2 * size, size)

    def forward(self, messages: list[Tensor]) -> Tensor:
        own, incoming = messages[0], self.project(torch.cat(messages[1:], dim=2))
        update, reset = self.gates(torch.cat([own, incoming], dim=2)).sigmoid().chunk(2, dim=2)
        candidate = self.candidate(torch.cat([reset * own, incoming], dim=2)).tanh()
        change: Tensor = update * (candidate - own)
        return change


class Attention(nn.Module):
    """The convolution, once each head has weighed the messages by what they all hold."""

    same_head: Tensor
    spread: Tensor

    def __init__(self, *, size: int, n_types: int, n_heads: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(n_types * size, _SCORE_SIZE),
            nn.LeakyReLU(_SLOPE),
            nn.Linear(_SCORE_SIZE, n_types * n_heads),
        )
        self.project = nn.Linear(n_types * size, size)
        # Products with these stand in for operations over tiny axes, which are far slower.
        same_head = torch.eye(n_heads).repeat(n_types, n_types)
        # Scaled so that equal weights give the convolution itself.
        spread = n_types * torch.eye(n_types * n_heads).repeat_interleave(size // n_heads, dim=1)
        self.register_buffer("same_head", same_head, persistent=False)
        self.register_buffer("spread", spread, persistent=False)

    def forward(self, messages: list[Tensor]) -> Tensor:
        joined = torch.cat(messages, dim=2)
        scores = self.score(joined).float()  # [batch, words, types * heads]
        with torch.autocast(joined.device.type, enabled=False):
            odds = scores.clamp(-_WIDEST_SCORE, _WIDEST_SCORE).exp()
            weights = (odds / (odds @ self.same_head)) @ self.spread
        return F.relu(self.project(weights * joined))
