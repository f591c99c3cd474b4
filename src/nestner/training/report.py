"""Tells the user what was read, before the first step."""

import logging
import reprlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from nestner.codecs.base import Codec
from nestner.document import distinct, nested
from nestner.training.gold import Aligned, Unreachable, unreachable

logger = logging.getLogger(__name__)

# The rest are logged at the debug level.
_N_LISTED = 10
_SHORT = reprlib.Repr()
_SHORT.maxstring = 70


def report(name: str, corpus: Sequence[Aligned], codec: Codec) -> None:
    by_document = [distinct(item.document.entities) for item in corpus]
    labels = Counter(entity.label for entities in by_document for entity in entities)
    logger.info(
        "%s: %s documents, %s words, %s entities, %s of them nested",
        name,
        f"{len(corpus):,}",
        f"{sum(len(item.words) for item in corpus):,}",
        f"{labels.total():,}",
        f"{sum(sum(nested(entities)) for entities in by_document):,}",
    )
    logger.info("  %s", ", ".join(f"{label} {count:,}" for label, count in labels.most_common()))
    if unknown := sorted(labels.keys() - set(codec.spec.labels)):
        logger.warning("  Types that training cannot teach: %s", ", ".join(unknown))

    by_reason: dict[str, list[Unreachable]] = defaultdict(list)
    for item in corpus:
        for miss in unreachable(item, codec):
            by_reason[miss.reason].append(miss)
    if not by_reason:
        logger.info("  0 out of reach")
    for reason, misses in by_reason.items():
        logger.warning("  %s out of reach: %s", f"{len(misses):,}", reason)
        for number, miss in enumerate(misses):
            logger.log(
                logging.WARNING if number < _N_LISTED else logging.DEBUG, "    %s", _line(miss)
            )
        if len(misses) > _N_LISTED and not logger.isEnabledFor(logging.DEBUG):
            logger.warning("    and %d more, which --verbose lists", len(misses) - _N_LISTED)


def _line(miss: Unreachable) -> str:
    entity = miss.entity
    place = entity.place or miss.document.place or f"document {miss.document.id!r}"
    return f"{place}: {entity.label} {_SHORT.repr(entity.text)} at {entity.start}-{entity.end}"
