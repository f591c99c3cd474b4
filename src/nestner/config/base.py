"""The settings that both families of models have."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

Overlap = Literal["flat", "nested", "any"]

Count = Annotated[int, Field(ge=1)]
Size = Annotated[int, Field(ge=2, le=8192, multiple_of=2)]
Layers = Annotated[int, Field(ge=1, le=32)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """Settings by name. `None` leaves the value to the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_plainly(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            return {name: _plain(value) for name, value in values.items()}
        return values


def _plain(value: object) -> object:
    if isinstance(value, PathLike):
        return fspath(value)
    return None if value == "auto" else value  # TOML and the command line have no null.


class NetworkConfig(Settings):
    """The parts and sizes of a network. A trained model cannot change them."""

    word_size: Annotated[int, Field(ge=1, le=8192)] = 100
    vectors: str = ""
    n_vectors: Count = 200_000
    gazetteers: str = ""
    one_word_names: bool = False
    classifier_size: Size = 256


class Config(NetworkConfig):
    """How a model is trained, and how its scores become entities."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    epochs: Count | None = None
    effort: Annotated[float, Field(gt=0)] = 1.0
    max_steps: Count | None = None
    batch_words: Count | None = None
    largest_batch: Annotated[int, Field(ge=128)] = 512
    batch_sentences: Count | None = None
    learning_rate: Weight = 2e-3
    weight_decay: Weight = 0.01
    warmup: Share = 0.06
    max_gradient_norm: Annotated[float, Field(gt=0)] = 1.0
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    device: Literal["cpu", "gpu"] | None = None
    mixed_precision: Literal["no", "fp16", "bf16"] = "no"

    min_word_count: Count = 2
    word_dropout: Share = 0.1
    input_dropout: Share = 0.3
    graph_dropout: Share = 0.1
    classifier_dropout: Share = 0.2

    language: Annotated[str, Field(pattern="^[a-z]{2,3}$")] = "en"
    max_width: Annotated[int, Field(ge=1, le=128)] | None = None
    threshold: Annotated[float, Field(ge=0.1, lt=1)] | None = None
    agreement: Annotated[float, Field(ge=0, le=1)] | None = None
