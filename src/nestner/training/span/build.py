"""Builds the span network that a run starts from."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import get_args
from unicodedata import normalize

import torch

from nestner.codecs.span import SpanSpec
from nestner.codecs.vocabulary import Vocabulary, extended
from nestner.config.base import Overlap
from nestner.config.span import SpanConfig
from nestner.decode import decode
from nestner.document import nested
from nestner.errors import NestnerError
from nestner.networks.spangraph.model import SpanGraph
from nestner.training.gold import Aligned, label_sets
from nestner.training.span.encoders import blank_encoder, load_encoder
from nestner.training.survey import COVERAGE, frequent_words, grown, with_gazetteers
from nestner.training.trainee import inherit_weights, inherited_spec
from nestner.training.vectors import read_vectors

logger = logging.getLogger(__name__)

_WIDTHS = (8, 32)
#: The graph's cost grows with the square of this.
MAX_GRAPH_LABELS = 256


def new_model(corpus: Sequence[Aligned], config: SpanConfig) -> tuple[SpanSpec, SpanGraph]:
    transformer, encoder = load_encoder(config.encoder) if config.use_encoder else (None, None)
    vectors = read_vectors(Path(config.vectors), limit=config.n_vectors) if config.vectors else {}
    # Such files list common words first, so the first spelling wins.
    vectors = {word.lower(): vector for word, vector in reversed(vectors.items())}
    if vectors:
        config = config.model_copy(update={"word_size": len(next(iter(vectors.values())))})
    pos_tags = sorted({tag for item in corpus for tag in item.document.tags.get("pos", [])})
    if config.use_pos and not pos_tags:
        logger.warning("The training data has no part-of-speech tags, so that input is left out.")
    blank = SpanSpec(
        config=config,
        encoder=encoder,
        pos_tags=pos_tags if config.use_pos else [],
        words=extended([], vectors),
    )
    spec = _extend(with_gazetteers(blank), corpus)
    network = SpanGraph(spec=spec, transformer=transformer)
    if vectors and network.encoder.words:
        rows, table = Vocabulary(spec.words), network.encoder.words.table.weight
        for word, vector in vectors.items():
            table[rows[word]] = torch.tensor(vector)
    return spec, network


def continued_model(
    parent: Path, corpus: Sequence[Aligned], config: SpanConfig
) -> tuple[SpanSpec, SpanGraph]:
    """The trained model in `parent`, grown by the words and types that are new in `corpus`."""
    spec = _extend(inherited_spec(parent, SpanSpec, config), corpus)
    return spec, stored_network(parent, spec)


def stored_network(folder: Path, spec: SpanSpec) -> SpanGraph:
    """The network in `folder`, with fresh rows for whatever `spec` has added."""
    transformer = blank_encoder(spec.encoder) if spec.encoder else None
    network = SpanGraph(spec=spec, transformer=transformer)
    inherit_weights(network, folder)
    return network


def with_types(spec: SpanSpec, corpus: Sequence[Aligned]) -> SpanSpec:
    """`spec` with a label for each type in `corpus`, and a class for each set of them."""
    classes = sorted({labels for item in corpus for labels in label_sets(item.spans).values()})
    labels = list(dict.fromkeys([*spec.labels, *sorted({one for own in classes for one in own})]))
    if spec.config.prototypes == "graph" and len(labels) > MAX_GRAPH_LABELS:
        raise NestnerError(
            f"There are {len(labels)} entity types, and the graph takes {MAX_GRAPH_LABELS}. "
            "Merge some, or set prototypes=nearest."
        )
    return spec.model_copy(
        update={"labels": labels, "classes": list(dict.fromkeys([*spec.classes, *classes]))}
    )


def _extend(spec: SpanSpec, corpus: Sequence[Aligned]) -> SpanSpec:
    config = spec.config
    words = frequent_words((item.words for item in corpus), config.min_word_count)
    learns_words = config.use_words and not config.vectors
    spec = grown(spec, corpus, words=words if learns_words else [], widths=_WIDTHS)
    spellings = {form for item in corpus for form in item.words.forms}
    characters = {char for form in spellings for char in normalize("NFC", form)}
    policies = get_args(Overlap)
    return with_types(spec, corpus).model_copy(
        update={
            "characters": extended(spec.characters, characters),
            "overlap": config.overlap or max(spec.overlap, _overlap(corpus), key=policies.index),
        }
    )


def _overlap(corpus: Sequence[Aligned]) -> Overlap:
    def n_kept(overlap: Overlap) -> int:
        return sum(len(decode(item.spans, overlap)) for item in corpus)

    # Nesting is always meant, however rare; a rare crossing is most often a slip.
    if n_kept("nested") < COVERAGE * n_kept("any"):
        return "any"
    holds_another = any(any(nested(list(item.spans.values()))) for item in corpus)
    return "nested" if holds_another else "flat"
