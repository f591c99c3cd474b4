"""The one pipeline: segment, windows, arrays, network, scored spans, decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nestner import folder
from nestner.batching import batches_by_length
from nestner.codecs.arrays import Backend
from nestner.codecs.span import SpanCodec
from nestner.config import Overlap
from nestner.decode import Candidate, decode
from nestner.document import Document, Entity
from nestner.errors import NestnerError
from nestner.files import StrPath
from nestner.runtime import OnnxBackend
from nestner.segment import Words, find_words

_BATCH_WORDS = 1024
# How far `pipe` reads ahead, to find sentences of like length.
_GROUP_CHARACTERS = 100_000
_GROUP_DOCUMENTS = 256


class Recognizer:
    """Finds entities in text. Get one from `nestner.load` or `nestner.train`."""

    def __init__(self, codec: SpanCodec, backend: Backend) -> None:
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
        if isinstance(texts, str):
            raise NestnerError("pipe() takes many texts. For one, call the recognizer itself.")
        spec = self._codec.spec
        return (
            proposal.annotate(threshold=spec.threshold, overlap=spec.overlap)
            for group in _groups(texts)
            for proposal in propose(self._codec, self._backend, group)
        )


def load(model: StrPath | None = None) -> Recognizer:
    """Open a model folder. This needs neither PyTorch nor a network."""
    if model is None:
        raise NestnerError("No model was named. Give the folder that `nestner train` wrote.")
    path = Path(model)
    return Recognizer(SpanCodec(folder.read_spec(path)), OnnxBackend(folder.read_graph(path)))


@dataclass(frozen=True, slots=True)
class Proposal:
    """A document's scored spans, before any is chosen."""

    document: Document
    words: Words
    candidates: list[Candidate]

    def annotate(self, *, threshold: float, overlap: Overlap) -> Document:
        starts, ends = self.words.starts, self.words.ends
        likely = [span for span in self.candidates if span.score >= threshold]
        if self.document.words:
            # Whoever gives words expects entities made of them, to write as columns, say.
            given_starts, given_ends = map(set, zip(*self.document.words, strict=True))
            likely = [
                span
                for span in likely
                if starts[span.start] in given_starts and ends[span.end - 1] in given_ends
            ]
        entities = [
            Entity(starts[span.start], ends[span.end - 1], span.label, score=round(span.score, 4))
            for span in decode(likely, overlap)
        ]
        return replace(self.document, entities=entities)


def propose(codec: SpanCodec, backend: Backend, documents: Sequence[Document]) -> list[Proposal]:
    """Score the spans of `documents`, in batches that cut across them."""
    proposals = [Proposal(document, find_words(document), []) for document in documents]
    work = [
        (proposal, window)
        for proposal in proposals
        for window in codec.windows(proposal.document, proposal.words)
    ]
    lengths = [len(window) for _, window in work]
    for batch in batches_by_length(lengths, range(len(work)), max_words=_BATCH_WORDS):
        owners, windows = zip(*(work[index] for index in batch), strict=True)
        for row, candidate in codec.candidates(windows, backend(codec.encode(windows))):
            owners[row].candidates.append(candidate)
    return proposals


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
