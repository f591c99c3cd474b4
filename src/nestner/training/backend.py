"""The PyTorch back end."""

import torch
from torch import Tensor, nn

from nestner.codecs.arrays import Arrays


def to_tensors(arrays: Arrays, module: nn.Module) -> dict[str, Tensor]:
    """`arrays` on the device of `module`."""
    device = next(module.parameters()).device
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


class TorchBackend:
    def __init__(self, network: nn.Module) -> None:
        self._network = network

    @torch.no_grad()
    def __call__(self, arrays: Arrays) -> Arrays:
        outputs = self._network.eval()(to_tensors(arrays, self._network))
        # NumPy has no bf16.
        return {
            name: (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
            for name, tensor in outputs.items()
        }
