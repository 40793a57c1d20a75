"""The thesis's bounds for clusterings, as printed, for a loss in [0, 1] and declared domains."""

import math
from collections.abc import Sequence

from pac_core.bounds.costs import log_binomial
from pac_core.bounds.general import occam_kl, pac_bayes, pac_bayes_radius, pinsker_upper


def grid_divergence(
    information: float, n_values: Sequence[int], n_clusters: Sequence[int], n_labels: int
) -> float:
    """Equation (4.11). `information` is the tables' summed n I(X; C).

    The printed constant is proved for m <= n and n != 2; a table of two rows pays ln(5/4) more.
    """
    cost = information + math.prod(n_clusters) * math.log(n_labels)
    for n, m in zip(n_values, n_clusters, strict=True):
        if not 1 <= m <= n:
            raise ValueError(f"Bound (4.6) needs between 1 and {n} clusters, not {m}.")
        cost += m * math.log(n) + (n == 2) * math.log(5 / 4)
    return cost


def grid_bound(empirical: float, divergence: float, sample_size: int, delta: float = 0.05) -> float:
    """Equation (4.6), given `grid_divergence`."""
    return pac_bayes(empirical, divergence, sample_size, delta)


def grid_bound_explicit(
    empirical: float, divergence: float, sample_size: int, delta: float = 0.05
) -> float:
    """Equation (4.7), the square-root form of (4.6)."""
    return pinsker_upper(empirical, pac_bayes_radius(divergence, sample_size, delta))


def direct_bound(
    empirical: float,
    information: float,
    n_values: int,
    n_labels: int,
    sample_size: int,
    delta: float = 0.05,
) -> float:
    """The first line of (5.4), for a rule q(y|x) whose n I(X; Y) is `information`."""
    return pac_bayes(empirical, information + _direct_cost(n_values, n_labels), sample_size, delta)


def direct_occam_bound(
    empirical: float,
    entropy: float,
    n_values: int,
    n_labels: int,
    sample_size: int,
    delta: float = 0.05,
) -> float:
    """Equation (5.5): Occam's (3.24) under the same prior. `entropy` is n H(mean row)."""
    return occam_kl(empirical, entropy + _direct_cost(n_values, n_labels), sample_size, delta)


def _direct_cost(n_values: int, n_labels: int) -> float:
    return log_binomial(n_values + n_labels - 1, n_labels - 1) + math.lgamma(n_labels + 1)
