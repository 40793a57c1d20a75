"""A hierarchy over clusters, by merging the pair that loses least of N I(C1; C2) each time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers

TINY, ROUNDING = np.finfo(float).tiny, 1e-12

# A readable level is sought among this many clusters at most.
MOST_READABLE = 64

# A knee must stand this share of the information above the chord. Where none does, the level is
# the first that keeps the second share.
LEAST_KNEE, KEPT_SHARE = 0.03, 0.6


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

    def readable_size(self, horizon: int = MOST_READABLE) -> int:
        """The knee of the information kept against the log of the clusters, up to `horizon`.

        Clusters that split evenly at every scale give a straight line, so a knee is a level of
        the data's own. Beyond the original clusters there is taken to be nothing more to keep.
        """
        kept = np.cumsum(np.append(0, self.losses[::-1][: horizon - 1]))
        if not kept.any():
            return 1
        shares = kept / kept[-1]
        heights = shares - np.log(np.arange(1, len(kept) + 1)) / np.log(horizon)
        return 1 + int(np.argmax(heights if heights.max() > LEAST_KNEE else shares >= KEPT_SHARE))


def merge_rows(counts: Numbers, tiers: Sequence[Integers] = ()) -> Merges:
    """Merge the rows of a table of counts down to one. The time is rows squared times columns.

    Each of `tiers`, which are nested groupings of the rows, becomes a level of the hierarchy.
    """
    n, counts = len(counts), np.asarray(counts, float)
    # Each row is a column here, with its total first.
    table = np.vstack([counts.sum(axis=1), counts.T])

    def losses_with(row: int, others: Integers) -> Floats:
        used = np.append(0, 1 + np.flatnonzero(table[1:, row]))  # The rest lose nothing.
        own, theirs = table[used, row, None], table[used].take(others, axis=1)
        rises = _n_log_n(own + theirs) - _n_log_n(theirs) - _n_log_n(own)
        return np.maximum(rises[0] - rises[1:].sum(axis=0), 0)

    # No merge loses as much as the table's total, so that is the toll for crossing a tier.
    tolls = sum((tier[:, None] != tier for tier in tiers), np.zeros((n, n))) * table[0].sum()
    costs = np.full((n, n), np.inf)
    for row in range(1, n):
        costs[row, :row] = costs[:row, row] = losses_with(row, np.arange(row)) + tolls[row, :row]
    pairs, losses, alive = np.empty((n - 1, 2), np.int32), np.empty(n - 1), np.ones(n, bool)
    for step in range(n - 1):
        kept, gone = pairs[step] = divmod(int(costs.argmin()), n)
        losses[step] = costs[kept, gone] - tolls[kept, gone]
        table[:, kept] += table[:, gone]
        alive[gone], costs[gone], costs[:, gone] = False, np.inf, np.inf
        others = np.flatnonzero(alive & (np.arange(n) != kept))
        costs[kept, others] = costs[others, kept] = losses_with(kept, others) + tolls[kept, others]
    return Merges(pairs, np.where(losses > ROUNDING * counts.sum(), losses, 0))


def _n_log_n(counts: Floats) -> Floats:
    return counts * np.log(counts + TINY)
