"""The one pipeline: segment, windows, arrays, network, scored spans, decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from nestner import folder
from nestner.batching import batches_by_length
from nestner.codecs.arrays import Backend
from nestner.codecs.base import Codec, Spec
from nestner.codecs.families import codec_for
from nestner.codecs.scored import ScoredSpans
from nestner.decode import Candidate, decode
from nestner.document import Document, Entity, Span
from nestner.errors import NestnerError
from nestner.files import StrPath
from nestner.runtime import OnnxBackend
from nestner.segment import Words, find_words, splits_a_word

_BATCH_WORDS = 1024
# How far `pipe` reads ahead, to find sentences of like length.
_GROUP_CHARACTERS = 100_000
_GROUP_DOCUMENTS = 256


class Recognizer:
    """Finds entities in text. Get one from `nestner.load` or `nestner.train`."""

    def __init__(self, codec: Codec, backend: Backend) -> None:
        self._codec = codec
        self._backend = backend

    @property
    def labels(self) -> list[str]:
        """The entity types that the model knows."""
        return sorted(self._codec.spec.labels)

    def __call__(self, text: str | Document) -> Document:
        """Tag one text. A document keeps all that it has but its old entities."""
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Tag many texts: lazily, in order, one document out for each in."""
        if isinstance(texts, str | Document):
            raise NestnerError("pipe() takes many texts. For one, call the recognizer itself.")
        return (
            proposal.annotate(self._codec.spec)
            for group in _groups(texts)
            for proposal in propose(self._codec, self._backend, group)
        )


def load(model: StrPath | None = None) -> Recognizer:
    """Open a model folder. This needs neither PyTorch nor a network."""
    if model is None:
        raise NestnerError("No model was named. Give the folder that `nestner train` wrote.")
    path = Path(model)
    return Recognizer(codec_for(folder.read_spec(path)), OnnxBackend(folder.read_graph(path)))


@dataclass(frozen=True, slots=True)
class Proposal:
    """A document's scored spans, before any is chosen."""

    document: Document
    words: Words
    spans: ScoredSpans

    def choose(self, spec: Spec) -> list[Candidate]:
        """The entities, best first. A higher threshold would only cut the list short."""
        spans = self.spans.agreeing(self.words.forms, spec.agreement)
        # Whoever gives "anti-CD28" as one word does not want an entity to split it.
        candidates = [
            span
            for span in spans.candidates(spec.classes, spec.threshold)
            if not any(splits_a_word(self.document, edge) for edge in self.offsets(span))
        ]
        return decode(candidates, spec.overlap)

    def offsets(self, span: Candidate) -> Span:
        return self.words.starts[span.start], self.words.ends[span.end - 1]

    def annotate(self, spec: Spec) -> Document:
        entities = [
            Entity(*self.offsets(span), span.label, score=span.score) for span in self.choose(spec)
        ]
        return replace(self.document, entities=entities)


def propose(codec: Codec, backend: Backend, documents: Sequence[Document]) -> list[Proposal]:
    """Score the spans of `documents`, in batches that cut across them."""
    words = [find_words(document) for document in documents]
    own_windows = [list(codec.windows(*pair)) for pair in zip(documents, words, strict=True)]
    windows = [window for own in own_windows for window in own]
    scored: dict[int, ScoredSpans] = {}
    lengths = list(map(codec.length, windows))
    for indices in batches_by_length(lengths, range(len(windows)), max_words=_BATCH_WORDS):
        batch = [windows[index] for index in indices]
        scored.update(zip(indices, codec.scored(batch, backend(codec.encode(batch))), strict=True))
    in_order = (scored[index] for index in range(len(windows)))
    spans = (ScoredSpans.joined(list(islice(in_order, len(own)))) for own in own_windows)
    return list(map(Proposal, documents, words, spans))


def _groups(texts: Iterable[str | Document]) -> Iterator[list[Document]]:
    group: list[Document] = []
    n_characters = 0
    for text in texts:
        group.append(text if isinstance(text, Document) else Document(text))
        n_characters += len(group[-1].text)
        if n_characters >= _GROUP_CHARACTERS or len(group) == _GROUP_DOCUMENTS:
            yield group
            group, n_characters = [], 0
    if group:
        yield group
