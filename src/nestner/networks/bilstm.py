"""A bidirectional LSTM that padding cannot reach."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Reverses each row within its length: packed sequences miss the fast CPU kernel."""

    def __init__(self, *, input_size: int, output_size: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_size, output_size // 2, batch_first=True)
        self.leftward = nn.LSTM(input_size, output_size // 2, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """`inputs` `[batch, steps, input]` and `lengths` `[batch]` to `[batch, steps, output]`."""
        steps = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = (lengths[:, None] - 1 - steps).clamp(min=0)
        leftward = _reorder(self.leftward(_reorder(inputs, mirror))[0], mirror)
        return torch.cat([self.rightward(inputs)[0], leftward], dim=-1)


def _reorder(states: Tensor, order: Tensor) -> Tensor:
    return states.gather(1, order[:, :, None].expand_as(states))
