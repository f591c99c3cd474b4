"""A word's neighbours. Tensors are `[batch, words, ...]`, with zeros for padding."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from nestner.codecs.vocabulary import PADDING
from nestner.networks.words import Tensors


def presence(inputs: Tensors) -> Tensor:
    """`[batch, words, 1]`: one for a word, and zero for padding."""
    return (inputs["word_ids"] != PADDING)[:, :, None].float()


def neighbours(states: Tensor, radius: int) -> tuple[list[Tensor], list[Tensor]]:
    """The states of the words to the left and to the right, the nearest first."""
    wide = F.pad(states, (0, 0, radius, radius))
    steps = range(1, radius + 1)
    return (
        [wide[:, radius - step : -radius - step] for step in steps],
        [wide[:, radius + step : step - radius or None] for step in steps],
    )


def side_sums(states: Tensor, radius: int) -> list[Tensor]:
    """The sum of the neighbours on the left, and of those on the right."""
    return [sum(side[1:], side[0]) for side in neighbours(states, radius)]


def tag_mean(tags: Tensor, vectors: Tensor) -> Tensor:
    """The mean of `vectors` `[tags, size]` over each word's `tags` `[batch, words, tags]`."""
    return (tags / tags.sum(dim=2, keepdim=True).clamp(min=1)) @ vectors


def same_word_mean(states: Tensor, same_word: Tensor) -> Tensor:
    """The mean over a word's other occurrences. Those share a value in `same_word`."""
    rows, groups = states.flatten(0, 1), same_word.flatten()

    def group_sums(values: Tensor) -> Tensor:
        add_rows = _ExportedRowSums.apply if torch.onnx.is_in_onnx_export() else torch.index_add
        sums: Tensor = add_rows(torch.zeros_like(values), 0, groups, values)
        return sums.index_select(0, groups)

    n_others = group_sums(torch.ones_like(rows[:, :1])) - 1
    return ((group_sums(rows) - rows) / n_others.clamp(min=1)).view_as(states)


class _ExportedRowSums(torch.autograd.Function):
    """`index_add` a row at a time. The exporter's own goes number by number, ten times slower."""

    @staticmethod
    def forward(_: Any, sums: Tensor, dim: int, groups: Tensor, rows: Tensor) -> Tensor:
        return sums.index_add(dim, groups, rows)

    @staticmethod
    def symbolic(graph: Any, sums: Any, _: int, groups: Any, rows: Any) -> Any:
        column = graph.op("Unsqueeze", groups, graph.op("Constant", value_t=torch.tensor([1])))
        return graph.op("ScatterND", sums, column, rows, reduction_s="add")
