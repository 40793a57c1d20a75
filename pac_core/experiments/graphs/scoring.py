"""One split and one scorer for every method on graphs."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import roc_auc_score

from pac_core.core.arrays import Floats
from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.experiments.completion import hide, squared_error
from pac_core.experiments.known_groups import agreement


def train_and_test(data: Labelled | Divided, split: int) -> tuple[Floats, Floats]:
    """A fifth of the pairs tests; but if most have a weight, a fifth trains and a tenth tests."""

    def without_loops(matrix: Any) -> Floats:
        dense = matrix.toarray() if issparse(matrix) else matrix
        return np.where(np.eye(len(dense), dtype=bool), np.nan, dense)

    if isinstance(data, Divided):
        return without_loops(data.train), without_loops(data.test)
    matrix = without_loops(data.matrix)
    if (np.isnan(matrix) | np.isin(matrix, (0, 1))).mean() > 0.5:
        return hide(matrix, 0.2, split, symmetric=True)
    train, rest = hide(matrix, 0.8, split, symmetric=True)
    return train, hide(rest, 1 / 8, split, symmetric=True)[1]


def scores(
    data: Labelled | Divided,
    test: Floats,
    method: str,
    full: Floats,
    seconds: float,
    labels: Any = None,
) -> dict[str, Any]:
    known = ~np.isnan(test)
    row = {"method": method, "squared_error": squared_error(full, test), "seconds": seconds}
    if set(np.unique(test[known])) == {0, 1}:
        row["auc"] = roc_auc_score(test[known], full[known])
    if data.classes is not None and labels is not None:
        row["nmi"] = agreement(data.classes, labels)
    return row
