"""All that reading meets besides documents, so that none of it passes in silence."""

import logging
from collections import Counter
from typing import Literal

from nestner.errors import PlacedError

logger = logging.getLogger(__name__)

#: What is read, but may not be as its author meant.
Doubt = Literal["duplicate", "stray_tag", "no_label"]

_DOUBTS: dict[Doubt, str] = {
    "duplicate": "entities given twice, which count once",
    "stray_tag": "stray tags, read as conlleval reads them",
    "no_label": "spans without a label, which are left out",
}
_N_LISTED = 5


class Notes:
    """Stops at a fault, or skips its record, and sums up at the end. `check` lists everything."""

    def __init__(self, *, skip_bad: bool) -> None:
        self._skip_bad = skip_bad
        self.n_skipped = 0
        #: What was left out or assumed, by description.
        self.counts: Counter[str] = Counter()
        #: The renames and the options that have applied to something.
        self.used_rules: set[str] = set()
        self.used_options: set[str] = set()
        self._doubts: Counter[Doubt] = Counter()
        self._first_places: dict[Doubt, str] = {}

    def bad_record(self, error: PlacedError) -> None:
        if not self._skip_bad:
            raise error from None
        self.n_skipped += 1
        if self.n_skipped <= _N_LISTED:
            logger.warning("Skipped %s", error)

    def bad_file(self, error: PlacedError) -> None:
        """A fault after which the rest of a file cannot be read, so it cannot be skipped."""
        raise error from None

    def bad_entity(self, error: PlacedError) -> None:
        """Without it the record would teach that the entity is none, so the record is bad."""
        raise error from None

    def doubt(self, kind: Doubt, place: str, message: str) -> None:
        self._doubts[kind] += 1
        self._first_places.setdefault(kind, place)

    def not_kept(self, what: str, count: int = 1) -> None:
        self.counts[f"Not kept: {what}"] += count

    def log(self, name: str) -> None:
        for what, count in (+self.counts).items():
            logger.warning("%s: %s: %d.", name, what, count)
        for kind, count in self._doubts.items():
            place = self._first_places[kind]
            logger.warning("%s: The first of %d %s.", place, count, _DOUBTS[kind])
        if self.n_skipped:
            logger.warning("%s: Skipped %d bad records. `check` lists them.", name, self.n_skipped)
