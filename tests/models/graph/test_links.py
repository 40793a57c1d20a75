import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import pac_core
from pac_core import GraphClustering
from pac_core.data import generated
from pac_core.models.graph import network
from pac_core.models.graph.edges import read_edges
from pac_core.models.graph.sample import pair_sample

KARATE = nx.karate_club_graph()
CLUBS = [club for _, club in KARATE.nodes(data="club")]


def with_hubs(rates, size, seed=0, directed=False):
    """Node i is in block i mod len(rates), and some nodes link far more than others."""
    rng, blocks = np.random.default_rng(seed), np.arange(size * len(rates)) % len(rates)
    activity = rng.choice([0.5, 2.5], len(blocks), p=[0.75, 0.25])
    chances = np.outer(activity, activity) * np.asarray(rates)[blocks][:, blocks]
    links = (rng.random(chances.shape) < chances) & ~np.eye(len(blocks), dtype=bool)
    return sparse.csr_array(links if directed else np.triu(links) | np.triu(links).T), blocks


@pytest.mark.parametrize(
    "graph",
    [KARATE, KARATE.edges, nx.to_scipy_sparse_array(KARATE), nx.MultiDiGraph(KARATE)],
    ids=["counts", "unweighted", "sparse counts", "directed"],
)
def test_the_karate_club_splits_as_it_did(graph):
    assert adjusted_mutual_info_score(CLUBS, GraphClustering().fit_predict(graph)) > 0.8


def test_the_groups_do_not_depend_on_what_is_held_out():
    models = [GraphClustering(holdout_fraction=share).fit(KARATE) for share in (0.05, 0.8)]
    assert models[0].clusters().equals(models[1].clusters())


@pytest.mark.parametrize(
    ("rates", "directed"),
    [
        (0.01 + 0.3 * np.eye(3), False),
        ([[0, 0.2], [0.2, 0]], False),
        ([[0.3, 0, 0], [0, 0, 0.3], [0, 0.3, 0]], False),
        ([[0.1, 0.2], [0, 0.1]], True),
    ],
    ids=["communities", "bipartite", "both", "one way"],
)
def test_blocks_are_found_whatever_the_degrees(rates, directed):
    matrix, blocks = with_hubs(rates, 60, directed=directed)
    model = GraphClustering().fit(matrix)
    assert adjusted_mutual_info_score(blocks, model.labels_) > 0.85


@pytest.mark.parametrize("rates", [0.002 + 0.03 * np.eye(3), [[0, 0.03], [0.03, 0]]])
@pytest.mark.parametrize("told", [False, True])
def test_a_large_graphs_one_start_finds_them_too(rates, told, monkeypatch):
    monkeypatch.setattr(network, "LINKS_READ", 0)
    matrix, blocks = with_hubs(rates, 600)
    model = GraphClustering(len(rates) if told else None).fit(matrix)
    assert adjusted_mutual_info_score(blocks, model.labels_) > 0.9


def test_a_random_graph_has_one_group():
    assert GraphClustering().fit(nx.gnp_random_graph(200, 0.06, seed=0)).n_clusters_ == 1


def test_small_communities_are_not_lost_in_a_large_graph():
    assert GraphClustering().fit(nx.ring_of_cliques(40, 5)).n_clusters_ == 40


@pytest.mark.parametrize("n_clusters", [1, 3, 20, 36])
def test_told_the_number_it_gives_that_many(n_clusters):
    model = GraphClustering(n_clusters).fit(nx.disjoint_union(KARATE, nx.empty_graph(2)))
    assert sorted(set(model.labels_)) == list(range(n_clusters))
    assert model.cell_table().shape == (n_clusters, n_clusters)


def test_nodes_keep_their_names_and_order(tmp_path):
    names = ["z", 3, (0, 1), 2.5, "a", (1, 0), "b", 0, "c", "d", "alone"]
    graph = nx.disjoint_union_all([nx.complete_graph(6), nx.complete_graph(4), nx.empty_graph(1)])
    GraphClustering().fit(nx.relabel_nodes(graph, dict(enumerate(names)))).save(tmp_path / "m.pac")
    model = pac_core.load(tmp_path / "m.pac")
    assert list(model.clusters().items()) == list(zip(names, [0] * 6 + [1] * 4 + [2], strict=True))
    assert model.memberships().idxmax(axis=1).equals(model.clusters())
    assert model.cell_table().to_numpy().tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    inside, across = model.predict([((0, 1), (1, 0)), ((0, 1), "c")])
    assert inside > across
    assert model.link_certificate().bound <= 1


def test_parallel_edges_add_up():
    edges = read_edges(nx.MultiGraph([(0, 1), (1, 0), (1, 2), (2, 2)]), None, None, "auto", None)
    assert (edges.pairs.tolist(), edges.weights.tolist()) == ([[0, 1], [1, 2]], [2, 1])


@pytest.mark.parametrize(
    ("graph", "y", "options", "message"),
    [
        (nx.empty_graph(3), None, {}, "no edge"),
        (KARATE, np.ones(78), {}, "neither y"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), None, {}, "graph.edges.*'heavy'"),
        (KARATE, None, {"degree_corrected": "yes"}, "True, False or None"),
        (KARATE.edges, np.arange(78) - 5, {"degree_corrected": True}, "at least 0"),
    ],
)
def test_bad_input_is_refused(graph, y, options, message):
    with pytest.raises(ValueError, match=message):
        GraphClustering(**options).fit(graph, y)


@pytest.mark.parametrize("unit", [None, 100])
def test_measured_weights_are_not_corrected(unit):
    closeness = generated.latencies(60).matrix
    graph = nx.from_numpy_array(closeness if unit is None else np.ceil(unit * closeness))
    graph.remove_edges_from(list(graph.edges)[::3] + list(graph.edges)[1::3])
    model = GraphClustering().fit(nx.Graph(graph))
    assert (model.absent_, model.links_) == ("missing", None)
    assert not GraphClustering().fit(closeness).degree_corrected_
    with pytest.raises(ValueError, match="certificate for links"):
        model.link_certificate()


@pytest.mark.parametrize("size", [40, 400], ids=["listed", "too large to list"])
def test_no_held_out_pair_reaches_the_predictor(size):
    matrix = with_hubs((0.01 + 0.2 * np.eye(3)) * 40 / size, size)[0].toarray() * 1.0
    held = pair_sample(
        read_edges(matrix, None, None, "auto", None), "auto", 0.2, 0, True
    ).held_links
    changed = matrix.copy()
    changed[*held[::2].T] = changed[*held[::2].T[::-1]] = 0
    first, second = (GraphClustering(holdout_fraction=0.2).fit(each) for each in (matrix, changed))
    assert np.array_equal(first.predict(held), second.predict(held))
    assert first.certificate().empirical != second.certificate().empirical


def test_hidden_links_obey_the_link_certificate():
    matrix, rng = with_hubs(0.002 + 0.06 * np.eye(4), 150)[0].toarray(), np.random.default_rng(1)
    pairs = np.argwhere(np.triu(np.ones(matrix.shape), 1))
    is_link = matrix[*pairs.T]
    is_listed = is_link & (rng.random(len(pairs)) < 0.7)
    model = GraphClustering().fit(
        nx.compose(nx.empty_graph(600), nx.Graph(pairs[is_listed].tolist()))
    )
    error = 1 - roc_auc_score(is_link[~is_listed], model.predict(pairs[~is_listed]))
    assert error < model.link_certificate().bound < error + 0.06 < 0.25
    assert model.predict(pairs).sum() == pytest.approx(is_listed.sum(), rel=0.05)


def test_both_directions_of_a_pair_are_fitted_and_held_out_together():
    pairs = np.argwhere(~np.eye(30, dtype=bool))
    weights = np.random.default_rng(0).random((30, 30))
    edges = read_edges(pairs, (weights + weights.T)[*pairs.T], True, "auto", None)
    split = pair_sample(edges, "holdout", None, 0, False).split
    fitted, held = ({*map(tuple, pairs[rows])} for rows in (split.fitting, split.held[-1].rows))
    assert np.mean([pair[::-1] in fitted for pair in fitted]) > 0.7
    assert not fitted & (held | {pair[::-1] for pair in held})
    assert not np.isin(split.fitting, split.held[0].rows).any()


def test_a_mutual_link_weighs_as_much_as_another_in_the_link_certificate():
    rng, pairs = np.random.default_rng(0), np.stack(np.triu_indices(400, 1), axis=1)
    is_inside = pairs[:, 0] // 20 == pairs[:, 1] // 20
    noise = pairs[~is_inside & (rng.random(len(pairs)) < 0.025)]
    links = np.vstack([rng.permuted(pairs[is_inside], axis=1), noise, noise[:, ::-1]])
    certificate = GraphClustering(20, directed=True).fit(links).link_certificate()
    # Half the links are noise and lose a half, but they are only a third of the linked pairs.
    assert certificate.empirical > 0.25
    assert "lost together" in certificate.headline


def test_the_pairs_that_networkx_yields_can_be_predicted():
    model = GraphClustering(2).fit(KARATE)
    assert (model.predict(nx.non_edges(KARATE)) == model.predict(list(nx.non_edges(KARATE)))).all()
