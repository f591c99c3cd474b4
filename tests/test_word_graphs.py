"""The word graphs' parts, against plain forms of them."""

import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import with_pos
from torch_geometric.nn import RGCNConv

from nestner import Document
from nestner.codecs.schemes import find_spans, word_classes
from nestner.codecs.spelling import CASES, case_marks, letter_cases
from nestner.codecs.vocabulary import N_RESERVED, extended
from nestner.codecs.word import Tag, WordCodec, WordSpec
from nestner.config.word import WordConfig
from nestner.diagram.graph import graph_of
from nestner.networks.wordgraph.autoencoder import Encoder, Reconstruction
from nestner.networks.wordgraph.features import VectorInput
from nestner.networks.wordgraph.gcn import Gcn
from nestner.networks.wordgraph.layers import Attention, Convolution
from nestner.networks.wordgraph.node2vec import Walker, node2vec
from nestner.networks.wordgraph.pooling import NodePooling
from nestner.networks.wordgraph.transe import TransE
from nestner.networks.wordgraph.union import Union, union_of
from nestner.segment import find_words, split_words
from nestner.training.word.nodes import descend

SHAPES = ["star", "chain", "features"]
TEXTS = ["Ana saw the U.S. and the Andes saw ana", "NATO left"]
seeded = settings(derandomize=True, deadline=None)


def encoded(**config):
    """A spec, the texts' arrays, and each text's forms and tags."""
    torch.manual_seed(0)
    spec = WordSpec(
        config=WordConfig(word_size=6, hidden_size=8, **config),
        words=extended([], split_words(" ".join(TEXTS).lower())),
        columns={"pos": ["NAME", "OTHER"]},
    )
    codec, documents = WordCodec(spec), [with_pos(Document(text)) for text in TEXTS]
    windows = [one for own in documents for one in codec.windows(own, find_words(own))]
    arrays = codec.encode(windows)
    tags = [[list(itertools.compress(spec.tags, own)) for own in row] for row in arrays["tags"]]
    return spec, arrays, [(window.forms, own) for window, own in zip(windows, tags, strict=True)]


def tensors(arrays):
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def test_letter_cases():
    forms = ["Ana", "NATO", "iPod", "U", ".", "S", ".", "I", ".", "7"]
    assert [
        list(itertools.compress(CASES, row))
        for row in letter_cases(np.array(list(map(case_marks, forms))))
    ] == [
        ["Capitalized"],
        ["Capitalized", "All Caps"],
        [],
        *[list(CASES), ["Acronym"]] * 3,
        [],
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_union_has_the_edges_of_every_words_graph(shape):
    spec, arrays, sentences = encoded(shape=shape)
    types = {"": 0, "next": 0, "case": 1, "pos": 2}
    expected = set()
    for ids, (forms, tags) in zip(arrays["word_ids"], sentences, strict=True):
        nodes = dict(enumerate(ids))
        nodes |= {tag: N_RESERVED + len(spec.words) + at for at, tag in enumerate(spec.tags)}
        for centre in range(len(forms)):
            graph = graph_of(forms, centre, tags[centre], shape=shape, radius=3)
            expected |= {
                (nodes[head], types[type], nodes[tail]) for head, tail, type in graph.edges
            }
    assert set(map(tuple, union_of([arrays], spec).edges)) == expected


@pytest.mark.parametrize("use_same_word", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_layer_equals_a_plain_relational_convolution(shape, use_same_word):
    spec, arrays, [(forms, tags), _] = encoded(shape=shape, use_same_word=use_same_word)
    gcn = Gcn(spec=spec)
    states = torch.randn(2, len(forms), 8) * torch.from_numpy(arrays["word_ids"] > 0)[:, :, None]
    messages = list(gcn.messages(states, tensors(arrays)))

    edges = []
    for word in range(len(forms)):
        for head, tail, type in graph_of(forms, word, tags[word], shape=shape, radius=3).edges:
            if isinstance(tail, Tag):
                number = ["", "", "case", "pos"].index(type)
                edges.append((len(forms) + spec.tags.index(tail), word, number))
            elif word in (head, tail):
                edges.append((head + tail - word, word, int(type == "next" and word == head)))
        same = [at for at, form in enumerate(forms) if form.lower() == forms[word].lower()]
        edges += [(at, word, len(messages) - 2) for at in same if use_same_word and at != word]
    plain, project = RGCNConv(8, 8, len(messages) - 1), gcn.layers[0].project
    weights = project.weight.T.reshape(-1, 8, 8)
    plain.load_state_dict({"root": weights[0], "weight": weights[1:], "bias": project.bias})
    nodes = states[0] if shape == "features" else torch.cat([states[0], gcn.tag_nodes])
    edges = torch.tensor(edges).T
    expected = plain(nodes, edges[:2], edges[2]).relu()[: len(forms)]
    torch.testing.assert_close(gcn.layers[0](messages)[0], expected)


def test_pooling_joins_the_word_its_two_sides_and_its_tags():
    spec, arrays, _ = encoded(method="transe", shape="chain")
    pooling = NodePooling(spec=spec).eval()
    pooling.tag_nodes.normal_()
    words = pooling.words.table(torch.from_numpy(arrays["word_ids"][0]))
    tags = pooling.tag_nodes[[spec.tags.index(Tag("pos", "OTHER"))]]
    expected = [words[2], words[:2].mean(dim=0), words[3:6].mean(dim=0), tags.mean(dim=0)]
    torch.testing.assert_close(pooling(tensors(arrays))[0, 2], torch.cat(expected))


def test_the_autoencoder_compresses_a_binary_vector_and_gives_it_back():
    spec, arrays, [(forms, _), _] = encoded(method="autoencoder", shape="star", word_dropout=0)
    spec = spec.model_copy(update={"config": spec.config.model_copy(update={"hidden_size": 16})})
    encoder, inputs = Encoder(spec=spec), tensors(arrays)
    decoder = Reconstruction(encoder=encoder)
    descend(decoder, [inputs] * 300, 300)
    ids = inputs["word_ids"][0]
    for centre, code in enumerate(encoder(inputs)[0]):
        binary = torch.zeros(2 * encoder.n_words)
        binary[ids[centre]] = 1
        for edge in graph_of(forms, centre, [], shape="star", radius=3).edges:
            binary[encoder.n_words + ids[edge.tail]] = 1
        tags = inputs["tags"][0, centre]
        torch.testing.assert_close(
            code, (binary @ encoder.words.weight + encoder.tags(tags)).tanh()
        )
        assert (decoder.words.weight @ code > 0).tolist() == binary.bool().tolist()
        assert (decoder.tags(code) > 0).tolist() == tags.bool().tolist()


def test_attention_with_equal_scores_is_the_convolution_and_can_shut_a_message_out():
    attention, plain = Attention(size=8, n_types=3, n_heads=2), Convolution(size=8, n_types=3)
    plain.project, messages = attention.project, list(torch.randn(3, 2, 5, 8))
    attention.score[-1].weight.data.zero_()
    attention.score[-1].bias.data.zero_()
    torch.testing.assert_close(attention(messages), plain(messages))
    attention.score[-1].bias.data[4:] = -100
    expected = plain([1.5 * messages[0], 1.5 * messages[1], 0 * messages[2]])
    torch.testing.assert_close(attention(messages), expected)


def test_quantised_vectors_keep_their_angles():
    torch.manual_seed(0)
    vectors = torch.randn(2000, 8) @ torch.randn(8, 20)
    table = VectorInput(n_vectors=2000, size=8)
    table.fill(vectors)
    stored = table({"vector_ids": torch.arange(101)[None]})[0]
    angles = [
        torch.cosine_similarity(one[:, None], one, dim=2) for one in (stored[1:], vectors[:100])
    ]
    assert not stored[0].any()
    assert (angles[0] - angles[1]).abs().mean() < 0.1


def union(pairs, counts=None):
    edges = np.array([(head, 0, tail) for head, tail in pairs])
    return Union(edges.max() + 1, edges, np.array(counts or [1] * len(edges)))


def test_a_walk_steps_with_node2vecs_probabilities():
    graph = union([(0, 1), (1, 2), (0, 2), (3, 1)], counts=[1, 3, 1, 2])
    walker = Walker(graph, walk_return=0.5, walk_away=4, seed=0)
    taken = Counter(walker.step(np.zeros(20_000, int), np.ones(20_000, int)).tolist())
    weights = {0: 1 / 0.5, 2: 3, 3: 2 / 4}
    expected = {node: 20_000 * weight / 5.5 for node, weight in weights.items()}
    assert taken == pytest.approx(expected, rel=0.05)


def test_node2vec_keeps_a_community_together():
    cliques = [pair for own in (range(6), range(6, 12)) for pair in itertools.combinations(own, 2)]
    vectors = node2vec(union([*cliques, (5, 6)]), WordConfig(word_size=8, node_epochs=40))
    vectors -= vectors.mean(axis=0)
    assert (vectors @ vectors[0] > 0).tolist() == [True] * 6 + [False] * 6


def test_transe_moves_a_head_to_its_tail_by_the_edges_type():
    torch.manual_seed(0)
    edges = torch.tensor(
        [(head, type, 4 * type + 4 + head) for head in range(4) for type in (0, 1)]
    )
    model = TransE(n_nodes=12, n_types=2, size=8)
    descend(model, [edges] * 400, 400)
    for head, type, tail in edges.tolist():
        rivals = torch.tensor([(head, type, other) for other in range(4, 12)])
        assert 4 + model.distances(rivals).argmin() == tail


@seeded
@given(st.integers(0, 10**6), st.lists(st.booleans(), min_size=1, max_size=7))
def test_found_spans_equal_scoring_each_alone(seed, is_first):
    is_first[0] = True
    probabilities = np.random.default_rng(seed).dirichlet([0.4] * 9, len(is_first))
    is_last = [*is_first[1:], True]
    expected = {}
    for start, end in itertools.combinations(range(len(is_first) + 1), 2):
        for label in range(2) if end - start <= 4 and not any(is_first[start + 1 : end]) else []:
            score = min(
                sum(
                    probabilities[at, 1 + 4 * label + 2 * first + last]
                    for first, last in itertools.product([0, 1], repeat=2)
                    if (first or is_first[at], last or is_last[at]) == (at == start, at == end - 1)
                )
                for at in range(start, end)
            )
            expected |= {(start, end, label): score} if score >= 0.05 else {}
    extents, table = find_spans(probabilities, np.array(is_first), scheme="bioes", max_width=4)
    found = {
        (*extents[row], label): table[row, 1 + label] for row, label in np.argwhere(table[:, 1:])
    }
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scheme", "extents"),
    [("bioes", [[0, 1], [1, 4], [4, 5], [6, 8]]), ("io", [[0, 4], [4, 5], [6, 8]])],
)
def test_classes_decode_to_their_entities_as_far_as_the_scheme_can(scheme, extents):
    classes = word_classes([(0, 1, 0), (1, 4, 0), (4, 5, 1), (6, 8, 1)], 8, scheme)
    probabilities = np.eye(9 if scheme == "bioes" else 3)[classes]
    found = find_spans(probabilities, np.arange(8) == 0, scheme=scheme, max_width=8)
    assert found.extents.tolist() == extents
    assert found.probabilities[-3:].tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
