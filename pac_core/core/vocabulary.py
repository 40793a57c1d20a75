"""Users' ids, and the integer codes that stand for them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.grouping import tallied

UNKNOWN = -1


class UnknownIdWarning(UserWarning):
    """Some ids were not seen in training, so each is treated as a typical unseen value.

    A predictor's `known` says which they are.
    """


@dataclass(frozen=True)
class Vocabulary:
    """Distinct `ids`, each coded by its place. Any other value has the code `UNKNOWN`.

    That code selects the last row of a table, which is the one for unseen values.
    """

    ids: pd.Index

    @staticmethod
    def learn(values: Any, sort: bool = False) -> tuple[Integers, pd.Index]:
        """The values' codes, and the ids: in order of appearance, which renaming cannot change."""
        codes, ids = pd.factorize(pd.Series(as_pandas(values), copy=False), use_na_sentinel=False)
        dtype = ids.categories.dtype if isinstance(ids, pd.CategoricalIndex) else ids.dtype
        if dtype.kind in "iu" and ids.hasnans:
            # Beside a gap whole numbers would become floats, in which long ones are equal.
            ids = ids.astype(object)
        elif isinstance(ids, pd.CategoricalIndex):
            ids = ids.astype(object).infer_objects()
        ids = pd.Index(ids, tupleize_cols=False)
        if sort:
            order = np.asarray((ids.map(repr) if ids.dtype == object else ids).argsort())
            codes, ids = np.argsort(order)[codes], ids[order]
        return codes.astype(np.int32), ids

    def encode(
        self,
        values: Any,
        warn: bool = False,
        column: object = None,
        fate: str = "treated as unseen values",
    ) -> Integers:
        """Each value's code. With `warn`, unknown ones are reported as being in `column`."""
        ids, (codes, distinct) = self.ids, self.learn(values)
        # pandas would compare long whole numbers with floats as floats, in which they are equal.
        is_mixed = {ids.dtype.kind, distinct.dtype.kind} in ({"i", "f"}, {"u", "f"})
        if is_mixed and _are_long(distinct):
            found = ids.astype(object).get_indexer(distinct.astype(object))
        else:
            found = ids.get_indexer(distinct)
        if ids.hasnans:  # None, NaN and NA are one and the same missing value.
            found[distinct.isna()] = ids.isna().argmax()
        codes = found.astype(np.int32)[codes]
        if warn and (message := _about_unknown(ids, values, codes, column)):
            warnings.warn(f"{message}. They are {fate}.", UnknownIdWarning, stacklevel=5)
        return codes

    def refuse_other_type(self, values: pd.Series) -> None:
        """Raise if values that are meant to be added are only known ids in another type."""
        _about_unknown(self.ids, values, self.encode(values), values.name)

    def extended(self, values: Any) -> pd.Index:
        """The ids, followed by the values that they lack."""
        ids, distinct = self.ids, self.learn(values)[1]
        new = distinct[self.encode(distinct) == UNKNOWN]
        if ids.dtype != object and new.dtype != object:
            return ids.append(new)
        # Left to infer a type, pandas would round long whole numbers beside a gap.
        joined = pd.Index([*ids, *new], dtype=object, name=ids.name, tupleize_cols=False)
        return joined if joined.hasnans else joined.infer_objects()


def encode_table(ids: Sequence[pd.Index], table: pd.DataFrame, warn: bool = False) -> Integers:
    """The codes of each column, among its own `ids`."""
    columns = zip(ids, table.items(), strict=True)
    return np.stack([Vocabulary(own).encode(part, warn, name) for own, (name, part) in columns], 1)


def occurring_pairs(ids: list[pd.Index], codes: Integers, marks: Floats | None = None) -> csr_array:
    """Which pairs of known ids occur, or their summed `marks`. The last row is an unseen id's."""
    rows, columns = codes.T
    known = (rows != UNKNOWN) & (columns != UNKNOWN)
    values = known if marks is None else marks
    if not known.all():
        rows, columns, values = rows[known], columns[known], values[known]
    return tallied(rows, columns, values, (len(ids[0]) + 1, len(ids[1])))


def heaviest_ids(clusters: pd.Series, weights: Floats, n: int) -> dict[int, list[Any]]:
    """Each cluster's `n` ids of most weight. `clusters` is indexed by id."""
    ordered = clusters.iloc[np.argsort(-weights, kind="stable")]
    return {
        int(part.iloc[0]): part.index[:n].tolist()
        for _, part in ordered.groupby(ordered.to_numpy())
    }


def _about_unknown(ids: pd.Index, values: Any, codes: Integers, column: object) -> str:
    """What to say of unknown ids, if any. Known ones in another type are refused."""
    _refuse_rounding(ids, pd.Series(values), column)
    unknown = codes == UNKNOWN
    if not unknown.any():
        return ""
    strangers = Vocabulary.learn(pd.Series(values)[unknown])[1]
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
    return message


def _refuse_rounding(ids: pd.Index, values: pd.Series, column: object) -> None:
    """Refuse ids that match the model's only once one side is rounded to the other's floats."""
    if ids.dtype == object and values.dtype.kind == "f":
        ids = ids.dropna().infer_objects()  # Whole numbers beside a gap are held as objects.
    if ids.dtype == values.dtype or not {ids.dtype.kind, values.dtype.kind} <= set("iuf"):
        return
    known, asked = ids.dropna().to_numpy(), values.dropna().unique()
    for exact, rounded in (known, np.asarray(asked)), (np.asarray(asked), known):
        if rounded.dtype.kind == "f":
            with np.errstate(over="ignore"):
                narrowed = exact.astype(rounded.dtype)
            is_changed = narrowed.astype(object) != exact.astype(object)
            if (is_confused := is_changed & np.isin(narrowed, rounded)).any():
                raise ValueError(
                    f"The ids in column {column!r} are {values.dtype} and the model's are "
                    f"{ids.dtype}: a type mismatch, as {rounded.dtype} cannot hold "
                    f"{exact[is_confused][0]}. Convert them to the type used in fit, from their "
                    "source."
                )


def _are_long(numbers: pd.Index) -> bool:
    return bool((np.abs(numbers.to_numpy(float, na_value=0)) >= 2**24).any())


def _kind(ids: pd.Index) -> str:
    kind = ids.inferred_type
    if kind == "string":
        return "text (str)"
    return "numbers (int or float)" if "integer" in kind or kind == "floating" else kind


def _as_text(ids: pd.Index) -> pd.Index:
    return ids.astype(str).str.removesuffix(".0")
