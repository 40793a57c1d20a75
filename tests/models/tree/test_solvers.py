from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import entropy

from pac_core.core.settings import Settings
from pac_core.models.tree.descent import descend_tree, reassigned, tidied
from pac_core.models.tree.kernels import agglomerate, dependences, segment
from pac_core.models.tree.messages import Message, Problem, code_length, dependence
from pac_core.models.tree.model import Node
from pac_core.models.tree.search import Builder

SIZES = (3, 4, 2, 3, 3)
SHAPE = ((0, 1, 2), (3, 4))
SETTINGS = Settings(np.ones(1), 1.0, tol=0.0)


def generated_problem(seed, is_density, n_rows=600):
    rng = np.random.default_rng(seed)
    hidden = rng.integers(12, size=n_rows)
    noise = rng.integers(12, size=(n_rows, len(SIZES)))
    codes = np.where(rng.random(noise.shape) < 0.6, hidden[:, None], noise) % SIZES
    names = [np.full(n, 0.0 if is_density else 1.0) for n in SIZES]
    outcomes, k = (None, 1) if is_density else (hidden % 3, 3)
    return Problem(codes, rng.integers(1, 3, n_rows).astype(float), names, outcomes, k, 1.5, 6)


def random_branch(problem, shape, rng, n_clusters=2):
    if isinstance(shape, int):
        branch = problem.leaf(shape)
    else:
        branch = problem.join([random_branch(problem, part, rng) for part in shape])
    table = rng.permutation(np.arange(len(branch.table)) % n_clusters)
    return problem.with_table(branch, table, n_clusters)


def cluster_by_hand(node, row):
    if node.column is not None:
        return node.table[row[node.column]]
    cells = list(product(*(range(child.n_clusters) for child in node.children)))
    return node.table[cells.index(tuple(cluster_by_hand(child, row) for child in node.children))]


def test_upward_messages_match_enumeration():
    problem = generated_problem(0, False, 60)
    root = random_branch(problem, SHAPE, np.random.default_rng(0), 3)
    node = problem.stored(root)
    expected = [cluster_by_hand(node, row) for row in problem.codes]
    assert root.clusters.tolist() == expected
    assert node.table[node.cells(problem.codes)].tolist() == expected


@pytest.mark.parametrize("path", [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)])
def test_downward_messages_match_forcing_each_cluster(path):
    problem, rng = generated_problem(1, False, 40), np.random.default_rng(1)
    root = random_branch(problem, SHAPE, rng, 3)
    top = Message(rng.random((40, 3)))
    middle = root.children[path[0]]
    message = problem.down(middle, path[1], problem.down(root, path[0], top))
    for cluster in range(2):
        leaf = middle.children[path[1]]
        forced = problem.with_table(leaf, np.full_like(leaf.table, cluster), 2)
        tree = problem.with_child(root, path[0], problem.with_child(middle, path[1], forced))
        assert message.costs[:, cluster] == pytest.approx(top.costs[range(40), tree.clusters])


def test_a_classifiers_message_is_its_log_loss():
    problem = generated_problem(2, False)
    root = random_branch(problem, SHAPE, np.random.default_rng(2), 1)
    counts = np.full((2, 2, 3), 1 / 3)
    left, right = (child.clusters for child in root.children)
    np.add.at(counts, (left, right, problem.outcomes), problem.stakes)
    losses = -np.log(counts / counts.sum(axis=2, keepdims=True))
    expected = problem.stakes[:, None] * losses[left, :, problem.outcomes]
    assert problem.down(root, 1, problem.top).costs == pytest.approx(expected)


def test_a_densitys_message_touches_its_log_loss_from_above():
    """Over every table of one leaf, the message predicts no more gain than there is."""
    problem = generated_problem(3, True)
    root = random_branch(problem, SHAPE, np.random.default_rng(3), 1)
    middle, leaf = root.children[0], root.children[0].children[1]
    costs = problem.down(middle, 1, problem.down(root, 0, problem.top)).costs

    def excess(table):
        changed = problem.with_table(leaf, np.array(table), 2)
        tree = problem.with_child(root, 0, problem.with_child(middle, 1, changed))
        nodes = problem.stored(tree).walk()
        nats = sum(entropy(n.counts) - entropy(np.bincount(n.table, n.counts)) for n in nodes)
        return costs[range(600), changed.clusters].sum() - problem.stakes.sum() * nats

    excesses = [excess(table) for table in product(range(2), repeat=4) if len(set(table)) == 2]
    assert excess(leaf.table) == pytest.approx(min(excesses), abs=1e-3)
    assert max(excesses) > min(excesses) + 1


@pytest.mark.parametrize("is_density", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_never_rises_and_is_the_results_own(seed, is_density):
    problem = generated_problem(seed, is_density)
    start = random_branch(problem, SHAPE, np.random.default_rng(seed), 1)
    fit = descend_tree(problem, start, problem.top, SETTINGS, reshapes=True)
    history = [problem.value(start, problem.top), *fit.history]
    assert all(later <= earlier for earlier, later in pairwise(history))
    assert history[-1] < history[0] - 50
    rebuilt = problem.planted(problem.stored(fit.root))
    assert problem.value(rebuilt, problem.top) == pytest.approx(fit.objective)


def test_the_table_update_takes_each_inputs_cheapest_cluster():
    problem = generated_problem(4, False)
    leaf = problem.with_table(problem.leaf(1), np.array([0, 0, 1, 1]), 2)
    wanted = np.array([1, 0, 0, 1])
    message = Message(1.0 - np.eye(2)[wanted[problem.codes[:, 1]]])
    assert reassigned(problem, leaf, message).table.tolist() == wanted.tolist()


def test_tidying_drops_silent_nodes_and_keeps_the_predictions():
    problem, rng = generated_problem(5, False), np.random.default_rng(5)
    silent = problem.with_table(problem.leaf(1), np.ones(4, int), 3)
    gappy = problem.with_table(problem.leaf(3), np.array([0, 2, 2]), 3)
    left = problem.join([random_branch(problem, 0, rng), silent], np.array([0, 1, 0, 1, 0, 1]), 2)
    root = problem.join([left, gappy], rng.permutation(6) % 3, 3)
    tidy = tidied(problem, root)
    assert (problem.stored(tidy).shape, tidy.sizes) == ((0, 3), (2, 2))
    assert np.array_equal(tidy.clusters, root.clusters)


def test_merging_finds_planted_groups_among_more_inputs_than_it_holds_at_once():
    rng = np.random.default_rng(6)
    planted = rng.integers(3, size=200)
    counts = rng.multinomial(60, (0.1 + 0.7 * np.eye(3))[planted]).astype(float)[:, None]
    no_costs, prices = np.zeros((200, 0, 0)), 3.0 * np.arange(5)
    groups = agglomerate(
        np.arange(200), no_costs, counts, np.zeros(0), 0.3, np.zeros(200), prices, 1.0
    )
    assert len(set(groups)) == len(set(zip(groups, planted, strict=True))) == 3


@pytest.mark.parametrize("seed", range(12))
def test_intervals_are_the_best_of_all_intervals(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.exponential(8, (6, 2, 3))).astype(float)
    costs, prior, prices = (
        rng.exponential(3, (6, 2, 2)),
        np.array([0.3, 1.0]),
        2.0 * np.arange(3 + seed % 4),
    )
    if seed % 3 == 0:
        counts[-1] = costs[-1] = 0

    def value(table):
        parts = [np.array(table) == cluster for cluster in set(table)]
        return prices[len(parts) - 1] + sum(
            code_length(counts[part].sum(0) + 0.5) + (costs[part].sum(0) + prior).min(1).sum()
            for part in parts
        )

    intervals = [np.cumsum([0, *steps]).tolist() for steps in product(range(2), repeat=4)]
    tables = [[*table, blank] for table in intervals for blank in range(table[-1] + 2)]
    tables = [table for table in tables if max(table) < len(prices)]
    found = segment(costs, counts, prior, 0.5, prices).tolist()
    assert found in tables
    assert value(found) == pytest.approx(min(map(value, tables)))


def test_tidying_never_merges_intervals_that_lie_apart():
    problem = replace(generated_problem(5, False), cut_prices={1: 1.0})
    left = problem.join([problem.leaf(1)], np.array([0, 1, 0, 1]), 2)
    root = problem.join([left, problem.leaf(2)], np.array([0, 1, 2, 0]), 3)
    tidy = tidied(problem, root)
    assert tidy.children[0].table.tolist() == [0, 1, 2, 1]
    assert np.array_equal(tidy.clusters, root.clusters)


def test_one_column_meets_many_as_it_would_meet_each():
    problem = generated_problem(8, True)
    codes, weights, chosen = problem.codes, problem.weights, np.array([3, 1, 2])
    expected = []
    for other in chosen:
        joint = np.zeros((SIZES[0], SIZES[other]))
        np.add.at(joint, (codes[:, 0], codes[:, other]), weights)
        expected.append(dependence(joint))
    others = codes.T.astype(np.uint8, order="C")
    found = dependences(codes[:, 0].copy(), SIZES[0], others, np.array(SIZES), chosen, weights)
    assert found == pytest.approx(expected)


def test_a_start_of_any_arity_keeps_its_tables_small():
    codes = np.random.default_rng(7).integers(9, size=(200, 7))
    problem = Problem(codes, np.ones(200), [np.zeros(9)] * 7, codes[:, 0] % 2, 2, 1.0, 16)
    assert max(Builder(problem).shaped(tuple(range(7)), 16, 0.0).sizes) == 3


def test_a_tree_without_columns_has_one_cell():
    assert Node(None, (), np.array([1]), np.ones(1)).cells(np.ones((2, 3), int)).tolist() == [0, 0]
