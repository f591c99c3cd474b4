"""What a model of either family takes from its training data before the first step."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from nestner.codecs.base import Spec
from nestner.codecs.gazetteers import read_gazetteers
from nestner.codecs.vocabulary import extended
from nestner.errors import NestnerError
from nestner.segment import Words, ending, guess_breaks
from nestner.training.gold import Aligned

#: The width and the overlap policy are the least that cover this share of the entities.
COVERAGE = 0.995

AnySpec = TypeVar("AnySpec", bound=Spec)


def with_gazetteers(spec: AnySpec) -> AnySpec:
    if not spec.config.gazetteers:
        return spec
    gazetteers, table = read_gazetteers(
        Path(spec.config.gazetteers), one_word_names=spec.config.one_word_names
    )
    tables = spec.tables | {"gazetteers": table}
    return spec.model_copy(update={"gazetteers": gazetteers, "tables": tables})


def grown(
    spec: AnySpec, corpus: Sequence[Aligned], *, words: Iterable[str], widths: tuple[int, int]
) -> AnySpec:
    """`spec` with room for `corpus` too. New items go last, so trained rows keep their meaning.

    An automatic width stays within `widths`.
    """
    spans = [span for item in corpus for span in item.spans]
    if not spans:
        raise NestnerError(
            "No training entity is one stretch of whole words, so there is nothing to learn. "
            "Check the offsets: they count code points from 0, end exclusive."
        )
    width = np.quantile([span.end - span.start for span in spans], COVERAGE, method="higher")
    abbreviations = _abbreviations(corpus, spec.config.language)
    return spec.model_copy(
        update={
            "labels": list(dict.fromkeys([*spec.labels, *sorted({span.label for span in spans})])),
            "words": extended(spec.words, words),
            "abbreviations": extended(spec.abbreviations, abbreviations),
            "max_width": spec.config.max_width or max(spec.max_width, int(np.clip(width, *widths))),
        }
    )


def frequent_words(texts: Iterable[Words], min_count: int) -> list[str]:
    forms = Counter(form.lower() for words in texts for form in words.forms)
    return [form for form, count in forms.items() if count >= min_count]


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
