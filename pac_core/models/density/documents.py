"""What the density of a matrix says about a row that it has not seen, such as a new document.

The row draws a member of the mixture and one row cluster, and then all its events. Nothing here
reads which rows are in a cluster, so adding rows to the density changes none of it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from pac_core.core.arrays import Floats, Integers
from pac_core.models.density.factor_form import FactorForm


def row_log_density(members: Sequence[FactorForm], rows: csr_array) -> Floats:
    """The log probability of each row's events, in any one order."""
    scores = [logsumexp(_joint(member, rows), axis=1) for member in members]
    return logsumexp(scores, axis=0) - np.log(len(members))


def largest_loss(members: Sequence[FactorForm]) -> float:
    """By Jensen's inequality, no row loses more than this for each of its events."""
    losses = []
    for member in members:
        prior, given_row, given_column = _factors(member)
        losses.append(-(prior @ given_row)[member.partition.clusters[1]] - given_column)
    return float(np.mean(losses, axis=0).max())


def with_rows(member: FactorForm, places: Integers, rows: csr_array, total: float) -> FactorForm:
    """A density fitted to `total` events, with the `rows` that were empty at these `places`."""
    (clusters, columns), shares = member.partition.clusters, member.marginals[0].copy()
    clusters = clusters.copy()
    clusters[places] = _joint(member, rows).argmax(axis=1)
    shares[places] += rows.sum(axis=1) / total
    # A cluster of nothing but those empty rows is now gone.
    kept, clusters = np.unique(clusters, return_inverse=True)
    partition = replace(
        member.partition,
        clusters=(clusters.astype(np.int32), columns),
        counts=member.partition.counts[kept],
    )
    return replace(
        member, partition=partition, marginals=(shares / shares.sum(), member.marginals[1])
    )


def _factors(member: FactorForm) -> tuple[Floats, Floats, Floats]:
    """q(row cluster), and the logarithms of q(column cluster | it) and q(column | its cluster)."""
    counts, columns = member.partition.counts.astype(float), member.partition.clusters[1]
    sizes, shares = counts.sum(axis=1, keepdims=True), np.bincount(columns, member.marginals[1])
    padded = counts + member.smoothing * sizes[sizes > 0].mean() * shares
    return (
        sizes[:, 0] / sizes.sum(),
        np.log(padded / padded.sum(axis=1, keepdims=True)),
        np.log(member.marginals[1] / shares[columns]),
    )


def _joint(member: FactorForm, rows: csr_array) -> Floats:
    """ln q(row cluster, the row's events)."""
    prior, given_row, given_column = _factors(member)
    columns = member.partition.clusters[1]
    by_cluster = csr_array(
        (rows.data, columns[rows.indices], rows.indptr), (rows.shape[0], given_row.shape[1])
    )
    with np.errstate(divide="ignore"):
        return by_cluster @ given_row.T + np.log(prior) + (rows @ given_column)[:, None]
