"""Every setting with its default, and the presets."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nestner.errors import NestnerError, located, suggestion
from nestner.files import read_text
from nestner.validation import validated

Overlap = Literal["flat", "nested", "any"]

Count = Annotated[int, Field(ge=1)]
Size = Annotated[int, Field(ge=2, le=8192, multiple_of=2)]
Layers = Annotated[int, Field(ge=1, le=32)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Config(BaseModel):
    """Settings by name. `None` leaves the value to the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_auto(cls, values: Any) -> Any:
        # TOML and the command line have no null.
        if isinstance(values, Mapping):
            return {name: None if value == "auto" else value for name, value in values.items()}
        return values


class TrainingConfig(Config):
    """How any family of models is trained."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    epochs: Count | None = None
    effort: Annotated[float, Field(gt=0)] = 1.0
    max_steps: Count | None = None
    batch_words: Count | None = None
    batch_sentences: Count | None = None
    learning_rate: Weight = 2e-3
    encoder_learning_rate: Weight = 1.5e-4
    weight_decay: Weight = 0.01
    warmup: Share = 0.06
    max_gradient_norm: Annotated[float, Field(gt=0)] = 1.0
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    device: Literal["cpu", "gpu"] | None = None
    mixed_precision: Literal["no", "fp16", "bf16"] = "no"


class SpanNetworkConfig(Config):
    """The parts and sizes of a span-prototype graph. A trained model cannot change them."""

    use_words: bool = True
    word_size: Annotated[int, Field(ge=1, le=8192)] = 100
    vectors: str = ""
    n_vectors: Count = 200_000

    use_characters: bool = True
    character_model: Literal["cnn", "lstm"] = "cnn"
    character_size: Size = 32
    spelling_size: Size = 128

    use_encoder: bool = True
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"

    use_pos: bool = False
    pos_size: Size = 50

    hidden_size: Size = 256
    n_lstm_layers: Layers = 1
    use_boundary: bool = True

    use_filter: bool = True
    use_filter_boundary: bool = True
    filter_size: Size = 64

    prototypes: Literal["graph", "nearest", "none"] = "graph"
    graph_size: Size = 64
    n_layers: Layers = 2
    n_heads: Layers = 4
    attention: Literal["static", "dynamic"] = "static"
    use_residual: bool = False

    classifier_size: Size = 256

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        if not (self.use_words or self.use_characters or self.use_encoder):
            raise ValueError(
                "The model has no input. Turn on use_words, use_characters or use_encoder."
            )
        if self.vectors and not self.use_words:
            raise ValueError("'vectors' is set but 'use_words' is off. Turn it on.")
        return self


class SpanConfig(SpanNetworkConfig, TrainingConfig):
    """All the settings of the span family."""

    language: Annotated[str, Field(pattern="^[a-z]{2,3}$")] = "en"
    max_width: Annotated[int, Field(ge=1, le=128)] | None = None
    overlap: Overlap | None = None
    threshold: Annotated[float, Field(ge=0.1, lt=1)] | None = None
    agreement: Annotated[float, Field(ge=0, le=1)] | None = None

    context_words: Annotated[int, Field(ge=0, le=512)] = 0
    freeze: Literal["nothing", "embeddings", "encoder"] = "embeddings"
    min_word_count: Count = 2
    mentions: Literal["sentence", "alone"] = "sentence"

    negatives_per_word: Annotated[float, Field(gt=0)] = 0.25
    filter_recall: Annotated[float, Field(gt=0, le=1)] = 0.995
    focal_alpha: Share = 0.25
    focal_gamma: Weight = 2.0

    filter_weight: Weight = 1.0
    prototype_weight: Weight = 0.3
    classifier_weight: Weight = 1.0
    pos_weight: Weight = 0.3

    augmentation: Share | None = None
    word_dropout: Share = 0.1
    input_dropout: Share = 0.3
    graph_dropout: Share = 0.1
    classifier_dropout: Share = 0.2


_PAPER: dict[str, object] = {
    "encoder": "google-bert/bert-large-cased",
    "freeze": "nothing",
    "context_words": 64,
    "character_model": "lstm",
    "character_size": 50,
    "spelling_size": 50,
    "use_pos": True,
    "hidden_size": 1024,
    "use_filter_boundary": False,
    "filter_size": 1024,
    "graph_size": 1024,
    "classifier_size": 1024,
    "max_width": 15,
    "threshold": 0.5,
    "agreement": 0.0,
    "augmentation": 0.0,
    "epochs": 40,
    "batch_words": 2048,
    "learning_rate": 3e-5,
    "encoder_learning_rate": 3e-5,
}

DEFAULT_PRESET = "span"
PRESETS: dict[str, dict[str, object]] = {
    "span": {},
    "span-light": {"use_encoder": False, "effort": 1.6, "learning_rate": 3e-3},
    "paper-genia": {
        **_PAPER,
        "encoder": "dmis-lab/biobert-large-cased-v1.1",
        "max_width": 10,
        "batch_sentences": 6,
        "learning_rate": 5e-6,
        "encoder_learning_rate": 5e-6,
    },
    "paper-ace04": {**_PAPER, "batch_sentences": 10},
    "paper-ace05": {**_PAPER, "batch_sentences": 8},
}


def preset_settings(name: str) -> dict[str, object]:
    if name not in PRESETS:
        raise NestnerError(f"Unknown preset {name!r}. {suggestion(name, PRESETS)}")
    return PRESETS[name]


def configure(
    base: Mapping[str, object], file: Path | None, settings: Mapping[str, object]
) -> SpanConfig:
    """`base`, overridden by a TOML file and then by `settings`."""
    chosen: dict[str, object] = {}
    if file is not None:
        text = read_text(file)
        with located(file):
            try:
                chosen = tomllib.loads(text)
            except tomllib.TOMLDecodeError as error:
                raise NestnerError(f"{error}. Write a setting as: name = value") from None
            validated(SpanConfig, {**base, **chosen}, noun="setting")
    chosen |= settings
    config = validated(SpanConfig, {**base, **chosen}, noun="setting")
    if "encoder" in chosen and not config.use_encoder:
        raise NestnerError("'encoder' is set but 'use_encoder' is off. Turn it on.")
    return config
