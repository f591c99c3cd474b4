"""The objective for learning new types from text in which the old ones are not marked."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.span import SpanSpec
from nestner.networks.spangraph.model import SpanGraph
from nestner.networks.words import Tensors

# The filter's target for a new mention. Its focal loss leaves even clear ones near this.
_SURE = 0.85
# The classifier also sees spans this far under the filter's cut, which may pass it on other text.
_MARGIN = 0.5


class LessonLoss(nn.Module):
    """The marked spans take their new class. Every other must keep the original's answer."""

    membership: Tensor

    def __init__(self, *, network: SpanGraph, original: SpanGraph, spec: SpanSpec) -> None:
        super().__init__()
        self.network = network
        self.original = original.requires_grad_(False)
        self.cut = spec.filter_cut
        self.register_buffer("membership", torch.from_numpy(spec.membership))

    def forward(self, batch: Tensors) -> Tensor:
        network, original = self.network, self.original
        gold = batch["gold"]
        grid, old_grid = network.enumerate_spans(batch)[0], original.enumerate_spans(batch)[0]
        classes = torch.zeros_like(grid.valid, dtype=torch.long)
        classes[gold[:, :3].unbind(1)] = gold[:, 3]
        shown, passed, loss = grid.valid, grid.valid, torch.zeros((), device=gold.device)
        if network.filter and original.filter:
            scores, old_scores = network.filter(grid), original.filter(old_grid)
            targets = torch.where(classes > 0, _SURE, old_scores.sigmoid())
            loss = F.binary_cross_entropy_with_logits(
                scores[grid.valid], targets[grid.valid], reduction="sum"
            )
            passed = old_scores >= self.cut
            is_near = torch.maximum(scores, old_scores) >= self.cut - _MARGIN
            shown = grid.valid & (is_near | (classes > 0))

        cells = shown.nonzero()
        logits = network.classify(network.span_vectors(grid, cells))
        answers = original.classify(original.span_vectors(old_grid, cells)).softmax(dim=1)
        answers = F.pad(answers, (0, logits.shape[1] - answers.shape[1]))
        # A span that the original's filter dropped was "no entity", which is class 0.
        is_kept = (passed & (classes == 0))[shown]
        targets = torch.where(is_kept[:, None], answers, F.one_hot(classes[shown], logits.shape[1]))
        loss = loss + F.cross_entropy(logits, targets, reduction="sum")
        return loss / batch["lengths"].sum()
