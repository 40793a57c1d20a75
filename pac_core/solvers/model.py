"""The predictor of equation (4.1), and its error on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers.observations import Block, Observations
from pac_core.solvers.threads import in_threads

# Numbers held at once while predicting.
BATCH_ELEMENTS = 2**18


@dataclass(frozen=True)
class Grid:
    """`tables[i][x, c]` is q(c|x) on axis i, and `labels[y, c1, ..., cd]` is q(y|c1, ..., cd)."""

    tables: tuple[Floats, ...]
    labels: Floats

    @property
    def n_clusters(self) -> tuple[int, ...]:
        return self.labels.shape[1:]

    def normalised(self) -> "Grid":
        """A copy whose distributions sum to 1 in double precision, as bounds assume."""
        return Grid(
            tuple(table / table.sum(axis=1, keepdims=True, dtype=float) for table in self.tables),
            self.labels / self.labels.sum(axis=0, dtype=float),
        )

    def distribution(self, codes: Integers) -> Floats:
        """q(y|x1, ..., xd) for each row of `codes`."""
        k = len(self.labels)
        by_first_axis = np.moveaxis(self.labels, 0, -1).reshape(self.n_clusters[0], -1)
        result = np.empty((len(codes), k))
        step = max(1, BATCH_ELEMENTS // max(by_first_axis.shape))
        # In this order a batch has few distinct first values, and each is multiplied out once.
        order = np.argsort(codes[:, 0], kind="stable")

        def fill(first: int) -> None:
            rows = order[first : first + step]
            distinct, places = np.unique(codes[rows, 0], return_inverse=True)
            partial = (self.tables[0][distinct] @ by_first_axis)[places]
            for table, column in zip(self.tables[1:], codes[rows].T[1:], strict=True):
                partial = table[column][:, None] @ partial.reshape(len(rows), table.shape[1], -1)
            result[rows] = partial.reshape(len(rows), k)

        list(in_threads(fill, range(0, len(codes), step)))
        return result

    def confusion(self, data: Observations) -> Floats:
        """The joint frequency of (truth, drawn prediction)."""
        k = len(self.labels)
        counts = cell_counts(data, self.tables)
        return counts.reshape(k, -1) @ self.labels.reshape(k, -1).T / len(data)

    def gibbs_loss(self, data: Observations, loss: Floats) -> float:
        """The mean loss of a drawn prediction: (4.3), and for the absolute loss the MAE (7.1)."""
        return float((self.confusion(data) * loss).sum())


def cell_counts(data: Observations, tables: Sequence[Floats]) -> Floats:
    """The expected number of observations of each outcome in each cell, shaped like labels."""
    first, *others = (table.shape[1] for table in tables)

    def count(block: Block) -> Floats:
        weights, partners = data.partners(0, block, tables)
        rows = tables[0][block.values]
        return rows.T @ (weights @ partners).reshape(len(rows), -1)

    counts = np.asarray(sum(in_threads(count, data.blocks(0))), float)
    return np.moveaxis(counts.reshape(first, data.n_outcomes, *others), 0, 1)
