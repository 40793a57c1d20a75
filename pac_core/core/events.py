"""A sample of tuples with their counts, for density estimation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.grouping import check_codes, row_keys

# NumPy's exact sampling without replacement stops at a thousand million.
MAX_EVENTS = 10**9 - 1

# Up to this many events for each tuple, it is quicker to list them all and draw from the list.
FEW_EACH = 4


@dataclass(frozen=True)
class Events:
    """The tuple `codes[i]` occurred `counts[i]` times. Codes count from 0 up to `shape`."""

    codes: Integers
    counts: Floats
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        if not (np.isfinite(self.counts).all() and (self.counts >= 0).all()):
            raise ValueError(
                "Negative values in data, NaN or inf: counts must be finite and at least 0."
            )
        if not self.counts.any():
            raise ValueError("There are no events: every count is zero.")
        check_codes(self.codes, self.shape)
        if self.total > MAX_EVENTS:
            raise ValueError(f"The counts add up to {self.total:.3g}; the limit is {MAX_EVENTS:,}.")

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def are_counts(self) -> bool:
        return bool((self.counts == np.floor(self.counts)).all())

    def compacted(self) -> "Events":
        """Each tuple that occurred once only, in sorted order, however the input listed them."""
        if (np.diff(row_keys(self.codes)) > 0).all():
            return self._keeping(self.counts, self.codes)
        keys = tuple_numbers(self.codes)
        firsts = np.empty(keys.max() + 1, np.int64)
        firsts[keys] = np.arange(len(keys))
        return self._keeping(totals(keys, self.counts), self.codes[firsts])

    def split(self, fraction: float, seed: int) -> tuple["Events", "Events"]:
        """The rest, and a random `fraction` of the single events; neither is empty."""
        if not self.are_counts:
            # Weights are split as counts would be, in units of the smallest usual weight.
            unit = max(float(np.quantile(self.counts, 0.1)), self.total / 1e8)
            units = np.ceil(self.counts / unit - 1e-9).astype(np.int64).clip(1)
        else:
            units = self.counts.astype(np.int64)
        taken = drawn_from(units, fraction, np.random.default_rng(seed))
        each = self.counts / np.maximum(units, 1)
        return self.with_counts(each * (units - taken)), self.with_counts(each * taken)

    def with_counts(self, counts: Floats) -> "Events":
        return self._keeping(counts, self.codes)

    def without_rows(self, rows: Integers) -> "Events":
        return self.with_counts(self.counts * ~np.isin(self.codes[:, 0], rows))

    def matrix(self) -> csr_array:
        return csr_array((self.counts, tuple(self.codes.T)), self.shape)

    def marginal(self, axis: int) -> Floats:
        return self._marginals[axis]

    @cached_property
    def _marginals(self) -> list[Floats]:
        columns = zip(self.codes.T, self.shape, strict=True)
        return [totals(codes, self.counts, n) for codes, n in columns]

    def _keeping(self, counts: Floats, codes: Integers) -> "Events":
        kept = np.flatnonzero(counts > 0)
        return Events(codes.take(kept, 0).astype(np.int32, copy=False), counts[kept], self.shape)


def drawn_from(counts: Integers, share: float, rng: np.random.Generator) -> Integers:
    """How many of each count are in a random `share` of their total: never none, and never all."""
    total = int(counts.sum())
    size = min(max(round(share * total), 1), total - 1)
    if total > FEW_EACH * len(counts):
        return rng.multivariate_hypergeometric(counts, size)
    owners = np.arange(len(counts), dtype=np.int32).repeat(counts)
    return np.bincount(rng.choice(owners, size, replace=False, shuffle=False), None, len(counts))


def tuple_numbers(codes: Integers) -> Integers:
    """Number the distinct rows of `codes` in sorted order, for any number of columns."""
    return np.unique(row_keys(codes), return_inverse=True)[1]
