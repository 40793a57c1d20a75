"""The evenly spaced levels on which a numeric target is modelled."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

import numpy as np

from pac_core.arrays import Floats
from pac_core.bounds.costs import count_cost, integer_cost

STEPS = ("1", "2", "2.5", "5")
MAX_LEVELS = 25

# Beyond these a squared error, or its inverse, leaves the range of floating point.
LARGEST, SMALLEST_SPAN = 1e100, 1e-100


@dataclass(frozen=True)
class Scale:
    """Round, evenly spaced `levels`, and the nats it costs to pick them after seeing the data.

    The prior covers every scale of this form: a step of 1, 2, 2.5 or 5 times a power of ten, a
    first level that is a multiple of the step, and any number of levels.
    """

    levels: Floats
    cost: float

    @classmethod
    def covering(cls, targets: Floats, fine: bool = False) -> "Scale":
        """The coarsest scale that holds every target exactly, else the finest that spans them.

        `fine` asks for the finest in any case, for labels that are means and not medians.
        """
        values = np.unique(targets).astype(float)
        low, high = values[0], values[-1]
        size = max(abs(low), abs(high))
        if not size < LARGEST:
            raise ValueError(f"Targets must be finite and smaller than {LARGEST:g}.")
        if low == high:
            return cls(values, 64 * math.log(2))
        span = max(high - low, 1e-12 * size, SMALLEST_SPAN)
        finest = None
        for exponent in count(math.ceil(math.log10(span)), -1):
            for mantissa in reversed(STEPS):
                step = Decimal(mantissa).scaleb(exponent)
                multiples = values / float(step)
                first, last = math.floor(multiples[0] + 1e-6), math.ceil(multiples[-1] - 1e-6)
                if finest and (last - first >= MAX_LEVELS or float(step) * MAX_LEVELS < span):
                    return finest
                last = max(last, first + 1)
                finest = cls(
                    np.array([float(step * i) for i in range(first, last + 1)]),
                    math.log(len(STEPS))
                    + integer_cost(exponent)
                    + integer_cost(first)
                    + count_cost(last - first),
                )
                exact = np.abs(multiples - multiples.round()).max() < 1e-6
                if exact and not fine and float(step) <= span * (1 + 1e-6):
                    return finest
        raise AssertionError("The steps shrink until there are too many levels.")

    def positions(self, targets: Floats) -> Floats:
        """Where each target lies, from 0 at the first level; those outside go to the ends."""
        return np.interp(targets, self.levels, np.arange(len(self.levels)))
