"""Three ways for a node to take in its messages.

Each maps one message `[batch, words, size]` for each type of edge, the node's own state first,
to the change in that state. A node that lacks an edge has zeros for its message.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_SLOPE = 0.2
_SCORE_SIZE = 32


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

    def __init__(self, *, size: int, n_types: int, n_heads: int) -> None:
        super().__init__()
        self.n_types, self.n_heads = n_types, n_heads
        self.score = nn.Sequential(
            nn.Linear(n_types * size, _SCORE_SIZE),
            nn.LeakyReLU(_SLOPE),
            nn.Linear(_SCORE_SIZE, n_types * n_heads),
        )
        self.project = nn.Linear(n_types * size, size)

    def forward(self, messages: list[Tensor]) -> Tensor:
        joined = torch.cat(messages, dim=2)
        scores = self.score(joined).view(-1, self.n_types, self.n_heads)
        # Scaled so that equal weights give the convolution itself.
        weights = self.n_types * scores.softmax(dim=1)[:, :, :, None]
        by_head = joined.view(
            -1, self.n_types, self.n_heads, self.project.out_features // self.n_heads
        )
        return F.relu(self.project((weights * by_head).view_as(joined)))
