"""Words in their sentence (eq. 1)."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from nestner.codecs.span import SpanSpec
from nestner.codecs.vocabulary import N_RESERVED
from nestner.networks.bilstm import BiLSTM
from nestner.networks.spangraph.inputs import (
    CharacterInput,
    GazetteerInput,
    PosInput,
    TransformerInput,
)
from nestner.networks.words import Tensors, WordInput


class WordEncoder(nn.Module):
    def __init__(self, *, spec: SpanSpec, transformer: PreTrainedModel | None) -> None:
        super().__init__()
        config = spec.config
        self.words = self.characters = self.transformer = self.pos = None
        if config.use_words:
            self.words = WordInput(
                n_words=N_RESERVED + len(spec.words),
                size=config.word_size,
                dropout=config.word_dropout,
            )
            # Moving only the vectors of training words would part them from the rest of the file.
            self.words.requires_grad_(not config.vectors)
        if config.use_characters:
            self.characters = CharacterInput(
                n_characters=N_RESERVED + len(spec.characters),
                character_size=config.character_size,
                size=config.spelling_size,
                model=config.character_model,
            )
        if transformer is not None:
            self.transformer = TransformerInput(model=transformer, freeze=config.freeze)
        gazetteers = spec.gazetteers and GazetteerInput(size=spec.gazetteers.size)
        parts = self.words, self.characters, self.transformer, gazetteers
        self.inputs = [part for part in parts if part]
        size = sum(part.size for part in self.inputs)
        if spec.pos_tags:
            self.pos = PosInput(input_size=size, n_tags=len(spec.pos_tags), size=config.pos_size)
            size += self.pos.size

        self.dropout = nn.Dropout(config.input_dropout)
        self.layers = nn.ModuleList(
            BiLSTM(input_size=config.hidden_size if layer else size, output_size=config.hidden_size)
            for layer in range(config.n_lstm_layers)
        )

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensor | None]:
        """States `[batch, words, hidden]`, and any tagger's logits `[batch, words, tags]`."""
        states = torch.cat([part(inputs) for part in self.inputs], dim=-1)
        pos_logits = None
        if self.pos:
            pos, pos_logits = self.pos(self.dropout(states), inputs["lengths"])
            states = torch.cat([states, pos], dim=-1)
        for layer in self.layers:
            states = layer(self.dropout(states), inputs["lengths"])
        return states, pos_logits
