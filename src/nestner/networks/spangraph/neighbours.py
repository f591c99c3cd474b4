"""A side task for training: each direction of the LSTM guesses the word that it reads next."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from nestner.codecs.vocabulary import PADDING


class NeighbourLoss(nn.Module):
    def __init__(self, *, hidden_size: int, word_size: int) -> None:
        super().__init__()
        self.following = nn.Linear(hidden_size // 2, word_size)
        self.preceding = nn.Linear(hidden_size // 2, word_size)

    def forward(self, states: Tensor, word_ids: Tensor, table: nn.Embedding) -> Tensor:
        """The summed loss of `states` `[batch, words, hidden]`."""
        rightward, leftward = states.chunk(2, dim=2)
        is_pair = word_ids[:, 1:] != PADDING
        # A choice among the batch's own words costs far less than one among all.
        words, choices = word_ids.unique(return_inverse=True)
        guesses = [
            self.following(rightward[:, :-1][is_pair]),
            self.preceding(leftward[:, 1:][is_pair]),
        ]
        answers = [choices[:, 1:][is_pair], choices[:, :-1][is_pair]]
        logits = torch.cat(guesses) @ table(words).T
        return F.cross_entropy(logits, torch.cat(answers), reduction="sum")
