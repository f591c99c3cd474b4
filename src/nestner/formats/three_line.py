"""Three lines a sentence: its tokens, their parts of speech if any, and its mentions if any."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from nestner.document import Document, Entity
from nestner.errors import PlacedError, located
from nestner.files import Line
from nestner.formats.source import Source
from nestner.formats.tokenised import Sentence, to_document

_NUMBER = r"(0|[1-9][0-9]{0,8})"
# ACE's files add the offsets of the mention's head.
_MENTION = re.compile(rf"{_NUMBER},{_NUMBER}(?:,{_NUMBER},{_NUMBER})? +(\S+)")


def looks_like(lines: Sequence[str], *, has_name: bool) -> bool:
    """Prose may have a line such as "2,5 Prozent" too, so one plain mention does not tell."""
    blocks = [list(run) for is_full, run in groupby(map(str.strip, lines), key=bool) if is_full]
    marked = [
        block
        for block in blocks
        if len(block) in {2, 3}
        and all(
            one and int(one[1]) < int(one[2]) <= len(block[0].split())
            for one in _mentions(block[-1])
        )
    ]
    is_clear = has_name or len(marked) > 2 or any("|" in block[-1] for block in marked)
    return is_clear and 4 * len(marked) >= max(len(blocks), 1)


def read(source: Source) -> Iterator[Document]:
    for record in _records(source):
        with source.record(record[0][0]):
            yield to_document(source, [_sentence(record)], place=record[0][0])


def _mentions(line: str) -> list[re.Match[str] | None]:
    return [_MENTION.fullmatch(part.strip()) for part in line.split("|")]


def _records(source: Source) -> Iterator[list[Line]]:
    """An empty line of mentions looks like the line between records, so either ends one."""
    for block in source.blocks():
        start = 0
        for end, (_, line) in enumerate(block, start=1):
            if end == len(block) or (end - start > 1 and all(_mentions(line))):
                yield block[start:end]
                start = end


def _sentence(record: list[Line]) -> Sentence:
    (_, first), *rest = record
    tokens, tags, entities = first.split(), {}, []
    if rest and not any(_mentions(rest[0][1])):
        with located(rest[0][0]):
            tags = Sentence(tokens, [], {"pos": rest.pop(0)[1].split()}).tags
    for place, line in rest:
        for match in _mentions(line):
            if not match:
                raise PlacedError(place, "Write mentions as START,END LABEL, set apart by |.")
            meta = {"head": " ".join(tokens[int(match[3]) : int(match[4])])} if match[3] else {}
            entities.append(Entity(int(match[1]), int(match[2]), match[5], meta=meta, place=place))
    with located(record[-1][0]):
        return Sentence(tokens, entities, tags)
