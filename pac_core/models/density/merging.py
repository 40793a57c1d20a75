"""A hierarchy over clusters, by merging the pair that loses least of N I(C1; C2) each time."""

from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Merges:
    """At step i, cluster `pairs[i, 1]` joins `pairs[i, 0]`, and N I falls by `losses[i]`."""

    pairs: Integers
    losses: Floats

    def cut(self, n: int) -> Integers:
        """For each of the original clusters, which of `n` it is in, numbered from 0."""
        homes = np.arange(len(self.pairs) + 1)
        for kept, gone in self.pairs[: max(len(homes) - n, 0)][::-1]:
            homes[gone] = homes[kept]
        return np.unique(homes, return_inverse=True)[1]


def merge_rows(counts: Numbers) -> Merges:
    """Merge the rows of a table of counts down to one. The time is rows squared times columns."""
    table = np.array(counts, float).T.copy()
    sizes, n = table.sum(axis=0), table.shape[1]

    def losses_with(row: int, others: Integers) -> Floats:
        # A column in which this row is empty loses nothing.
        used = np.flatnonzero(table[:, row])
        shared = _rise(table[used, row, None], table[used].take(others, axis=1)).sum(axis=0)
        return np.maximum(_rise(sizes[row], sizes[others]) - shared, 0)

    costs = np.full((n, n), np.inf)
    for row in range(1, n):
        costs[row, :row] = costs[:row, row] = losses_with(row, np.arange(row))
    pairs, losses, alive = np.empty((n - 1, 2), np.int32), np.empty(n - 1), np.ones(n, bool)
    for step in range(n - 1):
        kept, gone = pairs[step] = divmod(int(costs.argmin()), n)
        losses[step] = costs[kept, gone]
        table[:, kept] += table[:, gone]
        sizes[kept] += sizes[gone]
        alive[gone], costs[gone], costs[:, gone] = False, np.inf, np.inf
        others = np.flatnonzero(alive & (np.arange(n) != kept))
        costs[kept, others] = costs[others, kept] = losses_with(kept, others)
    return Merges(pairs, losses)


def _rise(a: Floats, b: Floats) -> Floats:
    """What n ln n gains when two counts are added."""
    return _n_log_n(a + b) - _n_log_n(a) - _n_log_n(b)


def _n_log_n(counts: Floats) -> Floats:
    return counts * np.log(counts + TINY)
