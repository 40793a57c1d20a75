"""The degree-corrected predictor: a mixture of densities (4.15) of links, turned into weights."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from pac_core.core.arrays import Floats, Integers

# So many cells can be written out in the time that it takes to look up one sparse entry.
DENSE_SPEED = 50


@dataclass(frozen=True)
class LinkTable:
    """q(c1, c2) / (q(c1) q(c2)), where a link's source and its target each have a cluster.

    Without `targets` both ends have the same clusters. It is sparse, as a large graph can have
    thousands of communities.
    """

    sources: Integers
    targets: Integers | None
    lifts: csr_array

    def at(self, sources: Integers, targets: Integers) -> Floats:
        rows = self.sources.take(sources)
        columns = (self.sources if self.targets is None else self.targets).take(targets)
        if len(rows) == 0:
            return np.zeros(0)
        is_small = np.prod(self.lifts.shape) <= DENSE_SPEED * len(rows)
        return np.asarray((self.lifts.toarray() if is_small else self.lifts)[rows, columns])


@dataclass(frozen=True)
class LinkDensity:
    """q(i, j) = q(i) q(j) times the sum of the `tables`' lifts, in these `proportions`.

    The last entry for each node is for unseen ones.
    """

    source_shares: Floats
    target_shares: Floats
    tables: tuple[LinkTable, ...]
    proportions: Floats
    directed: bool

    def lifts(self, table: LinkTable, pairs: Integers) -> Floats:
        lifts = table.at(*pairs.T)
        has_one_reading = self.directed or table.targets is None
        return lifts if has_one_reading else (lifts + table.at(*pairs.T[::-1])) / 2

    def log_density(self, pairs: Integers) -> Floats:
        parts = zip(self.proportions, self.tables, strict=True)
        lifts = sum(proportion * self.lifts(table, pairs) for proportion, table in parts)
        ends = self.source_shares.take(pairs[:, 0]) * self.target_shares.take(pairs[:, 1])
        return np.log(ends * lifts)


@dataclass(frozen=True)
class LinkPredictor:
    """The log odds that a weight passes each level are `slope` ln q(i, j) plus its `offsets`.

    `loss` is the density's mean log loss on some of the links that it was fitted to.
    """

    density: LinkDensity
    slope: float
    offsets: Floats
    loss: float

    def distribution(self, pairs: Integers) -> Floats:
        passes = expit(self.slope * self.density.log_density(pairs) + self.offsets[:, None])
        return -np.diff(passes, axis=0, prepend=1, append=0).T
