"""Which clusters of one axis to merge. Each function returns a group number for each cluster."""

import math
from collections.abc import Sequence

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers.labels import paid_labels
from pac_core.solvers.threads import in_threads

BATCH_ROWS = 4096


def cluster_price(n_values: int) -> float:
    """What one more cluster adds to a table's cost in the bound, to first order."""
    return math.log(max(n_values, 2)) / 2


def copies(labels: Floats) -> Integers:
    """Group clusters with equal hard labels. They would stay proportional, so nothing is lost."""
    chosen = np.tensordot(np.arange(len(labels), dtype=labels.dtype), labels, 1)
    rows = np.ascontiguousarray(chosen.T, np.uint16)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    groups = {key: group for group, key in enumerate(dict.fromkeys(keys))}
    return np.array([groups[key] for key in keys])


def nearest_clusters(costs: Sequence[Floats]) -> tuple[Integers, Floats]:
    """For each cluster, the other whose labels fit its data best, and what its own cells cost."""
    n_clusters = costs[0].shape[-1]
    misfit, totals = np.zeros((n_clusters, n_clusters)), np.zeros(n_clusters)
    for part in costs:
        labels, minima = paid_labels(part, 1 / len(part))
        misfit += part.reshape(-1, n_clusters).T @ labels.reshape(-1, n_clusters)
        totals += minima.sum(axis=0)
    np.fill_diagonal(misfit, np.inf)
    return misfit.argmin(axis=1), totals


def worthwhile_pairs(table: Floats, costs: Sequence[Floats]) -> Integers:
    """Group disjoint pairs whose merger lowers the complete model's objective.

    `costs` has an array for each relation on this axis. Each cluster is tried with the one whose
    labels fit its data best. The savings of disjoint pairs add up exactly.
    """
    n_values, n_clusters = table.shape
    partner, apart = nearest_clusters(costs)
    apart += information_shares(table)
    together = information_shares(table, partner)
    for part in costs:
        together += paid_labels(part.astype(float) + part[:, :, partner], 1 / len(part))[1].sum(
            axis=0
        )
    savings = apart + apart[partner] + cluster_price(n_values) - together

    groups = np.arange(n_clusters)
    taken = np.zeros(n_clusters, bool)
    for cluster in np.argsort(-savings, kind="stable"):
        pair = [cluster, partner[cluster]]
        if savings[cluster] > 0 and not taken[pair].any():
            groups[cluster], taken[pair] = partner[cluster], True
    return np.unique(groups, return_inverse=True)[1]


def merge(array: Floats, groups: Integers) -> Floats:
    """Sum the last axis of `array` within groups."""
    return array @ np.eye(groups.max() + 1, dtype=array.dtype)[groups]


def negative_entropies(table: Floats, partner: Integers | None = None) -> Floats:
    """Each column's sum of q ln q, after adding to it the column `partner` if given."""

    def add_up(first: int) -> Floats:
        rows = table[first : first + BATCH_ROWS]
        rows = rows if partner is None else rows + rows[:, partner]
        return column_sums(rows * np.log(rows + np.finfo(np.float32).tiny))

    return np.asarray(sum(in_threads(add_up, range(0, len(table), BATCH_ROWS))))


def column_sums(table: Floats) -> Floats:
    """Several times faster than `sum(axis=0)`, in batches short enough to stay accurate."""
    sums = np.zeros(table.shape[1])
    for first in range(0, len(table), BATCH_ROWS):
        rows = table[first : first + BATCH_ROWS]
        sums += np.ones(len(rows), table.dtype) @ rows
    return sums


def information_shares(table: Floats, partner: Integers | None = None) -> Floats:
    """Each cluster's part of n I(X; C), alone or merged with its `partner`."""
    masses = column_sums(table)
    masses = masses if partner is None else masses + masses[partner]
    return negative_entropies(table, partner) - masses * np.log(masses / len(table))
