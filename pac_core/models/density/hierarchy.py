"""The nested clusters that a person reads. The density and its certificates never use them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.models.density.factor_form import FactorForm
from pac_core.models.density.merging import Merges, merge_rows
from pac_core.models.density.topics import PADDING


@dataclass(frozen=True)
class Hierarchy:
    """Merges of the clusters of `leaves`, cut at `sizes` of them on each axis.

    On each axis the merges pass through its `tiers`, which give a cluster for each leaf. Any
    `profiles` have the weight of each column in each row leaf, as `Topics` weighs them.
    """

    leaves: FactorForm
    tiers: tuple[tuple[Integers, ...], ...]
    sizes: tuple[int, ...]
    profiles: csr_array | None

    @classmethod
    def over(cls, leaves: FactorForm) -> "Hierarchy":
        """Cut at the leaves themselves."""
        shape = leaves.partition.counts.shape
        return cls(leaves, ((),) * len(shape), shape, None)

    def merges(self, axis: int) -> Merges:
        if axis not in self._merges:
            partition = self.leaves.partition
            counts = np.moveaxis(partition.counts, axis, 0)
            if self.profiles is not None and axis == 0:
                pooling = indicator(partition.clusters[1], counts.shape[1])
                counts = (self.profiles @ pooling.T).toarray()
            self._merges[axis] = merge_rows(counts.reshape(len(counts), -1), self.tiers[axis])
        return self._merges[axis]

    def cut(self, axis: int, n: int | None = None) -> Integers:
        """Each leaf's cluster, among `n` or those shown. Merged ones go from the largest down."""
        n, partition = n or self.sizes[axis], self.leaves.partition
        if n == partition.counts.shape[axis]:
            return np.arange(n)
        ready = [tier for tier in self.tiers[axis] if tier.max() + 1 == n]
        homes = ready[0] if ready else self.merges(axis).cut(n)
        members = np.bincount(homes[partition.clusters[axis]], minlength=n)
        return np.argsort(np.argsort(-members, kind="stable"))[homes]

    def assignments(self, axis: int, n: int | None = None) -> Integers:
        return self.cut(axis, n)[self.leaves.partition.clusters[axis]]

    def cells(self) -> Floats:
        """The probability of each combination of the clusters shown."""
        cells = np.zeros(self.sizes)
        np.add.at(cells, np.ix_(*map(self.cut, range(len(self.sizes)))), self.leaves.cells())
        return cells

    def distinctive(self, axis: int, other: int, n: int) -> list[Integers]:
        """For each cluster of `axis`, the `n` values of `other` that add most to its divergence."""
        table, groups, within = self._profiles(axis, other)
        overall, found = table.sum(axis=0) / table.sum(), list[Integers]()
        for cluster in range(table.shape[0]):
            shares = table[[cluster]].toarray()[0]
            gains = rel_entr(shares / max(shares.sum(), 1e-300), overall)[groups] * within
            best = np.flatnonzero(gains > 1e-12)
            found.append(best[np.argsort(-gains[best], kind="stable")[:n]])
        return found

    def place(self, rows: csr_array) -> Integers:
        """The cluster shown that predicts each row best. One that says nothing joins cluster 0."""
        table, groups, _ = self._profiles(0, 1)
        known = rows @ indicator(groups, table.shape[1]).T.multiply(table.sum(axis=0) > 0)
        logs = (table / PADDING).log1p()
        sizes, lengths = table.sum(axis=1), known.sum(axis=1)
        scores = (known @ logs.T).toarray() - np.outer(lengths, np.log(sizes + PADDING))
        return np.asarray(np.where(sizes > 0, scores, -np.inf).argmax(axis=1))

    def _profiles(self, axis: int, other: int) -> tuple[csr_array, Integers, Floats]:
        """The clusters' weights on groups of `other`'s values; each value's group and share."""
        merged = indicator(self.cut(axis), self.sizes[axis])
        if self.profiles is not None and axis == 0:
            n_columns = self.profiles.shape[1]
            return merged @ self.profiles, np.arange(n_columns), np.ones(n_columns)
        counts = np.moveaxis(self.leaves.partition.counts, (axis, other), (0, 1))
        counts = counts.reshape(*counts.shape[:2], -1).sum(axis=2, dtype=float)
        groups, shares = self.leaves.partition.clusters[other], self.leaves.marginals[other]
        table = csr_array(counts / counts[counts > 0].min())
        return merged @ table, groups, shares / totals(groups, shares)[groups]

    @cached_property
    def _merges(self) -> dict[int, Merges]:
        return {}


def indicator(clusters: Integers, m: int) -> csr_array:
    """Times a matrix, it adds up the rows of each of m clusters."""
    n = len(clusters)
    return csr_array((np.ones(n, np.float32), (clusters, np.arange(n))), (m, n))
