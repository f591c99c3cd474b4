"""The whole network: each word's graph becomes a vector, which two layers label."""

from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.schemes import n_classes
from nestner.codecs.word import WordSpec
from nestner.networks.wordgraph.autoencoder import Encoder
from nestner.networks.wordgraph.gcn import Gcn
from nestner.networks.wordgraph.pooling import NodePooling
from nestner.networks.wordgraph.tagger import Tagger
from nestner.networks.words import Tensors

#: In `classes`: padding.
NO_CLASS = -1

_METHODS: dict[str, type[Encoder | NodePooling | Gcn]] = {
    "autoencoder": Encoder,
    "node2vec": NodePooling,
    "transe": NodePooling,
    "gcn": Gcn,
}
_INPUTS = ("word_ids", "tags", "spelling_ids", "vector_ids", "same_word")


class WordGraph(nn.Module):
    #: The axes that vary, of every input and output.
    AXES: ClassVar[dict[str, tuple[str, ...]]] = dict.fromkeys(
        [*_INPUTS, "probabilities", "used_tags"], ("batch", "words")
    )

    def __init__(self, *, spec: WordSpec) -> None:
        super().__init__()
        config = spec.config
        self.tagger = Tagger(spec=spec) if spec.columns else None
        self.graph = _METHODS[config.method](spec=spec)
        self.classifier = nn.Sequential(
            nn.Linear(self.graph.size, config.classifier_size),
            nn.ReLU(),
            nn.Dropout(config.classifier_dropout),
            nn.Linear(config.classifier_size, n_classes(len(spec.labels), config.scheme)),
        )

    def forward(self, inputs: Tensors) -> dict[str, Tensor]:
        """`probabilities` `[batch, words, classes]`, and any tagger's completed tags."""
        if not self.tagger:
            return {"probabilities": self.classify(inputs, inputs["tags"]).softmax(dim=2)}
        tags = self.tagger.complete(inputs["tags"], self.tagger(inputs))
        return {"probabilities": self.classify(inputs, tags).softmax(dim=2), "used_tags": tags}

    def classify(self, inputs: Tensors, tags: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.graph({**inputs, "tags": tags}))
        return logits


class WordLoss(nn.Module):
    """A batch is the network's inputs, and `classes` `[batch, words]`."""

    def __init__(self, *, network: WordGraph) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Tensors) -> Tensor:
        tags, classes, losses = batch["tags"], batch["classes"].flatten(), []
        if tagger := self.network.tagger:
            logits = tagger(batch)
            for column, own in zip(tagger.columns, logits, strict=True):
                losses.append(-(tags[:, :, column] * own.log_softmax(dim=2)).sum())
            tags = tagger.complete(tags, logits)
        scores = self.network.classify(batch, tags).flatten(0, 1)
        loss = F.cross_entropy(scores, classes, ignore_index=NO_CLASS, reduction="sum")
        return sum(losses, loss) / (classes != NO_CLASS).sum()
