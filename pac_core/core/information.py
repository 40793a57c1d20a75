"""Divergences and code lengths, in nats, that the data, the solvers and the bounds share."""

import math

import numpy as np
from scipy.special import rel_entr, xlogy

from pac_core.core.arrays import Floats, Numbers


def divergence(posterior: Floats, prior: Floats | float) -> float:
    """The summed KL divergence of an array of distributions from `prior`."""
    return max(0.0, float(rel_entr(np.asarray(posterior, float), prior).sum()))


def information(table: Floats) -> float:
    """n I(X; C) with X uniform, equation (4.4)."""
    return divergence(table, table.mean(axis=0, dtype=float))


def row_entropies(table: Numbers) -> Floats:
    """Several times faster than SciPy's `entr`, which takes its logarithms one at a time."""
    table = np.asarray(table, float)
    return -np.einsum("...c,...c->...", table, np.log(table + np.finfo(float).tiny))


def count_cost(count: int) -> float:
    """The cost of naming a positive integer that has no upper limit: weight 1 / (m (m + 1))."""
    return math.log(count) + math.log(count + 1)


def integer_cost(value: int) -> float:
    """The cost of naming any integer, by its place in the order 0, 1, -1, 2, -2, ..."""
    return count_cost(2 * value if value > 0 else 1 - 2 * value)


def total_entropy(counts: Numbers) -> float:
    """N H(counts / N)."""
    return float(xlogy(counts.sum(), counts.sum()) + row_entropies(counts.ravel()))
