"""Ids that a fitted ensemble has not seen, placed with everything else held fixed."""

from dataclasses import fields, replace

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.special import log_ndtr, ndtr, softmax

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Observations
from pac_core.models.ensemble.model import (
    Ensemble,
    Posterior,
    score_limits,
    user_thresholds,
    whole_outcomes,
)

N_ROUNDS = 10

# An unseen id's offset is set on this many rows, and moves by no more than this.
MATCHING_ROWS = 5000
LARGEST_SHIFT = 2.0


def with_unbiased_strangers(
    model: Ensemble, data: Observations, rng: np.random.Generator
) -> Ensemble:
    """The ensemble in which an unseen user or item leaves the sample's mean outcome as it is.

    The priors describe the mean id, which is far from the mean rating's id if the popular ones
    differ, and is a guess if there are few.
    """
    codes = data.codes[rng.permutation(len(data))[:MATCHING_ROWS]]

    def mean_outcome(pairs: Integers, scores: Floats) -> float:
        return float((1 - model.cumulative(pairs, scores)).sum()) / len(pairs)

    def shifted(posterior: Posterior, axis: int, target: float) -> Posterior:
        pairs = codes.astype(np.intp)
        pairs[:, axis] = -1
        scores, offsets = model.scores(pairs), posterior.offsets.copy()

        def excess(shift: float) -> float:
            return mean_outcome(pairs, scores + shift) - target

        if excess(-LARGEST_SHIFT) < 0 < excess(LARGEST_SHIFT):  # Not so if all outcomes are equal.
            offsets[-1] += brentq(excess, -LARGEST_SHIFT, LARGEST_SHIFT, xtol=1e-3)
        return replace(posterior, offsets=offsets)

    # Only one of the two may make up for the fit's own bias, or a pair of them would do so twice.
    users = shifted(model.users, 0, float(data.outcomes.mean()))
    items = shifted(model.items, 1, mean_outcome(codes, model.scores(codes)))
    return replace(model, users=users, items=items)


def with_newcomers(
    model: Ensemble, users: Integers, items: Integers, outcomes: Numbers
) -> Ensemble:
    """The ensemble with rows for `users`, numbered from 0, just before the row for unseen users.

    That row is their prior, and their posterior is found by mean-field updates.
    """
    n, known = int(users.max()) + 1, model.users
    ratings = whole_outcomes(outcomes, np.random.default_rng(0))
    pooled = np.diff(ndtr(model.thresholds[-1].astype(float)), prepend=0, append=1)
    thresholds = user_thresholds(users, ratings, n, pooled)
    limits = score_limits(thresholds, users, ratings)
    noise_variances = known.noise[-1] * model.items.noise[items] + model.items.variances[items]
    weighted_sum = csr_array((1 / noise_variances, (users, np.arange(len(users)))))
    # A single kept sweep leaves no variance to measure, and a newcomer then keeps the prior offset.
    variances = known.variances[-1] / (1 + known.variances[-1] * weighted_sum.sum(axis=1))

    rated, places = np.unique(items, return_inverse=True)
    effects = np.moveaxis(model.effects(rated), 0, -1)
    priors = np.maximum(known.memberships[-1].astype(float), 1e-6)
    memberships = np.repeat(priors[..., None], n, axis=-1)
    shifts = np.zeros((len(priors), n))
    for stage, shift in enumerate(shifts):
        parts = list(zip(priors[stage], memberships[stage], effects[stage], strict=True))
        scores = known.offsets[-1] + model.items.offsets[items]
        scores = scores + sum((prior @ effect)[places] for prior, _, effect in parts)
        for _ in range(N_ROUNDS):
            residuals = _truncated_shift(scores, np.sqrt(noise_variances), *limits)
            noisy = scores + residuals
            residuals += shift[users]
            shift[:] = variances * (weighted_sum @ residuals)
            residuals -= shift[users]
            for prior, probabilities, effect in parts:
                by_cluster = effect[:, places]
                residuals += (probabilities[:, users] * by_cluster).sum(axis=0)
                misfit = (residuals - by_cluster) ** 2 @ weighted_sum.T / 2
                probabilities[:] = softmax(np.log(prior)[:, None] - misfit, axis=0)
                residuals -= (probabilities[:, users] * by_cluster).sum(axis=0)
            scores = noisy - residuals

    offsets, noise = known.offsets[-1] + shifts.mean(axis=0), np.full(n, known.noise[-1])
    new = Posterior(np.moveaxis(memberships, -1, 0), offsets, variances, noise)
    joined = (
        np.insert(getattr(known, field.name), -1, getattr(new, field.name), axis=0)
        for field in fields(Posterior)
    )
    thresholds = np.insert(model.thresholds, -1, thresholds, axis=0)
    return replace(model, users=Posterior(*joined), thresholds=thresholds)


def _truncated_shift(means: Floats, spreads: Floats, lows: Floats, highs: Floats) -> Floats:
    """How far a normal's mean moves when it is confined between the limits."""
    low, high = (lows - means) / spreads, (highs - means) / spreads
    # Mirrored into the lower tail, where small probabilities keep their precision.
    sign = np.where(low > 0, -1, 1)
    low, high = np.sort([sign * low, sign * high], axis=0)
    log_mass = log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
    at_low, at_high = (np.exp(-(limit**2) / 2 - log_mass) for limit in (low, high))
    return sign * spreads * (at_low - at_high) / np.sqrt(2 * np.pi)
