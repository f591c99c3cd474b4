"""Builds the word graph that a run starts from."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from nestner.codecs.vocabulary import KEY, key
from nestner.codecs.word import TAG_COLUMNS, WordSpec
from nestner.config.word import WordConfig
from nestner.errors import NestnerError
from nestner.formats.tokenised import NO_TAG
from nestner.networks.wordgraph.gcn import Gcn
from nestner.networks.wordgraph.model import WordGraph
from nestner.segment import Words
from nestner.training.gold import Aligned
from nestner.training.survey import frequent_words, grown, with_gazetteers
from nestner.training.trainee import inherit_weights, inherited_spec
from nestner.training.vectors import read_vectors

logger = logging.getLogger(__name__)

# A wide entity costs a word graph nothing.
_WIDTHS = (64, 128)
#: More than this in a column means that it holds something else, such as lemmas.
MAX_COLUMN_TAGS = 2048


def has_fitted_nodes(config: WordConfig) -> bool:
    """Whether the nodes' vectors are fitted without labels, and then stay fixed."""
    return config.method != "gcn" or bool(config.unlabelled)


def new_model(
    corpus: Sequence[Aligned], config: WordConfig, *, unlabelled: Sequence[Words]
) -> tuple[WordSpec, WordGraph]:
    read = read_vectors(Path(config.vectors), limit=config.n_vectors) if config.vectors else {}
    vectors = dict(sorted({key(word): row for word, row in reversed(read.items())}.items()))
    blank = WordSpec(
        config=config,
        columns=_columns(corpus) if config.tag_columns else {},
        tables={"vectors": np.array(list(vectors), KEY).tobytes()} if vectors else {},
    )
    words = frequent_words([*(item.words for item in corpus), *unlabelled], config.min_word_count)
    spec = _extend(with_gazetteers(blank), corpus, words)
    network = WordGraph(spec=spec)
    if isinstance(network.graph, Gcn) and network.graph.vectors:
        network.graph.vectors.fill(torch.from_numpy(np.stack(list(vectors.values()))))
    return spec, network


def continued_model(
    parent: Path, corpus: Sequence[Aligned], config: WordConfig
) -> tuple[WordSpec, WordGraph]:
    """The trained model in `parent`, with the new types and, if it can learn them, new words."""
    words = frequent_words((item.words for item in corpus), config.min_word_count)
    spec = inherited_spec(parent, WordSpec, config)
    spec = _extend(spec, corpus, [] if has_fitted_nodes(config) else words)
    network = WordGraph(spec=spec)
    inherit_weights(network, parent)
    return spec, network


def _extend(spec: WordSpec, corpus: Sequence[Aligned], words: list[str]) -> WordSpec:
    spec = grown(spec, corpus, words=words, widths=_WIDTHS)
    return spec.model_copy(update={"classes": [(), *((label,) for label in spec.labels)]})


def _columns(corpus: Sequence[Aligned]) -> dict[str, list[str]]:
    columns = {}
    for name in TAG_COLUMNS:
        tags = {tag for item in corpus for tag in item.words.tags.get(name, [])} - {NO_TAG}
        if len(tags) > MAX_COLUMN_TAGS:
            raise NestnerError(
                f"The {name!r} column has {len(tags):,} different tags, and the limit is "
                f"{MAX_COLUMN_TAGS:,}. Check what it holds, or set tag_columns=false."
            )
        if tags:
            columns[name] = sorted(tags)
        else:
            logger.info("The training data has no %r tags, so the graphs have none.", name)
    return columns
