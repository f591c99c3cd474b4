"""node2vec: skip-gram vectors from biased random walks over a graph."""

import numpy as np

from nestner.codecs.arrays import Array
from nestner.config.word import WordConfig
from nestner.networks.wordgraph.union import Union

_WALK_LENGTH = 30
_WINDOW = 3


class Walker:
    """Walks the edges both ways. An edge weighs as much as it occurs."""

    def __init__(self, graph: Union, *, walk_return: float, walk_away: float, seed: int) -> None:
        self._n_nodes = graph.n_nodes
        heads, _, tails = graph.edges.T
        codes = np.concatenate([heads * graph.n_nodes + tails, tails * graph.n_nodes + heads])
        order = codes.argsort(kind="stable")
        self._codes = codes[order]
        self._weight_before = np.append(0, np.tile(graph.counts, 2)[order].cumsum())
        first_edges = self._codes.searchsorted(np.arange(graph.n_nodes + 1) * graph.n_nodes)
        self._node_weights = self._weight_before[first_edges]
        # By the distance from the walk's previous node.
        biases = np.array([1 / walk_return, 1, 1 / walk_away])
        self._chances = biases / biases.max()
        self._random = np.random.default_rng(seed)

    def walks(self, length: int) -> Array:
        """`[walks, length]`: one from each node that has an edge, in random order."""
        starts = self._random.permutation(np.flatnonzero(np.diff(self._node_weights)))
        path = [starts, self._neighbours(starts)]
        while len(path) < length:
            path.append(self.step(path[-2], path[-1]))
        return np.stack(path, axis=1)

    def step(self, previous: Array, current: Array) -> Array:
        """Rejection sampling, which needs no table for each pair of nodes."""
        following = np.empty_like(current)
        waiting = np.arange(len(current))
        while len(waiting):
            tried = following[waiting] = self._neighbours(current[waiting])
            codes = previous[waiting] * self._n_nodes + tried
            is_near = self._codes.take(self._codes.searchsorted(codes), mode="clip") == codes
            distances = np.where(tried == previous[waiting], 0, 2 - is_near)
            waiting = waiting[self._random.random(len(waiting)) >= self._chances[distances]]
        return following

    def _neighbours(self, nodes: Array) -> Array:
        drawn = self._random.integers(self._node_weights[nodes], self._node_weights[nodes + 1])
        tails: Array = self._codes[self._weight_before.searchsorted(drawn, "right") - 1]
        return tails % self._n_nodes


def node2vec(graph: Union, config: WordConfig) -> Array:
    """`[nodes, size]`, with zeros for a node without edges."""
    from gensim.models import Word2Vec

    walker = Walker(
        graph, walk_return=config.walk_return, walk_away=config.walk_away, seed=config.seed
    )
    nodes = list(range(graph.n_nodes))
    walks = [
        [nodes[node] for node in walk]  # One object a node keeps the lists small.
        for _ in range(config.node_epochs)
        for walk in walker.walks(_WALK_LENGTH).tolist()
    ]
    # With more workers, one seed would not give one result.
    model = Word2Vec(
        walks,
        vector_size=config.word_size,
        window=_WINDOW,
        min_count=1,
        # Hubs are skipped at random, but in a small graph every node would count as one.
        sample=max(1e-3, 1 / graph.n_nodes),
        sg=1,
        epochs=3,
        workers=1,
        seed=config.seed,
    )
    vectors = np.zeros((graph.n_nodes, config.word_size), np.float32)
    vectors[model.wv.index_to_key] = model.wv.vectors
    return vectors
