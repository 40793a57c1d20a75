"""A data set as a list of rows, and its splits: at random, by group or by time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.arrays import Integers
from pac_core.core.observations import split_positions

TEST_FRACTION = 0.2

# Each further split by time uses this share of the rows of the one before, the earliest.
EARLIER = 0.9


@dataclass(frozen=True)
class Rows:
    """`table` has the id columns or features, and then any target.

    `by` is "random", "groups" or "time". `classes` are known groups of the first column's codes,
    with -1 for none, and `attributes` describe the ids of the columns that they are named after.
    """

    table: pd.DataFrame
    by: str = "random"
    groups: Integers | None = None
    times: np.ndarray | None = None
    classes: Integers | None = None
    attributes: dict[str, Any] | None = None

    def positions(self, number: int) -> tuple[Integers, Integers]:
        """The training rows and the test rows of split `number`, counted from 1."""
        if self.by == "random":
            return split_positions(len(self.table), TEST_FRACTION, number)
        if self.by == "groups":
            assert self.groups is not None
            if (n_groups := int(self.groups.max()) + 1) < 3:
                raise ValueError(f"A split by groups needs 3 or more, and there are {n_groups}.")
            is_test = np.isin(self.groups, split_positions(n_groups, TEST_FRACTION, number)[1])
            return np.flatnonzero(~is_test), np.flatnonzero(is_test)
        assert self.times is not None
        ordered = np.sort(self.times)
        used = max(1, int(len(ordered) * EARLIER ** (number - 1)))
        start, end = ordered[int(used * (1 - TEST_FRACTION))], ordered[used - 1]
        if start == ordered[0]:
            raise ValueError("A split by time leaves no training rows, as too few times differ.")
        is_test = (self.times >= start) & (self.times <= end)
        return np.flatnonzero(self.times < start), np.flatnonzero(is_test)

    def frames(self, number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Those rows, with the columns `time` and `group` if the data have them."""
        extra = {"time": self.times, "group": self.groups}
        table = self.table.assign(**{key: own for key, own in extra.items() if own is not None})
        train, test = self.positions(number)
        return table.iloc[train], table.iloc[test]
