"""Export to ONNX, checked against the network itself."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nestner.codecs.arrays import Arrays
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.runtime import OnnxBackend
from nestner.segment import Window, find_words
from nestner.training.backend import TorchBackend, to_tensors

_OPSET = 18
_TOLERANCES = (2e-3, 2e-3)  # Relative and absolute.
_REMEDY = "If you chose the encoder, choose another."
# An ONNX file holds 2 GiB, the graph included.
_MAX_BYTES = 2_100_000_000


class _Positional(nn.Module):
    """The exporter passes inputs by position."""

    def __init__(self, network: nn.Module, names: Iterable[str]) -> None:
        super().__init__()
        self.network = network
        self.names = list(names)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(dict(zip(self.names, tensors, strict=True))).values())


def sample_windows() -> list[list[Window]]:
    """Batches of several shapes. The text is made up, so that a trace keeps none of the user's."""
    words = find_words(Document("The Bank of Peru (est. 1922) interrelates anti-CD28 data. " * 12))
    return [
        [Window(words, at, at + n, range(at, at + n)) for at, n in enumerate(lengths)]
        for lengths in [(9, 5), (1,), (2, 30, 7), (150, 3)]
    ]


def export(
    network: nn.Module, axes: Mapping[str, Sequence[str]], batches: Sequence[Arrays]
) -> bytes:
    """Trace a network on the CPU with the first of `batches`, and check the graph on them all."""
    n_bytes = sum(tensor.nbytes for tensor in network.state_dict().values())
    if n_bytes > _MAX_BYTES:
        raise NestnerError(
            f"The network has {n_bytes / 1e9:.1f} GB of weights, and an ONNX file holds "
            f"{_MAX_BYTES / 1e9:.1f}. Choose a smaller encoder, or a lower n_vectors."
        )
    expected = list(map(TorchBackend(network), batches))
    try:
        graph = _trace(network, to_tensors(batches[0], network), list(expected[0]), axes)
        found = list(map(OnnxBackend(graph), batches))
    except Exception as error:  # ONNX Runtime's errors share no narrower class.
        cause = str(error).partition("\n")[0]
        raise NestnerError(f"The ONNX export failed: {cause} {_REMEDY}") from error
    for ours, theirs in zip(found, expected, strict=True):
        for name, array in theirs.items():
            if ours[name].shape != array.shape or not np.allclose(ours[name], array, *_TOLERANCES):
                raise NestnerError(f"The ONNX export gives other {name} than PyTorch. {_REMEDY}")
    return graph


def _trace(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: list[str],
    axes: Mapping[str, Sequence[str]],
) -> bytes:
    file = io.BytesIO()
    # The tracer warns of whatever might not hold at other shapes. The check settles that.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Positional(network, inputs).eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: dict(enumerate(axes[name])) for name in [*inputs, *outputs]},
            opset_version=_OPSET,
            dynamo=False,
        )
    return file.getvalue()
