"""TransE: vectors such that an edge's head, plus its type, lies near its tail."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_MARGIN = 0.5


class TransE(nn.Module):
    def __init__(self, *, n_nodes: int, n_types: int, size: int) -> None:
        super().__init__()
        self.nodes = nn.Embedding(n_nodes, size)
        self.types = nn.Embedding(n_types, size)
        self.nodes.weight.data /= size**0.5
        self.types.weight.data /= size

    def forward(self, edges: Tensor) -> Tensor:
        """The margin loss of `edges` `[edges, 3]` against copies with one end replaced."""
        false = edges.clone()
        rows = torch.arange(len(edges))
        ends = 2 * torch.randint(2, rows.shape)
        # An end of another edge is a harder rival than a node drawn evenly.
        false[rows, ends] = edges[torch.randperm(len(edges)), ends]
        return F.relu(_MARGIN + self.distances(edges) - self.distances(false)).mean()

    def distances(self, edges: Tensor) -> Tensor:
        heads, types, tails = edges.unbind(1)
        errors = self.vectors(heads) + self.types(types) - self.vectors(tails)
        distances: Tensor = torch.linalg.vector_norm(errors, dim=1)
        return distances

    def vectors(self, nodes: Tensor) -> Tensor:
        return F.normalize(self.nodes(nodes), dim=1)
