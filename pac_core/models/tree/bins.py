"""How a fitted tree turns a column's values into its leaf's inputs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.core import columns
from pac_core.core.arrays import Floats

# Keeps the logarithmic bins of positive and negative numbers apart.
SIGN_OFFSET = 2.0**20


@dataclass(frozen=True)
class Intervals:
    """Numbers or times in the bins 0, 1, ... between `cuts`. A cut belongs to the bin below it."""

    kind: columns.Kind
    cuts: Floats

    def __call__(self, column: pd.Series) -> Floats:
        numbers = columns.as_numbers(column, self.kind)
        return np.where(np.isnan(numbers), np.nan, np.searchsorted(self.cuts, numbers))

    def ends(self, bins: Floats) -> Floats:
        places = np.nan_to_num(bins).astype(int) + np.array([[0], [1]])
        return np.r_[-np.inf, self.cuts, np.inf][places]


@dataclass(frozen=True)
class Binning:
    """Values as they are. Files from before `Intervals` also hold bins of width 2^exponent.

    Those are "linear" in the value or "logarithmic", and each is a category like any other.
    """

    kind: str = "categories"
    exponent: int = 0

    def __call__(self, column: pd.Series) -> Floats:
        values = columns.as_numbers(pd.to_numeric(column) if column.dtype.kind in "mM" else column)
        with np.errstate(all="ignore"):
            if self.kind == "logarithmic":
                values = np.where(
                    values == 0, 0, np.sign(values) * (np.log2(np.abs(values)) + SIGN_OFFSET)
                )
            return np.floor(np.ldexp(values, -self.exponent))

    def ends(self, bins: Floats) -> Floats:
        ends = np.ldexp([bins, bins + 1], self.exponent)
        is_linear = self.kind == "linear"
        return ends if is_linear else np.sign(ends[0]) * 2 ** (np.abs(ends) - SIGN_OFFSET)
