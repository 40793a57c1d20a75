"""The general bounds of the thesis's chapter 3, for a loss in [0, 1] and an i.i.d. sample.

Each holds with probability at least 1 - delta. `empirical` is the loss on the sample, and `cost`
is -ln P(h) for a prior P chosen before the sample. Bounds on a loss are capped at 1.
"""

import math

import numpy as np
from scipy.special import entr

from pac_core.bounds.inversion import check_sample_size, confidence_cost, kl_upper, probability
from pac_core.core.arrays import Floats


def radius(cost: float, sample_size: int, delta: float) -> float:
    """(cost + ln(1 / delta)) / N, the right-hand side of every bound in kl form."""
    check_sample_size(sample_size)
    if not cost >= 0:
        raise ValueError(f"A cost in nats cannot be {cost}.")
    return (cost + confidence_cost(delta)) / sample_size


def pinsker_upper(empirical: float, epsilon: float) -> float:
    """The square-root relaxation of `kl_upper`."""
    return min(1.0, probability(empirical) + math.sqrt(epsilon / 2))


def occam(empirical: float, cost: float, sample_size: int, delta: float = 0.05) -> float:
    """Occam's razor, equation (3.17)."""
    return pinsker_upper(empirical, radius(cost, sample_size, delta))


def occam_kl(empirical: float, cost: float, sample_size: int, delta: float = 0.05) -> float:
    """Occam's razor in kl form, equation (3.24). Only this upper side holds at delta.

    With cost ln J it is the hold-out bound for the best of J predictors.
    """
    return kl_upper(empirical, radius(cost, sample_size, delta))


def occam_fast_rate(empirical: float, cost: float, sample_size: int, delta: float = 0.05) -> float:
    """The relaxation (3.25) of `occam_kl`, which shrinks as 1 / N when the loss is small."""
    p, epsilon = probability(empirical), radius(cost, sample_size, delta)
    return min(1.0, p + math.sqrt(2 * p * epsilon) + 2 * epsilon)


def occam_randomised(
    empirical: float, posterior: Floats, prior: Floats, sample_size: int, delta: float = 0.05
) -> float:
    """Equation (3.28), for a predictor drawn from `posterior` over a countable class."""
    posterior, prior = np.asarray(posterior, float), np.asarray(prior, float)
    if prior.min() < 0 or prior.sum() > 1 + 1e-9 or abs(posterior.sum() - 1) > 1e-9:
        raise ValueError("The posterior must sum to 1, and the prior to at most 1.")
    drawn = posterior > 0
    with np.errstate(divide="ignore"):
        cost = -float(posterior[drawn] @ np.log(prior[drawn]))
    return occam_kl(empirical, cost, sample_size, delta)


def decision_tree(
    empirical: float, depth: int, n_splits: int, sample_size: int, delta: float = 0.05
) -> float:
    """Equation (3.21), for a complete binary tree with binary labels and any depth.

    Each inner node picks one of `n_splits` tests. The thesis's formula is the case of 1, a tree
    whose tests are fixed in advance.
    """
    leaves = 2.0 ** min(depth, 1000)
    cost = math.log(2) * (leaves + depth + 1) + (leaves - 1) * math.log(n_splits)
    return occam(empirical, cost, sample_size, delta)


def vc(empirical: float, dimension: int, sample_size: int, delta: float = 0.05) -> float:
    """Equation (3.16), for the zero-one loss and a class of that VC dimension."""
    return _vc(empirical, dimension, 0.0, sample_size, delta)


def vc_union(empirical: float, dimension: int, sample_size: int, delta: float = 0.05) -> float:
    """Equation (3.23): `vc` for classes of every dimension at once, weighted 2^-dimension."""
    return _vc(empirical, dimension, dimension * math.log(2), sample_size, delta)


def _vc(empirical: float, dimension: int, cost: float, sample_size: int, delta: float) -> float:
    if dimension < 1:
        raise ValueError(f"The VC dimension must be at least 1, not {dimension}.")
    epsilon = radius(cost + math.log(2), sample_size, delta)
    if dimension > 2 * sample_size:  # Sauer's lemma does not apply.
        return 1.0
    epsilon += dimension * math.log(2 * math.e * sample_size / dimension) / sample_size
    return min(1.0, probability(empirical) + math.sqrt(8 * epsilon))


def pac_bayes_radius(divergence: float, sample_size: int, delta: float = 0.05) -> float:
    """The right-hand side of (3.31), where `divergence` is KL(Q || P)."""
    return radius(divergence, sample_size, delta) + math.log(4 * sample_size) / (2 * sample_size)


def pac_bayes(empirical: float, divergence: float, sample_size: int, delta: float = 0.05) -> float:
    """Theorem 3.5: the Gibbs predictor's loss, for every posterior Q at once."""
    return kl_upper(empirical, pac_bayes_radius(divergence, sample_size, delta))


def pac_bayes_density(
    divergence: float, n_outcomes: int, sample_size: int, delta: float = 0.05
) -> float:
    """Theorem 3.6: a limit on KL(empirical || true) for a statistic with `n_outcomes` values."""
    types = (n_outcomes - 1) * math.log(sample_size + 1)
    return radius(divergence, sample_size, delta) + types / sample_size


def empirical_divergence(n_outcomes: int, sample_size: int, delta: float = 0.05) -> float:
    """Theorem 3.8: a limit on KL(empirical || true) for one fixed statistic."""
    return pac_bayes_density(0.0, n_outcomes, sample_size, delta)


def smoothed(frequencies: Floats, epsilon: float) -> Floats:
    """The estimate (3.46), with Theorem 3.9's amount of smoothing."""
    spread = math.sqrt(epsilon / 2)
    return (np.asarray(frequencies) + spread / len(frequencies)) / (1 + spread)


def smoothed_log_loss(frequencies: Floats, epsilon: float) -> tuple[float, float]:
    """Theorem 3.9: the limits (3.49) and (3.48) on the true log loss of `smoothed`.

    They hold whenever KL(frequencies || true) <= epsilon.
    """
    entropy, spread = float(entr(frequencies).sum()), math.sqrt(epsilon / 2)
    width = spread * math.log(len(frequencies) * (1 + spread) / spread) if spread else 0.0
    return max(0.0, entropy - width), entropy + width + math.log1p(spread)
