"""The choices that a user can make when reading."""

import codecs
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, TypedDict

from pydantic import BaseModel, ConfigDict, field_validator

Unit = Literal["code-points", "utf-16", "utf-8"]

_GENIA_CLASSES = {
    **{f"G#{name}*": name for name in ("DNA", "RNA", "protein", "cell_line", "cell_type")},
    "G#*": None,
}


class ReadArguments(TypedDict, total=False):
    """The keywords of `nestner.read`."""

    encoding: str | None
    labels: Mapping[str, str | None]
    genia_classes: bool
    skip_bad: bool
    text_only: bool
    text_field: str | None
    label_field: str | None
    annotator: str | int | None
    offsets: Unit | None
    tag_names: Sequence[str]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    encoding: str | None = None
    #: New names by old, in which * stands for anything. An empty one leaves the entity out.
    labels: dict[str, str | None] = {}
    genia_classes: bool = False
    skip_bad: bool = False
    #: The texts are wanted even where their annotation is missing, rejected or disputed.
    text_only: bool = False
    text_field: str | None = None
    label_field: str | None = None
    annotator: str | None = None
    offsets: Unit | None = None
    tag_names: list[str] = []

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            b"text".decode(encoding or "utf-8", errors="replace")
            return encoding and codecs.lookup(encoding).name
        except (LookupError, UnicodeError):
            raise ValueError(
                f"Unknown encoding {encoding!r}. Name one such as cp1252, latin-1 or utf-16."
            ) from None

    @cached_property
    def renames(self) -> dict[str, str | None]:
        return self.labels | {
            old: new
            for old, new in _GENIA_CLASSES.items()
            if self.genia_classes and old not in self.labels
        }

    def rule_for(self, label: str) -> str | None:
        """The key of `renames` that applies: the label itself, or else the first that matches."""
        if label in self.renames:
            return label
        patterns = {old: ".*".join(map(re.escape, old.split("*"))) for old in self.renames}
        return next((old for old, one in patterns.items() if re.fullmatch(one, label, re.S)), None)
