"""An audit with no model: each part of a corpus is judged by a model that learned from the rest."""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from nestner.analysis.audit import Suspect, moved, suspects
from nestner.config import configure, preset_config
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.recognizer import open_model
from nestner.training import require_training, train
from nestner.training.corpus import passages

logger = logging.getLogger(__name__)

_PRESET = "span-light"
# Half the preset's: there are several models to train.
_EFFORT = 0.8
# With fewer documents a fold than this, they are cut into passages.
_DOCUMENTS_A_FOLD = 2


def cross_validated(
    documents: Sequence[Document], *, n_folds: int, settings: Mapping[str, object]
) -> Iterator[Suspect]:
    require_training("An audit without --model")
    settings = {"effort": _EFFORT, **settings}
    config = configure(preset_config(_PRESET), None, settings)
    parts: list[tuple[Document, int]] = []
    for document in documents:
        is_cut = len(documents) < _DOCUMENTS_A_FOLD * n_folds
        own = list(passages(document, config.language)) if is_cut else [document]
        parts += zip(own, accumulate((len(one.text) for one in own), initial=0), strict=False)
    if (n_annotated := sum(bool(part.entities) for part, _ in parts)) < n_folds:
        raise NestnerError(
            f"Only {n_annotated} documents or passages have entities, too few for {n_folds} folds. "
            "Give more data, or a model with --model."
        )
    order = random.Random(config.seed).sample(range(len(parts)), len(parts))
    order.sort(key=lambda index: not parts[index][0].entities)
    for fold in range(n_folds):
        logger.info("Fold %d of %d.", fold + 1, n_folds)
        held = set(order[fold::n_folds])
        rest = [part for index, (part, _) in enumerate(parts) if index not in held]
        with TemporaryDirectory() as folder:
            train(rest, Path(folder, "model"), preset=_PRESET, settings=settings)
            model = open_model(Path(folder, "model"))
        # Ids may be missing or repeated, so a part goes by its index until it is judged.
        judged = (replace(parts[at][0], id=at) for at in sorted(held))
        for suspect in suspects(model, judged, types=model.spec.labels):
            part, offset = parts[int(suspect.id or 0)]
            yield replace(moved(suspect, offset), id=part.id)
