"""From what users pass as picks to a table of pairs and their counts."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from pac_core.core import inputs, repeats
from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import Events

# Counts are held in single precision, in which sums of these stay positive and finite.
SMALLEST, LARGEST = 1e-30, 1e28


def picked_pairs(
    estimator: BaseEstimator, X: Any, y: Any, fitting: bool
) -> tuple[pd.DataFrame, Floats]:
    """A matrix's empty rows and columns come as pairs whose count is 0, so that they are known."""
    if sparse.issparse(X):
        if y is not None:
            raise ValueError("A sparse matrix holds its own counts; leave y out.")
        X, y = _entries(X) if fitting else inputs.matrix_entries(X)
        X = X.to_numpy()
    if (n_columns := inputs.as_table(X).shape[1]) != 2:
        raise ValueError(
            f"Picks are two id columns, users and items, not {n_columns} feature(s). Give counts "
            "as y, or a matrix of counts as a scipy.sparse array."
        )
    table = inputs.checked_table(estimator, X, fitting)
    inputs.refuse_missing(table)
    if y is None:
        return table, np.ones(len(table), np.float32)
    counts = inputs.as_targets(y, len(table))
    if counts.dtype.kind not in "biuf":
        raise ValueError(f"Counts must be numbers, not {counts.tolist()[0]!r}.")
    if (wrong := ~((counts == 0) | ((counts >= SMALLEST) & (counts <= LARGEST)))).any():
        raise ValueError(
            f"Row {wrong.argmax()} has the count {counts[wrong][0]}. A count is 0, or from "
            f"{SMALLEST:g} to {LARGEST:g}."
        )
    if not counts.any():
        raise ValueError("There are no picks: every count is zero.")
    return table, counts.astype(np.float32)


def first_users(history: sparse.csr_array) -> Integers:
    """For each user, the first whose many items are just the same, as one person's two ids have."""
    codes = np.stack(history.nonzero(), axis=1)
    return repeats.first_copies(Events(codes, np.ones(len(codes)), history.shape))


def _entries(matrix: Any) -> tuple[pd.DataFrame, Floats]:
    pairs, counts = inputs.matrix_entries(matrix)
    ids = np.arange(max(matrix.shape))
    every = pd.DataFrame({axis: np.minimum(ids, n - 1) for axis, n in enumerate(matrix.shape)})
    return pd.concat([every, pairs], ignore_index=True), np.append(np.zeros(len(ids)), counts)
