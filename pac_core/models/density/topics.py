"""A few clusters of a matrix's rows, judged against every column and with all rows weighing alike.

This is Algorithm 6.2's objective with the columns left unclustered, which is the information
bottleneck. A row moves by that objective's first-order change, which is one sum over its entries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.information import total_entropy
from pac_core.core.linear_algebra import randomised_svd
from pac_core.models.density.merging import merge_rows
from pac_core.runtime.threads import in_threads

# Added to every count, in typical entries. More of it at first lets rows leave their start.
EARLY_PADDING, PADDING = 1.0, 0.5
EARLY_SWEEPS, MOST_SWEEPS = 4, 15

# A descent ends when a sweep moves no more than this share of the rows.
SETTLED = 0.005

# Only the commonest columns are used, so that a table of them by clusters stays small.
MOST_COLUMNS = 100_000

# Keeps the scaled entries within single precision.
SMALLEST_SHARE = 1e-12

# A restart begins with twice the clusters and these, from this many rounds of k-means.
SPARE_CLUSTERS, K_MEANS_ROUNDS = 4, 6


@dataclass(frozen=True)
class Topics:
    """`matrix` has the `rows` that are not empty, scaled to equal sums and a median entry of 1."""

    matrix: csr_array
    rows: Integers

    @classmethod
    def of(cls, counts: csr_array) -> "Topics":
        matrix = counts.copy()
        matrix.eliminate_zeros()
        if matrix.shape[1] > MOST_COLUMNS:
            uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
            rare = np.argsort(-uses, kind="stable")[MOST_COLUMNS:]
            matrix.data[np.isin(matrix.indices, rare)] = 0
            matrix.eliminate_zeros()
        rows = np.flatnonzero(np.diff(matrix.indptr))
        matrix = matrix[rows]
        shares = matrix.data / np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
        matrix.data = (shares / max(np.median(shares), SMALLEST_SHARE)).astype(np.float32)
        return cls(matrix, rows)

    def restarts(self, k: int, seeds: Sequence[int]) -> list[Integers]:
        """For each seed, k clusters, merged from more of them. The most informative are first."""
        k, ample = (min(size, len(self.rows)) for size in (k, 2 * k + SPARE_CLUSTERS))
        places = self._embedding(ample, np.random.default_rng(seeds[0]))

        def restart(seed: int) -> Integers:
            rng = np.random.default_rng(seed)
            start = self.descend(_k_means(places, ample, rng), rng, early=True)
            return self.descend(merge_rows(self.table(start).T).cut(k)[start], rng)

        return sorted(in_threads(restart, seeds), key=self.information, reverse=True)

    def descend(
        self,
        clusters: Integers,
        rng: np.random.Generator,
        early: bool = False,
        within: Integers | None = None,
    ) -> Integers:
        """Improve `clusters`. With `within`, another clustering, they end up nested in it."""
        from pac_core.models.density.kernels import move_rows  # Numba is slow to import.

        row_homes = np.zeros(len(clusters), np.int32) if within is None else within.astype(np.int32)
        clusters, homes = _housed(renumbered(clusters), row_homes)
        table, (starts, columns, _) = self.table(clusters), self._entries
        padding, sweeps = (EARLY_PADDING, EARLY_SWEEPS) if early else (PADDING, MOST_SWEEPS)
        for _ in range(sweeps):
            order, weights = rng.permutation(len(clusters)), self.matrix.data
            moved = move_rows(
                starts, columns, weights, order, clusters, table, padding, homes, row_homes
            )
            if moved <= SETTLED * len(clusters):
                break
        return renumbered(clusters)

    def table(self, clusters: Integers) -> Floats:
        """The weight in each cluster of each column that occurs."""
        (starts, columns, n_columns), m = self._entries, int(clusters.max()) + 1
        cells = columns * np.int64(m) + np.repeat(clusters, np.diff(starts))
        return totals(cells, self.matrix.data, n_columns * m).reshape(n_columns, m)

    def information(self, clusters: Integers) -> float:
        """N I(cluster; column), less a constant."""
        table = self.table(clusters)
        return total_entropy(table.sum(axis=0)) - total_entropy(table[table > 0])

    def widened(self, clusters: Integers, n_rows: int) -> Integers:
        """With the empty rows too, which join cluster 0."""
        wide = np.zeros(n_rows, np.int32)
        wide[self.rows] = clusters
        return wide

    @cached_property
    def _entries(self) -> tuple[Integers, Integers, int]:
        """Each row's start, each entry's place among the columns that occur, and their number."""
        occurs = np.bincount(self.matrix.indices) > 0
        places = (np.cumsum(occurs) - 1).astype(np.uint32)
        return self.matrix.indptr.astype(np.int64), places[self.matrix.indices], int(occurs.sum())

    def _embedding(self, width: int, rng: np.random.Generator) -> Floats:
        """The rows' directions in a correspondence analysis that plays down rare columns."""
        starts, columns, n_columns = self._entries
        sums = totals(columns, self.matrix.data, n_columns)
        weights = self.matrix.data / np.sqrt(sums + sums.mean()).astype(np.float32)[columns]
        scaled = csr_array((weights, columns.view(np.int32), starts), (len(self.rows), n_columns))
        start = rng.standard_normal((len(self.rows), width), np.float32)
        vectors, values = randomised_svd(scaled.__matmul__, scaled.T.__matmul__, start)
        return _unit_rows((vectors * values).astype(np.float32))


def renumbered(clusters: Integers) -> Integers:
    """Numbered from 0 with no gap, from the largest cluster down."""
    ranks = np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))
    return ranks.astype(np.int32)[clusters]


def _housed(clusters: Integers, row_homes: Integers) -> tuple[Integers, Integers]:
    """Give each cluster the home of most of its rows, and a new cluster to any home left out."""
    m, n_homes = clusters.max() + 1, row_homes.max() + 1
    votes = np.bincount(clusters * n_homes + row_homes, minlength=m * n_homes)
    homes = votes.reshape(m, n_homes).argmax(axis=1)
    if len(left_out := np.flatnonzero(np.bincount(homes, minlength=n_homes) == 0)) == 0:
        return clusters, homes.astype(np.int32)
    return _housed(
        renumbered(np.where(np.isin(row_homes, left_out), m + row_homes, clusters)), row_homes
    )


def _k_means(places: Floats, k: int, rng: np.random.Generator) -> Integers:
    """By the cosine. Each seed row stays in its cluster, so that none is empty."""
    seeds = rng.choice(len(places), k, replace=False)
    centres = places[seeds]
    for _ in range(K_MEANS_ROUNDS):
        clusters: Integers = (places @ centres.T).argmax(axis=1)
        clusters[seeds] = np.arange(k)
        centres = _unit_rows(np.eye(k, dtype=np.float32)[clusters].T @ places)
    return clusters


def _unit_rows(points: Floats) -> Floats:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12))
