"""Nested named entity recognition: train on your files, tag raw text, deploy without PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING

from nestner.document import Document, Entity
from nestner.errors import NestnerError

if TYPE_CHECKING:
    from nestner.formats import read, write
    from nestner.recognizer import Recognizer, load
    from nestner.scoring import Evaluation, evaluate
    from nestner.training import train

__all__ = [
    "Document",
    "Entity",
    "Evaluation",
    "NestnerError",
    "Recognizer",
    "evaluate",
    "load",
    "read",
    "train",
    "write",
]

# Imported on first use, so that `import nestner` stays quick.
_MODULES = {
    "read": "formats",
    "write": "formats",
    "Recognizer": "recognizer",
    "load": "recognizer",
    "Evaluation": "scoring",
    "evaluate": "scoring",
    "train": "training",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'nestner' has no attribute {name!r}")
    return getattr(import_module(f"nestner.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
