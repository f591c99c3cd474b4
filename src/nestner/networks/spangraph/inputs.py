"""The inputs of a word besides its own vector (eq. 1). Each gives `[batch, words, size]`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel

from nestner.codecs.vocabulary import PADDING
from nestner.networks.bilstm import BiLSTM
from nestner.networks.words import Tensors

# Far under any state, and within the range of half precision.
_SUNK = -1e4


class CharacterInput(nn.Module):
    """A word's spelling, read by a BiLSTM as in the paper or by a faster convolution."""

    def __init__(self, *, n_characters: int, character_size: int, size: int, model: str) -> None:
        super().__init__()
        self.size = size
        self.table = nn.Embedding(n_characters, character_size, padding_idx=PADDING)
        self.reader = (
            BiLSTM(input_size=character_size, output_size=size)
            if model == "lstm"
            else nn.Conv1d(character_size, size, kernel_size=3, padding=1)
        )

    def forward(self, inputs: Tensors) -> Tensor:
        is_padding = inputs["spellings"] == PADDING  # [forms, characters]
        characters = self.table(inputs["spellings"])
        if isinstance(self.reader, BiLSTM):
            states = self.reader(characters, (~is_padding).sum(dim=1))
            states = states.masked_fill(is_padding[:, :, None], -torch.inf)
        else:
            states = _convolve(self.reader, characters, is_padding)
        spellings = states.max(dim=1).values
        return F.embedding(inputs["form_ids"], spellings)


def _convolve(convolution: nn.Conv1d, characters: Tensor, is_padding: Tensor) -> Tensor:
    """As one matrix product, which is twice as fast, and which also sinks the padding's states."""
    assert convolution.bias is not None
    shifts = F.pad(characters, (0, 0, 1, 1))
    flags = is_padding[:, :, None].to(characters.dtype)
    taps = torch.cat([shifts[:, :-2], characters, shifts[:, 2:], flags], dim=2)
    weight = F.pad(convolution.weight.transpose(1, 2).flatten(1), (0, 1), value=_SUNK)
    return F.linear(taps, weight, convolution.bias)


class TransformerInput(nn.Module):
    """A transformer's last states, averaged over each word's subwords."""

    def __init__(self, *, model: PreTrainedModel, freeze: str) -> None:
        super().__init__()
        self.size: int = model.config.hidden_size
        self.model = model
        model.requires_grad_(freeze != "encoder")
        model.get_input_embeddings().requires_grad_(freeze == "nothing")

    def forward(self, inputs: Tensors) -> Tensor:
        output = self.model(input_ids=inputs["subword_ids"], attention_mask=inputs["subword_mask"])
        states = F.pad(output.last_hidden_state.flatten(0, 1), (0, 0, 1, 0))  # Row 0 is padding.
        n_pieces = (inputs["pieces"] > 0).sum(dim=2, keepdim=True).clamp(min=1)
        return F.embedding(inputs["pieces"], states).sum(dim=2) / n_pieces


class GazetteerInput(nn.Module):
    """A word's places in the names of each class, as they come from the codec."""

    def __init__(self, *, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, inputs: Tensors) -> Tensor:
        return inputs["gazetteers"]


class PosInput(nn.Module):
    """Parts of speech from the model's own tagger, since raw text comes without them."""

    def __init__(self, *, input_size: int, n_tags: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.reader = BiLSTM(input_size=input_size, output_size=2 * size)
        self.tagger = nn.Linear(2 * size, n_tags)
        self.table = nn.Linear(n_tags, size, bias=False)

    def forward(self, words: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The expected tag vectors, and the tagger's logits `[batch, words, tags]`."""
        logits = self.tagger(self.reader(words, lengths))
        # Only the corpus's tags teach the tagger, so that its output stays a part of speech.
        return self.table(logits.detach().softmax(dim=-1)), logits
