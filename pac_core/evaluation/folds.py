"""Rows to train on and rows to test on: at random, by group or by time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.arrays import Floats, Integers


@dataclass(frozen=True)
class Rows:
    """A table, and whatever else has a value for each of its rows."""

    X: pd.DataFrame
    y: np.ndarray | None = None
    groups: Integers | None = None
    time: Floats | None = None

    def __getitem__(self, rows: Any) -> "Rows":
        others = (self.y, self.groups, self.time)
        return Rows(self.X.iloc[rows], *(None if part is None else part[rows] for part in others))


Folds = Iterator[tuple[Rows, Rows]]


def by_unit(data: Rows, units: Integers, n_folds: int, seed: int) -> Folds:
    """Each unit's rows are tested once, together."""
    units, distinct = pd.factorize(units)
    if len(distinct) < n_folds:
        raise ValueError(f"{n_folds} folds need as many rows or groups, not {len(distinct)}.")
    folds = np.random.default_rng(seed).permutation(len(distinct))[units] % n_folds
    return ((data[folds != fold], data[folds == fold]) for fold in range(n_folds))


def by_event(data: Rows, counts: Integers, n_folds: int, seed: int) -> Folds:
    """Each of the events that a row counts is tested once."""
    if counts.sum() < 5 * n_folds:
        raise ValueError(f"{n_folds} folds need {5 * n_folds} events or more, not {counts.sum()}.")
    rng, left = np.random.default_rng(seed), counts
    for folds_left in range(n_folds, 0, -1):
        tested = rng.multivariate_hypergeometric(left, left.sum() // folds_left)
        left = left - tested
        train, test = (replace(data, y=part)[part > 0] for part in (counts - tested, tested))
        yield train, test


def by_time(data: Rows, time: Floats, n_folds: int) -> Folds:
    """The later half is cut into periods, and each is tested after training on all before it."""
    shares = 0.5 + 0.5 * np.arange(n_folds) / n_folds
    starts = np.unique(np.quantile(time, shares, method="higher"))
    starts = starts[starts > time.min()]
    if not len(starts):
        starts = np.unique(time)[1:2]
    if not len(starts):
        raise ValueError("A split by time needs rows from two or more times.")
    ends = np.append(starts[1:], np.inf)
    return (
        (data[time < start], data[(time >= start) & (time < end)])
        for start, end in zip(starts, ends, strict=True)
    )
