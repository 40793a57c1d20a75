import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from pac_core import GraphClustering
from pac_core.data import generated

NETWORK = generated.network()
EDGES = np.argwhere(np.triu(NETWORK.matrix))


@pytest.mark.parametrize("n_blocks", [1, 2, 4, 7])
def test_planted_blocks_are_recovered_with_their_number(n_blocks):
    network = generated.network(60 * n_blocks, n_blocks)
    model = clone(GraphClustering()).fit(network.matrix)
    assert model.n_clusters_ == n_blocks
    assert adjusted_rand_score(model.labels_, network.classes) == 1


@pytest.mark.parametrize(
    "graph",
    [
        EDGES,
        np.argwhere(NETWORK.matrix),
        np.vstack([EDGES, EDGES[:9], [[3, 3]]]),
        sparse.csr_array(NETWORK.matrix),
        NETWORK.matrix + np.eye(160),
    ],
    ids=["edges", "both ways", "repeats and a loop", "sparse", "loops"],
)
def test_every_form_of_a_graph_counts_each_pair_once(graph):
    model = GraphClustering().fit(graph)
    assert model.n_samples_ == 160 * 159 / 2
    assert adjusted_rand_score(model.labels_, model.nodes_ % 4) == 1
    assert model.predict([(0, 4), (0, 1)]) == pytest.approx([0.4, 0.05], abs=0.06)


def test_a_missing_pair_is_not_a_zero():
    weights = np.random.default_rng(0).uniform(0.8, 1, len(EDGES))
    assert GraphClustering().fit(EDGES, weights).predict([(0, 1)])[0] > 0.8
    assert GraphClustering(absent="zero").fit(EDGES, weights).predict([(0, 1)])[0] < 0.1
    matrix = sparse.csr_array((weights, EDGES.T), shape=(160, 160))
    assert (
        GraphClustering()
        .fit(np.where(matrix.toarray(), matrix.toarray(), np.nan))
        .predict([(0, 1)])[0]
        > 0.8
    )
    with pytest.raises(ValueError, match="zeros or unknown"):
        GraphClustering().fit(matrix)


def test_direction_is_kept():
    senders = np.arange(40) < 20
    names = [f"n{i}" for i in range(40)]
    model = GraphClustering().fit(
        pd.DataFrame(np.outer(senders, ~senders).astype(float), names, names)
    )
    assert model.directed_
    assert model.predict([("n0", "n39"), ("n39", "n0")]).round().tolist() == [1, 0]


def test_a_large_sparse_graph_predicts_true_link_probabilities():
    rng = np.random.default_rng(0)
    sources = rng.integers(2000, size=40_000)
    model = GraphClustering().fit(
        np.stack([sources, rng.integers(500, size=40_000) * 4 + sources % 4], axis=1)
    )
    assert adjusted_rand_score(model.labels_, model.nodes_ % 4) == 1
    inside = 1 - np.exp(-10_000 / (500 * 500 / 2))
    assert model.predict([(0, 4), (0, 1)]) == pytest.approx([inside, 0], abs=0.01)
    assert inside * (1 - inside) / 4 < model.certificate().bound < 0.025


def test_a_graph_of_loops_is_refused():
    with pytest.raises(ValueError, match="no edge"):
        GraphClustering().fit([(1, 1), (2, 2), (3, 3)])


def test_a_list_written_both_ways_counts_once_even_with_a_row_missing():
    weights = np.random.default_rng(0).integers(2, size=len(EDGES))
    model = GraphClustering().fit(
        np.vstack([EDGES, EDGES[1:, ::-1]]), np.append(weights, weights[1:])
    )
    assert model.n_samples_ == len(EDGES)


def test_weights_that_are_all_one_are_ambiguous():
    with pytest.raises(ValueError, match="zeros or unknown"):
        GraphClustering().fit(EDGES, np.ones(len(EDGES)))
