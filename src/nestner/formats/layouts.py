"""The research layouts: JSON records of tokens, which differ in their names and their ends."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from nestner.document import Entity, Span
from nestner.errors import NestnerError
from nestner.formats.iob import tagged_entities
from nestner.formats.offsets import at
from nestner.formats.records import Record
from nestner.formats.source import Source
from nestner.formats.tokenised import Sentence

Tokens = list[Annotated[str, Field(min_length=1)]]
#: The first token, the last one, and the label. Some files add scores after these.
Inclusive = Annotated[
    tuple[int, int, str],
    BeforeValidator(lambda value: value[:3] if isinstance(value, list) else value),
]


class Layout(Record):
    id: str | int | None = None

    def parse(self, source: Source, place: str) -> list[Sentence]:
        raise NotImplementedError


class _Exclusive(Record):
    start: int
    end: int
    type: str = Field(validation_alias=AliasChoices("type", "label"))
    score: float | None = None


class Spert(Layout):
    """Also the token JSON of GENIA, in which consecutive sentences with one `doc_id` are joined."""

    tokens: Tokens
    doc_id: str | int | None = None
    pos: list[str] = []
    entities: list[_Exclusive] = []

    def parse(self, source: Source, place: str) -> list[Sentence]:
        entities = [
            Entity(e.start, e.end, e.type, score=e.score, meta=e.all_meta, place=place)
            for e in self.entities
        ]
        return [Sentence(self.tokens, entities, {"pos": self.pos} if self.pos else {})]


class Gliner(Layout):
    tokenized_text: Tokens
    ner: list[Inclusive]

    def parse(self, source: Source, place: str) -> list[Sentence]:
        return [Sentence(self.tokenized_text, _inclusive(self.ner, 0, place), {})]


class Dygie(Layout):
    """A whole document, through which the indices run on."""

    id: str | int | None = Field(None, validation_alias=AliasChoices("doc_key", "id"))
    sentences: list[Tokens]
    ner: list[list[Inclusive]] = Field([], validation_alias=AliasChoices("ner", "ners"))

    def parse(self, source: Source, place: str) -> list[Sentence]:
        if self.ner and len(self.ner) != len(self.sentences):
            raise NestnerError("'ner' must have one list of entities for each sentence.")
        sentences, offset = [], 0
        for tokens, own in zip(self.sentences, self.ner or [[]] * len(self.sentences), strict=True):
            sentences.append(Sentence(tokens, _inclusive(own, offset, place), {}))
            offset += len(tokens)
        return sentences


class _Indexed(Record):
    index: list[int] = Field(min_length=1)
    type: str


class W2ner(Layout):
    sentence: Tokens
    ner: list[_Indexed]

    def parse(self, source: Source, place: str) -> list[Sentence]:
        entities = [
            at(_runs(one.index), Entity(0, 0, one.type, meta=one.all_meta, place=place))
            for one in self.ner
        ]
        return [Sentence(self.sentence, entities, {})]


class HuggingFace(Layout):
    tokens: Tokens = Field(validation_alias=AliasChoices("tokens", "words"))
    ner_tags: list[str | int]

    def parse(self, source: Source, place: str) -> list[Sentence]:
        if len(self.ner_tags) != len(self.tokens):
            raise NestnerError(
                f"There are {len(self.ner_tags)} tags for {len(self.tokens)} tokens. "
                "Give one for each."
            )
        names: dict[str | int, str] = dict(enumerate(source.options.tag_names))
        tags = [] if source.options.text_only else [names.get(tag, tag) for tag in self.ner_tags]
        if number := next((repr(tag) for tag in tags if isinstance(tag, int)), None):
            raise NestnerError(
                f"The tag {number} is a number without a name. "
                "List all names in order, as in --tag-names O,B-PER,I-PER."
            )
        extra, columns = self.model_extra or {}, {}
        for name in ("pos", "chunk"):
            match extra.get(f"{name}_tags"):
                case [str(), *_]:
                    columns[name] = list(map(str, extra.pop(f"{name}_tags")))
        entities = tagged_entities([(place, str(tag)) for tag in tags], source.notes)
        return [Sentence(self.tokens, entities, columns)]


def tag_field(fields: dict[str, Any], wanted: str | None) -> str | None:
    """The field that has a tag, or its number, for each token."""
    for name in (wanted, "ner_tags", "tags", "labels", "ner", "ner_labels", "label"):
        match fields.get(name or ""):
            case [] | [str() | int(), *_]:
                return name
    return None


def layout_of(fields: dict[str, Any], label_field: str | None) -> type[Layout] | None:
    match fields:
        case {"tokenized_text": _}:
            return Gliner
        case {"sentence": list()}:
            return W2ner
        case {"sentences": [[str(), *_], *_]} | {"sentences": list(), "doc_key": _}:
            return Dygie
        case {"tokens": [dict(), *_]} | {"tokens": [], "spans": _}:
            return None
        case {"tokens": list()} | {"words": [str(), *_]} if "entities" not in fields:
            if tag_field(fields, label_field):
                return HuggingFace
    return Spert if isinstance(fields.get("tokens"), list) else None


def _inclusive(mentions: list[tuple[int, int, str]], offset: int, place: str) -> list[Entity]:
    return [
        Entity(first - offset, last + 1 - offset, label, place=place)
        for first, last, label in mentions
    ]


def _runs(indices: list[int]) -> list[Span]:
    taken = set(indices)
    starts = sorted(index for index in taken if index - 1 not in taken)
    ends = sorted(index + 1 for index in taken if index + 1 not in taken)
    return list(zip(starts, ends, strict=True))
