"""From what users pass as X and y to a table of ids and a column of targets."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_random_state, column_or_1d, validate_data

from pac_core.core.columns import as_numbers, as_pandas, is_amount


def as_table(X: Any) -> pd.DataFrame:
    """X as a DataFrame whose columns keep their own types."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            raise ValueError(f"X has two columns named {X.columns[X.columns.duplicated()][0]!r}.")
        if 0 in X.shape:
            raise ValueError(f"X is empty: its shape is {X.shape}.")
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data)
    # A list goes in as objects, or NumPy would turn the id 7 into "7" beside a name.
    dtype = object if isinstance(X, list | tuple) else None
    return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite=False)).infer_objects()


def checked_table(estimator: BaseEstimator, X: Any, fitting: bool) -> pd.DataFrame:
    """`as_table`, with the columns recorded when `fitting` and compared with those otherwise."""
    X = as_pandas(X)
    table = compared = as_table(X)
    if not fitting:
        # Names can be compared only if the fit had them; otherwise position decides.
        if (names := getattr(estimator, "feature_names_in_", None)) is None:
            compared = table.set_axis(range(table.shape[1]), axis=1)
        elif len(names) == table.shape[1] and not hasattr(X, "columns"):
            table = compared = table.set_axis(names, axis=1)
    validate_data(estimator, compared, reset=fitting, skip_check_array=True)
    return table


def refuse_missing(table: pd.DataFrame) -> None:
    for name, column in table.items():
        missing = column.isna().to_numpy()
        if pd.api.types.is_float_dtype(column):
            missing = missing | np.isinf(column.to_numpy(float, na_value=np.nan))
        if missing.any():
            raise ValueError(
                f"Row {missing.argmax()} of X has no id in column {name!r} (NaN or inf)."
            )


def as_targets(y: Any, n_rows: int) -> np.ndarray:
    """y as a plain array. Decimals are floats, and durations are seconds."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = as_pandas(y)
    targets = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if len(targets) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(targets)}; they are inconsistent.")
    if (missing := pd.isna(targets)).any():
        raise ValueError(f"Row {missing.argmax()} of y is missing (NaN).")
    if targets.dtype.kind in "Om" and is_amount(amounts := pd.Series(targets)):
        return as_numbers(amounts)
    return targets


def has_gaps(matrix: Any) -> bool:
    """Whether this can only be a matrix of targets, and not a table of ids."""
    return bool(sparse.issparse(matrix) or as_table(matrix).isna().any(axis=None))


def matrix_entries(matrix: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """The (row, column) ids and values of a matrix's entries: the stored ones that are not NaN."""
    if sparse.issparse(matrix):
        stored = sparse.coo_array(matrix)
        ids, values = [stored.row, stored.col], stored.data
    else:
        table = as_table(matrix)
        rows, columns = np.nonzero(table.notna().to_numpy())
        ids = [table.index.to_flat_index()[rows], table.columns.to_flat_index()[columns]]
        values = pd.Series(table.to_numpy()[rows, columns]).infer_objects().to_numpy()
    known = ~pd.isna(values)
    if not known.any():
        raise ValueError("The matrix has no observed entries.")
    return pd.DataFrame({0: ids[0][known], 1: ids[1][known]}), values[known]


def holdout_seed(seed: int) -> int:
    """A random stream that nothing else in a fit uses."""
    return seed + 2**40


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_tolerance(value: Any) -> float:
    if not (isinstance(value, Real) and float(value) >= 0):
        raise ValueError(f"tol must be a number of at least 0, not {value!r}.")
    return float(value)


def check_fraction(value: Any) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"holdout_fraction must lie between 0 and 1, not {value!r}.")
    return float(value)


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"{name} must be a positive whole number, not {value!r}.")
    return int(value)


def cluster_counts(value: Any, n_axes: int) -> list[Any]:
    """`n_clusters`, given once for all the axes or once for each, as a list."""
    counts = list(value) if np.ndim(value) else [value] * n_axes
    if len(counts) != n_axes:
        raise ValueError(f"n_clusters needs one number or {n_axes}, not {value!r}.")
    return counts
