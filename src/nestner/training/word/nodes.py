"""Fits the vectors of a word graph's nodes, without labels, before the classifier trains."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

import torch
from torch import Tensor, nn

from nestner.codecs.arrays import Arrays
from nestner.codecs.vocabulary import PADDING
from nestner.codecs.word import WordCodec
from nestner.config.word import WordConfig
from nestner.networks.wordgraph.autoencoder import Encoder, Reconstruction
from nestner.networks.wordgraph.model import WordGraph
from nestner.networks.wordgraph.node2vec import node2vec
from nestner.networks.wordgraph.pooling import NodePooling
from nestner.networks.wordgraph.transe import TransE
from nestner.networks.wordgraph.union import Union, union_of
from nestner.segment import Window
from nestner.terminal import progress_bar
from nestner.training.backend import to_tensors
from nestner.training.schedule import Schedule

logger = logging.getLogger(__name__)

_LEARNING_RATE = 0.01
_BATCH_WORDS = 2048
_BATCH_EDGES = 4096
# An edge is visited as often, on average, as this times `node_epochs`.
_EDGE_PASSES = 3
_FEWEST_STEPS = 300
_SPREAD = 0.5


def fit_nodes(network: WordGraph, windows: Sequence[Window], codec: WordCodec) -> None:
    config, graph = codec.spec.config, network.graph
    schedule = Schedule(
        list(map(len, windows)), WordConfig(seed=config.seed, largest_batch=_BATCH_WORDS)
    )

    def batches(epoch: int) -> Iterator[Arrays]:
        for batch in schedule.batches(epoch=epoch):
            yield codec.encode([windows[index] for index in batch])

    if isinstance(graph, Encoder):
        logger.info("Fitting the auto-encoder.")
        decoder = Reconstruction(encoder=graph).requires_grad_()
        n_steps = max(config.node_epochs * schedule.steps_an_epoch, _FEWEST_STEPS)
        endless = (to_tensors(batch, decoder) for epoch in count() for batch in batches(epoch))
        descend(decoder, islice(endless, n_steps), n_steps)
        graph.requires_grad_(False)
        return

    union = union_of(batches(0), codec.spec)
    logger.info("Fitting node vectors on %s distinct edges.", f"{len(union.edges):,}")
    if not len(union.edges):
        return
    fitted = _transe(union, config) if config.method == "transe" else node2vec(union, config)
    vectors = torch.as_tensor(fitted)
    vectors = _SPREAD * (vectors - vectors.mean(dim=0)) / vectors.std().clamp(min=1e-6)
    vectors[PADDING] = 0
    words, tags = vectors.tensor_split([graph.words.table.num_embeddings])
    graph.words.table.weight.copy_(words)
    if isinstance(graph, NodePooling):
        graph.tag_nodes.copy_(tags)


def _transe(union: Union, config: WordConfig) -> Tensor:
    edges = torch.from_numpy(union.edges)
    # Between each distinct edge alike, and the few commonest taking nearly all.
    weights = torch.from_numpy(union.counts).double().sqrt().cumsum(dim=0)
    n_steps = max(_EDGE_PASSES * config.node_epochs * len(edges) // _BATCH_EDGES, _FEWEST_STEPS)

    def batches() -> Iterator[Tensor]:
        for _ in range(n_steps):
            drawn = weights[-1] * torch.rand(min(_BATCH_EDGES, 4 * len(edges)), dtype=torch.double)
            yield edges[torch.searchsorted(weights, drawn)]

    model = TransE(n_nodes=union.n_nodes, n_types=int(edges[:, 1].max()) + 1, size=config.word_size)
    descend(model, batches(), n_steps)
    return model.vectors(torch.arange(union.n_nodes)).detach()


def descend(objective: nn.Module, batches: Iterable[object], n_steps: int) -> None:
    optimizer = torch.optim.Adam(objective.parameters(), _LEARNING_RATE, fused=True)
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, n_steps)
    with progress_bar() as bar:
        for batch in bar.track(batches, total=n_steps, description="Nodes"):
            objective(batch).backward()
            optimizer.step()
            optimizer.zero_grad()
            decay.step()
