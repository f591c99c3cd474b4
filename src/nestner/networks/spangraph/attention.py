"""Graph attention over a span and the prototypes, all linked to all (eq. 12-15).

A span's graph has the prototypes as its first nodes and the span as its last. The result is
exactly that of a plain graph attention network, for less work:

- the first layer projects the prototypes once, not once a span;
- a static score is a sum of one number for each end of the edge;
- later layers project after the weighted sum, so once for each row that is needed;
- the last layer needs only the span's row.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_SLOPE = 0.2


class AttentionLayer(nn.Module):
    def __init__(
        self,
        *,
        input_size: int,
        size: int,
        n_heads: int,
        is_dynamic: bool,
        use_residual: bool,
        dropout: float,
        is_first: bool,
        is_last: bool,
    ) -> None:
        super().__init__()
        self.n_heads, self.size, self.input_size = n_heads, size, input_size
        self.is_first = is_first
        self.rows = slice(-1, None) if is_last else slice(None)
        self.project = nn.Linear(input_size, n_heads * size, bias=False)
        self.project_target = None
        if is_dynamic:
            self.project_target = nn.Linear(input_size, n_heads * size, bias=False)
        #: One vector a head for each end of an edge; dynamic attention has one for the edge.
        self.score = nn.Parameter(torch.randn(1 if is_dynamic else 2, n_heads, size) / size**0.5)
        self.residual = nn.Linear(input_size, size, bias=False) if use_residual else None
        self.dropout = nn.Dropout(dropout)

    def forward(self, prototypes: Tensor, span: Tensor) -> Tensor:
        """`[spans or 1, labels, input]` and `[spans, 1, input]` to `[spans, rows, size]`."""

        def on_nodes(function: Callable[[Tensor], Tensor]) -> Tensor:
            shared = function(prototypes).expand(span.shape[0], -1, -1)
            return torch.cat([shared, function(span)], dim=1)

        heads = self.project.weight.view(self.n_heads, self.size, self.input_size)
        messages = None
        if self.project_target:
            messages = self._by_head(on_nodes(self.project))
            targets = self._by_head(on_nodes(self.project_target))[:, self.rows]
            edges = F.leaky_relu(targets[:, :, None] + messages[:, None], _SLOPE)
            scores = (edges * self.score[0]).sum(dim=4)
        else:
            ends = (self.score[:, :, :, None] * heads).sum(dim=2).flatten(0, 1)
            target, source = on_nodes(lambda nodes: F.linear(nodes, ends)).split(self.n_heads, 2)
            scores = F.leaky_relu(target[:, self.rows, None] + source[:, None], _SLOPE)
            if self.is_first:
                messages = self._by_head(on_nodes(self.project))
        weights = self.dropout(scores.softmax(dim=2)) / self.n_heads  # [spans, rows, nodes, heads]

        if messages is not None:
            output = torch.einsum("srnh,snhd->srd", weights, messages)
        else:
            mixed = torch.einsum("srnh,sni->srhi", weights, on_nodes(nn.Identity()))
            output = torch.einsum("srhi,hdi->srd", mixed, heads)
        if self.residual:
            output = output + on_nodes(self.residual)[:, self.rows]
        return F.elu(output)

    def _by_head(self, nodes: Tensor) -> Tensor:
        return nodes.reshape(-1, nodes.shape[1], self.n_heads, self.size)


class PrototypeGraph(nn.Module):
    def __init__(
        self,
        *,
        span_size: int,
        size: int,
        n_layers: int,
        n_heads: int,
        is_dynamic: bool,
        use_residual: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            AttentionLayer(
                input_size=size if layer else span_size,
                size=size,
                n_heads=n_heads,
                is_dynamic=is_dynamic,
                use_residual=use_residual,
                dropout=dropout,
                is_first=layer == 0,
                is_last=layer == n_layers - 1,
            )
            for layer in range(n_layers)
        )

    def forward(self, spans: Tensor, prototypes: Tensor) -> Tensor:
        """`spans` `[spans, span]` and `prototypes` `[labels, span]` to `[spans, size]`."""
        prototypes, span = prototypes[None], spans[:, None]
        for layer in self.layers:
            nodes = layer(prototypes, span)
            prototypes, span = nodes[:, :-1], nodes[:, -1:]
        return span.squeeze(1)
