"""The fast forms of the network's parts, against plain ones."""

import itertools
import math

import pytest
import torch
from torch.nn import functional as F
from torch_geometric.nn import GATConv, GATv2Conv

from nestner.codecs.arrays import padded
from nestner.networks.bilstm import BiLSTM
from nestner.networks.spangraph.attention import PrototypeGraph
from nestner.networks.spangraph.filter import SpanFilter, focal_loss
from nestner.networks.spangraph.inputs import CharacterInput
from nestner.networks.spangraph.neighbours import NeighbourLoss
from nestner.networks.spangraph.prototypes import Prototypes
from nestner.networks.spangraph.spans import SpanGrid


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def plain_layer(layer, is_dynamic):
    """PyTorch Geometric's layer with the same weights."""
    kind = GATv2Conv if is_dynamic else GATConv
    residual = layer.residual is not None
    plain = kind(layer.input_size, layer.size, layer.n_heads, False, bias=False, residual=residual)
    if is_dynamic:
        weights = {
            "lin_l.weight": layer.project.weight,
            "lin_r.weight": layer.project_target.weight,
            "att": layer.score,
        }
    else:
        weights = {
            "lin.weight": layer.project.weight,
            "att_dst": layer.score[:1],
            "att_src": layer.score[1:],
        }
    plain.load_state_dict(weights | ({"res.weight": layer.residual.weight} if residual else {}))
    return plain.double()


@pytest.mark.parametrize("use_residual", [False, True])
@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize(("n_layers", "n_heads"), [(1, 1), (2, 4), (3, 2), (5, 16)])
def test_the_cheap_graph_equals_a_plain_one(n_layers, n_heads, is_dynamic, use_residual):
    graph = PrototypeGraph(
        span_size=12,
        size=6,
        n_layers=n_layers,
        n_heads=n_heads,
        is_dynamic=is_dynamic,
        use_residual=use_residual,
        dropout=0.1,
    )
    layers = [plain_layer(layer, is_dynamic) for layer in graph.layers]
    spans, prototypes = 3 * torch.randn(7, 12).double(), 3 * torch.randn(4, 12).double()
    edges = torch.tensor(list(itertools.permutations(range(5), 2))).T

    for span, cheap in zip(spans, graph.double().eval()(spans, prototypes), strict=True):
        nodes = torch.cat([prototypes, span[None]])
        for layer in layers:
            nodes = F.elu(layer(nodes, edges))
        torch.testing.assert_close(cheap, nodes[-1], rtol=1e-9, atol=1e-12)


def test_the_bilstm_equals_pytorchs_on_each_row_alone():
    ours, plain = BiLSTM(input_size=3, output_size=8), torch.nn.LSTM(3, 4, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in ours.leftward.state_dict().items()}
    plain.load_state_dict(ours.rightward.state_dict() | reverse)
    inputs, lengths = torch.randn(3, 6, 3), torch.tensor([6, 1, 4])
    for row, states, length in zip(inputs, ours(inputs, lengths), lengths, strict=True):
        torch.testing.assert_close(states[:length], plain(row[:length])[0])


def test_a_window_answers_only_for_spans_that_start_in_its_own_part():
    owned = torch.tensor([[1, 5], [0, 2]])
    grid = SpanGrid(
        states=torch.randn(2, 6, 4), lengths=torch.tensor([6, 2]), owned=owned, max_width=3
    )
    assert grid.valid.nonzero().tolist() == [
        *([0, first, extra] for first in range(1, 5) for extra in range(3) if first + extra < 6),
        *([1, 0, 0], [1, 0, 1], [1, 1, 0]),
    ]


@pytest.mark.parametrize("max_width", [1, 2, 3, 4, 5, 8, 9, 17])
@pytest.mark.parametrize("projects_first", [False, True])
def test_span_vectors_and_filter_scores_equal_those_made_one_by_one(max_width, projects_first):
    states, lengths = torch.randn(2, 18, 4, requires_grad=projects_first), torch.tensor([18, 3])
    owned = torch.tensor([[0, 18], [0, 3]])
    grid = SpanGrid(states=states, lengths=lengths, owned=owned, max_width=max_width)
    cells = grid.valid.nonzero()
    span_filter = SpanFilter(
        hidden_size=4, size=5, use_boundary=True, projects_first=projects_first
    )
    project, boundary = span_filter.pool, torch.cat(span_filter.boundary.weight.chunk(2), dim=1)
    vectors, scores = grid.vectors(cells, use_boundary=True), span_filter(grid)[grid.valid]
    for (row, first, extra), vector, score in zip(cells, vectors, scores, strict=True):
        words = states[row, first : first + extra + 1]
        edges = torch.cat([words[0], words[-1]])
        torch.testing.assert_close(vector, torch.cat([words.amax(dim=0), edges]))
        pooled = project(words).amax(dim=0) if projects_first else project(words.amax(dim=0))
        torch.testing.assert_close(score, span_filter.output(F.gelu(pooled + boundary @ edges))[0])


def test_spellings_equal_a_plain_convolution_of_each_word_alone():
    reader = CharacterInput(n_characters=9, character_size=4, size=6, model="cnn")
    forms = [[2, 3, 4, 5], [6], [7, 8]]
    inputs = {"spellings": torch.from_numpy(padded(forms)), "form_ids": torch.arange(3)}
    for form, found in zip(forms, reader(inputs), strict=True):
        states = reader.reader(reader.table(torch.tensor(form)).T)
        torch.testing.assert_close(found, states.amax(dim=1))


def test_the_focal_loss_follows_its_formula():
    logits = torch.tensor([0.8, 0.3]).logit()
    loss = focal_loss(logits, torch.tensor([True, False]), alpha=0.25, gamma=2)
    expected = -0.25 * 0.2**2 * math.log(0.8) - 0.75 * 0.3**2 * math.log(0.7)
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_the_prototype_loss_is_cross_entropy_over_negative_distances():
    prototypes = Prototypes(n_labels=3, size=5)
    prototypes.vectors = torch.randn(3, 5)
    mentions, labels = torch.randn(4, 5), torch.tensor([0, 2, 2, 1])
    distances = torch.cdist(mentions, prototypes.vectors)
    expected = F.cross_entropy(-distances, labels, reduction="sum")
    torch.testing.assert_close(prototypes.loss(mentions, F.one_hot(labels)), expected)
    assert prototypes.nearest(mentions).equal(prototypes.vectors[distances.argmin(dim=1)])


def test_each_direction_is_scored_on_the_word_that_it_has_not_read():
    torch.manual_seed(0)
    loss, table = NeighbourLoss(hidden_size=8, word_size=5), torch.nn.Embedding(9, 5)
    states, ids = torch.randn(2, 4, 8), torch.tensor([[3, 5, 3, 8], [7, 5, 0, 0]])
    words = [0, 3, 5, 7, 8]

    def surprise(guess, word):
        return -(table.weight[words] @ guess).log_softmax(dim=0)[words.index(word)]

    expected = sum(
        surprise(loss.following(states[row, at, :4]), ids[row, at + 1])
        + surprise(loss.preceding(states[row, at + 1, 4:]), ids[row, at])
        for row, at in [(0, 0), (0, 1), (0, 2), (1, 0)]
    )
    torch.testing.assert_close(loss(states, ids, table), expected)
