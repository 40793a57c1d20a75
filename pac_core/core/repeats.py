"""Telling copies and bursts from the honest repeats of a small domain.

No test can be sure, so `holdout` uses the answer only to add a second bound to the usual one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.events import Events
from pac_core.core.grouping import row_keys

# Fewer distinct rows than this are a small domain; far fewer are, whatever their counts.
FEW_CELLS, FEWEST_CELLS = 100, 40

# A table is crowded if this share of all combinations occurs, and open if that share occur once.
CROWDED, FEW_SINGLES = 0.5, 0.05

# Two columns with this many values each are ids, whose pairs can be held out at little cost.
MANY_VALUES = 20

# How much more than by chance, from 0 to 1, the targets of a cell's rows must agree to be copies:
# with other signs of copying, as a rule, and where a join is only suspected.
SOME_AGREEMENT, AGREEMENT, FULL_AGREEMENT = 0.5, 0.75, 0.95

# A cell that expects fewer rows than this seldom gets two by chance.
RARE_RATE = 0.2

SCREENED_ROWS = 250_000

# Numbers agree if they differ by less than this share of the usual difference.
TOLERANCE = 0.1

# Events are bursty if they fill fewer cells than would independent bursts of this size.
# Shorter ones are as well explained by each row having its own distribution, as documents do.
BURST, SHORT_BURST = 1.5, 1.15
MANY_CELLS = 1000
PROBES = 20_000

# A cell of more than this many times the median count holds several bursts.
LONGEST_BURST = 8

LONG_ROW = 5

# A common factor that chance would give more often than this is taken for chance.
COINCIDENCE = 1e-3


@dataclass(frozen=True)
class Copies:
    """The `columns` whose values together name a unit, and the rows that are no mere copy.

    The rows that are `popular` recur because their ids are common, and stay in the fit.
    """

    columns: list[int]
    originals: np.ndarray
    popular: np.ndarray


def find_copies(codes: Integers, y: np.ndarray, remeasured: bool = False) -> Copies | None:
    """The copies among these rows, or None if any repeats look like independent draws.

    With `remeasured`, rows of one cell may belong together even if their targets differ.
    """
    sizes = np.array([np.count_nonzero(np.bincount(column)) for column in codes.T])
    if (step := len(y) // SCREENED_ROWS) > 1 and sizes.max() > FEW_CELLS * step:
        # All the rows of some ids show the same signs, for a fraction of the work.
        some = np.flatnonzero(pd.factorize(codes[:, sizes.argmax()])[0] % step == 0)
        if len(some) < len(y) / 1.5 and find_copies(codes[some], y[some], remeasured) is None:
            return None
    # A join repeats the two widest columns, beside new values in the narrow ones.
    widest = sorted(np.argsort(-sizes, kind="stable")[:2].tolist())
    for columns in [widest] * (len(sizes) > 2) + [list(range(len(sizes)))]:
        keys = row_keys(codes[:, columns])
        if np.diff(np.sort(keys)).all():
            return None
        repeats = _Repeats(codes[:, columns], pd.factorize(keys)[0], sizes[columns], y)
        is_part = len(columns) < len(sizes)
        originals = repeats.of_a_join() if is_part else repeats.originals(remeasured)
        if originals is not None:
            popular = repeats.are_popular()[repeats.cells]
            return Copies(columns, originals | popular, popular)
    return None


class _Repeats:
    """The signs of copying in rows that fall into numbered `cells`."""

    def __init__(self, codes: Integers, cells: Integers, sizes: Integers, y: np.ndarray) -> None:
        self.codes, self.cells, self.y, self.counts = codes, cells, y, np.bincount(cells)
        n, (second, widest) = len(self.counts), np.sort(np.append(sizes, 1))[-2:]
        self.is_sparse = np.log(n / CROWDED) < np.log(sizes).sum()
        self.is_open = (self.counts == 1).mean() >= FEW_SINGLES
        # Where one column is nested in another, holding out a cell would hold out a whole id.
        self.is_wide = second >= MANY_VALUES and (n > 1.2 * widest or second > widest / 2)
        self.is_small = n < (FEWEST_CELLS if self.is_wide and self.is_sparse else FEW_CELLS)

    @cached_property
    def marginals(self) -> list[Integers]:
        return [np.bincount(column) for column in self.codes.T]

    @cached_property
    def rates(self) -> Floats:
        """The rows that each cell would get on average, were the columns independent."""
        n, rows = len(self.cells), np.empty(len(self.counts), np.int64)
        rows[self.cells] = np.arange(n)
        parts = zip(self.marginals, self.codes[rows].T, strict=True)
        return n * np.exp(np.maximum(sum(np.log(part[code] / n) for part, code in parts), -100))

    def are_popular(self) -> np.ndarray:
        is_full = self.counts > LONGEST_BURST * np.median(self.counts)
        return np.asarray(is_full & (self.rates > self.counts / LONGEST_BURST))

    def exceed_chance(self) -> bool:
        """Whether cells repeat more than the popularity of their values explains."""
        rare = self.rates < RARE_RATE
        expected = float((1 - self.rates[rare] / np.expm1(self.rates[rare])).sum())
        surplus = np.count_nonzero(self.counts[rare] > 1) - expected
        return bool(surplus > expected / 2 + 4 * expected**0.5) or _fill_too_few(
            self.counts, self.marginals, SHORT_BURST
        )

    def of_a_join(self) -> np.ndarray | None:
        if self.is_small or not (self.is_sparse and (self.is_open or self.is_wide)):
            return None
        least = AGREEMENT if self.is_wide else FULL_AGREEMENT
        is_join = _agreement(self.cells, self.y) >= least and self.exceed_chance()
        return _ranks(self.cells) == 0 if is_join else None

    def originals(self, remeasured: bool) -> np.ndarray | None:
        if self.is_small:
            return None
        agreement, is_regular = _agreement(self.cells, self.y), peak(self.counts) is not None
        n_signs = sum(map(bool, (self.is_sparse, self.is_open, self.is_wide)))
        if agreement >= AGREEMENT and (is_regular or (n_signs >= 2 and self.exceed_chance())):
            return _ranks(self.cells) == 0
        rows = pd.factorize(row_keys(np.stack([self.cells, pd.factorize(self.y)[0]], axis=1)))[0]
        if period := peak(np.bincount(rows)):
            return _ranks(rows) % period == 0
        if remeasured and (self.is_open or is_regular):
            return np.ones(len(rows), bool)
        if self.is_wide and _fill_too_few(self.counts, self.marginals, BURST):
            return (_ranks(self.cells) == 0) | (agreement < SOME_AGREEMENT)
        return None


def peak(counts: Numbers) -> int | None:
    """A number of repeats that is commoner than independent draws from any distribution allow.

    Those give a mixture of Poisson counts, so with f(k) cells of count k, k! f(k) is log-convex.
    """
    values, frequencies = np.unique(counts, return_counts=True)
    adjoin = np.diff(values) == 1
    before, after = np.append(0, frequencies[:-1] * adjoin), np.append(frequencies[1:] * adjoin, 0)
    least = (np.sqrt(frequencies) - 1.5).clip(0) ** 4 * values / (values + 1)
    most = ((np.sqrt(before) + 1.5) * (np.sqrt(after) + 1.5)) ** 2
    peaks = (values > 1) & (least > most)
    return int(values[peaks][frequencies[peaks].argmax()]) if peaks.any() else None


def first_copies(events: Events) -> Integers:
    """For each row of a matrix, the first one that it copies, or else itself."""
    rows, matrix = np.arange(events.shape[0]), events.matrix()
    is_long = np.diff(matrix.indptr) >= LONG_ROW  # Short rows are often equal by chance.
    prints = matrix[is_long] @ np.random.default_rng(0).random(events.shape[1])
    _, firsts, copies = np.unique(prints, return_index=True, return_inverse=True)
    if len(firsts) >= FEWEST_CELLS and events.shape[1] >= FEWEST_CELLS:
        rows[is_long] = rows[is_long][firsts][copies]
    return rows


def common_factor(events: Events) -> int:
    """The largest divisor of all the counts, unless independent events might well share it."""
    factor = int(np.gcd.reduce(events.counts.astype(np.int64))) if events.are_counts else 1
    return factor if (len(events.counts) - 1) * np.log(factor) > -np.log(COINCIDENCE) else 1


def are_bursty(events: Events, size: float = BURST) -> bool:
    """Whether the cells' counts are lumpier than those of independent bursts of this size."""
    if not events.are_counts:
        return False
    counts, marginals = events.counts, list(map(events.marginal, range(len(events.shape))))
    sizes = [int(np.count_nonzero(marginal)) for marginal in marginals]
    if len(counts) < max(FEW_CELLS, 2 * max(sizes)):
        return False  # Whole cells cannot be spared.
    if peak(counts):
        return True
    # Few cells are a small domain if hardly any occur once, some are very full, or they crowd it.
    has_head = counts.max() > 2 * LONGEST_BURST * np.median(counts)
    is_crowded = np.log(2 * len(counts) / CROWDED) > np.log(sizes).sum()
    is_closed = (counts == 1).mean() < FEW_SINGLES
    if len(counts) < MANY_CELLS * (5 if is_closed else has_head or is_crowded):
        return False
    return _fill_too_few(counts, marginals, size)


def _fill_too_few(counts: Numbers, marginals: Sequence[Numbers], size: float) -> bool:
    """Whether fewer cells occur than independent columns would fill, in bursts of this size."""
    rng, total = np.random.default_rng(0), float(counts.sum())
    shares = (marginal / marginal.sum() for marginal in marginals)
    drawn = (part.repeat(rng.multinomial(PROBES, part)) for part in shares)
    log_probabilities = sum(np.log(rng.permutation(part)) for part in drawn)
    rates = total / size * np.exp(np.maximum(log_probabilities, -100))
    expected = total / size * np.mean(-np.expm1(-rates) / rates)
    # Where nearly every cell is filled, the two numbers differ only by noise.
    return bool(len(counts) < 0.97 * expected)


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
