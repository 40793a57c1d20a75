"""A graph's links, and what a grouping of its nodes tells of them beyond the nodes' degrees.

The measure is the density's N I(C1; C2) with one table for both ends, which is the likelihood of
the degree-corrected block model, less the cost of naming the table and the cells.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr, xlogy

from pac_core.bounds.costs import log_binomial, log_normaliser
from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.grouping import occupied, tallied
from pac_core.core.information import total_entropy

# A small graph gets more starts, until they have read about this many links in all.
LINKS_READ, MOST_STARTS = 200_000, 8

# The best halves of a random graph gain P^2 nats a node, where P is Parisi's constant 0.763,
# and naming them costs ln 2.
CHANCE_SHARE = 0.85

# Nodes shun their own group if it has under half the links that chance would give it.
SHUNNED, SHUNNING_SHARE = 0.5, 0.2


@dataclass(frozen=True)
class Network:
    """Distinct `pairs` of different nodes, and whole `strengths`. Every node has a link."""

    pairs: Integers
    strengths: Floats
    n_nodes: int
    directed: bool

    @classmethod
    def of(
        cls, pairs: Integers, strengths: Floats, n_nodes: int, directed: bool
    ) -> tuple["Network", Integers]:
        """The network of the nodes with links, and each node's number in it, or else -1."""
        numbers = occupied(np.bincount(pairs.ravel(), minlength=n_nodes)).astype(np.int32)
        pairs = np.asfortranarray(numbers.take(pairs))
        return cls(pairs, strengths, int(numbers.max()) + 1, directed), numbers

    @cached_property
    def outgoing(self) -> csr_array:
        return tally(self.pairs[:, 0], self.pairs[:, 1], self.strengths, (self.n_nodes,) * 2)

    @cached_property
    def both_ways(self) -> csr_array:
        return csr_array(self.outgoing + self.outgoing.T)

    @cached_property
    def dispersion(self) -> float:
        """A pair's variance over its mean: how much of the strengths is one event's worth."""
        strengths = self.both_ways.data
        mean = strengths.sum() / (self.n_nodes * (self.n_nodes - 1))
        return max(float(strengths @ strengths / strengths.sum() - mean), 0.1)

    @property
    def n_starts(self) -> int:
        return min(max(LINKS_READ // len(self.pairs), 1), MOST_STARTS)

    def grouped(self, labels: Integers) -> "Grouping":
        labels = renumbered(labels)
        sources, targets = (labels.take(ends) for ends in self.pairs.T)
        cells = tally(sources, targets, self.strengths, (int(labels.max()) + 1,) * 2)
        return Grouping(self, labels, cells if self.directed else (cells + cells.T) / 2)


@dataclass(frozen=True)
class Grouping:
    """Each node's group, of which none is empty, and the strengths from each group to each."""

    network: Network
    labels: Integers
    cells: csr_array

    @property
    def n_groups(self) -> int:
        return int(self.cells.shape[0])

    @cached_property
    def total(self) -> float:
        return float(self.cells.data.sum())

    @cached_property
    def shares(self) -> Floats:
        """Each group's share of the ends of links."""
        return np.asarray(self.cells.sum(axis=0) + self.cells.sum(axis=1)) / (2 * self.total)

    @cached_property
    def inside(self) -> tuple[float, float]:
        """The share of the links that lie inside groups, never quite all; and that by chance."""
        inside = self.cells.diagonal().sum() / (self.total + 0.5)
        return float(inside), float(self.shares @ self.shares)

    @property
    def is_assortative(self) -> bool:
        shunning = self.cells.diagonal() < SHUNNED * self.total * self.shares**2
        return self.inside[0] > self.inside[1] and self.shares[shunning].sum() < SHUNNING_SHARE

    @cached_property
    def table_cost(self) -> float:
        n, m = len(self.labels), self.n_groups
        return total_entropy(np.bincount(self.labels)) + log_normaliser(n, m) - math.lgamma(m + 1)

    @cached_property
    def block_saving(self) -> float:
        """The nats saved with a rate for each pair of groups."""
        m, dispersion = self.n_groups, self.network.dispersion
        entropy = -2 * self.total * xlogy(self.shares, self.shares).sum()
        information = float(entropy - total_entropy(self.cells.data)) / dispersion
        n_cells = m * m if self.network.directed else m * (m + 1) // 2
        cells_cost = log_binomial(round(self.total / dispersion) + n_cells - 1, n_cells - 1)
        return information - self.table_cost - cells_cost

    @cached_property
    def community_saving(self) -> float:
        """The nats saved with a rate inside each group, and one between groups."""
        if self.inside[0] <= self.inside[1]:
            return -math.inf
        events = self.total / self.network.dispersion
        shares = self.cells.diagonal() / (self.total + 0.5), self.shares**2
        information = events * rel_entr(*(np.append(own, 1 - own.sum()) for own in shares)).sum()
        rates_cost = np.log1p(events * shares[0]).sum() / 2
        return float(information - self.table_cost - rates_cost)

    @property
    def saving(self) -> float:
        return max(self.block_saving, self.community_saving)

    @property
    def beats_chance(self) -> bool:
        is_coarse = self.n_groups < len(self.labels)
        return is_coarse and self.saving > (CHANCE_SHARE - 1) * self.table_cost


def strengths_of(weights: Floats) -> Floats:
    """One for a light link, and one more for each doubling, so that no heavy link can rule."""
    if weights.min() == weights.max():
        return np.ones(len(weights))
    return 1 + np.log2(weights / np.quantile(weights, 0.1)).round().clip(0)


def renumbered(labels: Integers) -> Integers:
    return occupied(np.bincount(labels)).astype(np.int32).take(labels)


def tally(rows: Integers, columns: Integers, weights: Floats, shape: tuple[int, int]) -> csr_array:
    """`tallied`, or by way of a dense table where that is smaller than the entries."""
    if math.prod(shape) > len(rows):
        return tallied(rows, columns, weights, shape)
    return csr_array(totals(rows * shape[1] + columns, weights, math.prod(shape)).reshape(shape))
