"""Telling copies and bursts from the honest repeats of a small domain.

No test can be sure, so `holdout` uses the answer only to add a second bound to the usual one.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers
from pac_core.solvers.events import Events

# Fewer distinct rows than this are a small domain, whatever their counts look like.
FEW_CELLS = 100

# So is one in which this share of all combinations occurs, or so few occur just once.
CROWDED, FEW_SINGLES = 0.5, 0.05

# Rows of one cell are copies if their targets agree this much more than chance, from 0 to 1.
AGREEMENT = 0.75

# Numbers agree if they differ by less than this share of the usual difference.
TOLERANCE = 0.1

# Events are bursty if they fill fewer cells than would independent bursts of this size.
# Shorter ones are as well explained by each row having its own distribution, as documents do.
BURST, SHORT_BURST = 1.5, 1.15
FEW_BURSTS = 1000
PROBES = 20_000

# A common factor that chance would give more often than this is taken for chance.
COINCIDENCE = 1e-3


@dataclass(frozen=True)
class Copies:
    """The `columns` whose values together name a unit, and the rows that are no mere copy."""

    columns: list[int]
    originals: np.ndarray


def row_keys(codes: Integers) -> Integers:
    """A number for each row of `codes`, the same only for equal rows."""
    keys, size = np.zeros(len(codes), np.int64), 1
    for column in codes.T:
        width = int(column.max()) + 1
        if size * width >= 2**62:
            keys, distinct = pd.factorize(keys)
            if (size := len(distinct)) == len(keys):
                break
        keys, size = keys * width + column, size * width
    return keys


def find_copies(codes: Integers, y: np.ndarray, remeasured: bool = False) -> Copies | None:
    """The copies among these rows, or None if any repeats look like independent draws.

    With `remeasured`, rows of one cell may belong together even if their targets differ.
    """
    sizes = np.array([np.count_nonzero(np.bincount(column)) for column in codes.T])
    # A join repeats the two widest columns, beside new values in the narrow ones.
    widest = sorted(np.argsort(-sizes, kind="stable")[:2].tolist())
    for columns in [widest] * (len(sizes) > 2) + [list(range(len(sizes)))]:
        keys = row_keys(codes[:, columns])
        if np.diff(np.sort(keys)).all():
            return None
        cells = pd.factorize(keys)[0]
        counts = np.bincount(cells)
        if len(counts) < FEW_CELLS:
            continue
        is_sparse = np.log(len(counts) / CROWDED) < np.log(sizes[columns]).sum()
        is_open = (counts == 1).mean() >= FEW_SINGLES
        agreement = _agreement(cells, y)
        if len(columns) < len(sizes):
            if agreement > 0.95 and is_sparse and is_open:
                return Copies(columns, _ranks(cells) == 0)
            continue
        if agreement >= AGREEMENT and ((is_sparse and is_open) or peak(counts)):
            return Copies(columns, _ranks(cells) == 0)
        rows = pd.factorize(row_keys(np.stack([cells, pd.factorize(y)[0]], axis=1)))[0]
        if period := peak(np.bincount(rows)):
            return Copies(columns, _ranks(rows) % period == 0)
        if remeasured and (is_open or peak(counts)):
            return Copies(columns, np.ones(len(y), bool))
    return None


def peak(counts: Integers | Floats) -> int | None:
    """A number of repeats that is commoner than independent draws from any distribution allow.

    Those give a mixture of Poisson counts, so with f(k) cells of count k, k! f(k) is log-convex.
    """
    values, frequencies = np.unique(counts, return_counts=True)
    around = pd.Series(frequencies, values)
    before, after = (around.reindex(values + step, fill_value=0).to_numpy() for step in (-1, 1))
    least = (np.sqrt(frequencies) - 1.5).clip(0) ** 4 * values / (values + 1)
    most = ((np.sqrt(before) + 1.5) * (np.sqrt(after) + 1.5)) ** 2
    peaks = (values > 1) & (least > most)
    return int(values[peaks][frequencies[peaks].argmax()]) if peaks.any() else None


def common_factor(events: Events) -> int:
    """The largest divisor of all the counts, unless independent events might well share it."""
    factor = int(np.gcd.reduce(events.counts.astype(np.int64))) if events.are_counts else 1
    return factor if (len(events.counts) - 1) * np.log(factor) > -np.log(COINCIDENCE) else 1


def are_bursty(events: Events, size: float = BURST) -> bool:
    """Whether the cells' counts are lumpier than those of independent bursts of this size."""
    if not events.are_counts:
        return False
    counts, axes = events.counts, range(len(events.shape))
    widest = max(int(np.count_nonzero(events.marginal(axis))) for axis in axes)
    if len(counts) < max(FEW_BURSTS, 2 * widest):
        return False  # Whole cells cannot be spared.
    if peak(counts):
        return True
    if (counts == 1).mean() < FEW_SINGLES and len(counts) < 5 * FEW_BURSTS:
        return False
    rng, n_bursts = np.random.default_rng(0), events.total / size
    shares = (events.marginal(axis) / events.total for axis in axes)
    log_chances = sum(np.log(rng.choice(part, PROBES, p=part)) for part in shares)
    rates = n_bursts * np.exp(np.maximum(log_chances, -100))
    # Where nearly every cell is filled, the two numbers differ only by noise.
    return bool(len(counts) < 0.97 * n_bursts * np.mean(-np.expm1(-rates) / rates))


def _agreement(cells: Integers, y: np.ndarray) -> float:
    """Cohen's kappa between the first and the last target of each cell that has several."""
    lasts = np.empty(cells.max() + 1, np.int64)
    firsts, rows = lasts.copy(), np.arange(len(cells))
    lasts[cells], firsts[cells[::-1]] = rows, rows[::-1]
    is_repeated = firsts != lasts
    values = y if y.dtype.kind == "f" else pd.factorize(y)[0]
    own = np.abs(values[firsts[is_repeated]] - values[lasts[is_repeated]])
    others = np.abs(values[firsts] - np.random.default_rng(0).permutation(values[firsts]))
    if not others.any():
        return float(not own.any())
    tolerance = TOLERANCE * np.median(others[others > 0]) if y.dtype.kind == "f" else 0
    return 1 - float((own > tolerance).mean() / (others > tolerance).mean())


def _ranks(groups: Integers) -> Integers:
    return pd.Series(groups).groupby(groups, sort=False).cumcount().to_numpy()
