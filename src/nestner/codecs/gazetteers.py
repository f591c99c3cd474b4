"""Lists of names, stored as one sorted array, and their matches in a text.

An entry is 64 bits: a hash of the name's words, and below it the number of its set of classes.
The beginnings of names have entries too, so that a search can stop at the first word that fails.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from nestner.codecs.arrays import Array
from nestner.codecs.vocabulary import KEY, key
from nestner.errors import NestnerError
from nestner.files import read_lines
from nestner.segment import split_words

logger = logging.getLogger(__name__)

MAX_CLASSES = 256
MAX_NAME_WORDS = 32
#: A word's place in a name or an entity, indexed by 2 * is first + is last.
PLACES = ("inside", "last", "first", "whole")

_SET_BITS = 20
_MULTIPLIER = 0x9E3779B97F4A7C15


class GazetteerSpec(BaseModel, frozen=True):
    classes: list[str]
    #: Each set of classes that some name is in, as indices into `classes`.
    sets: list[list[int]]

    @property
    def size(self) -> int:
        return len(self.classes) * len(PLACES)


class Gazetteers:
    def __init__(self, spec: GazetteerSpec, table: bytes) -> None:
        self.spec = spec
        self._entries = np.frombuffer(table, KEY)
        self._members = np.zeros((len(spec.sets), len(spec.classes)), bool)
        for row, classes in zip(self._members, spec.sets, strict=True):
            row[classes] = True

    def match(self, forms: Sequence[str]) -> Array:
        """`[words, classes * places]`: whether a word has that place in a name of that class."""
        return self.match_keys(np.array([key(form.casefold()) for form in forms], KEY))

    def match_keys(self, keys: Array) -> Array:
        """The same for the keys `[words]` of the case-folded words."""
        flags = np.zeros((len(keys), len(self.spec.classes), len(PLACES)), bool)
        starts, hashes = np.arange(len(keys)), keys
        for extra in range(len(keys)):
            lowest = hashes >> _SET_BITS << _SET_BITS
            sets = self._entries.take(self._entries.searchsorted(lowest), mode="clip") ^ lowest
            is_known = sets < 2**_SET_BITS
            starts, hashes, classes = (
                starts[is_known],
                hashes[is_known],
                self._members[sets[is_known]],
            )
            for at in range(extra + 1):
                flags[starts + at, :, 2 * (at == 0) + (at == extra)] |= classes
            goes_on = starts + extra + 1 < len(keys)
            if not goes_on.any():
                break
            starts = starts[goes_on]
            hashes = hashes[goes_on] * _MULTIPLIER + keys[starts + extra + 1]
        return flags.reshape(len(keys), self.spec.size)


def read_gazetteers(folder: Path, *, one_word_names: bool) -> tuple[GazetteerSpec, bytes]:
    """Each NAME.txt in `folder` is a class, with a name a line."""
    files = _files(folder)
    memberships: dict[int, int] = {}  # By hash, with a bit for each class.
    for index, path in enumerate(files):
        for forms in _names(path, one_word_names=one_word_names):
            hashed = 0
            for form in forms:
                hashed = (hashed * _MULTIPLIER + key(form.casefold())) % 2**64
                memberships.setdefault(hashed >> _SET_BITS, 0)
            memberships[hashed >> _SET_BITS] |= 1 << index
    numbers = {bits: number for number, bits in enumerate(sorted(set(memberships.values())))}
    if not numbers:
        raise NestnerError(f"{folder}: These lists hold no name to match. Write one on each line.")
    if len(numbers) > 2**_SET_BITS:
        raise NestnerError(f"{folder}: Names are in over a million sets of lists. Merge some.")
    entries = [hashed << _SET_BITS | numbers[bits] for hashed, bits in memberships.items()]
    n_names = sum(map(bool, memberships.values()))
    logger.info("Gazetteers: %s names in %d classes.", f"{n_names:,}", len(files))
    spec = GazetteerSpec(
        classes=[path.stem for path in files],
        sets=[[index for index in range(len(files)) if bits >> index & 1] for bits in numbers],
    )
    return spec, np.sort(np.array(entries, KEY)).tobytes()


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise NestnerError(f"{folder}: Not a folder. Gazetteers are a folder of NAME.txt lists.")
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    files = [path for path in visible if path.suffix.lower() == ".txt"]
    if not 0 < len(files) <= MAX_CLASSES:
        raise NestnerError(
            f"{folder}: There are {len(files)} .txt files here. "
            f"Give one for each class, up to {MAX_CLASSES}."
        )
    if skipped := [path.name for path in visible if path not in files]:
        logger.warning("%s: Only .txt files are read, not %s.", folder, ", ".join(skipped))
    return files


def _names(path: Path, *, one_word_names: bool) -> Iterator[list[str]]:
    too_long = []
    for place, line in read_lines(path):
        if "\t" in line.strip():
            raise NestnerError(f"{place}: A tab suggests columns. Write only a name on each line.")
        forms = split_words(line)
        if len(forms) > MAX_NAME_WORDS:
            too_long.append(place)
        elif forms and not (one_word_names and len(line.split()) > 1):
            yield forms
    if too_long:
        logger.warning(
            "%s: Left out %d names of over %d words.", too_long[0], len(too_long), MAX_NAME_WORDS
        )
