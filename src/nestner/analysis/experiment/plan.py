"""An experiment's file, and the runs that it asks for."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nestner.config import DEFAULT_PRESET, configure, preset_config, read_toml
from nestner.config.base import Config, Count
from nestner.document import Document
from nestner.errors import NestnerError, located
from nestner.training.corpus import Corpus
from nestner.validation import validated


class Choices(BaseModel):
    """The file makes these for all variants, and a variant for itself."""

    model_config = ConfigDict(extra="forbid")

    preset: str = DEFAULT_PRESET
    seeds: Annotated[list[int], Field(min_length=1)] = [0, 1, 2]
    #: How much of the training data to use: a share of its documents, or a number.
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    documents: Count | None = None
    settings: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        if "seed" in self.settings or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("Name each seed once, and only in the list 'seeds'.")
        if self.documents and self.share < 1:
            raise ValueError("Give 'share' or 'documents', not both.")
        return self


class Plan(Choices):
    title: str = ""
    #: Relative to the file.
    train: str = ""
    dev: str = ""
    test: str = ""
    variants: Annotated[dict[str, Choices], Field(min_length=1)]


@dataclass(frozen=True)
class Splits:
    train: list[Document]
    dev: list[Document]
    test: list[Document]


@dataclass(frozen=True)
class Run:
    variant: str
    preset: str
    settings: dict[str, object]
    config: Config
    train: list[Document]
    #: Stands for the settings and the data, so that equal runs of several files are made once.
    id: str


def read_plan(path: Path) -> Plan:
    values = read_toml(path)
    with located(path):
        return validated(Plan, values, noun="key")


def planned_runs(
    plan: Plan, splits: Splits, *, preset: str | None, settings: Mapping[str, object]
) -> list[Run]:
    """Every variant's first seed, then every second. `preset` and `settings` replace the file's."""
    shared = plan.model_dump(include=set(Choices.model_fields)) | {"preset": preset or plan.preset}
    by_variant = []
    for name, variant in plan.variants.items():
        with located(f"Variant {name!r}"):
            own = variant.model_dump(exclude_unset=True)
            if own.keys() & {"share", "documents"}:
                own = {"share": 1.0, "documents": None} | own
            own["settings"] = {**plan.settings, **settings, **variant.settings}
            by_variant.append(list(_runs(name, validated(Choices, shared | own), splits)))
    return [run for runs in zip_longest(*by_variant) for run in runs if run]


def _runs(name: str, choices: Choices, splits: Splits) -> Iterator[Run]:
    n_documents = choices.documents or max(round(choices.share * len(splits.train)), 1)
    if n_documents > len(splits.train):
        raise NestnerError(
            f"It asks for {n_documents} documents of only {len(splits.train)}. Ask for fewer."
        )
    for seed in choices.seeds:
        settings = choices.settings | {"seed": seed}
        config = configure(preset_config(choices.preset), None, settings)
        train = _sample(splits.train, n_documents, seed)
        described = (
            type(config).__name__,
            config.model_dump_json(exclude_defaults=True),
            Corpus(train, splits.dev).fingerprint(),
            Corpus(splits.test, []).fingerprint(),
        )
        id = sha256(repr(described).encode()).hexdigest()[:12]
        yield Run(name, choices.preset, settings, config, train, id)


def _sample(documents: Sequence[Document], n_wanted: int, seed: int) -> list[Document]:
    """Under one seed, a larger sample holds every smaller one."""
    order = random.Random(seed).sample(range(len(documents)), len(documents))
    return [documents[index] for index in sorted(order[:n_wanted])]
