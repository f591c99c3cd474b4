"""The training objective (eq. 19)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.span import SpanSpec
from nestner.networks.spangraph.filter import focal_loss
from nestner.networks.spangraph.model import SpanGraph
from nestner.networks.spangraph.neighbours import NeighbourLoss
from nestner.networks.words import Tensors

#: In `pos_ids`: padding, or a word without a tag.
NO_TAG = -1
#: Prefixes the arrays of a batch's mentions when they are encoded without their sentences.
ALONE = "alone_"


class SpanLoss(nn.Module):
    """A batch is the network's inputs and `gold` `[mentions, 4]`: a grid cell and its class."""

    membership: Tensor
    #: The running filter score of the easiest negative that the classifier is shown.
    lowest_score: Tensor

    def __init__(self, *, network: SpanGraph, spec: SpanSpec) -> None:
        super().__init__()
        self.network = network
        self.config = spec.config
        self.register_buffer("membership", torch.from_numpy(spec.membership))
        self.register_buffer("lowest_score", torch.tensor(-2.0))
        self.neighbours = None
        if spec.config.guesses_neighbours:
            self.neighbours = NeighbourLoss(
                hidden_size=spec.config.hidden_size, word_size=spec.config.word_size
            )

    def forward(self, batch: Tensors) -> Tensor:
        network, config = self.network, self.config
        grid, pos_logits = network.enumerate_spans(batch)
        gold = batch["gold"]
        classes = torch.zeros_like(grid.valid, dtype=torch.long)
        classes[gold[:, :3].unbind(1)] = gold[:, 3]
        negatives = grid.valid & (classes == 0)
        losses = []

        if network.filter:
            scores = network.filter(grid).float()
            loss = focal_loss(
                scores[grid.valid],
                classes[grid.valid] > 0,
                alpha=config.focal_alpha,
                gamma=config.focal_gamma,
            )
            losses.append(config.filter_weight * loss)
            n_wanted = len(gold) + 1 + int(config.negatives_per_word * batch["lengths"].sum())
            negative_cells = self._hardest(scores.detach(), negatives, n_wanted)
        else:
            negative_cells = negatives.nonzero()

        cells = torch.cat([gold[:, :3], negative_cells])
        vectors = network.span_vectors(grid, cells)
        if network.prototypes:
            mentions, labels = vectors[: len(gold)], self.membership[gold[:, 3]]
            is_alone = f"{ALONE}gold" in batch
            network.prototypes.absorb(*self.mentions(batch) if is_alone else (mentions, labels))
            losses.append(config.prototype_weight * network.prototypes.loss(mentions, labels))

        loss = F.cross_entropy(network.classify(vectors), classes[cells.unbind(1)], reduction="sum")
        losses.append(config.classifier_weight * loss)

        if pos_logits is not None:
            tags = batch["pos_ids"].flatten()
            loss = F.cross_entropy(
                pos_logits.flatten(0, 1), tags, ignore_index=NO_TAG, reduction="sum"
            )
            losses.append(config.pos_weight * loss)

        if self.neighbours and network.encoder.words:
            loss = self.neighbours(grid.states, batch["word_ids"], network.encoder.words.table)
            losses.append(config.neighbour_weight * loss)

        # One divisor for all the sums keeps the paper's balance between them.
        return torch.stack(losses).sum() / len(cells)

    @torch.no_grad()
    def mentions(self, batch: Tensors) -> tuple[Tensor, Tensor]:
        """The gold mentions' vectors `[mentions, span]` and labels `[mentions, labels]`."""
        alone = {name.removeprefix(ALONE): batch[name] for name in batch if name.startswith(ALONE)}
        batch = alone or batch
        grid, _ = self.network.enumerate_spans(batch)
        gold = batch["gold"]
        return self.network.span_vectors(grid, gold[:, :3]), self.membership[gold[:, 3]]

    def _hardest(self, scores: Tensor, negatives: Tensor, n_wanted: int) -> Tensor:
        """The cells `[spans, 3]` of the negatives that the filter likes best."""
        hardest = scores[negatives].topk(min(n_wanted, int(negatives.sum())))
        if len(hardest.values):
            self.lowest_score.lerp_(hardest.values[-1], 0.05)
        return negatives.nonzero()[hardest.indices]
