"""What a tree of clusterings costs in nats, and the thesis's bound (5.7) for any shape."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from pac_core.bounds.costs import (
    count_cost,
    log_binomial,
    naming_cost,
    relabelling_discount,
    type_cost,
)
from pac_core.bounds.general import pac_bayes
from pac_core.bounds.printed import grid_divergence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.information import information, integer_cost


def tree_bound(
    empirical: float,
    tables: Iterable[Floats],
    root_cells: int,
    n_labels: int,
    sample_size: int,
    delta: float = 0.05,
) -> float:
    """Equation (5.7) as printed, for a shape and domains that were fixed in advance.

    `tables` holds q(cluster | input) for every node but the root. Each pays n I + m ln n, as in
    (5.8) and (5.9), and each of the root's cells pays for a label.
    """
    divergence = root_cells * math.log(n_labels)
    for table in tables:
        divergence += grid_divergence(information(table), table.shape[:1], table.shape[1:], 1)
    return pac_bayes(empirical, divergence, sample_size, delta)


def columns_cost(n_columns: int, n_leaves: int) -> float:
    """The cost of choosing some of the columns."""
    return count_cost(n_leaves + 1) + log_binomial(n_columns, n_leaves)


def splits_cost(n_leaves: int, sizes: Integers, are_ordered: np.ndarray) -> float:
    """The cost of nested splits, each of the `sizes` clusters of one of the leaves.

    Each box says whether it is split, and if so on which leaf. Intervals part at one place, but
    the last cluster may be the blank, and go to either side. Other clusters part in any way.
    """
    sides = np.where(are_ordered, np.log(2 * sizes), sizes * math.log(2))
    return (2 * len(sizes) + 1) * math.log(2) + float((math.log(n_leaves) + sides).sum())


def shape_cost(n_columns: int, n_leaves: int, arities: Sequence[int]) -> float:
    """The cost of choosing some of the columns, and a tree on them whose nodes have `arities`.

    L leaves make (2L - 3)!! binary trees. Every other tree comes from one of those by contracting
    some of its L - 2 inner edges. The two kinds share the prior equally.
    """
    cost = columns_cost(n_columns, n_leaves)
    if n_leaves > 2:
        cost += math.log(2) + math.fsum(map(math.log, range(3, 2 * n_leaves - 2, 2)))
        cost += (max(arities) > 2) * (n_leaves - 2) * math.log(2)
    return cost


def partition_cost(clusters: Integers, fewest: int = 1) -> float:
    """The cost of a hard table on a declared domain, known to use at least `fewest` clusters."""
    table = np.eye(clusters.max() + 1)[clusters]
    return type_cost(table) - relabelling_discount(table) + count_cost(table.shape[1] + 1 - fewest)


def cuts_cost(n_cuts: int, n_rows: int, witnesses_each: int) -> float:
    """The cost of cuts that each follow from the values in a few rows, which are then used up.

    The rows need no order, since their values give one, and a row may serve twice.
    """
    n_witnesses = witnesses_each * n_cuts
    return count_cost(n_cuts + 1) + log_binomial(n_rows + n_witnesses - 1, n_witnesses)


def interval_leaf_cost(cuts: Floats, n_rows: int) -> tuple[float, bool]:
    """The cost of ascending cuts and a cluster for the blank, and whether rows name the cuts.

    Each cut follows from the values in two rows. Multiples of a half, as between whole
    numbers, can be spelt out instead.
    """
    named, spelt = cuts_cost(len(cuts), n_rows, 2), math.inf
    if len(cuts) and (np.abs(cuts) < 2**50).all() and not (2 * cuts % 1).any():
        first, *steps = np.diff(2 * cuts, prepend=0).astype(int).tolist()
        spelt = count_cost(len(cuts)) + integer_cost(first) + sum(map(count_cost, steps))
    return min(named, spelt) + math.log(2) + math.log(len(cuts) + 2), named < spelt


def open_leaf_cost(
    clusters: Integers, default: int, codes: Integers, seed: int
) -> tuple[float, Integers]:
    """The cost of a hard table on an unknown domain, and the rows that it uses up.

    The values outside the `default` cluster are named by rows of the column `codes`, and then
    divided among the other clusters. Every value that is not named is in the default.
    """
    is_named = clusters != default
    cost, witnesses = naming_cost(np.where(is_named[codes], codes, -1), seed, free=-1)
    if len(witnesses) > 1:
        cost += partition_cost(np.unique(clusters[codes[witnesses]], return_inverse=True)[1])
    return cost, witnesses
