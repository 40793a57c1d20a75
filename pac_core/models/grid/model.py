"""The predictor of equation (4.1), and its error on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import stable_order
from pac_core.core.observations import Block, Observations
from pac_core.runtime.threads import BATCH_ELEMENTS, in_batches, in_threads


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
        tables = tuple(map(_normalised, self.tables))
        return Grid(tables, self.labels / self.labels.sum(axis=0, dtype=float))

    def distribution(self, codes: Integers) -> Floats:
        """q(y|x1, ..., xd) for each row of `codes`."""
        return self._mixed(self.labels, codes)

    def means(self, codes: Integers, levels: Floats) -> Floats:
        """`distribution(codes) @ levels`, for the work of a single outcome."""
        means = self._mixed(np.tensordot(levels, self.labels, 1)[None], codes)[:, 0]
        return np.clip(means, levels[0], levels[-1])

    def _mixed(self, cells: Floats, codes: Integers) -> Floats:
        """For each row of `codes`, the mean of each layer of `cells` over its clusters."""
        by_first_axis = np.moveaxis(cells, 1, 0).reshape(self.n_clusters[0], -1)
        result = np.empty((len(codes), len(cells)))
        # In this order a batch has few distinct first values, and each is multiplied out once.
        order = stable_order(codes[:, 0])

        def fill(batch: slice) -> None:
            rows = order[batch]
            first, *others = codes.take(rows, 0).T
            is_new = np.diff(first, prepend=first[:1] - 1) != 0
            partial = (self.tables[0][first[is_new]] @ by_first_axis).take(is_new.cumsum() - 1, 0)
            for table, column in reversed(list(zip(self.tables[1:], others, strict=True))):
                partial = partial.reshape(len(rows), -1, table.shape[1])
                partial = np.einsum("nkc,nc->nk", partial, table.take(column, 0))
            result[rows] = partial

        if len(codes):
            # Each batch reads all the cells, so it may as well take as much memory as they do.
            width = min(max(by_first_axis.shape), BATCH_ELEMENTS // len(by_first_axis))
            in_batches(fill, len(codes), width)
        return result

    def confusion(self, counts: Floats) -> Floats:
        """From `cell_counts`, the expected observations with each (truth, drawn prediction)."""
        k = len(self.labels)
        return counts.reshape(k, -1) @ self.labels.reshape(k, -1).T

    def gibbs_loss(self, data: Observations, loss: Floats) -> float:
        """The mean loss of a drawn prediction: (4.3), and for the absolute loss the MAE (7.1)."""
        return float((self.confusion(cell_counts(data, self.tables)) * loss).sum()) / len(data)


def _normalised(table: Floats) -> Floats:
    result = np.empty(table.shape)

    def fill(rows: slice) -> None:
        result[rows] = table[rows]
        result[rows] /= (result[rows] @ np.ones(table.shape[1]))[:, None]

    in_batches(fill, *table.shape)
    return result


def cell_counts(data: Observations, tables: Sequence[Floats]) -> Floats:
    """The expected number of observations of each outcome in each cell, shaped like labels."""
    first, *others = (table.shape[1] for table in tables)

    def count(block: Block) -> Floats:
        return tables[0][block.values].T @ data.evidence(0, block, tables)

    counts = np.asarray(sum(in_threads(count, data.blocks(0))), float)
    return data.for_every_outcome(np.moveaxis(counts.reshape(first, -1, *others), 0, 1))
