"""Trains a fast model on the labels that an accurate one gives to plain text."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nestner import folder
from nestner.config import configure, preset_config
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.hub import locate
from nestner.recognizer import open_model
from nestner.terminal import progress_bar
from nestner.training import require_training, train
from nestner.training.corpus import read_corpus

logger = logging.getLogger(__name__)


def distill(
    texts: Iterable[Document],
    *,
    teacher: str,
    out: Path,
    annotated: Sequence[Document],
    dev: Sequence[Document] | None,
    preset: str,
    settings: Mapping[str, object],
    resume: bool,
) -> None:
    require_training("Distillation")
    source = locate(teacher)
    model = open_model(source)
    settings = {"language": model.spec.config.language, **settings}
    config = configure(preset_config(preset), None, settings)
    folder.check_writable(out, source=source)
    if folder.checkpoint_path(out).exists() and not resume:
        raise NestnerError(
            f"{folder.checkpoint_path(out)}: An unfinished run is saved here. Add --resume, or "
            "delete the file."
        )
    types = {entity.label for document in annotated for entity in document.entities}
    if types and (unmarked := set(model.spec.labels) - types):
        logger.warning(
            "The teacher marks %s and the annotated data does not, which may confuse the student.",
            ", ".join(sorted(unmarked)),
        )
    if unknown := types - set(model.spec.labels):
        raise NestnerError(
            f"The annotated data has the type {min(unknown)!r}, which the teacher would leave "
            "unmarked in the plain text. Teach it that type first, or leave it out with --label."
        )
    known = {document.text for document in (*annotated, *(dev or []))}
    if annotated and dev is None:
        # People's labels judge an epoch better than the teacher's do.
        corpus = read_corpus(annotated, None, config)
        annotated, dev = corpus.train, corpus.dev
    elif dev is None:
        logger.warning("With no annotated data, the dev scores are agreement with the teacher.")

    given = list(texts)
    fresh = [document for document in given if document.text not in known]
    if len(fresh) < len(given):
        logger.warning("Left out %d texts that are in the annotated data.", len(given) - len(fresh))
    with progress_bar() as bar:
        labelled = list(bar.track(model.tag(fresh), total=len(fresh), description="Labelling"))
    if not (n_entities := sum(len(document.entities) for document in labelled)):
        raise NestnerError(
            f"The teacher found no entity in {len(fresh)} new texts. Give more text of its kind."
        )
    logger.info("The teacher found %d entities in %d texts.", n_entities, len(labelled))
    train([*annotated, *labelled], out, dev=dev, preset=preset, settings=settings, resume=resume)
