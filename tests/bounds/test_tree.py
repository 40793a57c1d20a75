import math
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest

from pac_core.bounds.inversion import kl_upper
from pac_core.bounds.tree import (
    cuts_cost,
    interval_leaf_cost,
    open_leaf_cost,
    partition_cost,
    shape_cost,
    splits_cost,
    tree_bound,
)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for place in range(len(rest)):
            yield [*rest[:place], [items[0], *rest[place]], *rest[place + 1 :]]


def arities_of_trees(items):
    if len(items) < 2:
        yield [0]
    for parts in partitions(items):
        if len(parts) > 1:
            for below in product(*map(arities_of_trees, parts)):
                yield [len(parts), *(arity for part in below for arity in part)]


def test_the_prior_on_shapes_is_at_most_a_distribution():
    subsets = [list(chosen) for size in range(6) for chosen in combinations(range(5), size)]
    trees = [(len(chosen), arities) for chosen in subsets for arities in arities_of_trees(chosen)]
    assert sum(n_leaves == 5 for n_leaves, _ in trees) == 236
    assert 0.8 < sum(math.exp(-shape_cost(5, *tree)) for tree in trees) <= 1


@pytest.mark.parametrize("fewest", [1, 2])
def test_the_prior_on_partitions_is_at_most_a_distribution(fewest):
    total = 0.0
    for parts in partitions(list(range(6))):
        if len(parts) >= fewest:
            clusters = [next(c for c, part in enumerate(parts) if u in part) for u in range(6)]
            total += math.exp(-partition_cost(np.array(clusters), fewest))
    assert 0.25 < total <= 1


def test_a_leaf_names_only_the_values_outside_its_default():
    codes = np.empty(6, int)
    order = np.random.default_rng(3).permutation(6)
    codes[order] = [0, 0, 1, 3, 2, 1]
    cost, witnesses = open_leaf_cost(np.array([0, 1, 1, 0]), 0, codes, seed=3)
    assert witnesses.tolist() == order[[2, 4]].tolist()
    # Two names, after waits of 3 and 2 rows, in a single cluster.
    assert cost == pytest.approx(math.log(3 * 4) + math.log(3 * 4 * 2 * 3) + math.log(2))


@pytest.mark.parametrize("each", [1, 2])
def test_the_prior_on_cuts_that_rows_name_is_a_distribution(each):
    total = sum(
        math.exp(-cuts_cost(n_cuts, 5, each))
        for n_cuts in range(4)
        for _ in combinations_with_replacement(range(5), each * n_cuts)
    )
    assert total == pytest.approx(1 - 1 / 5)  # The rest is for four cuts or more.


def test_the_prior_on_cuts_that_are_spelt_out_is_at_most_half_a_distribution():
    total = 0.0
    for n_cuts in 1, 2, 3:
        for cuts in combinations(np.arange(-12, 13) / 2, n_cuts):
            cost, has_witnesses = interval_leaf_cost(np.array(cuts), 10**9)
            assert not has_witnesses
            total += (n_cuts + 2) * math.exp(-cost)  # The blank's clusters.
    assert 0.3 < total <= 0.5


def test_the_prior_on_splits_is_at_most_a_distribution():
    sizes, are_ordered = np.array([3, 4]), np.array([False, True])
    in_order = {
        (*(place >= cut for place in range(3)), blank) for cut in range(4) for blank in (0, 1)
    }
    questions = [0] * 2**3 + [1] * len(in_order)
    total = sum(
        n_nestings * math.exp(-splits_cost(2, sizes[list(read)], are_ordered[list(read)]))
        for n_splits, n_nestings in enumerate([1, 1, 2, 5])
        for read in product(questions, repeat=n_splits)
    )
    assert total == pytest.approx(1 / 2 + 1 / 8 + 2 / 32 + 5 / 128)  # The series sums to 1.


def test_bound_5_7_by_hand():
    leaf, inner = np.eye(2)[[0, 0, 0, 1]], np.full((4, 2), 0.5)
    first = 4 * (3 * math.log(4 / 3) + math.log(4) + 2 * math.log(4))
    second = 2 * (0 + 2 * math.log(4))
    nats = first + second + 4 * math.log(3) + math.log(4000) / 2 + math.log(20)
    bound = tree_bound(0.1, [leaf] * 4 + [inner] * 2, 4, 3, 1000)
    assert bound == pytest.approx(kl_upper(0.1, nats / 1000))
