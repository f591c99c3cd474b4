"""The file from which a stopped run goes on. It lies beside the model folder until the end."""

import logging
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from nestner.errors import NestnerError
from nestner.files import replacing
from nestner.folder import checkpoint_path

logger = logging.getLogger(__name__)


class Checkpoint:
    def __init__(self, out: Path, *, fingerprint: str) -> None:
        """`fingerprint` stands for the run's data and settings."""
        self.path = checkpoint_path(out)
        self._fingerprint = fingerprint

    def load(self, *, resume: bool) -> dict[str, Any] | None:
        """The saved state, or None for a fresh start."""
        if not self.path.exists():
            if resume:
                logger.warning("There is no %s, so training starts at the beginning.", self.path)
            return None
        if not resume:
            raise NestnerError(
                f"{self.path}: An unfinished run is saved here. "
                "Add --resume to go on with it, or delete the file to start again."
            )
        try:
            state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError):
            raise NestnerError(
                f"{self.path}: This checkpoint is damaged. Delete it to start again."
            ) from None
        if state["fingerprint"] != self._fingerprint:
            raise NestnerError(
                f"{self.path}: This run began with other data or settings. "
                "Repeat its command with --resume, or delete the file to start again."
            )
        return state

    def save(self, state: dict[str, Any]) -> None:
        with replacing(self.path) as file:
            torch.save(state | {"fingerprint": self._fingerprint}, file)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
