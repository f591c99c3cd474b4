"""A graph's vector from the fixed vectors of its nodes, which node2vec or TransE has fitted."""

import torch
from torch import Tensor, nn

from nestner.codecs.vocabulary import N_RESERVED
from nestner.codecs.word import WordSpec
from nestner.networks.wordgraph.context import presence, side_sums, tag_mean
from nestner.networks.words import Tensors, WordInput


class NodePooling(nn.Module):
    """Joins the word, the mean of the words on each side, and the mean of its tags."""

    tag_nodes: Tensor

    def __init__(self, *, spec: WordSpec) -> None:
        super().__init__()
        config = self.config = spec.config
        self.words = WordInput(
            n_words=N_RESERVED + len(spec.words), size=config.word_size, dropout=config.word_dropout
        ).requires_grad_(False)
        self.register_buffer("tag_nodes", torch.zeros(len(spec.tags), config.word_size))
        tag_size = len(spec.tags) if config.shape == "features" else config.word_size
        self.size = 3 * config.word_size + tag_size

    def forward(self, inputs: Tensors) -> Tensor:
        """`[batch, words, size]`"""
        is_word, tags, radius = presence(inputs), inputs["tags"], self.config.radius
        words = self.words(inputs) * is_word
        sides = zip(side_sums(words, radius), side_sums(is_word, radius), strict=True)
        means = [total / count.clamp(min=1) for total, count in sides]
        if self.config.shape != "features":
            tags = tag_mean(tags, self.tag_nodes)
        return torch.cat([words, *means, tags], dim=2)
