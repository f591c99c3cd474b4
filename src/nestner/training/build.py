"""Builds the network that a run starts from."""

from collections.abc import Sequence
from pathlib import Path

import torch

from nestner import folder
from nestner.codecs.span import SpanSpec
from nestner.codecs.vocabulary import Vocabulary
from nestner.config import SpanConfig
from nestner.networks.spangraph.model import SpanGraph
from nestner.training.gold import Aligned
from nestner.training.pretrained import blank_encoder, inherit_weights, load_encoder, load_vectors
from nestner.training.survey import extend, survey


def new_model(corpus: Sequence[Aligned], config: SpanConfig) -> tuple[SpanSpec, SpanGraph]:
    transformer, encoder = load_encoder(config.encoder) if config.use_encoder else (None, None)
    vectors = load_vectors(Path(config.vectors), limit=config.n_vectors) if config.vectors else {}
    if vectors:
        config = config.model_copy(update={"word_size": len(next(iter(vectors.values())))})
    spec = survey(corpus, config, encoder=encoder, vector_words=vectors)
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
    spec = extend(folder.read_spec(parent), corpus, config)
    transformer = blank_encoder(spec.encoder) if spec.encoder else None
    network = SpanGraph(spec=spec, transformer=transformer)
    inherit_weights(network, folder.read_weights(parent))
    return spec, network
