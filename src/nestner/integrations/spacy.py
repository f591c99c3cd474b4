"""A spaCy component. spaCy imports this module in every program, so it imports little itself."""

import logging
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from nestner.document import Document

if TYPE_CHECKING:
    from nestner.recognizer import Model

logger = logging.getLogger(__name__)


class Component:
    def __init__(self, model: str | None, *, spans_key: str, set_ents: bool) -> None:
        self._name, self._spans_key, self._set_ents = model, spans_key, set_ents
        # Opened late: a pipeline from disk brings its own copy, and `model` may be gone.
        self._files: dict[str, bytes] | None = None
        self._model: Model | None = None
        self._has_warned = False

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        docs, ahead = tee(docs)
        for doc, tagged in zip(docs, self._opened().tag(one.text for one in ahead), strict=True):
            self._annotate(doc, tagged)
            yield doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        packed: bytes = srsly.msgpack_dumps(self._contents())
        return packed

    def from_bytes(self, packed: bytes, *, exclude: Iterable[str] = ()) -> "Component":
        self._files, self._model = srsly.msgpack_loads(packed), None
        return self

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        from nestner import folder

        folder.unpack(self._contents(), Path(path))

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "Component":
        from nestner import folder

        self._files, self._model = folder.pack(Path(path)), None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_files": self._contents(), "_model": None}

    def _contents(self) -> dict[str, bytes]:
        from nestner import folder
        from nestner.hub import locate

        self._files = self._files or folder.pack(locate(self._name))
        return self._files

    def _opened(self) -> "Model":
        from nestner.recognizer import open_packed

        self._model = self._model or open_packed(self._contents())
        return self._model

    def _annotate(self, doc: Doc, tagged: Document) -> None:
        spans: list[Span] = []
        scores, unaligned = [], []
        for one in tagged.entities:
            if (span := doc.char_span(one.start, one.end, one.label)) is not None:
                spans.append(span)
                scores.append(one.score)
            else:
                names = ("start", "end", "label", "text", "score")
                unaligned.append({name: getattr(one, name) for name in names})
        attrs = {"scores": scores, "unaligned": unaligned}
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, attrs=attrs, spans=spans)
        if self._set_ents:
            best_first = sorted(zip(spans, scores, strict=True), key=lambda pair: -(pair[1] or 0))
            doc.set_ents(filter_spans(span for span, _ in best_first))
        if unaligned and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "Some entities do not fall on spaCy's tokens. Each document lists its own in "
                "doc.spans[%r].attrs['unaligned'].",
                self._spans_key,
            )


@Language.factory(
    "nestner",
    default_config={"model": None, "spans_key": "nestner", "set_ents": False},
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str | None, spans_key: str, set_ents: bool
) -> Component:
    return Component(model, spans_key=spans_key, set_ents=set_ents)
