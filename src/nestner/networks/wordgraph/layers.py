"""Three ways for a node to take in its messages.

Each maps one message `[batch, words, size]` for each type of edge, the node's own state first,
to the change in that state. A node that lacks an edge has zeros for its message.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_SLOPE = 0.2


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
    """Graph attention (GATv2): each head weighs the messages by how they suit the node."""

    def __init__(self, *, size: int, n_types: int, n_heads: int) -> None:
        super().__init__()
        self.sources = nn.ModuleList(nn.Linear(size, size) for _ in range(n_types))
        self.target = nn.Linear(size, size, bias=False)
        self.score = nn.Parameter(torch.randn(n_heads, size // n_heads) / size**0.5)

    def forward(self, messages: list[Tensor]) -> Tensor:
        pairs = zip(self.sources, messages, strict=True)
        values = torch.stack([project(message).flatten(0, 1) for project, message in pairs])
        edges = F.leaky_relu(values + self.target(messages[0]).flatten(0, 1), _SLOPE)
        by_head = (len(messages), -1, *self.score.shape)  # [types, nodes, heads, size]
        weights = (edges.view(by_head) * self.score).sum(dim=3, keepdim=True).softmax(dim=0)
        # Scaled so that equal weights give the convolution's sum.
        mixed = len(messages) * (weights * values.view(by_head)).sum(dim=0)
        return F.relu(mixed).view_as(messages[0])
