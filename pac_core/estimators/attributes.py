"""Attributes of the ids, such as viewers' ages, as matrices that share their clustering."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pac_core.estimators.vocabulary import UNKNOWN, extend_ids, flag_unknown, look_up
from pac_core.solvers.descent import Side
from pac_core.solvers.observations import Observations

# A cell's label is the chance that an indicator is on, and its loss is the log loss.
CHANCES = np.array([0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995])
LOG_LOSS = -np.log([1 - CHANCES, CHANCES])

NUMERIC_BINS = 5
MAX_INDICATORS = 500


def side_matrices(
    attributes: Mapping[int, Any], ids: list[pd.Index], weight: Any
) -> tuple[list[Side], list[pd.Index]]:
    """A matrix of indicators for each axis with attributes, and `ids` with the new ones added."""
    if not (isinstance(weight, Real) and 0 < float(weight) < 1e6):
        raise ValueError(f"attribute_weight must be a positive number, not {weight!r}.")
    sides, ids = [], list(ids)
    for axis, table in attributes.items():
        if not isinstance(table, pd.DataFrame) or not table.index.is_unique or table.index.hasnans:
            raise ValueError(
                "Attributes must be a DataFrame with one row for each id, indexed by it."
            )
        if ((codes := look_up(ids[axis], table.index)) == UNKNOWN).all():
            flag_unknown(ids[axis], table.index, codes, table.index.name)
            raise ValueError(f"The attributes for axis {axis} describe none of its ids.")
        ids[axis] = extend_ids(ids[axis], table.index)
        indicators = _indicators(table)
        rows, columns = np.nonzero(~np.isnan(indicators))
        codes = np.stack([look_up(ids[axis], table.index)[rows], columns], axis=1)
        data = Observations(
            codes, indicators[rows, columns], (len(ids[axis]), indicators.shape[1]), 2
        )
        sides.append(Side(data, axis, float(weight) * LOG_LOSS))
    return sides, ids


def _indicators(table: pd.DataFrame) -> np.ndarray:
    """A column of 0, 1 or NaN for each value of each attribute; numbers are cut at quantiles."""
    parts: list[np.ndarray] = []
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > NUMERIC_BINS:
            column = pd.qcut(column, NUMERIC_BINS, duplicates="drop")
        codes, values = pd.factorize(column)
        if len(parts) + len(values) > MAX_INDICATORS:
            raise ValueError(
                f"With {name!r} the attributes have over {MAX_INDICATORS} values; "
                "drop names and titles."
            )
        # Of two values, the second is simply not the first.
        for value in range(len(values) if len(values) > 2 else len(values) - 1):
            parts.append(np.where(codes < 0, np.nan, codes == value))
    if not parts:
        raise ValueError("Every attribute is constant or blank.")
    return np.stack(parts, axis=1)
