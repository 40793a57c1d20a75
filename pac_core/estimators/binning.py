"""Bins for a numeric feature, from a family fixed in advance so that the bound can pay for one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers
from pac_core.estimators.vocabulary import learn_ids
from pac_core.information import integer_cost

# A numeric column with no more values than this is left as categories.
FEW_VALUES = 12

# Linear bins run from 1/128 of the central range up, and logarithmic ones from 1/16 of an octave.
N_WIDTHS = 9
FINEST_OCTAVE_SHARE = -4

# The ends and the middle of the central range.
QUANTILES = (0.05, 0.5, 0.95)

# Keeps the logarithmic bins of positive and negative numbers apart.
SIGN_OFFSET = 2.0**20


@dataclass(frozen=True)
class Binning:
    """Values as they are, or bins of width 2^exponent in the value or in its logarithm.

    A bin is then a category like any other, and one that training never saw is an unseen value.
    """

    kind: str = "categories"
    exponent: int = 0

    @property
    def cost(self) -> float:
        return (
            math.log(2) if self.kind == "categories" else math.log(4) + integer_cost(self.exponent)
        )

    def __call__(self, column: pd.Series) -> pd.Series:
        if self.kind == "categories":
            return column
        values = pd.to_numeric(_as_numbers(column)).to_numpy(float, na_value=np.nan)
        with np.errstate(all="ignore"):
            if self.kind == "logarithmic":
                values = np.where(
                    values == 0, 0, np.sign(values) * (np.log2(np.abs(values)) + SIGN_OFFSET)
                )
            return pd.Series(np.floor(np.ldexp(values, -self.exponent)))

    def __str__(self) -> str:
        if self.kind == "linear":
            return f"bins of width {2.0**self.exponent:g}"
        return (
            f"bins of ratio {2**2.0**self.exponent:.3g}"
            if self.kind == "logarithmic"
            else self.kind
        )


def binned_counts(
    column: pd.Series, count: Callable[[Integers, int], Floats]
) -> Iterator[tuple[Floats, Binning]]:
    """Each way to bin a column, with the table that `count(codes, n_codes)` would give for it."""
    if not is_binnable(column):
        codes, values = learn_ids(column)
        yield count(codes, len(values)), Binning()
        return
    numbers = _as_numbers(column).to_numpy(float, na_value=np.nan)
    sample = numbers if (is_finite := np.isfinite(numbers)).all() else numbers[is_finite]
    sample = np.sort(sample[:: max(1, len(sample) // 5000)])
    by_value = None
    if np.count_nonzero(np.diff(sample)) + 1 < len(sample) / 4:
        codes, values = learn_ids(column)
        by_value, column = count(codes, len(values)), pd.Series(values)  # Each is binned once.
        yield by_value, Binning()
    low, middle, high = sample[np.round([q * (len(sample) - 1) for q in QUANTILES]).astype(int)]
    spread = high / 2 - low / 2 or np.ptp(sample) / 2 or 1.0
    finest = [Binning("linear", math.floor(math.log2(spread)) - 6)]
    if low >= 0 and high > 8 * middle:
        finest.append(Binning("logarithmic", FINEST_OCTAVE_SHARE))
    for binning in finest:
        codes, bins = learn_ids(binning(column))
        counts = count(codes, len(bins)) if by_value is None else _summed(by_value, codes)
        yield from _coarsenings(binning, bins.to_numpy(), counts)


def _coarsenings(finest: Binning, bins: Floats, counts: Floats) -> Iterator[tuple[Floats, Binning]]:
    """Each doubling of the width; of those that group the bins alike, only the widest."""
    order = np.argsort(bins)
    wider, counts = np.floor(bins[order] / 2.0 ** np.arange(N_WIDTHS)[:, None]), counts[order]
    starts = [np.flatnonzero(np.append(True, row[1:] != row[:-1])) for row in wider]
    for step, firsts in enumerate(starts):
        if step + 1 == N_WIDTHS or len(firsts) > len(starts[step + 1]):
            yield np.add.reduceat(counts, firsts), Binning(finest.kind, finest.exponent + step)


def _summed(counts: Floats, groups: Integers) -> Floats:
    return np.stack([np.bincount(groups, part) for part in counts.T], axis=1)


def _as_numbers(column: pd.Series) -> pd.Series:
    """Dates as days since 1970, and numbers held as objects as numbers."""
    column = column.infer_objects()
    if pd.api.types.is_datetime64_any_dtype(column):
        return (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return column


def is_binnable(column: pd.Series) -> bool:
    column = _as_numbers(column)
    if not pd.api.types.is_any_real_numeric_dtype(column):
        return False
    head = column.iloc[:1000]
    n_distinct = head.nunique()
    if n_distinct <= FEW_VALUES and column.nunique() <= FEW_VALUES:
        return False
    # A row number predicts the label of a sorted table, and nothing about new rows.
    is_row_number = (
        n_distinct + head.hasnans == len(head)
        and float(column.max()) - float(column.min()) < 2 * len(column)
        and bool((head % 1 == 0).all())
        and column.is_unique
    )
    return not is_row_number
