"""Finds the folder of a model: by its path, by its Hugging Face Hub id, or else the starter."""

import re
from pathlib import Path

from nestner import folder
from nestner.errors import NestnerError, require
from nestner.files import StrPath

_STARTER = Path(__file__).with_name("starter")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate(
    model: StrPath | None, revision: str | None = None, *, weights: bool = False, card: bool = False
) -> Path:
    """A local folder. From the Hub, the weights and the card come only if asked for."""
    path = _STARTER if model is None else Path(model)
    name, _, pinned = model.partition("@") if isinstance(model, str) else ("", "", "")
    # A slip in "models/mine" must not fetch a stranger's model while models/ is here.
    if _HUB_ID.fullmatch(name) and not Path(path.parts[0]).exists():
        return _download(
            name, revision or pinned or None, folder.file_names(weights=weights, card=card)
        )
    if revision is not None:
        raise NestnerError(f"{path}: Only a Hub id, such as owner/name, has revisions.")
    return path


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    require("hub", "huggingface_hub", job="A model from the Hub")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=files))
    except Exception as error:  # Those of the Hub and of its HTTP client share no narrower class.
        cause = str(error).strip().partition("\n")[0]
        raise NestnerError(
            f"{name}: There is no such folder, and the Hugging Face Hub did not give such a model. "
            f"Check the name, the revision and the network; a private model needs HF_TOKEN. {cause}"
        ) from None
