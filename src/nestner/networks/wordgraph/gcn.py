"""Message passing, trained end to end. One pass over a window serves all of its words."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from nestner.codecs.vocabulary import N_RESERVED, PADDING, UNKNOWN
from nestner.codecs.word import WordSpec
from nestner.config.word import WordConfig
from nestner.networks.wordgraph.context import presence, same_word_mean, side_sums, tag_mean
from nestner.networks.wordgraph.features import SpellingInput, VectorInput
from nestner.networks.wordgraph.layers import Attention, Convolution, Gated
from nestner.networks.words import Tensors, WordInput

_SPELLING_PART_SIZE = 20


class Gcn(nn.Module):
    def __init__(self, *, spec: WordSpec) -> None:
        super().__init__()
        config = self.config = spec.config
        self.size, self.kinds = config.hidden_size, spec.kinds
        self.words = WordInput(
            n_words=N_RESERVED + len(spec.words), size=config.word_size, dropout=0
        )
        # Moving only the vectors of training words would part them from the rest.
        self.words.requires_grad_(not config.unlabelled)
        self.spelling = self.vectors = self.tag_nodes = None
        if config.use_spelling:
            self.spelling = SpellingInput(n_rows=config.n_spellings, part_size=_SPELLING_PART_SIZE)
        if spec.n_vectors:
            self.vectors = VectorInput(n_vectors=spec.n_vectors, size=config.vector_size)
        self.inputs = [part for part in (self.words, self.spelling, self.vectors) if part]
        input_size = sum(part.size for part in self.inputs)
        if config.shape == "features":
            input_size += len(spec.tags)
        else:
            self.tag_nodes = nn.Parameter(torch.randn(len(spec.tags), self.size))
        self.input_dropout = nn.Dropout(config.input_dropout)
        self.project = nn.Linear(input_size, self.size)

        n_types = {"star": 2, "features": 3, "chain": 3 + len(self.kinds)}[config.shape]
        self.layers = nn.ModuleList(
            _layer(config, n_types + config.use_same_word) for _ in range(config.n_layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(self.size) for _ in range(config.n_layers + 1))
        self.dropout = nn.Dropout(config.graph_dropout)

    def forward(self, inputs: Tensors) -> Tensor:
        """`[batch, words, size]`"""
        if self.training:
            inputs = _disguised(inputs, self.config.word_dropout)
        features = self.input_dropout(torch.cat([part(inputs) for part in self.inputs], dim=2))
        if self.tag_nodes is None:
            features = torch.cat([features, inputs["tags"]], dim=2)
        states: Tensor = self.project(features)
        is_word = presence(inputs)
        for norm, layer in zip(self.norms, self.layers, strict=False):
            messages = list(self.messages(norm(states) * is_word, inputs))
            states = states + self.dropout(layer(messages))
        final: Tensor = self.norms[-1](states)
        return final

    def messages(self, states: Tensor, inputs: Tensors) -> Iterator[Tensor]:
        """For each type of edge, the mean of the nodes that reach each word by it."""
        config, tags = self.config, inputs["tags"]
        yield states
        if config.shape == "star" and self.tag_nodes is not None:
            total = sum(side_sums(states, config.radius), tags @ self.tag_nodes)
            n_tags = tags.sum(dim=2, keepdim=True)
            yield total / sum(side_sums(presence(inputs), config.radius), n_tags).clamp(min=1)
        else:
            yield from side_sums(states, 1)
            if self.tag_nodes is not None:
                for kind in self.kinds.values():
                    yield tag_mean(tags[:, :, kind], self.tag_nodes[kind])
        if config.use_same_word:
            yield same_word_mean(states, inputs["same_word"])


def _disguised(inputs: Tensors, share: float) -> Tensors:
    """Make a share of words look unseen, in all their linked occurrences at once.

    Half of those lose their affixes too, by which a rare word could be known as well.
    """
    ids = inputs["word_ids"]
    draws = torch.rand(ids.shape, device=ids.device)
    if "same_word" in inputs:
        draws = draws.flatten()[inputs["same_word"]]
    changes = {"word_ids": ids.masked_fill((draws < share) & (ids != PADDING), UNKNOWN)}
    if "spelling_ids" in inputs:
        changes["spelling_ids"] = inputs["spelling_ids"].clone()
        changes["spelling_ids"][:, :, 1:].masked_fill_(draws[:, :, None] < share / 2, 0)
    return {**inputs, **changes}


def _layer(config: WordConfig, n_types: int) -> nn.Module:
    if config.layer == "attention":
        return Attention(size=config.hidden_size, n_types=n_types, n_heads=config.n_heads)
    kind = Gated if config.layer == "gated" else Convolution
    return kind(size=config.hidden_size, n_types=n_types)
