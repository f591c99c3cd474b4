"""What training needs of a family of models."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from nestner import folder
from nestner.codecs.arrays import Arrays
from nestner.codecs.base import Codec, Spec
from nestner.config.base import Config
from nestner.document import Document
from nestner.recognizer import Proposal, propose
from nestner.training.backend import TorchBackend
from nestner.training.survey import AnySpec


class Trainee(ABC):
    """A model in training, with its examples."""

    codec: Codec
    network: nn.Module
    #: Holds the network, and maps a batch to its loss.
    objective: nn.Module
    #: What each example costs, in words of the usual length.
    lengths: list[int]
    #: For the model card.
    description: str

    @abstractmethod
    def collate(self, indices: list[int], chance: random.Random) -> Arrays:
        """Those examples as a batch for `objective`."""

    @abstractmethod
    def announce(self) -> None:
        """Tell the user what was taken from the data, or why there can be no run."""

    @abstractmethod
    def export(self) -> bytes:
        """The network in ONNX."""

    def own_rates(self) -> dict[nn.Parameter, float]:
        """The parameters that do not learn at `learning_rate`."""
        return {}

    def begin(self) -> None:
        """The work before the first step. A resumed run has done it."""
        return

    def finish(self, batches: Iterable[list[int]]) -> None:
        """The work after the last step. Over all processes, `batches` hold every example once."""
        return

    def pool(self, mean: Callable[[Tensor], Tensor]) -> None:
        """Agree with the other processes on whatever is not learned by gradient."""
        return

    def propose(self, dev: Sequence[Document]) -> tuple[Spec, list[Proposal]]:
        """The scored spans of `dev`, and the spec that gives just those."""
        return self.codec.spec, propose(self.codec, TorchBackend(self.network), dev)


def inherited_spec(parent: Path, kind: type[AnySpec], config: Config) -> AnySpec:
    spec = folder.read_spec(parent)
    assert isinstance(spec, kind)
    return spec.model_copy(update={"config": config})


def stored_weights(network: nn.Module) -> bytes:
    # Copied, since safetensors refuses tensors that share memory.
    return safetensors.torch.save({name: one.clone() for name, one in network.state_dict().items()})


@torch.no_grad()
def inherit_weights(network: nn.Module, parent: Path) -> None:
    """Load a trained model's weights. Tables that grew keep fresh rows for their new items."""
    stored = safetensors.torch.load(folder.read_weights(parent))
    for name, tensor in network.state_dict().items():
        tensor[: len(stored[name])] = stored[name]
