"""A certificate for any predictor at all, from its losses on data it has never seen."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from pac_core.bounds.certificate import HOLD_OUT, Certificate
from pac_core.bounds.inversion import SLACK, confidence_cost, first_true

# Stakes are set for standard deviations from the largest possible down to 1/64 of it, and for
# losses that are nearly all equal.
STAKE_MULTIPLES = 2.0 ** np.arange(7)


def holdout_certificate(
    losses: ArrayLike,
    maximum: float,
    delta: float = 0.05,
    *,
    n_candidates: int = 1,
    loss: str = "given",
    constant_loss: float | None = None,
) -> Certificate:
    """Bound the expected loss of a predictor from its `losses` on held-out observations.

    `maximum` is the largest loss possible, not the largest seen. If these observations chose
    between several predictors, `n_candidates` counts them all. The bound adapts to the losses'
    variance: it bets against each candidate mean, and keeps those that the bets fail to refute.

    >>> round(holdout_certificate([0.0, 1.0] * 5000, maximum=4).bound, 2)
    0.51
    """
    losses = np.asarray(losses, float)
    if losses.ndim != 1 or len(losses) == 0:
        raise ValueError("losses must hold one number for each held-out observation.")
    if not (math.isfinite(maximum) and 0 <= losses.min() <= losses.max() <= maximum * (1 + SLACK)):
        raise ValueError(f"Every loss must lie between 0 and the finite maximum, {maximum}.")
    if n_candidates < 1:
        raise ValueError(f"n_candidates must be at least 1, not {n_candidates}.")
    terms = {"confidence": confidence_cost(delta)}
    if n_candidates > 1:
        terms["choice of predictor"] = math.log(n_candidates)
    threshold = math.fsum(terms.values())

    values, counts = np.unique(np.minimum(losses / (maximum or 1), 1), return_counts=True)
    stakes = math.sqrt(8 * threshold / len(losses)) * STAKE_MULTIPLES
    stakes = np.append(stakes[stakes < 0.9], 0.99)

    def refuted(mean: float) -> bool:
        returns = (mean - values) / max(1 - mean, SLACK)
        log_wealth = [counts @ np.log1p(stake * returns) for stake in stakes]
        return bool(logsumexp(log_wealth) - math.log(len(stakes)) > threshold + 1e-9)

    empirical = float(losses.mean())
    return Certificate(
        bound=maximum * first_true(refuted, min(1.0, empirical / (maximum or 1)), 1.0),
        empirical=empirical,
        maximum=float(maximum),
        loss=loss,
        predictor="given",
        method=HOLD_OUT,
        sample_size=len(losses),
        delta=delta,
        delta_spent={HOLD_OUT: delta},
        terms=terms,
        constant_loss=constant_loss,
    ).assuming("These observations were set aside at random, and the predictor never saw them.")
