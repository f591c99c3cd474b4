"""A spreadsheet with a word in each row, under a header that names its sentence, word and tag."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from nestner.document import Document
from nestner.errors import NestnerError, located
from nestner.formats.iob import tagged_entities
from nestner.formats.source import Source
from nestner.formats.table import column
from nestner.formats.tokenised import NO_TAG, Sentence, to_document

_SENTENCE = (
    "sentence",
    "sentence id",
    "sentence idx",
    "sentence number",
    "sentence no",
    "sent id",
    "sent",
)
_WORD = ("word", "words", "token", "tokens")
_TAG = ("tag", "tags", "label", "labels", "ner", "ner tag", "ner tags", "entity")
_DOCUMENT = ("document", "document id", "doc", "doc id")

_Row = tuple[str, list[str]]


def fits(names: list[str]) -> bool:
    return None not in (column(names, *_WORD), column(names, *_TAG)) and not column(names, "text")


def by_name(names: list[str], cells: list[str]) -> dict[str, str]:
    """A row's cells. Spreadsheets add and drop empty ones at its end."""
    if any(map(str.strip, cells[len(names) :])):
        raise NestnerError(
            f"This row has {len(cells)} cells, and the header {len(names)}. "
            "Put a cell that holds the delimiter in quotes."
        )
    return dict(zip(names, cells + [""] * len(names), strict=False))


def read(source: Source, names: list[str], rows: Iterable[_Row]) -> Iterator[Document]:
    sentence, document = column(names, *_SENTENCE), column(names, *_DOCUMENT)
    is_numbered = sentence is not None
    if sentence is None:
        sentence, names, rows = "sentence", ["sentence", *names], _numbered(rows)
    rows = (row for row in rows if row[1])
    word, pos = column(names, *_WORD) or "", column(names, "pos", "pos tag")
    tag = source.chooses("label_field", names) or column(names, *_TAG) or ""
    others = set(names) - {sentence, document, word, pos, tag}
    source.notes.not_kept(f"the columns {sorted(others)}", len(others))

    def to_sentence(own: list[_Row]) -> Sentence:
        table = []
        for place, cells in own:
            with located(place):
                row = {name: cell.strip() for name, cell in by_name(names, cells).items()}
                if not row[word]:
                    raise NestnerError(
                        f"The cell under {word!r} is empty. Fill it, or remove the row."
                    )
            table.append((place, row))
        tags = [] if source.options.text_only else [(place, row[tag]) for place, row in table]
        columns = {"pos": [row[pos] or NO_TAG for _, row in table]} if pos else {}
        return Sentence(
            [row[word] for _, row in table], tagged_entities(tags, source.notes), columns
        )

    for id, whole in _runs(rows, names.index(document or sentence)):
        with source.record(whole[0][0]):
            sentences = [to_sentence(own) for _, own in _runs(whole, names.index(sentence))]
            yield to_document(
                source,
                sentences,
                id if id and (is_numbered or document) else None,
                place=whole[0][0],
            )


def _numbered(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Without a column of sentences, an empty row ends one."""
    for number, (is_full, run) in enumerate(groupby(rows, key=lambda row: bool(row[1]))):
        yield from ((place, [str(number), *cells]) for place, cells in run if is_full)


def _runs(rows: Iterable[_Row], index: int) -> Iterator[tuple[str, list[_Row]]]:
    """The runs of rows with one value in a column. An empty cell goes on with the run."""
    value = ""

    def key(row: _Row) -> str:
        nonlocal value
        value = "".join(row[1][index : index + 1]).strip() or value
        return value

    return ((name, list(run)) for name, run in groupby(rows, key))
