"""CoNLL-U, with mentions as `Entity=` brackets or as tags in the MISC column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nestner.document import Document, Span
from nestner.errors import PlacedError
from nestner.files import Line
from nestner.formats.brackets import Brackets
from nestner.formats.iob import OUTSIDE, is_tag, tagged_entities
from nestner.formats.offsets import at
from nestner.formats.source import Source

_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_SPACE = re.compile(r"\s*")
_N_COLUMNS = 10
_TAG_FIELDS = ("ner", "ne", "name")


class _Row(NamedTuple):
    place: str
    #: "" for a word, "-" for a token of several words, and "." for an empty node.
    kind: str
    n_words: int
    form: str
    pos: str
    misc: dict[str, str]


@dataclass
class _Draft:
    """A document's comments and sentences, as they stand in the file."""

    place: str
    comments: dict[str, str]
    #: The names of an `Entity=` bracket's parts.
    fields: str
    sentences: list[tuple[str, list[Line]]] = field(default_factory=list)


def looks_like(lines: Sequence[str]) -> bool:
    rows = [line.rstrip().split("\t") for line in lines if line.strip() and line[0] != "#"]
    return bool(rows) and all(
        len(cells) == _N_COLUMNS
        and _ID.fullmatch(cells[0])
        and ("=" in cells[9] or cells[9] == "_")
        for cells in rows[:2]
    )


def read(source: Source) -> Iterator[Document]:
    for draft in _drafts(source):
        with source.record(draft.place):
            yield _document(draft, source)


def _drafts(source: Source) -> Iterator[_Draft]:
    """Without `# newdoc`, each sentence is a document."""
    draft, is_marked, fields = None, False, "eid-etype-head-other"
    comments: dict[str, str] = {}
    for block in source.blocks():
        pairs = (line[1:].partition("=") for _, line in block if line.startswith("#"))
        comments |= {name.strip(): value.strip() for name, _, value in pairs}
        if not (rows := [line for line in block if not line[1].startswith("#")]):
            continue
        fields = comments.get("global.Entity", fields)
        is_new = "newdoc" in comments or "newdoc id" in comments
        if draft is None or is_new or not is_marked:
            yield from [draft] if draft else []
            draft, is_marked = _Draft(block[0][0], comments, fields), is_marked or is_new
        draft.sentences.append((comments.get("text", ""), rows))
        comments = {}
    yield from [draft] if draft else []


def _document(draft: _Draft, source: Source) -> Document:
    texts, pos, entities, offset = [], [], [], 0
    words: list[Span] = []
    sentences: list[Span] = []
    extents: list[Span] = []  # Of the syntactic words, several of which may share one word.
    brackets = Brackets(draft.fields, source)
    for given, lines in draft.sentences:
        rows = list(map(_row, lines))
        text, spans = _laid_out(rows, given)
        own = iter(spans)
        first, tags = len(extents), []
        for row in (row for row in rows if row.kind != "-"):
            start = len(extents)
            if not row.kind:
                span = next(own)
                extents.append((offset + span[0], offset + span[1]))
                tags.append((row.place, _tag(row, source)))
                if extents[-1:] != words[-1:]:
                    words.append(extents[-1])
                    pos.append(row.pos)
            brackets.read(row.misc.get("Entity", ""), (start, len(extents)), row.place)
            source.notes.not_kept(
                "links between mentions", len(row.misc.keys() & {"Bridge", "SplitAnte"})
            )
        entities += [
            at([(first + e.start, first + e.end)], e) for e in tagged_entities(tags, source.notes)
        ]
        if text:
            texts.append(text)
            sentences.append((offset, offset + len(text)))
            offset += len(text) + 1
    entities += brackets.entities()
    placed = [
        at([(extents[s][0], extents[e - 1][1]) for s, e in one.spans], one) for one in entities
    ]
    comments = draft.comments
    return source.document(
        "\n".join(texts),
        placed,
        comments.get("newdoc id") or comments.get("sent_id"),
        meta={name[6:]: value for name, value in comments.items() if name.startswith("meta::")},
        words=words,
        sentences=sentences,
        tags={"pos": pos} if set(pos) - {"_"} else {},
        place=draft.place,
    )


def _row(line: Line) -> _Row:
    place, cells = line[0], line[1].rstrip(" \t").split("\t")
    id = _ID.fullmatch(cells[0])
    if len(cells) != _N_COLUMNS or not id or not cells[1].strip():
        raise PlacedError(
            place,
            "This is not a CoNLL-U word. "
            f"It needs a number, a form and {_N_COLUMNS} columns in all, between tabs.",
        )
    n_words = int(id[3]) - int(id[1]) + 1 if id[2] == "-" else 1
    misc = {name: value for name, _, value in (part.partition("=") for part in cells[9].split("|"))}
    return _Row(
        place, id[2] or "", n_words, cells[1], cells[3] if cells[4] == "_" else cells[4], misc
    )


def _tag(row: _Row, source: Source) -> str:
    """The tag under a known name, or one that stands bare."""
    if (wanted := source.chooses("label_field", row.misc)) and wanted != "Entity":
        return row.misc[wanted]
    named = (value for name, value in row.misc.items() if name.lower() in _TAG_FIELDS)
    return next(named, None) or next(filter(is_tag, row.misc), OUTSIDE)


def _laid_out(rows: list[_Row], given: str) -> tuple[str, list[Span]]:
    """The sentence's text, which is `given` if that holds the tokens, and each word's extent."""
    tokens: list[tuple[_Row, list[str]]] = []
    for row in (row for row in rows if row.kind != "."):
        if row.kind or not tokens or len(tokens[-1][1]) >= tokens[-1][0].n_words:
            tokens.append((row, []))
        if not row.kind:
            tokens[-1][1].append(row.form)
    if "".join(given.split()) != "".join("".join(row.form for row, _ in tokens).split()):
        given = ""
    text, spans = "", []
    for number, (row, forms) in enumerate(tokens):
        if given:
            text += _SPACE.match(given, len(text))[0]  # type: ignore[index]
        elif number and tokens[number - 1][0].misc.get("SpaceAfter") != "No":
            text += " "
        start, text = len(text), text + row.form
        # "del" is the words "de" and "el", which have no characters of their own.
        is_split = "".join(forms) == row.form
        for form in forms:
            spans.append((start, start + len(form)) if is_split else (start, len(text)))
            start += len(form) * is_split
    return text, spans
