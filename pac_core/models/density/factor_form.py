"""The density (4.15) of a hard partition, smoothed so that no event is impossible."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.models.density.sequential import Partition, cells_of


@dataclass(frozen=True)
class FactorForm:
    """q(x1..xd) = q(c1..cd) times, for each axis, q(x) / q(c).

    `marginals` holds each positive q(x). The cells' frequencies are mixed with `smoothing` times
    as much of the uniform distribution, as in (4.34), or else of the clusters taken independently.
    """

    partition: Partition
    marginals: tuple[Floats, ...]
    smoothing: float
    uniform: bool

    def cluster_shares(self) -> list[Floats]:
        """Each axis's q(c), equation (4.36)."""
        return list(map(totals, self.partition.clusters, self.marginals))

    def cells(self) -> Floats:
        counts = self.partition.counts
        fallback = (
            1 / counts.size if self.uniform else reduce(np.multiply.outer, self.cluster_shares())
        )
        return (counts / counts.sum(dtype=float) + self.smoothing * fallback) / (1 + self.smoothing)

    def log_density(self, codes: Integers) -> Floats:
        clusters = self.partition.clusters
        result = np.log(self.cells()[cells_of(codes, clusters)])
        for axis, shares in enumerate(self.cluster_shares()):
            result += np.log(self.marginals[axis] / shares[clusters[axis]])[codes[:, axis]]
        return result


def mixture_log_density(members: Sequence[FactorForm], codes: Integers) -> Floats:
    total = reduce(np.logaddexp, (member.log_density(codes) for member in members))
    return total - np.log(len(members))
