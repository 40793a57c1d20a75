"""Users' ids, and the integer codes that stand for them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers

UNKNOWN = -1


class UnknownIdWarning(UserWarning):
    """Some ids were not seen in training, so they got the row for unseen values."""


def learn_ids(values: Any) -> tuple[Integers, pd.Index]:
    """Codes, and the distinct ids in order of appearance, which renaming cannot change."""
    codes, ids = pd.factorize(pd.Series(values, copy=False), use_na_sentinel=False)
    if isinstance(ids, pd.CategoricalIndex):
        # Beside a gap whole numbers would become floats, in which long ones are equal.
        has_exact_ids = ids.hasnans and ids.categories.dtype.kind in "iu"
        ids = ids.astype(object) if has_exact_ids else ids.astype(object).infer_objects()
    return codes.astype(np.int32), pd.Index(ids, tupleize_cols=False)


def look_up(ids: pd.Index, values: Any) -> Integers:
    """Each value's code, or `UNKNOWN`."""
    codes, distinct = learn_ids(values)
    found = ids.get_indexer(distinct)
    if ids.hasnans:  # None, NaN and NA are one and the same missing value.
        found[distinct.isna()] = ids.isna().argmax()
    return found.astype(np.int32)[codes]


def extend_ids(ids: pd.Index, values: Any) -> pd.Index:
    """`ids`, followed by the values that it lacks."""
    distinct = learn_ids(values)[1]
    return ids.append(distinct[look_up(ids, distinct) == UNKNOWN])


def heaviest_ids(clusters: pd.Series, weights: Floats, n: int) -> dict[int, list[Any]]:
    """Each cluster's `n` ids of most weight. `clusters` is indexed by id."""
    ordered = clusters.iloc[np.argsort(-weights, kind="stable")]
    return {
        int(part.iloc[0]): part.index[:n].tolist()
        for _, part in ordered.groupby(ordered.to_numpy())
    }


def flag_unknown(ids: pd.Index, values: Any, codes: Integers, column: object) -> None:
    """Warn about unknown ids, and refuse them if they are the known ones in another type."""
    unknown = codes == UNKNOWN
    if not unknown.any():
        return
    strangers = learn_ids(pd.Series(values)[unknown])[1]
    message = (
        f"{unknown.sum():,} of {len(codes):,} ids in column {column!r} are unknown, "
        f"such as {strangers.tolist()[0]!r}"
    )
    if unknown.all() and _kind(strangers) != _kind(ids):
        message += (
            f": a type mismatch, as they are {_kind(strangers)} and the model's are {_kind(ids)}"
        )
        if _as_text(strangers).isin(_as_text(ids)).any():
            raise ValueError(f"{message}. Convert them to the type used in fit.")
    warnings.warn(f"{message}. They are treated as unseen values.", UnknownIdWarning, stacklevel=4)


def _kind(ids: pd.Index) -> str:
    kind = ids.inferred_type
    if kind == "string":
        return "text (str)"
    return "numbers (int or float)" if "integer" in kind or kind == "floating" else kind


def _as_text(ids: pd.Index) -> pd.Index:
    return ids.astype(str).str.removesuffix(".0")
