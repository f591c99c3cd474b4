"""Adds a type to a trained model. Its input is checked here, before PyTorch is imported."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nestner import folder
from nestner.codecs.span import SpanSpec
from nestner.decode import Candidate, decode
from nestner.document import Document
from nestner.errors import NestnerError
from nestner.hub import locate
from nestner.recognizer import Model, open_model
from nestner.scoring import Evaluation, evaluate
from nestner.training import require_training

logger = logging.getLogger(__name__)

_N_STEPS = 200


def teach(
    examples: Sequence[Document],
    *,
    model: str | Path,
    out: Path,
    texts: Sequence[Document],
    n_steps: int | None = None,
) -> Evaluation:
    """Write the new model, and score its old types on `texts` against the original's answers."""
    require_training("Teaching")
    parent = locate(model, weights=True)
    original = open_model(parent)
    spec = original.spec
    if not isinstance(spec, SpanSpec):
        raise NestnerError(
            f"{parent}: A word graph cannot be taught a type alone. Use a span model, or "
            "`train --init` with every type marked."
        )
    for document in examples:
        for entity in document.entities:
            if entity.label in spec.labels:
                raise NestnerError(
                    f"{entity.place or document.place}: The model already has the type "
                    f"{entity.label!r}. Mark only new types, or leave this one out with --label "
                    f"{entity.label}=. To improve a type, use `train --init`."
                )
    folder.check_writable(out, source=parent)
    _warn_of_clashes(examples, original)

    from nestner.training.span.lesson import give_lesson

    give_lesson(examples, spec, parent=parent, out=out, n_steps=n_steps or _N_STEPS)
    after = [
        replace(document, entities=[e for e in document.entities if e.label in spec.labels])
        for document in open_model(out).tag(texts)
    ]
    return evaluate(list(original.tag(texts)), after)


def _warn_of_clashes(examples: Sequence[Document], original: Model) -> None:
    overlap = original.spec.overlap
    clashes = [
        (new, old)
        for document, tagged in zip(examples, original.tag(examples), strict=True)
        for new in document.entities
        for old in tagged.entities
        if new.start < old.end and old.start < new.end
        if new.spans == old.spans
        or len(decode([Candidate(e.start, e.end, e.label, 0) for e in (new, old)], overlap)) == 1
    ]
    if clashes:
        new, old = clashes[0]
        logger.warning(
            "%d of the model's entities cannot stand beside a marked one, and may give way to it. "
            "The first is %s %r, against %s %r at %s.",
            len(clashes),
            *(old.label, old.text, new.label, new.text, new.place),
        )
