"""Which clusters of one axis to merge. Each function returns a group number for each cluster."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.models.grid.labels import posterior_labels
from pac_core.runtime.threads import in_batches


def cluster_price(n_values: int) -> float:
    """What one more cluster adds to a table's cost in the bound, to first order."""
    return math.log(max(n_values, 2)) / 2


def copies(labels: Floats) -> Integers:
    """Group clusters with equal hard labels. They would stay proportional, so nothing is lost."""
    chosen = np.arange(len(labels), dtype=labels.dtype) @ labels.reshape(len(labels), -1)
    rows = np.ascontiguousarray(chosen.astype(np.uint16).reshape(labels.shape[1:]).T)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    groups = {key: group for group, key in enumerate(dict.fromkeys(keys))}
    return np.array([groups[key] for key in keys])


def nearest_clusters(costs: Sequence[Floats]) -> tuple[Integers, Floats]:
    """For each cluster, the other whose labels fit its data best, and what its own cells cost."""
    n_clusters = costs[0].shape[-1]
    misfit, totals = np.zeros((n_clusters, n_clusters)), np.zeros(n_clusters)
    for part in costs:
        labels, minima = posterior_labels(part, 1 / len(part))
        misfit += part.reshape(-1, n_clusters).T @ labels.reshape(-1, n_clusters)
        totals += minima.sum(axis=0)
    np.fill_diagonal(misfit, np.inf)
    return misfit.argmin(axis=1), totals


def worthwhile_pairs(table: Floats, masses: Floats, costs: Sequence[Floats]) -> Integers:
    """Group disjoint pairs whose merger lowers the complete model's objective.

    `costs` has an array for each relation on this axis. Each cluster is tried with the one whose
    labels fit its data best. The savings of disjoint pairs add up exactly.
    """
    n_values, n_clusters = table.shape
    partner, apart = nearest_clusters(costs)
    savings = apart + apart[partner] + cluster_price(n_values)
    for part in costs:
        together = posterior_labels(part.astype(float) + part.take(partner, 2), 1 / len(part))[1]
        savings -= together.sum(axis=0)
    savings += most_information_saved(masses, partner)
    # Only a pair that may yet pay needs a pass over the table.
    hopeful = np.flatnonzero(savings > 0)
    savings[hopeful] -= overlaps(table, hopeful, partner[hopeful])

    groups = np.arange(n_clusters)
    taken = np.zeros(n_clusters, bool)
    for cluster in np.argsort(-savings, kind="stable")[: np.count_nonzero(savings > 0)]:
        pair = [cluster, partner[cluster]]
        if not taken[pair].any():
            groups[cluster], taken[pair] = partner[cluster], True
    return np.unique(groups, return_inverse=True)[1]


def merge(array: Floats, groups: Integers) -> Floats:
    """Sum the last axis of `array` within groups. Those in the group -1 are dropped."""
    joining = np.equal.outer(groups, np.arange(groups.max() + 1)).astype(array.dtype)
    firsts, rows = joining.argmax(axis=0), array.reshape(-1, len(groups))
    joining[firsts] = 0
    others = np.flatnonzero(joining.any(axis=1))  # Mostly few, so most columns are only copied.
    result = np.empty((len(rows), len(firsts)), array.dtype)

    def fill(batch: slice) -> None:
        np.dot(rows[batch].take(others, 1), joining[others], out=result[batch])
        result[batch] += rows[batch].take(firsts, 1)

    in_batches(fill, *rows.shape)
    return result.reshape(*array.shape[:-1], -1)


def most_information_saved(masses: Floats, partner: Integers) -> Floats:
    """What each merger takes off n I(X; C) if no value is in both clusters; see `overlaps`."""
    own = masses * np.log(masses)
    return (masses + masses[partner]) * np.log(masses + masses[partner]) - own - own[partner]


def overlaps(table: Floats, firsts: Integers, seconds: Integers) -> Floats:
    """The entropy that the rows lose when each of these pairs of clusters merges."""

    def lost(rows: Floats) -> Floats:
        first, second = rows.take(firsts, 1), rows.take(seconds, 1)
        return _q_log_q(first + second) - _q_log_q(first) - _q_log_q(second)

    return _summed(lost, table) if len(firsts) else np.zeros(0)


def entropy(table: Floats) -> float:
    """The sum of its rows' entropies."""
    return -float(_summed(_q_log_q, table).sum())


def column_sums(table: Floats) -> Floats:
    return _summed(_sums, table)


def _summed(function: Callable[[Floats], Floats], table: Floats) -> Floats:
    """Batches are short enough for single precision, and add up in double."""
    return np.sum(in_batches(lambda rows: function(table[rows]), *table.shape), 0, dtype=float)


def _sums(rows: Floats) -> Floats:
    return np.ones(len(rows), rows.dtype) @ rows  # Several times faster than `sum`.


def _q_log_q(rows: Floats) -> Floats:
    return _sums(rows * np.log(rows + np.finfo(np.float32).tiny))
