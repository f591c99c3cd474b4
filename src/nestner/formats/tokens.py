"""Token JSON, in any of the research layouts. It is written a sentence a line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from nestner.document import Document
from nestner.errors import located
from nestner.formats.layouts import HuggingFace, Layout, Spert, layout_of, tag_field
from nestner.formats.records import Fields, dump, present, without_links
from nestner.formats.source import Source
from nestner.formats.tokenised import Sentence, to_document, to_sentences
from nestner.validation import validated


def read(source: Source, records: Iterable[Fields]) -> Iterator[Document]:
    def document_key(record: Fields) -> object:
        place, fields = record
        return place if fields.get("doc_id") is None else fields["doc_id"]

    for _, group in groupby(records, key=document_key):
        own = list(group)
        with source.record(own[0][0]):
            layouts, sentences = [], []
            for place, fields in own:
                with located(place):
                    layouts.append(_layout(fields, source))
                    sentences += layouts[-1].parse(source, place)
            first = layouts[0]
            id = first.doc_id if isinstance(first, Spert) and first.doc_id is not None else first.id
            yield to_document(
                source, sentences, id, meta=_merged_meta(layouts, id), place=own[0][0]
            )


def write(documents: Iterable[Document], path: Path, losses: Counter[str]) -> None:
    dump(_to_records(documents, losses), path)


def _layout(fields: dict[str, Any], source: Source) -> Layout:
    wanted = source.chooses("label_field", fields)
    kind = layout_of(fields, wanted) or Spert
    if kind is HuggingFace and (name := tag_field(fields, wanted)):
        fields["ner_tags"] = fields.pop(name)
    return validated(kind, without_links(fields, source))


def _merged_meta(layouts: list[Layout], id: object) -> dict[str, Any]:
    """A field's value if no later sentence differs, and otherwise the list of their values."""
    metas = [one.all_meta | ({} if one.id in (None, id) else {"id": one.id}) for one in layouts]
    names = dict.fromkeys(name for meta in metas for name in meta)
    columns = {name: [meta.get(name) for meta in metas] for name in names}
    return {
        name: values[0] if all(value in (values[0], None) for value in values) else values
        for name, values in columns.items()
    }


def _to_records(documents: Iterable[Document], losses: Counter[str]) -> Iterator[dict[str, object]]:
    previous_id = None
    for number, document in enumerate(documents, start=1):
        # Neighbours with one id would be read back as one document.
        id = document.id if document.id is not None else str(number)
        if id == previous_id:
            id = f"{id}-{number}"
            losses["the same id twice in a row, so the second is numbered"] += 1
        previous_id = id
        losses["tag columns other than 'pos'"] += len(document.tags.keys() - {"pos"})
        sentences = to_sentences(document, losses) or [Sentence([], [], {})]
        for sentence in sentences:
            meta = document.meta if sentence is sentences[0] else {}
            entities = [
                {"start": entity.start, "end": entity.end, "type": entity.label}
                | present(score=entity.score, meta=entity.meta)
                for entity in sentence.entities
            ]
            yield (
                {"doc_id": id, "tokens": sentence.tokens}
                | present(pos=sentence.tags.get("pos"), meta=meta)
                | {"entities": entities}
            )
