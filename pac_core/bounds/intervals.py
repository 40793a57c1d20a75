"""Prediction intervals whose coverage is certified on held-out targets.

The intervals are nested: each leaves out a share `tail` of the predicted distribution on either
side. A target's depth is the largest `tail` whose interval still holds it. Targets and limits are
positions on the scale, where level j is at j.
"""

import numpy as np
from scipy.special import bdtrc

from pac_core.bounds.inversion import confidence_cost
from pac_core.core.arrays import Floats, Numbers

# The depth of a target beyond the scale, which only the whole line holds.
OUTSIDE = -1.0

ROUNDING = 1e-9


def depths(probabilities: Floats, positions: Numbers, smooth: bool) -> Floats:
    """`smooth` is for targets that lie between the levels, as the limits then may."""
    last = probabilities.shape[1] - 1
    return np.minimum(
        _share_below(probabilities, positions, smooth),
        _share_below(probabilities[:, ::-1], last - positions, smooth),
    )


def certified_tail(held_out_depths: Floats, coverage: float, delta: float) -> float:
    """The largest tail whose intervals, with probability 1 - delta, have that `coverage`."""
    confidence_cost(delta)
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie strictly between 0 and 1, not {coverage}.")
    n = len(held_out_depths)
    enough = np.flatnonzero(bdtrc(np.arange(n), n, coverage) <= delta)
    if len(enough) == 0:
        return OUTSIDE
    return min(0.5, float(np.sort(held_out_depths)[::-1][enough[0]]))


def limits(probabilities: Floats, tail: float, smooth: bool) -> tuple[Floats, Floats]:
    last, tail = probabilities.shape[1] - 1, tail - ROUNDING
    low, from_top = (quantile(p, tail, smooth) for p in (probabilities, probabilities[:, ::-1]))
    return low, last - from_top


def quantile(probabilities: Floats, share: float, smooth: bool) -> Floats:
    """The first position with that share of each distribution at or below it."""
    running = _running(probabilities, smooth)
    above = np.minimum((running < share).sum(axis=1), probabilities.shape[1] - 1)
    if not smooth:
        return above
    rows = np.arange(len(probabilities))
    high, low = running[rows, above], running[rows, np.maximum(above - 1, 0)]
    excess = np.divide(high - share, high - low, np.zeros(len(rows)), where=high > low)
    return above - excess.clip(0)


def _running(probabilities: Floats, smooth: bool) -> Floats:
    """Smoothly, half of a level's chance lies on either side of it."""
    running = probabilities.cumsum(axis=1)
    return running - probabilities / 2 if smooth else running


def _share_below(probabilities: Floats, positions: Numbers, smooth: bool) -> Floats:
    running, rows = _running(probabilities, smooth), np.arange(len(probabilities))
    below = np.floor(positions).astype(int)
    above = np.minimum(below + 1, probabilities.shape[1] - 1)
    low, high = running[rows, below], running[rows, above]
    return low + smooth * (positions - below) * (high - low)
