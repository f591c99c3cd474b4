"""spaCy's DocBin, through spaCy itself."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from nestner.document import Document, Entity
from nestner.errors import NestnerError, PlacedError, require
from nestner.files import replacing
from nestner.formats.losses import continuous, count_extras
from nestner.formats.records import parse_object
from nestner.formats.source import MAX_WHOLE_CHARACTERS, Source
from nestner.segment import find_words

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.vocab import Vocab

#: The group that spaCy's span categorizer reads by default.
_GROUP = "sc"
#: Where a `Doc`'s user data has the document's id and meta.
_OWN_DATA = "nestner"


def read(source: Source) -> Iterator[Document]:
    for number, doc in enumerate(_docs(source), start=1):
        place = f"{source.name} (record {number})"
        with source.record(place):
            own = parse_object(str(doc.user_data.get(_OWN_DATA, "{}")))
            spans = {(s.start_char, s.end_char, s.label_): s for s in _spans(doc, source)}
            entities = [
                Entity(*key, meta={"concept": span.kb_id_} if span.kb_id_ else {}, place=place)
                for key, span in spans.items()
            ]
            tokens = [token for token in doc if not token.is_space]
            has_sentences = len(doc) > 1 and doc.has_annotation("SENT_START")
            yield source.document(
                doc.text,
                entities,
                own.get("id"),
                meta=own.get("meta", {}),
                words=[(token.idx, token.idx + len(token)) for token in tokens],
                sentences=[(s.start_char, s.end_char) for s in doc.sents] if has_sentences else [],
                tags={"pos": [t.tag_ or "_" for t in tokens]}
                if any(t.tag_ for t in tokens)
                else {},
                place=place,
            )


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    require("spacy", "spacy", job="Writing a DocBin")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary = Vocab()
    docs = (_to_doc(document, vocabulary, losses) for document in documents)
    content = DocBin(docs=docs, store_user_data=True).to_bytes()
    with replacing(path) as file:
        file.write(content)


def _docs(source: Source) -> Iterator["Doc"]:
    require("spacy", "spacy", job=f"{source.name}: Reading a DocBin")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    content = source.file.read(MAX_WHOLE_CHARACTERS)
    try:
        _check_size(content)
        yield from DocBin(store_user_data=True).from_bytes(content).get_docs(Vocab())
    except Exception as error:  # spaCy and msgpack raise errors of many kinds.
        cause = (
            str(error)
            if isinstance(error, NestnerError)
            else "This is not a whole DocBin. Export it again."
        )
        raise PlacedError(source.name, cause) from None


def _check_size(content: bytes) -> None:
    unpacker, size = zlib.decompressobj(), 0
    while content and not unpacker.eof:
        size += len(unpacker.decompress(content, 2**24))
        content = unpacker.unconsumed_tail
        if size > MAX_WHOLE_CHARACTERS:
            raise NestnerError(
                f"It unpacks to over the limit of {MAX_WHOLE_CHARACTERS:,} bytes. Split it."
            )


def _spans(doc: "Doc", source: Source) -> list["Span"]:
    if source.options.text_only:
        return []
    groups = {name: list(group) for name, group in doc.spans.items() if len(group)}
    if wanted := source.options.label_field:
        source.chooses("label_field", [*groups, "ents"])
        groups, chosen = groups | {"ents": list(doc.ents)}, [wanted]
    elif _GROUP in doc.spans or len(groups) < 2:
        chosen = [_GROUP if _GROUP in doc.spans else next(iter(groups), _GROUP), "ents"]
        groups = groups | {"ents": [*doc.ents, *groups.get("ents", [])]}
    else:
        raise NestnerError(f"Choose among the span groups {[*groups, 'ents']} with --label-field.")
    for name in groups.keys() - set(chosen):
        source.notes.not_kept(f"spans of {name!r}", len(groups[name]))
    return [span for name in chosen for span in groups.get(name, [])]


def _to_doc(document: Document, vocabulary: "Vocab", losses: Counter[str]) -> "Doc":
    from spacy.tokens import Doc, Span
    from spacy.util import filter_spans

    count_extras(document, losses, "scores")
    losses["the tags of documents"] += bool(document.tags)
    entities, words = continuous(document, losses), find_words(document)
    edges = {edge for entity in entities for edge in (entity.start, entity.end)}
    units = document.words or zip(words.starts, words.ends, strict=True)
    stretches = [*units, *document.sentences, (0, len(document.text))]
    cuts = sorted(edges.union(*stretches))
    starts, ends = {e.start for e in entities}, {e.end for e in entities}
    tokens: list[tuple[int, int]] = []
    spaces: list[bool] = []
    for start, end in pairwise(cuts):
        is_plain = document.text[start:end] == " " and start not in starts and end not in ends
        if is_plain and spaces and not spaces[-1]:
            spaces[-1] = True
        else:
            tokens.append((start, end))
            spaces.append(False)
    openings = {0, *(start for start, _ in document.sentences)}
    doc = Doc(
        vocabulary,
        [document.text[start:end] for start, end in tokens],
        spaces,
        user_data={_OWN_DATA: json.dumps({"id": document.id, "meta": document.meta})},
        sent_starts=[start in openings for start, _ in tokens] if document.sentences else None,
    )
    firsts = {start: index for index, (start, _) in enumerate(tokens)}
    lasts = {end: index for index, (_, end) in enumerate(tokens)}
    spans = []
    for entity in entities:
        concept = entity.meta.get("concept")
        kb_id = concept if isinstance(concept, str) else ""
        losses["the meta of entities, but for 'concept'"] += len(entity.meta) > bool(kb_id)
        spans.append(
            Span(doc, firsts[entity.start], lasts[entity.end] + 1, entity.label, kb_id=kb_id)
        )
    doc.spans[_GROUP], doc.ents = spans, filter_spans(spans)
    losses[f"nested entities in doc.ents, though doc.spans[{_GROUP!r}] has them"] += len(
        spans
    ) - len(doc.ents)
    return doc
