"""The ensemble sampler's two passes over the ratings.

Id x owns the ratings from `starts[x]` to `starts[x + 1]`, and `partners` holds each rating's id
on the other axis. Tables have a row for each of the partners' clusters and a column for each id.
"""

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers.compiling import compiled


@compiled
def sum_by_cluster(
    starts: Integers,
    partners: Integers,
    partner_labels: Integers,
    weights: Floats,
    residuals: Floats,
    n_clusters: int,
) -> tuple[Floats, Floats]:
    """The tables of total weight and of total weighted residual."""
    mass = np.empty((n_clusters, len(starts) - 1), np.float32)
    sums = np.empty_like(mass)
    totals = np.zeros((n_clusters, 2), np.float32)
    for x in range(len(starts) - 1):
        for i in range(np.uint64(starts[x]), np.uint64(starts[x + 1])):
            cluster, weight, residual = partner_labels[partners[i]], weights[i], residuals[i]
            totals[cluster, 0] += weight
            totals[cluster, 1] += weight * residual
        for d in range(n_clusters):
            mass[d, x], sums[d, x] = totals[d, 0], totals[d, 1]
            totals[d, 0] = totals[d, 1] = 0
    return mass, sums


@compiled
def subtract_by_cluster(
    starts: Integers, partners: Integers, partner_labels: Integers, table: Floats, residuals: Floats
) -> None:
    for x in range(len(starts) - 1):
        for i in range(np.uint64(starts[x]), np.uint64(starts[x + 1])):
            residuals[i] -= table[partner_labels[partners[i]], x]
