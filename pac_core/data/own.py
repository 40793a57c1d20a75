"""A user's data set as one job passes it to the trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.data.public import Labelled
from pac_core.data.rows import Rows
from pac_core.io import archive
from pac_core.io.files import naming_damage


class Divided(NamedTuple):
    """A `Labelled` whose entries were split by group or by time, into two more matrices."""

    matrix: Any
    classes: np.ndarray | None
    words: np.ndarray | None
    train: Any
    test: Any


@dataclass(frozen=True)
class OwnData:
    """The kinds counts, graph and matrix also have a `matrix`, whose entries are the `rows`."""

    kind: str
    rows: Rows
    matrix: Any = None
    words: np.ndarray | None = None

    def save(self, path: str | Path) -> None:
        archive.write(path, {}, self)

    @staticmethod
    def load(path: str | Path) -> "OwnData":
        with naming_damage(path):
            return archive.read(path, {"OwnData": OwnData, "Rows": Rows})

    def for_split(self, number: int) -> Rows | Labelled | Divided:
        if self.matrix is None:
            return self.rows
        whole = Labelled(self.matrix, self.rows.classes, self.words)
        if self.rows.by == "random":
            return whole
        train, test = (
            as_matrix(self.kind, self.rows.table.iloc[part], self.matrix.shape)
            for part in self.rows.positions(number)
        )
        if self.kind != "counts":
            is_seen = ~np.isnan(train)
            if not np.isnan(self.matrix).any():  # An unlisted pair is then a zero.
                train, test = np.nan_to_num(train), np.nan_to_num(test)
            test[is_seen] = np.nan
        return Divided(*whole, train, test)


def as_matrix(kind: str, entries: pd.DataFrame, shape: tuple[int, int]) -> Any:
    """Counts add up, in a sparse matrix. Other values are averaged, with NaN where none is."""
    rows, columns, values = (column.to_numpy() for _, column in entries.items())
    if kind == "graph":
        rows, columns, values = np.r_[rows, columns], np.r_[columns, rows], np.r_[values, values]
    sums, counts = (
        csr_array((part, (rows, columns)), shape) for part in (values, np.ones(len(values)))
    )
    if kind == "counts":
        sums.eliminate_zeros()
        return sums
    with np.errstate(invalid="ignore"):
        return sums.toarray() / counts.toarray()
