"""Ids that a fitted ensemble has not seen, placed from those that it has."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import scipy  # Its optimiser is slow to import, and loads on first use.

from pac_core.core.arrays import Floats, Integers
from pac_core.core.linear_algebra import ridge_regression
from pac_core.core.observations import Observations
from pac_core.models.ensemble.model import Ensemble, Posterior

# An unseen id's offset is set on this many rows, and moves by no more than this.
MATCHING_ROWS = 5000
LARGEST_SHIFT = 2.0

# So many ids show how ids differ, and so many ratings half reveal an id.
TYPICAL_IDS = 2000
REVEALING_RATINGS = 10


def typical_ids(posterior: Posterior) -> Integers:
    rated = np.flatnonzero(posterior.counts)
    return rated[:: len(rated) // TYPICAL_IDS + 1]


def trust(counts: Integers) -> Floats:
    """About how much of what is known of an id comes from its own ratings."""
    return (counts / (counts + REVEALING_RATINGS)).astype(np.float32)


def with_described(model: Ensemble, attributes: Mapping[int, Floats]) -> Ensemble:
    """The ensemble in which an id with no ratings differs from an unseen one by its attributes.

    The priors cannot say how, as they also lean on who rated what.
    """
    parts = [model.users, model.items]
    for axis, table in attributes.items():
        rated = np.flatnonzero(parts[axis].counts)
        others = np.setdiff1d(np.flatnonzero(table.any(axis=1)), rated)
        if len(others):
            rows, weights = parts[axis].take(rated).rows(), trust(parts[axis].counts[rated])
            rows[:, -1] += model.link.leanings(rated) if axis == 0 else 0
            expected = ridge_regression(table[rated], rows, weights)
            steps = expected(table[others]) - expected(table[-1:])
            parts[axis] = parts[axis].with_rows(others, parts[axis].take(others).moved(steps))
    return replace(model, users=parts[0], items=parts[1])


def with_unbiased_strangers(
    model: Ensemble, data: Observations, rng: np.random.Generator
) -> Ensemble:
    """The ensemble in which an unseen user or item leaves the sample's mean outcome as it is.

    The priors describe the mean id, which is far from the mean rating's id if the popular ones
    differ, and is a guess if there are few.
    """
    codes = data.codes[rng.choice(len(data), min(len(data), MATCHING_ROWS), replace=False)]
    outcomes = np.arange(data.n_outcomes, dtype=float)

    def mean_outcome(pairs: Integers, scores: Floats) -> float:
        return float(model.means(pairs[:, 0], scores, model.spreads(*pairs.T), outcomes).mean())

    def shifted(posterior: Posterior, axis: int, target: float) -> Posterior:
        pairs = codes.astype(np.intp)
        pairs[:, axis] = -1
        scores, offsets = model.scores(pairs), posterior.offsets.copy()

        def excess(shift: float) -> float:
            return mean_outcome(pairs, scores + shift) - target

        if excess(-LARGEST_SHIFT) < 0 < excess(LARGEST_SHIFT):  # Not so if all outcomes are equal.
            offsets[-1] += scipy.optimize.brentq(excess, -LARGEST_SHIFT, LARGEST_SHIFT, xtol=1e-3)
        return replace(posterior, offsets=offsets)

    # Only one of the two may make up for the fit's own bias, or a pair of them would do so twice.
    users = shifted(model.users, 0, float(data.outcomes.mean()))
    items = shifted(model.items, 1, mean_outcome(codes, model.scores(codes)))
    return replace(model, users=users, items=items)
