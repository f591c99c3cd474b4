"""The names of a class's instances, and of its subclasses' two levels down."""

import json
import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from nestner.errors import NestnerError
from nestner.files import explained, read_text, replacing
from nestner.terminal import progress_bar
from nestner.wikidata.service import Service

logger = logging.getLogger(__name__)

PAPER_CLASSES = {
    "artist": "Q483501",
    "brand": "Q431289",
    "capital": "Q5119",
    "city": "Q515",
    "country": "Q6256",
    "demonym": "Q217438",
    "family_name": "Q101352",
    "geolocation": "Q2221906",
    "georegion": "Q82794",
    "given_name": "Q202444",
    "name": "Q82799",
    "organization": "Q43229",
    "product": "Q2424752",
    "town": "Q3957",
}

_PREFIXES = """\
PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
"""
_ID = re.compile(r"Q[1-9][0-9]*")
_CLASSES_A_QUERY = 32
_MAX_DIGITS = 3


class _Part(NamedTuple):
    """The instances of some classes whose ids end in `ending`."""

    classes: list[str]
    ending: str = ""

    def query(self, language: str) -> str:
        # A name that is the same in all languages is stored once, as "mul".
        return f"""SELECT DISTINCT ?name WHERE {{
  VALUES ?class {{ {" ".join(f"wd:{id}" for id in self.classes)} }}
  ?item wdt:P31 ?class .
  FILTER(STRENDS(STR(?item), "{self.ending}"))
  ?item rdfs:label|skos:altLabel ?name .
  FILTER(LANG(?name) IN ("{language}", "mul"))
}}"""

    def split(self) -> list["_Part"]:
        """Smaller parts that together are this one; none if it is already the smallest."""
        if half := len(self.classes) // 2:
            return [_Part(self.classes[:half]), _Part(self.classes[half:])]
        if len(self.ending) >= _MAX_DIGITS or self.ending.startswith("Q"):
            return []
        # "Q" is for the id that has no more digits than the ending.
        return [_Part(self.classes, char + self.ending) for char in "0123456789Q"]


class _Saved:
    """Keeps each reply on disk, so that a stopped build asks nothing twice."""

    def __init__(self, service: Service, folder: Path) -> None:
        self._service = service
        self._folder = folder

    def select(self, query: str, *, may_split: bool) -> list[str] | None:
        """The query's values, or None if it must be split."""
        name = sha256(f"{self._service.endpoint} {query}".encode()).hexdigest()
        path = self._folder / f"{name}.json"
        if path.exists():
            saved: list[str] | None = json.loads(read_text(path))
            return saved
        values = self._service.select(_PREFIXES + query, may_split=may_split)
        with replacing(path) as file:
            file.write(json.dumps(values).encode())
        return values


def build_lists(folder: Path, classes: Mapping[str, str], language: str, service: Service) -> None:
    """Write NAME.txt for each name and Wikidata id in `classes`, whole or not at all."""
    _check(classes, language)
    empty = []
    for name, id in classes.items():
        path, parts = folder / f"{name}.txt", folder / f".{name}.parts"
        if path.exists():
            logger.info("%s is already there. Delete it to build it again.", path)
            continue
        with explained(folder):
            parts.mkdir(parents=True, exist_ok=True)
        found = _names(_Saved(service, parts), id, language, title=name)
        names = sorted({" ".join(one.split()) for one in found} - {""})
        if names:
            with replacing(path) as file:
                file.writelines(f"{one}\n".encode() for one in names)
            logger.info("%s: %s names.", path, f"{len(names):,}")
        else:
            empty.append(f"{name}={id}")
        shutil.rmtree(parts)
    if empty:
        raise NestnerError(
            f"There are no instances with names in {language!r} for {', '.join(empty)}. "
            "Check the ids and the language. The other lists are written."
        )


def _check(classes: Mapping[str, str], language: str) -> None:
    if not re.fullmatch(r"[a-z]{2,8}(-[a-z0-9]+)*", language):
        raise NestnerError(f"{language!r} is not a language code. Write one such as en or pt-br.")
    for name, id in classes.items():
        if not (re.fullmatch(r"\w[\w -]{0,99}", name) and _ID.fullmatch(id)):
            raise NestnerError(
                f"--class {name}={id} is not a plain name and a Wikidata id. "
                "Write one such as river=Q4022."
            )


def _names(saved: _Saved, id: str, language: str, *, title: str) -> Iterator[str]:
    query = f"SELECT DISTINCT ?class WHERE {{ ?class wdt:P279|wdt:P279/wdt:P279 wd:{id} }}"
    below = {uri.rpartition("/")[2] for uri in saved.select(query, may_split=False) or []}
    ids = sorted(filter(_ID.fullmatch, below | {id}))
    waiting = [
        _Part(ids[at : at + _CLASSES_A_QUERY]) for at in range(0, len(ids), _CLASSES_A_QUERY)
    ]
    logger.info("%s: %s and %d subclasses.", title, id, len(ids) - 1)
    with progress_bar() as bar:
        task, n_done = bar.add_task(title), 0
        while waiting:
            bar.update(task, completed=n_done, total=n_done + len(waiting))
            part = waiting.pop()
            names = saved.select(part.query(language), may_split=bool(part.split()))
            if names is None:
                waiting += part.split()
            yield from names or []
            n_done += 1
