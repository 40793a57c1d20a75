import numpy as np
import pytest

from pac_core.bounds.costs import log_binomial
from pac_core.core.information import total_entropy
from pac_core.models.density.sequential import Partition, known_n_log_n
from pac_core.models.graph.blocks import merged, solver_of
from pac_core.models.graph.communities import MOST_RUNS, _between_groups, _in_runs
from pac_core.models.graph.kernels import join_neighbours
from pac_core.models.graph.network import Network, strengths_of


def random_network(seed, n=30):
    rng = np.random.default_rng(seed)
    pairs = np.argwhere(np.triu(rng.random((n, n)) < 0.25, 1))
    return Network.of(pairs, rng.integers(1, 4, len(pairs)) * 1.0, n, False)[0], rng


@pytest.mark.parametrize("seed", range(3))
def test_the_blocks_gain_is_the_densitys_information(seed):
    network, rng = random_network(seed)
    grouping = network.grouped(rng.integers(4, size=network.n_nodes))
    partition = Partition.of(solver_of(network.both_ways).events, [grouping.labels] * 2)
    cells = log_binomial(round(network.strengths.sum() / network.dispersion) + 9, 9)
    gain = (grouping.block_saving + grouping.table_cost + cells) * network.dispersion
    assert gain == pytest.approx(partition.multi_information() / 2)  # It has each link twice.


@pytest.mark.parametrize("pull", [0.0, 0.7])
@pytest.mark.parametrize("seed", range(3))
def test_moves_end_where_no_move_to_a_neighbour_gains(seed, pull):
    network, rng = random_network(seed)
    links, n = network.both_ways, network.n_nodes
    dense, degrees = links.toarray(), links.sum(axis=1)
    price = 1.3 / degrees.sum()

    def quality(labels):
        surplus = (dense - price * np.outer(degrees, degrees))[labels[:, None] == labels].sum()
        return surplus / 2 - pull * total_entropy(np.bincount(labels))

    labels, history = np.arange(n, dtype=np.int32), []
    arrays = links.indptr.astype(np.int64), links.indices.astype(np.int32), links.data, degrees
    for _ in range(10):
        history.append(quality(labels))
        order = rng.permutation(n)
        join_neighbours(*arrays, np.ones(n), order, labels, price, pull, known_n_log_n(), 12)
    assert history == sorted(history)
    for node, other in np.argwhere(dense):
        moved = np.where(np.arange(n) == node, labels[other], labels)
        assert quality(moved) <= quality(labels) + 1e-6


def test_more_groups_than_a_dense_table_holds_are_merged_too():
    pairs = np.arange(1200).reshape(-1, 2)
    network = Network.of(pairs, np.ones(600), 1200, False)[0]
    labels = merged(network.grouped(np.arange(1200) // 2), 300).labels
    assert (len(set(labels)), (labels[::2] == labels[1::2]).all()) == (300, True)


def test_strengths_do_not_depend_on_the_unit():
    weights = np.array([1, 1, 1, 2, 4, 1024.0])
    assert (
        strengths_of(weights).tolist() == strengths_of(weights / 7).tolist() == [1, 1, 1, 2, 3, 11]
    )


def test_joined_groups_have_the_links_of_their_nodes():
    network, rng = random_network(0)
    labels = rng.integers(4, size=network.n_nodes, dtype=np.int32)
    members, joined = np.eye(4)[labels], _between_groups(network.both_ways, labels, 4)
    assert (joined.toarray() == members.T @ network.both_ways.toarray() @ members).all()


@pytest.mark.parametrize("n", [1, MOST_RUNS, 3 * MOST_RUNS + 2])
def test_runs_visit_every_node_once(n):
    assert (np.sort(_in_runs(n, np.random.default_rng(0))) == np.arange(n)).all()
