"""What tables and labels cost in nats: upper limits on their KL divergence from a prior.

A table has a row q(c|x) for each of n values and a column for each of m clusters.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln, logsumexp, xlogy

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.information import count_cost, divergence, information, row_entropies

# The Krichevsky-Trofimov prior on the clusters' proportions.
CONCENTRATION = 0.5

# Beyond this many classes, a sum over the items can be quicker than a step for each class.
LONG_RECURRENCE = 10_000


@lru_cache(maxsize=256)
def log_normaliser(n: int, m: int) -> float:
    """ln C(n, m), where C sums exp(-n H(frequencies)) over all maps from n items to m classes."""
    if m == 1:
        return 0.0
    if m > max(LONG_RECURRENCE, n // 20):
        # C is also the sum over k of n! / ((n - k)! n^k) times (m + k - 2 choose k).
        k = np.arange(n)
        return float(logsumexp(np.append(0, np.log((1 - k / n) * (m - 1 + k) / (k + 1)).cumsum())))
    previous, current = 0.0, _log_binary_normaliser(n)
    for classes in range(1, m - 1):
        previous, current = current, float(np.logaddexp(current, math.log(n / classes) + previous))
    return current


@lru_cache(maxsize=256)
def _log_binary_normaliser(n: int) -> float:
    if n > 10**6:
        # Ramanujan's expansion, with its third term rounded up.
        return math.log(math.sqrt(math.pi * n / 2) + 2 / 3 + 0.11 / math.sqrt(n))
    j = np.arange(n + 1)
    halves = xlogy(j, j / n) - gammaln(j + 1)
    return float(gammaln(n + 1) + logsumexp(halves + halves[::-1]))


def log_binomial(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def naming_cost(codes: Numbers, seed: int, free: int | None = None) -> tuple[float, Integers]:
    """The cost of naming each value in a column but `free`, and the rows that this uses up.

    A value from an unknown domain is named by its first row in a random order. That row then
    shapes the prior, so it must be left out of the empirical loss.
    """
    order = np.random.default_rng(seed).permutation(len(codes))
    values, firsts = np.unique(codes[order], return_index=True)
    firsts = np.sort(firsts[values != free])
    gaps = np.diff(firsts, prepend=-1)
    return count_cost(len(firsts) + (free is not None)) + float(
        np.log(gaps * (gaps + 1.0)).sum()
    ), order[firsts]


def type_cost(table: Floats) -> float:
    """n I + ln C(n, m). The rows must be a domain declared in advance."""
    return information(table) + log_normaliser(*table.shape)


def grid_cost(table: Floats, resolution: int) -> float:
    """The cost under a product prior whose proportions are multiples of 1 / `resolution`.

    The domain and the resolution must be declared in advance.
    """
    m = table.shape[1]
    if resolution < m:
        raise ValueError(f"A resolution of {resolution} cannot cover {m} clusters.")
    shares = np.round(np.cumsum(table.mean(axis=0)) * (resolution - m))
    proportions = (np.diff(shares, prepend=0) + 1) / resolution
    return divergence(table, proportions) + log_binomial(resolution + m - 1, m - 1)


def dirichlet_cost(table: Floats, repeats: Floats | None = None) -> float:
    """The cost of the rows given, when every other value of the domain uses `unseen_row`.

    The domain need not be known. Row i stands for `repeats[i]` values, by default one.
    """
    repeats = np.ones(len(table)) if repeats is None else repeats
    posterior = repeats @ table + CONCENTRATION
    prior = np.full(table.shape[1], CONCENTRATION)
    entropy = float(repeats @ row_entropies(table))
    return max(0.0, _log_beta(prior) - _log_beta(posterior) - entropy)


def unseen_row(table: Floats, repeats: Floats | None = None) -> Floats:
    """The row that `dirichlet_cost` gives, at no charge, to values outside the table."""
    masses = (table.sum(axis=0) if repeats is None else repeats @ table) + CONCENTRATION
    return masses / masses.sum()


def relabelling_discount(table: Floats) -> float:
    """What a hard table saves because its clusters' names do not matter; 0 for a soft one."""
    if not all(((rows == 0) | (rows == 1)).all() for rows in (table[:100], table)):
        return 0.0
    m, used = table.shape[1], int(table.any(axis=0).sum())
    return math.lgamma(m + 1) - math.lgamma(m - used + 1)


def open_table_cost(table: Floats) -> float:
    """The full price of a table over the values seen in training, its cluster count included."""
    return dirichlet_cost(table) - relabelling_discount(table) + count_cost(table.shape[1])


def declared_table_cost(table: Floats) -> float:
    """The full price of a table with a row for every value of a declared domain, and m <= n.

    The prior is an equal mixture of the three above, so the cheapest costs ln 3 more.
    """
    n, m = table.shape
    if m > n:
        raise ValueError(f"A table of {n} values cannot pay for {m} clusters.")
    cheapest = min(type_cost(table), dirichlet_cost(table), grid_cost(table, n))
    return cheapest - relabelling_discount(table) + math.log(3) + math.log(n)


def label_cost(labels: Floats) -> float:
    """The divergence from uniform of `labels[y, cell...]`; at most ln k for each cell."""
    return divergence(labels, 1 / len(labels))


def _log_beta(parameters: Floats) -> float:
    return float(gammaln(parameters).sum() - gammaln(parameters.sum()))
