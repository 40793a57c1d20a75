"""Algorithm 6.2: sequential minimisation of -beta N I(C1; ..; Cd) + the tables' information (6.12).

The objective is divided by beta, so that beta = inf is information-theoretic co-clustering.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import xlogy

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.events import Events
from pac_core.core.grouping import stable_order
from pac_core.core.information import total_entropy

KNOWN_COUNTS = 2**16


@dataclass(frozen=True)
class Partition:
    """Each axis's cluster for each value, and the events in each cell. No cluster is empty."""

    clusters: tuple[Integers, ...]
    counts: Floats

    @classmethod
    def of(cls, events: Events, clusters: Sequence[Integers]) -> "Partition":
        clusters = [np.unique(axis, return_inverse=True)[1].astype(np.int32) for axis in clusters]
        sizes = tuple(int(axis.max()) + 1 for axis in clusters)
        cells = np.ravel_multi_index(cells_of(events.codes, clusters), sizes)
        return cls(tuple(clusters), totals(cells, events.counts, math.prod(sizes)).reshape(sizes))

    def compact(self) -> "Partition":
        """With whole counts in the smallest type that holds them, for keeping."""
        small = self.counts.astype(np.min_scalar_type(int(self.counts.max())))
        return Partition(self.clusters, small) if (small == self.counts).all() else self

    def marginal(self, axis: int) -> Floats:
        return np.moveaxis(self.counts, axis, 0).reshape(self.counts.shape[axis], -1).sum(axis=1)

    def multi_information(self) -> float:
        """N I(C1; ..; Cd)."""
        marginals = map(self.marginal, range(self.counts.ndim))
        return sum(map(total_entropy, marginals)) - total_entropy(self.counts)

    def objective(self, beta: float) -> float:
        information = sum(total_entropy(np.bincount(axis)) for axis in self.clusters)
        return information / beta - self.multi_information()


def cells_of(codes: Integers, clusters: Sequence[Integers]) -> tuple[Integers, ...]:
    return tuple(axis.take(column) for axis, column in zip(clusters, codes.T, strict=True))


class Sequential:
    """The algorithm on one sample, whose arrangement its runs share. Memory follows the events."""

    def __init__(self, events: Events) -> None:
        self.events, self.are_counts = events, events.are_counts
        self.by_axis = []
        for axis, n in enumerate(events.shape):
            order = stable_order(events.codes[:, axis])
            starts = np.searchsorted(events.codes[order, axis], np.arange(n + 1))
            others = np.ascontiguousarray(np.delete(events.codes[order], axis, axis=1).T, np.int32)
            self.by_axis.append((starts, others, events.counts[order]))

    def improve(
        self,
        clusters: Sequence[Integers],
        sizes: Sequence[int],
        beta: float,
        rng: np.random.Generator,
        tol: float,
        max_sweeps: int,
    ) -> tuple[Partition, list[float]]:
        """Descend from `clusters`, with room for `sizes` of them; also give each sweep's objective.

        It stops when a sweep gains less than the fraction `tol` of N I.
        """
        from pac_core.models.density.kernels import reassign  # Numba is slow to import.

        clusters = [axis.astype(np.int32) for axis in clusters]
        cells = np.ravel_multi_index(cells_of(self.events.codes, clusters), sizes)
        counts = totals(cells, self.events.counts, math.prod(sizes)).reshape(sizes)
        history: list[float] = []
        while len(history) < max_sweeps:
            for axis, (starts, others, weights) in enumerate(self.by_axis):
                facing = np.ascontiguousarray(np.moveaxis(counts, axis, -1))
                order = rng.permutation(len(clusters[axis]))
                flat = facing.reshape(-1, sizes[axis])
                reassign(
                    starts,
                    *_partners(others, clusters, sizes, axis),
                    weights,
                    order,
                    clusters[axis],
                    flat,
                    1 / beta,
                    known_n_log_n(),
                )
                counts = np.moveaxis(facing, -1, axis)
            state = Partition(tuple(clusters), counts)
            history.append(state.objective(beta))
            if (
                len(history) > 1
                and history[-2] - history[-1] <= tol * state.multi_information() + 1e-9
            ):
                break
        if not self.are_counts:  # Other weights gather rounding as they move.
            return Partition.of(self.events, clusters), history
        used, numbers = zip(*(np.unique(own, return_inverse=True) for own in clusters), strict=True)
        counts = np.ascontiguousarray(counts[np.ix_(*used)])
        return Partition(tuple(own.astype(np.int32) for own in numbers), counts), history


def _partners(
    others: Integers, clusters: Sequence[Integers], sizes: Sequence[int], axis: int
) -> tuple[Integers, Integers]:
    """Each event's partner, and each partner's cell. With one other axis, that costs no pass."""
    axes = [other for other in range(len(sizes)) if other != axis]
    if len(axes) == 1:
        return others[0], clusters[axes[0]]
    cells: Integers = np.zeros(others.shape[1], np.int32)
    for other, column in zip(axes, others, strict=True):
        cells = cells * np.int32(sizes[other]) + clusters[other].take(column)
    return cells, np.arange(math.prod(sizes[other] for other in axes), dtype=np.int32)


@cache
def known_n_log_n() -> Floats:
    return xlogy(np.arange(KNOWN_COUNTS, dtype=float), np.arange(KNOWN_COUNTS))
