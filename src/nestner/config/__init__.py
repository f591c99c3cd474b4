"""Settings: a preset or a trained model's, overridden by the user's."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from nestner.config.base import Config
from nestner.config.span import SPAN_PRESETS, SpanConfig, SpanNetworkConfig
from nestner.config.word import WORD_PRESETS, WordConfig, WordNetworkConfig
from nestner.errors import NestnerError, PlacedError, located, suggestion
from nestner.files import read_text
from nestner.validation import validated

DEFAULT_PRESET = "span"


def preset_config(name: str) -> Config:
    if name in SPAN_PRESETS:
        return SpanConfig.model_validate(SPAN_PRESETS[name])
    if name in WORD_PRESETS:
        return WordConfig.model_validate(WORD_PRESETS[name])
    raise NestnerError(f"Unknown preset {name!r}. {suggestion(name, SPAN_PRESETS | WORD_PRESETS)}")


def network_settings(config: Config) -> dict[str, object]:
    """The settings that a trained model cannot change."""
    network = SpanNetworkConfig if isinstance(config, SpanConfig) else WordNetworkConfig
    return config.model_dump(include=set(network.model_fields))


def read_toml(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise PlacedError(file, f"{error}. Write a setting as: name = value") from None


def configure(base: Config, file: Path | None, settings: Mapping[str, object]) -> Config:
    """`base`, overridden by a TOML file and then by `settings`."""
    chosen = {} if file is None else read_toml(file)
    with located(file):
        validated(type(base), base.model_dump() | chosen, noun="setting")
    chosen |= settings
    config = validated(type(base), base.model_dump() | chosen, noun="setting")
    if isinstance(config, SpanConfig) and "encoder" in chosen and not config.use_encoder:
        raise NestnerError("'encoder' is set but 'use_encoder' is off. Turn it on.")
    return config
