"""Certificates for any predictors at all, from their losses on data they have never seen."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, logsumexp

from pac_core.bounds.certificate import BINOMIAL, HOLD_OUT, UNSEEN, Certificate
from pac_core.bounds.inversion import SLACK, confidence_cost, first_true
from pac_core.core.arrays import Floats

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
    weights: ArrayLike | None = None,
) -> Certificate:
    """Bound the expected loss of a predictor from its losses on held-out observations.

    The bound adapts to the losses' variance: it bets against each candidate mean, and keeps those
    that the bets fail to refute.

    Parameters
    ----------
    losses : array-like of shape (n_observations,)
        The loss on each observation. They must be set aside at random, and unseen by the fit.
    maximum : float
        The largest loss possible, not the largest seen.
    delta : float, default=0.05
        The probability that the guarantee fails. Fix it in advance.
    n_candidates : int, default=1
        If these observations chose between several predictors, the number of them all.
    loss : str, default="given"
        The loss's name. Without `weights`, "zero_one" gives the exact binomial bound instead.
    constant_loss : float or None, default=None
        A constant prediction's loss, for the verdict to compare the bound with.
    weights : array-like of shape (n_observations,), default=None
        A number from 0 to 1 for each loss. The bound is then on the weighted mean.

    Returns
    -------
    Certificate
        The bound, with what it covers and assumes.

    Raises
    ------
    ValueError
        If a loss is not between 0 and `maximum`, or for the binomial bound is neither of the two.

    Examples
    --------
    >>> round(holdout_certificate([0.0, 1.0] * 5000, maximum=4).bound, 2)
    0.51
    >>> round(holdout_certificate([0] * 100, maximum=1, loss="zero_one").bound, 4)
    0.0295
    """
    losses = _checked(losses, maximum)
    if n_candidates < 1:
        raise ValueError(f"n_candidates must be at least 1, not {n_candidates}.")
    terms = {"confidence": confidence_cost(delta)}
    if n_candidates > 1:
        terms["choice of predictor"] = math.log(n_candidates)
    shares = np.ones(len(losses)) if weights is None else np.asarray(weights, float)
    if shares.shape != losses.shape or not (shares.min() >= 0 and 0 < shares.max() <= 1):
        raise ValueError("weights must hold a number from 0 to 1 for each loss, and not only 0.")
    scaled, cost = np.minimum(losses / (maximum or 1), 1), math.fsum(terms.values())
    method = BINOMIAL if loss == "zero_one" and weights is None else HOLD_OUT
    bound = _binomial(scaled, cost) if method == BINOMIAL else _betting(scaled, shares, cost)
    return Certificate(
        bound=maximum * bound,
        empirical=float(np.average(losses, weights=shares)),
        maximum=float(maximum),
        loss=loss,
        predictor="given",
        method=method,
        sample_size=len(losses),
        delta=delta,
        delta_spent={method: delta},
        terms=terms,
        constant_loss=constant_loss,
    ).assuming(UNSEEN)


def compare_certificate(
    losses_a: ArrayLike,
    losses_b: ArrayLike,
    maximum: float,
    delta: float = 0.05,
    *,
    n_candidates: int = 1,
    loss: str = "given",
) -> Certificate:
    """Bound A's expected loss minus B's, from their losses on the same held-out observations.

    Errors that both make cancel, so it is far tighter than two certificates.

    Parameters
    ----------
    losses_a : array-like of shape (n_observations,)
        A's loss on each observation. They must be set aside at random, and unseen by both fits.
    losses_b : array-like of shape (n_observations,)
        B's loss on the same observations, in the same order.
    maximum : float
        The largest loss possible, not the largest seen.
    delta : float, default=0.05
        The probability that the guarantee fails. Fix it in advance.
    n_candidates : int, default=1
        If these observations chose between several comparisons, the number of them all.
    loss : str, default="given"
        The loss's name, which changes only the wording.

    Returns
    -------
    Certificate
        A bound below 0 proves A the better.

    Raises
    ------
    ValueError
        If the lengths differ, or a loss is not between 0 and `maximum`.

    Examples
    --------
    >>> compare_certificate([0, 0, 1, 0] * 100, [0, 1, 1, 0] * 100, maximum=1).bound < 0
    True
    """
    a, b = _checked(losses_a, maximum), _checked(losses_b, maximum)
    if len(a) != len(b):
        raise ValueError(f"Both need a loss for each observation, but have {len(a)} and {len(b)}.")
    shifted = holdout_certificate(
        (a - b + maximum).clip(0), 2 * maximum, delta, n_candidates=n_candidates
    )
    return replace(
        shifted,
        bound=shifted.bound - maximum,
        empirical=float((a - b).mean()),
        maximum=float(maximum),
        loss=loss,
        predictor="difference",
    )


def _checked(losses: ArrayLike, maximum: float) -> Floats:
    losses = np.asarray(losses, float)
    if losses.ndim != 1 or len(losses) == 0:
        raise ValueError("losses must hold one number for each held-out observation.")
    if not (math.isfinite(maximum) and 0 <= losses.min() <= losses.max() <= maximum * (1 + SLACK)):
        raise ValueError(f"Every loss must lie between 0 and the finite maximum, {maximum}.")
    return losses


def _betting(losses: Floats, weights: Floats, cost: float) -> float:
    # A complex number holds the pair, which sorts far faster than rows do.
    pairs, counts = np.unique(losses + 1j * weights, return_counts=True)
    stakes = math.sqrt(8 * cost / len(losses)) * STAKE_MULTIPLES
    stakes = np.append(stakes[stakes < 0.9], 0.99)

    def refuted(mean: float) -> bool:
        returns = pairs.imag * (mean - pairs.real) / max(1 - mean, SLACK)
        log_wealth = [counts @ np.log1p(stake * returns) for stake in stakes]
        return bool(logsumexp(log_wealth) - math.log(len(stakes)) > cost + 1e-9)

    return first_true(refuted, min(1.0, float(np.average(losses, weights=weights))), 1.0)


def _binomial(losses: Floats, cost: float) -> float:
    """Clopper-Pearson."""
    if not np.isin(losses, (0, 1)).all():
        raise ValueError("A zero_one loss is 0 or the maximum; give any other loss another name.")
    errors = int(losses.sum())
    level = math.exp(-cost) * (1 - 1e-10)
    return first_true(lambda rate: bdtr(errors, len(losses), rate) < level, 0.0, 1.0)
