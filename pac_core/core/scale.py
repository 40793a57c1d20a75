"""The few levels on which a numeric target is modelled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

import numpy as np
import pandas as pd

from pac_core.core.arrays import Floats
from pac_core.core.information import count_cost, integer_cost

STEPS = ("1", "2", "2.5", "5")
MAX_LEVELS = 25
FEW_VALUES = 12

# A value that occurs this often is no accident of measurement.
RECURRING = 5

# Even levels are too coarse when the middle 80% of the targets span fewer steps than this.
FEWEST_STEPS = 4
N_QUANTILES, N_EVEN = 17, 9

# Beyond these a squared error, or its inverse, leaves the range of floating point.
LARGEST, SMALLEST_SPAN = 1e100, 1e-100


@dataclass(frozen=True)
class Scale:
    """Increasing `levels`, and the nats it costs to pick them after seeing the data.

    Half the prior is on round scales: a step of 1, 2, 2.5 or 5 times a power of ten, a first level
    that is a multiple of it, and any number of levels. Any other scale pays for every bit.
    """

    levels: Floats
    cost: float

    @classmethod
    def covering(cls, targets: Floats, fine: bool = False) -> "Scale":
        """The coarsest round scale that holds every target, else the finest that spans them.

        `fine` asks for the finest in any case, for labels that are means and not medians. Targets
        with a long tail get levels at their quantiles.
        """
        values = np.unique(targets).astype(float)
        if not np.abs(values).max() < LARGEST:
            raise ValueError(f"Targets must be finite and smaller than {LARGEST:g}.")
        if len(values) == 1:
            return cls.spelt_out(values)
        scales = list(_round_scales(values[0], values[-1]))
        exact = next((scale for scale in scales if scale._holds(values)), None)
        if exact:
            return scales[-1] if fine else exact
        low, high = np.quantile(targets, [0.1, 0.9])
        if high - low >= FEWEST_STEPS * np.diff(scales[-1].levels)[0]:
            return scales[-1]
        quantiles = np.quantile(targets, np.linspace(0, 1, N_QUANTILES), method="nearest")
        return cls.spelt_out(np.union1d(quantiles, np.linspace(values[0], values[-1], N_EVEN)))

    @classmethod
    def spelt_out(cls, levels: Floats) -> "Scale":
        return cls(levels, (1 + 64 * len(levels)) * math.log(2) + count_cost(len(levels)))

    def or_own_values(self, targets: Floats) -> "Scale":
        """The targets' own values if they are two, or few and off this scale; otherwise this."""
        if len(pd.unique(targets[:1000])) > FEW_VALUES:
            return self
        values = np.sort(pd.unique(targets))
        is_better = len(values) == 2 or (len(values) <= FEW_VALUES and not self._holds(values))
        return self.spelt_out(values) if is_better else self

    def are_between(self, targets: Floats) -> np.ndarray:
        places = self.positions(targets)
        return np.abs(places - places.round()) > 1e-6

    def with_recurring(self, targets: Floats) -> "Scale":
        """This scale, with a level for each value that recurs between its own, if those are few."""
        values, counts = np.unique(targets[self.are_between(targets)], return_counts=True)
        values = values[counts >= RECURRING]
        is_worth_it = 0 < len(values) <= MAX_LEVELS
        return self.spelt_out(np.union1d(self.levels, values)) if is_worth_it else self

    def positions(self, targets: Floats) -> Floats:
        """Where each target lies, from 0 at the first level; those outside go to the ends."""
        return np.interp(targets, self.levels, np.arange(len(self.levels)))

    def _holds(self, values: Floats) -> bool:
        if len(values) > 10 * MAX_LEVELS:
            return False
        return bool(not self.are_between(values).any() and np.ptp(self.positions(values)) > 0.5)


def _round_scales(low: float, high: float) -> Iterator[Scale]:
    """The round scales from `low` to `high`, coarsest first, until they have too many levels."""
    span = max(high - low, 1e-12 * max(abs(low), abs(high)), SMALLEST_SPAN)
    for exponent in count(math.ceil(math.log10(span)), -1):
        for mantissa in reversed(STEPS):
            step = Decimal(mantissa).scaleb(exponent)
            first = math.floor(low / float(step) + 1e-6)
            last = max(math.ceil(high / float(step) - 1e-6), first + 1)
            if last - first >= MAX_LEVELS or float(step) * MAX_LEVELS < span:
                return
            cost = integer_cost(exponent) + integer_cost(first) + count_cost(last - first)
            levels = np.array([float(step * i) for i in range(first, last + 1)])
            yield Scale(levels, math.log(2 * len(STEPS)) + cost)
