"""From a limit on a KL divergence to a limit on a mean. Every result is rounded outwards."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

# Covers the rounding error of evaluating a divergence in double precision.
SLACK = 1e-13


def confidence_cost(delta: float) -> float:
    """ln(1 / delta)."""
    if not 0 < delta < 1:
        raise ValueError(f"delta must lie strictly between 0 and 1, not {delta}.")
    return -math.log(delta)


def check_sample_size(sample_size: int) -> None:
    if not (sample_size >= 1 and float(sample_size).is_integer()):
        raise ValueError(f"The sample size must be a positive whole number, not {sample_size}.")


def probability(value: float) -> float:
    """`value`, forgiving an excursion from [0, 1] no larger than rounding causes."""
    if not -1e-9 <= value <= 1 + 1e-9:
        raise ValueError(f"The empirical loss must be scaled to lie in [0, 1], not {value}.")
    return min(max(float(value), 0.0), 1.0)


def first_true(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Bisect for where a monotone condition starts to hold; never too low, at most `high`."""
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def binary_kl(p: float, r: float) -> float:
    """The divergence kl(p || r) between two Bernoulli distributions."""
    if not 0 < r < 1:
        return 0.0 if p == r else math.inf
    ones = p and p * (math.log(p) - math.log(r))
    return ones + (p < 1 and (1 - p) * (math.log1p(-p) - math.log1p(-r)))


def kl_upper(p: float, epsilon: float) -> float:
    """The largest r with kl(p || r) <= epsilon.

    >>> round(kl_upper(0.1, 0.05), 4)
    0.2201
    """
    p, epsilon = probability(p), _radius(epsilon)
    return first_true(lambda r: binary_kl(p, r) > epsilon + SLACK, p, 1.0)


def kl_lower(p: float, epsilon: float) -> float:
    """The smallest r with kl(p || r) <= epsilon."""
    return 1 - kl_upper(1 - p, epsilon)


def worst_mean(frequencies: ArrayLike, values: ArrayLike, epsilon: float) -> float:
    """The largest mean of `values` under any distribution r with KL(frequencies || r) <= epsilon.

    Every v > max(values) gives the upper limit v - exp(E ln(v - values) - epsilon), so an inexact
    search over v only loosens the result.
    """
    p, v = np.asarray(frequencies, float), np.asarray(values, float)
    if p.shape != v.shape or not (p.min() >= 0 and abs(p.sum() - 1) < 1e-9):
        raise ValueError("frequencies must be a distribution with one entry for each value.")
    epsilon, top, span = _radius(epsilon) + SLACK, float(v.max()), float(np.ptp(v))
    if span == 0:
        return top
    p, gaps = p / p.sum(), (top - v) / span

    def exponent(margin: float) -> float:
        return float(p @ np.log1p(gaps / margin)) - epsilon

    def rising(log_margin: float) -> bool:
        margin = math.exp(log_margin)
        return exponent(margin) + math.log(p @ (margin / (margin + gaps))) < 0

    margin = math.exp(first_true(rising, -60.0, 30.0))
    return min(top, top - span * (margin * math.expm1(exponent(margin)) - SLACK))


def _radius(epsilon: float) -> float:
    if not epsilon >= 0:
        raise ValueError(f"A limit on a divergence cannot be {epsilon}.")
    return epsilon
