"""The one pipeline: segment, windows, arrays, network, scored spans, decode."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nestner import folder
from nestner.codecs.arrays import Array, Arrays, Backend
from nestner.codecs.base import Codec, Spec
from nestner.codecs.families import codec_for
from nestner.codecs.scored import ScoredSpans
from nestner.codecs.span import SpanSpec
from nestner.decode import Candidate, decode
from nestner.document import Document, Entity, Span
from nestner.errors import NestnerError
from nestner.files import StrPath
from nestner.hub import locate
from nestner.runtime import OnnxBackend
from nestner.segment import Window, Words, find_words, splits_a_word
from nestner.threads import UntilFailure, available_cores, mapped_ahead

# How far `pipe` reads ahead, to find sentences of like length.
_GROUP_CHARACTERS = 100_000
_GROUP_DOCUMENTS = 256
# A long document has only this many windows at a time.
_RUN_WINDOWS = 2048


class Recognizer:
    """Finds entities in text. Get one from `nestner.load` or `nestner.train`."""

    def __init__(self, codec: Codec, backend: Backend, n_threads: int = 1) -> None:
        self._model = Model(codec, backend, n_threads)

    @property
    def labels(self) -> list[str]:
        """The entity types that the model knows."""
        return sorted(self._model.spec.labels)

    def __call__(self, text: str | Document) -> Document:
        """Tag one text. A document keeps all that it has but its old entities."""
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Tag many texts: lazily, in order, one document out for each in."""
        if isinstance(texts, str | Document):
            raise NestnerError("pipe() takes many texts. For one, call the recognizer itself.")
        return self._model.tag(texts)


def load(
    model: StrPath | None = None, *, revision: str | None = None, n_threads: int | None = None
) -> Recognizer:
    """Open a model folder, a model on the Hugging Face Hub, or by default the starter model.

    It tags with `n_threads`, by default one for each core, and needs no PyTorch.
    """
    return Recognizer(*open_model(locate(model, revision), n_threads=n_threads))


class Model(NamedTuple):
    """The two halves of a recognizer, for code that looks inside it."""

    codec: Codec
    backend: Backend
    #: How many batches the back end runs at once.
    n_threads: int = 1

    @property
    def spec(self) -> Spec:
        return self.codec.spec

    def proposals(self, texts: Iterable[str | Document]) -> Iterator["Proposal"]:
        def run(step: _Step) -> Arrays:
            return self.backend(step.inputs) if step.inputs else {}

        steps = (step for group in grouped(texts) for step in _steps(self.codec, group))
        for step, outputs in mapped_ahead(run, steps, n_threads=self.n_threads):
            yield from step.finish(outputs)

    def tag(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        return map(partial(Proposal.annotate, spec=self.spec), self.proposals(texts))


def open_model(path: Path, *, n_threads: int | None = None, brief: bool = False) -> Model:
    """A `brief` job is over sooner if the graph is not optimised first."""
    if n_threads is not None and not (isinstance(n_threads, int) and n_threads >= 1):
        raise NestnerError(f"n_threads is {n_threads!r}. Give a whole number from 1 up.")
    spec = folder.read_spec(path)
    # int8 would magnify the difference in rounding between the two graphs.
    optimise = not brief or (isinstance(spec, SpanSpec) and spec.is_int8)
    backend = OnnxBackend(folder.read_graph(path), optimise=optimise)
    return Model(codec_for(spec), backend, n_threads or available_cores())


def open_packed(contents: Mapping[str, bytes], *, n_threads: int | None = None) -> Model:
    with TemporaryDirectory() as path:
        folder.unpack(contents, Path(path))
        return open_model(Path(path), n_threads=n_threads)


@dataclass(frozen=True, slots=True)
class Proposal:
    """A document's scored spans, before any is chosen."""

    document: Document
    words: Words
    spans: ScoredSpans

    def choose(self, spec: Spec) -> list[Candidate]:
        """The entities, best first. A higher threshold would only cut the list short."""
        spans = self.spans.agreeing(self.words.forms, spec.agreement)
        candidates = spans.candidates(spec.classes, spec.threshold)
        # Whoever gives "anti-CD28" as one word does not want an entity to split it.
        if self.document.words:
            candidates = (
                span
                for span in candidates
                if not any(splits_a_word(self.document, edge) for edge in self.offsets(span))
            )
        return decode(candidates, spec.overlap)

    def likelihoods(self, spec: Spec) -> dict[Span, Array]:
        """For each scored span, the probability `[labels]` of each label."""
        spans = self.spans.agreeing(self.words.forms, spec.agreement)
        rows = spans.probabilities.reshape(-1, len(spec.classes)) @ spec.membership
        return dict(zip(map(tuple, spans.extents.tolist()), rows, strict=True))

    def offsets(self, span: Candidate) -> Span:
        return self.words.starts[span.start], self.words.ends[span.end - 1]

    def annotate(self, spec: Spec) -> Document:
        return replace(self.document, entities=self._entities(spec))

    def _entities(self, spec: Spec) -> list[Entity]:
        spans = self.choose(spec)
        scores = spec.calibration([span.score for span in spans]).tolist()
        text, offsets = self.document.text, map(self.offsets, spans)
        return [
            Entity(start, end, span.label, text[start:end], score)
            for span, (start, end), score in zip(spans, offsets, scores, strict=True)
        ]


def propose(codec: Codec, backend: Backend, documents: Iterable[Document]) -> list[Proposal]:
    return list(Model(codec, backend).proposals(documents))


@dataclass(slots=True, eq=False)
class _Draft:
    """A document, and the spans that have been scored so far."""

    document: Document
    words: Words
    parts: list[ScoredSpans]

    def proposal(self) -> Proposal:
        return Proposal(self.document, self.words, ScoredSpans.joined(self.parts))


class _Step(NamedTuple):
    """A batch for the network, and what to do with its outputs. Steps finish in order."""

    inputs: Arrays
    finish: Callable[[Arrays], Iterable[Proposal]]


def _steps(codec: Codec, documents: Sequence[Document]) -> Iterator[_Step]:
    """Batches that cut across `documents`, and then an empty one that gives their proposals."""
    drafts = deque(_Draft(document, find_words(document), []) for document in documents)
    windows = ((one, window) for one in drafts for window in codec.windows(one.document, one.words))
    while run := list(islice(windows, _RUN_WINDOWS)):
        yield from _scoring_steps(codec, *zip(*run, strict=True))
    # Each is let go as it leaves, so that a long text's words do not outlast its decoding.
    yield _Step({}, lambda _: (drafts.popleft().proposal() for _ in documents))


def _scoring_steps(
    codec: Codec, owners: Sequence[_Draft], windows: Sequence[Window]
) -> Iterator[_Step]:
    """A step for each batch of `windows`, and then an empty one that hands out their spans."""
    scored: dict[int, ScoredSpans] = {}

    def keep(indices: list[int], outputs: Arrays) -> Iterable[Proposal]:
        batch = [windows[index] for index in indices]
        scored.update(zip(indices, codec.scored(batch, outputs), strict=True))
        return ()

    def hand_out(_: Arrays) -> Iterable[Proposal]:
        for owner, indices in groupby(range(len(windows)), owners.__getitem__):
            owner.parts.append(ScoredSpans.joined(list(map(scored.pop, indices))))
        return ()

    for indices in codec.batches(windows):
        yield _Step(codec.encode([windows[index] for index in indices]), partial(keep, indices))
    yield _Step({}, hand_out)


def grouped(texts: Iterable[str | Document]) -> Iterator[list[Document]]:
    group: list[Document] = []
    n_characters = 0
    documents = UntilFailure(one if isinstance(one, Document) else Document(one) for one in texts)
    for document in documents:
        group.append(document)
        n_characters += len(group[-1].text)
        if n_characters >= _GROUP_CHARACTERS or len(group) == _GROUP_DOCUMENTS:
            yield group
            group, n_characters = [], 0
    if group:
        yield group
    documents.raise_failure()
