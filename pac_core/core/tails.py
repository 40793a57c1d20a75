"""Targets with outliers or a long tail: how a fit weighs them, and when no bound can be given."""

import math
from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats

# In spreads from the centre: where the bulk ends, and how far a target must lie to be an outlier.
BULK, FAR = 2, 8
FAR_LEVELS = 6

CONCAVITY = 1 / 3

# Beyond this many targets, a thinned sample of them tells as much.
ENOUGH = 200_000

# A loss whose tail falls no faster than x^-1 has no mean; the rest is for the estimate's error.
LEAST_TAIL_INDEX = 1.25
FEWEST_IN_TAIL, USUAL_IN_TAIL = 4, 10

# The share of all the loss that the three largest targets then have.
HEAVY = 0.4


@dataclass(frozen=True)
class Bulk:
    """The median target, and the upper quartile of the other values' distances from it."""

    centre: float
    spread: float

    @classmethod
    def of(cls, y: Floats) -> "Bulk":
        y = y[:: len(y) // ENOUGH + 1]
        centre = float(np.quantile(y, 0.5, method="nearest"))
        distances = np.abs(y[y != centre] - centre)
        spread = np.quantile(distances, 0.75, method="lower") if len(distances) else math.inf
        return cls(centre, float(spread))

    def holds(self, values: Floats, spreads: float = BULK) -> np.ndarray:
        return np.abs(values - self.centre) <= spreads * self.spread

    def far_levels(self, far: Floats) -> Floats:
        """A few of these targets beyond the bulk, which reach both its ends."""
        sides = [side for side in (far[far < self.centre], far[far > self.centre]) if len(side)]
        shares = np.append(1 - 3.0 ** -np.arange(FAR_LEVELS // len(sides) - 1), 1)
        return np.concatenate(
            [
                np.quantile(side, shares if side[0] > self.centre else 1 - shares, method="nearest")
                for side in sides
            ]
        )

    def compressed(self, levels: Floats, near: Floats) -> Floats:
        """The `levels` in the same order, with those beyond the `near` ones half a spread apart."""
        first, last = np.searchsorted(levels, near[[0, -1]])
        places = np.arange(len(levels))
        within = places.clip(first, last)
        return levels[within] + (places - within) * self.spread / 2

    def concave(self, levels: Floats) -> Floats:
        """Levels from 0 up, of which whether a target is above 0 counts for more than how far."""
        unit = min(self.spread, levels[-1])
        return unit * (levels / unit) ** CONCAVITY


def has_heavy_tail(y: Floats, power: int) -> bool:
    """Whether errors to this power have, by Hill's estimate, more of a tail than a sample shows."""
    distances = np.abs(y - np.median(y[:: len(y) // ENOUGH + 1]))
    distances = distances[distances > 0]
    k = max(round(math.sqrt(len(distances))), min(len(distances) // 3, USUAL_IN_TAIL))
    if k < FEWEST_IN_TAIL:
        return False
    top = np.sort(np.partition(distances, -k - 1)[-k - 1 :]) / distances.max()
    if len(np.unique(top)) < k / 2:  # Ties at the top are a ceiling, or a code such as 999.
        return False
    # The estimate runs high on a mild skew, so the largest errors must also weigh a lot.
    weight = (top[-3:] ** power).sum() / ((distances / distances.max()) ** power).sum()
    return bool(power * np.log(top[1:] / top[0]).mean() * LEAST_TAIL_INDEX > 1 and weight > HEAVY)
