"""Training. Its input is read and checked here, before PyTorch is imported."""

import logging
from collections.abc import Mapping
from pathlib import Path

from nestner import folder
from nestner.config import DEFAULT_PRESET, configure, network_settings, preset_config
from nestner.config.base import Config
from nestner.errors import NestnerError, require
from nestner.files import StrPath
from nestner.formats import Documents
from nestner.hub import locate
from nestner.recognizer import Recognizer
from nestner.training.corpus import read_corpus

logger = logging.getLogger(__name__)

_EXTRA = ("torch", "accelerate", "transformers", "safetensors", "onnx", "gensim")


def train(
    train: Documents,
    out: StrPath,
    *,
    dev: Documents | None = None,
    preset: str | None = None,
    config: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    init: StrPath | None = None,
    resume: bool = False,
) -> Recognizer:
    """Train on documents or paths, write the model folder `out`, and load it.

    The settings are those of `preset`, or of the trained model `init`; then those of the TOML
    file `config`; then `settings`. `resume` goes on with a run that was stopped.
    """
    require_training("Training")
    out, parent = Path(out), locate(init, weights=True) if init is not None else None
    chosen = _configure(preset, parent, Path(config) if config else None, settings or {})
    folder.check_writable(out)
    corpus = read_corpus(train, dev, chosen)

    from nestner.training.run import run

    return Recognizer(*run(corpus, chosen, out=out, parent=parent, resume=resume))


def require_training(job: str) -> None:
    require("train", *_EXTRA, job=job)


def _configure(
    preset: str | None, parent: Path | None, file: Path | None, settings: Mapping[str, object]
) -> Config:
    if parent is None:
        return configure(preset_config(preset or DEFAULT_PRESET), file, settings)
    if preset is not None:
        raise NestnerError("A trained model brings its own settings. Give no preset with --init.")
    inherited = folder.read_spec(parent).config
    config = configure(inherited, file, settings)
    for name, value in network_settings(inherited).items():
        if getattr(config, name) != value:
            raise NestnerError(
                f"The setting {name!r} is {value!r} in {parent}, and a trained "
                "network cannot change it. Leave it out, or train without --init."
            )
        if value and name in {"gazetteers", "vectors", "unlabelled"}:
            logger.warning(
                "%s keeps the %r that it was trained with: %s is not read.", parent, name, value
            )
    return config
