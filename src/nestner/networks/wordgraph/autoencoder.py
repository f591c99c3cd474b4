"""An auto-encoder of the binary vector of a graph's nodes.

The vector has a place for each word as the centre, for each word as context, and for each tag.
It is never built: both halves of the auto-encoder look up only the places that they need.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.vocabulary import N_RESERVED, PADDING
from nestner.codecs.word import WordSpec
from nestner.networks.wordgraph.context import neighbours
from nestner.networks.words import Tensors, hide_words

_N_SAMPLED = 256


class Encoder(nn.Module):
    def __init__(self, *, spec: WordSpec) -> None:
        super().__init__()
        config = self.config = spec.config
        self.n_words = N_RESERVED + len(spec.words)
        self.has_tag_nodes = config.shape != "features"
        self.size = config.hidden_size + (0 if self.has_tag_nodes else len(spec.tags))
        self.words = nn.Embedding(2 * self.n_words, config.hidden_size, padding_idx=PADDING)
        self.words.weight.data *= 0.05
        self.tags = nn.Linear(len(spec.tags), config.hidden_size)

    def forward(self, inputs: Tensors) -> Tensor:
        """`[batch, words, size]`"""
        code = self.code(self.word_places(inputs), inputs["tags"])
        return code if self.has_tag_nodes else torch.cat([code, inputs["tags"]], dim=2)

    def word_places(self, inputs: Tensors) -> Tensor:
        """`[batch, words, 1 + 2 * radius]`: the centre's place, then its context's, each once."""
        ids = inputs["word_ids"][:, :, None]
        if self.training:
            ids = hide_words(ids, self.config.word_dropout)
        left, right = neighbours(ids, self.config.radius)
        places = [ids]
        for context in left + right:
            place = (context + self.n_words) * (context != PADDING)
            is_repeat = (torch.cat(places, dim=2) == place).any(dim=2, keepdim=True)
            places.append(place.masked_fill(is_repeat, PADDING))
        return torch.cat(places, dim=2)

    def code(self, places: Tensor, tags: Tensor) -> Tensor:
        total: Tensor = self.words(places).sum(dim=-2) + self.tags(tags * float(self.has_tag_nodes))
        return total.tanh()


class Reconstruction(nn.Module):
    """The decoder, and its binary cross-entropy. Of the absent words it scores a sample."""

    def __init__(self, *, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        size = encoder.config.hidden_size
        self.words = nn.Embedding(2 * encoder.n_words, size)
        self.words.weight.data *= 0.05
        self.tags = nn.Linear(size, encoder.tags.in_features)

    def forward(self, inputs: Tensors) -> Tensor:
        is_word = inputs["word_ids"] != PADDING
        places, tags = self.encoder.word_places(inputs)[is_word], inputs["tags"][is_word]
        code = self.encoder.code(places, tags)
        is_present = places != PADDING
        present = (self.words(places) * code[:, None]).sum(dim=2)[is_present]
        # Half come from the batch, or frequent words would seldom be seen to be absent.
        seen = places[is_present]
        anywhere = torch.randint(2 * self.encoder.n_words, (_N_SAMPLED // 2,), device=code.device)
        sampled = torch.cat([seen[torch.randint(len(seen), (_N_SAMPLED // 2,))], anywhere]).unique()
        is_absent = (places[:, :, None] != sampled).all(dim=1)
        absent = F.softplus(code @ self.words(sampled).T) * is_absent
        loss: Tensor = F.softplus(-present).sum() + absent.sum()
        if self.encoder.has_tag_nodes:
            loss += F.binary_cross_entropy_with_logits(self.tags(code), tags, reduction="sum")
        return loss / len(code)
