"""What a column is (an id, a category, a number or a time), and its values as numbers."""

from typing import Any, Literal

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from pac_core.core.arrays import Floats

Kind = Literal["id", "category", "number", "time"]
ORDERED = ("number", "time")

# Whole numbers with no more values than this are taken for the codes of categories.
FEW_VALUES = 12

# A look at this many rows settles most questions.
HEAD = 1000

# What `pandas.api.types.infer_dtype` calls the values that have an order.
TIMES = ("datetime64", "datetime", "date", "period")
DURATIONS = ("timedelta64", "timedelta", "time")
NUMBERS = ("integer", "floating", "mixed-integer-float", "integer-na", "decimal")


def as_pandas(data: Any) -> Any:
    """A polars or Arrow table or series as pandas', with its names and types; the rest as it is."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return data
    if isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    wrapped = nw.from_native(
        pa.chunked_array([data]) if isinstance(data, pa.Array) else data,
        pass_through=True,
        allow_series=True,
    )
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, nw.DataFrame):
        return pd.DataFrame({column.name: _series(column) for column in wrapped.iter_columns()})
    return _series(wrapped) if isinstance(wrapped, nw.Series) else data


def _series(column: nw.Series[Any]) -> pd.Series:
    values = column.to_arrow()
    if pa.types.is_integer(values.type) and values.null_count:
        # Beside a gap whole numbers would become floats, in which long ones are equal.
        exact = pd.arrays.IntegerArray(values.fill_null(0).to_numpy(), np.array(values.is_null()))
        return pd.Series(exact, name=column.name)
    return pd.Series(values.to_pandas(), name=column.name)


def kind_of(column: pd.Series) -> Kind:
    """Numbers and times have an order. An id is a category that no two rows share.

    Durations and decimals are numbers. Text, booleans and a categorical type never are.
    """
    held = _held(column)
    if held in TIMES:
        return "time"
    if held in DURATIONS or (held in NUMBERS and not is_whole(column)):
        return "number"
    head = column.iloc[:HEAD].dropna()
    n_distinct = head.nunique()
    if n_distinct <= FEW_VALUES and column.nunique() <= FEW_VALUES:
        return "category"
    is_unique = n_distinct == len(head) and column.dropna().is_unique
    if held not in NUMBERS:
        return "id" if is_unique else "category"
    # A row number predicts the label of a sorted table, and nothing about new rows.
    is_dense = is_unique and np.ptp(as_numbers(column.dropna())) < 2 * len(column)
    return "id" if is_dense else "number"


def is_whole(column: pd.Series) -> bool:
    """Whether the column holds whole numbers, which could be codes."""
    held = _held(column)
    if held == "integer" or held not in NUMBERS:
        return held == "integer"
    parts = map(as_numbers, (column.iloc[:HEAD], column))
    return not any((np.floor(numbers) < numbers).any() for numbers in parts)


def is_amount(column: pd.Series) -> bool:
    """Whether these are decimals or durations, which NumPy would not take for numbers."""
    return _held(column) in ("decimal", *DURATIONS)


def as_numbers(column: pd.Series, kind: Kind = "number") -> Floats:
    """Floats, with NaN for a blank. What is not of this `kind`, even as text, is refused.

    A duration is in seconds, and a time in seconds since 1970; one without a zone is in UTC.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    held = _held(column)
    if held in (NUMBERS + DURATIONS if kind == "time" else TIMES):
        numbers = pd.Series(np.nan, column.index)
    elif kind == "time":
        times = pd.PeriodIndex(column).to_timestamp() if held == "period" else column
        times = pd.Series(pd.to_datetime(times, utc=True, format="ISO8601", errors="coerce"))
        numbers = _seconds(times.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s"))
    elif held in DURATIONS:
        spans = column.map(str, na_action="ignore") if held == "time" else column
        numbers = _seconds(pd.to_timedelta(spans).to_numpy())
    elif held in NUMBERS and column.dtype != object:
        return column.to_numpy(float, na_value=np.nan)
    else:
        numbers = pd.to_numeric(column, errors="coerce")
    floats = numbers.to_numpy(float, na_value=np.nan)
    if (bad := np.isnan(floats) & column.notna().to_numpy()).any():
        what = "holds times" if kind == "time" else "is numeric"
        raise ValueError(f"Column {column.name!r} {what}, but has {column[bad].tolist()[0]!r}.")
    return floats


def read_times(time: Any, n_rows: int) -> tuple[Floats, Kind]:
    """A number for each row, which is NaN for a blank, and whether they were dates."""
    if isinstance(time, str):
        raise ValueError(f"time needs a value for each row, such as table[{time!r}], not one text.")
    values = as_pandas(time)
    if np.ndim(values) == 2 and np.shape(values)[1] == 1:
        values = pd.DataFrame(values).iloc[:, 0]
    if np.shape(values) != (n_rows,):
        raise ValueError(f"time needs one value for each of {n_rows} rows, not {np.shape(values)}.")
    column = pd.Series(values).rename("time")
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    head = column.dropna().iloc[:1]
    is_text = head.map(lambda value: isinstance(value, str)).any()
    is_date = pd.to_numeric(head, errors="coerce").isna().any() if is_text else False
    kind: Kind = "time" if is_date or kind_of(head) == "time" else "number"
    try:
        times = as_numbers(column, kind)
    except ValueError as error:
        raise ValueError(
            f"{error} Give numbers, datetimes or text such as '2024-01-31 18:30'; "
            "pandas.to_datetime reads other formats."
        ) from None
    if np.isinf(times).any():
        raise ValueError(f"Row {np.isinf(times).argmax()} of time is infinite.")
    return times, kind


def as_text(number: float, kind: Kind) -> str:
    """One of the results of `as_numbers`, for a reader."""
    if kind == "time" and np.isfinite(number):
        return str(pd.Timestamp(round(number * 1e6), unit="us"))
    return f"{number:.12g}"


def _seconds(spans: np.ndarray) -> pd.Series:
    """Whole seconds are split off first, so that the unit of storage cannot change the rounding."""
    second = np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(spans, second)
    return pd.Series(whole + rest / second)


def _held(column: pd.Series) -> str:
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        return pd.api.types.infer_dtype(column.dropna().to_numpy())
    return pd.api.types.infer_dtype(column)
