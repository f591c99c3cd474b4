"""What a model takes from its training data before the first step."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args
from unicodedata import normalize

import numpy as np

from nestner.codecs.span import NO_CUT, SpanSpec
from nestner.codecs.subwords import EncoderSpec
from nestner.codecs.vocabulary import extended
from nestner.config import Overlap, SpanConfig
from nestner.decode import Candidate, decode
from nestner.document import Span, nested
from nestner.errors import NestnerError
from nestner.segment import ending, guess_breaks
from nestner.training.gold import Aligned

logger = logging.getLogger(__name__)

# The width and the overlap policy are the least that cover this share of the entities.
_COVERAGE = 0.995
_WIDTH_RANGE = (8, 32)
#: The graph's cost grows with the square of this.
MAX_GRAPH_LABELS = 256


def survey(
    corpus: Sequence[Aligned],
    config: SpanConfig,
    *,
    encoder: EncoderSpec | None,
    vector_words: Iterable[str],
) -> SpanSpec:
    """The spec of a new model. `vector_words` are those of its file of word vectors, if any."""
    pos_tags = sorted({tag for item in corpus for tag in item.document.tags.get("pos", [])})
    if config.use_pos and not pos_tags:
        logger.warning("The training data has no part-of-speech tags, so that input is left out.")
    blank = SpanSpec(
        config=config,
        encoder=encoder,
        labels=[],
        classes=[()],
        pos_tags=pos_tags if config.use_pos else [],
        words=extended([], vector_words),
        characters=[],
        abbreviations=[],
        max_width=1,
        overlap="flat",
        filter_cut=NO_CUT,
        threshold=0.5,
        agreement=0.0,
    )
    return extend(blank, corpus, config)


def extend(spec: SpanSpec, corpus: Sequence[Aligned], config: SpanConfig) -> SpanSpec:
    """`spec` with room for `corpus` too. New items go last, so trained rows keep their meaning."""
    classes = {labels for item in corpus for labels in label_sets(item.spans).values()}
    if not classes:
        raise NestnerError(
            "No training entity is one stretch of whole words, so there is nothing to learn. "
            "Check the offsets: they count code points from 0, end exclusive."
        )
    labels = list(dict.fromkeys([*spec.labels, *sorted({one for own in classes for one in own})]))
    if config.prototypes == "graph" and len(labels) > MAX_GRAPH_LABELS:
        raise NestnerError(
            f"There are {len(labels)} entity types, and the graph takes {MAX_GRAPH_LABELS}. "
            "Merge some, or set prototypes=nearest."
        )
    forms = Counter(form.lower() for item in corpus for form in item.words.forms)
    frequent = [form for form, count in forms.items() if count >= config.min_word_count]
    spellings = {form for item in corpus for form in item.words.forms}
    characters = {char for form in spellings for char in normalize("NFC", form)}
    policies = get_args(Overlap)
    return spec.model_copy(
        update={
            "config": config,
            "labels": labels,
            "classes": list(dict.fromkeys([*spec.classes, *sorted(classes)])),
            "words": extended(
                spec.words, frequent if config.use_words and not config.vectors else []
            ),
            "characters": extended(spec.characters, characters),
            "abbreviations": extended(spec.abbreviations, _abbreviations(corpus, config.language)),
            "max_width": config.max_width or max(spec.max_width, _width(corpus)),
            "overlap": config.overlap or max(spec.overlap, _overlap(corpus), key=policies.index),
        }
    )


def label_sets(spans: Iterable[Candidate]) -> dict[Span, tuple[str, ...]]:
    """The labels of each extent, in order."""
    labels: dict[Span, tuple[str, ...]] = defaultdict(tuple)
    for span in sorted(spans):
        labels[span.start, span.end] += (span.label,)
    return labels


def _width(corpus: Sequence[Aligned]) -> int:
    widths = [span.end - span.start for item in corpus for span in item.spans]
    return int(np.clip(np.quantile(widths, _COVERAGE, method="higher"), *_WIDTH_RANGE))


def _overlap(corpus: Sequence[Aligned]) -> Overlap:
    def n_kept(overlap: Overlap) -> int:
        return sum(len(decode(item.spans, overlap)) for item in corpus)

    # Nesting is always meant, however rare; a rare crossing is most often a slip.
    if n_kept("nested") < _COVERAGE * n_kept("any"):
        return "any"
    holds_another = any(any(nested(list(item.spans.values()))) for item in corpus)
    return "nested" if holds_another else "flat"


def _abbreviations(corpus: Sequence[Aligned], language: str) -> list[str]:
    """Endings, such as "Assoc .", at which a guessed break cuts an entity as often as not."""
    cuts: Counter[str] = Counter()
    breaks: Counter[str] = Counter()
    for item in corpus:
        inside = {index for span in item.spans for index in range(span.start + 1, span.end)}
        for index in guess_breaks(item.document.text, item.words, language):
            breaks[ending(item.words, index)] += 1
            if index in inside:
                cuts[ending(item.words, index)] += 1
    return [key for key, count in cuts.items() if 2 * count >= breaks[key]]
