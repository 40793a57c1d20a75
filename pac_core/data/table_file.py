"""A table from a file, whose columns are read as ids or numbers with errors that name the row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pac_core.arrays import Integers
from pac_core.data.layout import name_key
from pac_core.solvers.grouping import occupied

TIME_COLUMN = re.compile(
    r"(.*(timestamp|datetime|unixtime))|time|date|ts|(created|rated|updated)(at|on)?"
)
USERS = re.compile(r"(user|customer|viewer|member|reviewer)(id)?|uid")
ITEMS = re.compile(r"(item|movie|film|product|book|song)(id)?|iid|isbn")
MISSING_MARKS = ["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"]


class InputError(ValueError):
    """A file cannot be used; the message says where and why."""


def as_categories(column: pd.Series) -> pd.Series:
    """Cells as trimmed text, with 7.0 written 7 and a blank as "". Equal ones are read once."""
    codes, values = _factorized(column)
    if values.inferred_type != "string":
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values.tolist())
        values = pd.Index(list(map(str, whole)), dtype="str")
    # pandas writes 7.0 in any column with a gap, and macOS an accent as a separate character.
    text = values.astype("str").append(pd.Index([""], dtype="str")).str.strip()
    text = text.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    groups, distinct = pd.factorize(text if text.str.isascii().all() else text.str.normalize("NFC"))
    codes = groups.astype(np.min_scalar_type(-len(groups))).take(codes)
    cells = pd.Categorical.from_codes(codes, distinct, validate=False)
    return pd.Series(cells, column.index, name=column.name, copy=False)


def _factorized(column: pd.Series) -> tuple[Integers, pd.Index]:
    """Codes, with -1 for a gap, and the values that occur."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, declared = column.cat.codes.to_numpy(np.intp), column.cat.categories
        occurs = np.zeros(len(declared) + 1, bool)
        occurs[codes] = True
        return np.append(occupied(occurs[:-1]), -1).take(codes), declared[occurs[:-1]]
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Lists and records, from Parquet, cannot be hashed.
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    return codes, pd.Index(values)


def as_text(column: pd.Series) -> pd.Series:
    """`as_categories`, as plain strings."""
    cells = as_categories(column).cat
    return pd.Series(
        cells.categories.array.take(cells.codes.to_numpy()), column.index, name=column.name
    )


@dataclass(frozen=True)
class TableFile:
    """`cells` is indexed by row number in the file.

    `decimal` is "." or ",", "either" where a point may separate thousands, or None to see from the
    numbers. `case` is "keep" or "ignore"; with None, values that differ only in case are refused.
    """

    path: Path
    cells: pd.DataFrame
    has_header: bool
    decimal: str | None = None
    case: str | None = None
    _read: dict[str, pd.Series] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.cells.empty:
            raise InputError(f"{self.path}: there are no rows of data.")

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def has(self, name: object) -> bool:
        return name_key(name) in map(name_key, self.names)

    def find(self, name: object) -> str:
        """The column with this name, in any letter case, or at this position counted from 1."""
        found = [own for own in self.names if own == str(name)]
        found = found or [own for own in self.names if name_key(own) == name_key(name)]
        if not found and str(name).isdigit() and 1 <= int(str(name)) <= len(self.names):
            return self.find(self.names[int(str(name)) - 1])
        if len(found) > 1:
            raise InputError(f"{self.path}: two columns are named {name!r}; rename one.")
        if not found:
            listed = ", ".join(map(repr, self.names[:20])) + ", ..." * (len(self.names) > 20)
            hint = (
                "" if self.has_header else " It seems to have no header, so give a column's number."
            )
            raise InputError(f"{self.path}: there is no column {name!r}, only {listed}.{hint}")
        return found[0]

    def other_columns(self, *taken: str, at_least: int = 2) -> list[str]:
        """The columns not `taken`; while over `at_least` remain, without times and row numbers."""
        others = [self.find(name) for name in self.names if name not in taken]
        spare = [name for name in others if self._is_time(name)]
        if len(others) - len(spare) > at_least:
            spare += [name for name in others if name not in spare and self._is_row_number(name)]
        return [name for name in others if name not in spare[: max(0, len(others) - at_least)]]

    def users_and_items(self, names: Sequence[str]) -> list[str] | None:
        """The one column named like users and the one named like items, if there are such."""
        found = [
            [name for name in names if kind.fullmatch(name_key(name))] for kind in (USERS, ITEMS)
        ]
        return [part[0] for part in found] if all(len(part) == 1 for part in found) else None

    def ids(self, names: Sequence[object], blanks: bool = False) -> pd.DataFrame:
        """These columns as text, so that 007, 7 and NA are three ids."""
        columns = [self.find(name) for name in names]
        if len(set(columns)) < len(columns):
            raise InputError(f"{self.path}: a column is given twice in {', '.join(columns)}.")
        return pd.DataFrame({name: self._text(name, blanks) for name in columns})

    def features(self, names: Sequence[object]) -> pd.DataFrame:
        """These columns as numbers where every cell is one or is marked missing, else as text."""
        columns = map(self.find, names)
        return pd.DataFrame(
            {n: self._parse(n) if self.is_numeric(n, 1) else self._text(n, True) for n in columns},
            copy=False,
        )

    def numbers(
        self, name: object, scale: tuple[float, float] | None = None, blanks: bool = False
    ) -> pd.Series:
        name = self.find(name)
        values = self._parse(name)
        bad = ~np.isfinite(values)
        if blanks:
            bad &= ~self.marked_missing(name)
        self.refuse(bad, name, "is not a number")
        if scale:
            outside = (values < scale[0]) | (values > scale[1])
            self.refuse(
                outside, name, f"is outside the declared scale of {scale[0]:g} to {scale[1]:g}"
            )
        return values

    def marked_missing(self, name: str) -> pd.Series:
        return as_text(self.cells[name]).str.lower().isin(MISSING_MARKS)

    def is_numeric(self, name: str, share: float = 0.5) -> bool:
        """Whether at least `share` of the cells that are not marked missing are numbers."""
        column = self.cells[name]
        if pd.api.types.is_any_real_numeric_dtype(column):
            return True
        counts = self._categories(name).value_counts(sort=False)
        counts.index = counts.index.astype(str)
        counts = counts[~counts.index.str.lower().isin(MISSING_MARKS)]
        text = _plain_digits(pd.Series(counts.index))
        # A leading zero marks a code, such as 007.
        is_number = text.str.fullmatch(f"{_spelling('.')}|{_spelling(',')}") & ~text.str.match(
            r"0\d"
        )
        return bool(len(counts) and counts[is_number.to_numpy()].sum() >= share * counts.sum())

    def is_measurement(self, name: str) -> bool:
        """Whether a column has many numbers with fractions, which no column of ids has."""
        head = replace(self, cells=self.cells[[name]].head(2000), decimal=".")
        values = head._parse(name)
        return head.is_numeric(name, 1) and values[values % 1 > 0].nunique() > 20

    def refuse(self, bad: pd.Series, name: str, cause: str) -> None:
        if bad.any():
            row = bad.idxmax()
            value = as_text(self.cells[name][self.cells.index == row]).iloc[0]
            problem = f"{value[:60]!r} {cause}" if value else "the cell is empty"
            raise InputError(f"{self.path}, row {row}, column {name!r}: {problem}.")

    def _categories(self, name: str) -> pd.Series:
        if name not in self._read:
            self._read[name] = as_categories(self.cells[name])
        return self._read[name]

    def _text(self, name: str, blanks: bool) -> pd.Series:
        text = as_text(self.cells[name])
        if not blanks:
            self.refuse(text == "", name, "")
        if self.case == "ignore":
            return text.str.casefold()
        if self.case is None:
            distinct = text.drop_duplicates()
            cause = "differs from another value only in letter case; set case to 'ignore' or 'keep'"
            self.refuse(distinct.str.lower().duplicated(), name, cause)
        return text

    def _parse(self, name: str) -> pd.Series:
        """The column as floats, with NaN for what is no number."""
        column = self.cells[name]
        if pd.api.types.is_any_real_numeric_dtype(column):
            return column.astype(str if column.dtype == np.float32 else float).astype(float)
        cells = self._categories(name).cat
        codes, distinct = cells.codes.to_numpy(), cells.categories
        text = _plain_digits(pd.Series(distinct))
        point, comma = (text.str.fullmatch(_spelling(mark)) for mark in ".,")
        decimal = self.decimal
        if decimal not in (".", ","):
            only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
            if not only_point and not only_comma:
                unclear = point & text.str.contains("[.,]" if decimal == "either" else ",")
                cause = "could have a decimal point or comma; set decimal to '.' or ','"
                self.refuse(pd.Series(unclear.to_numpy()[codes], column.index), name, cause)
            decimal = "," if only_comma > only_point else "."
        text = text.where(comma if decimal == "," else point)
        text = text.str.replace("." if decimal == "," else ",", "").str.replace(",", ".")
        return pd.Series(
            text.astype(float).to_numpy().take(codes), column.index, name=name, copy=False
        )

    def _is_time(self, name: str) -> bool:
        if TIME_COLUMN.fullmatch(name_key(name)):
            return True
        is_unnamed_last = name.isdigit() and name == self.names[-1]
        return is_unnamed_last and bool(
            as_text(self.cells[name].head(100)).str.fullmatch(r"\d{9,10}").all()
        )

    def _is_row_number(self, name: str) -> bool:
        head = as_text(self.cells[name].head(1000))
        return bool(head.is_unique and head.str.isdigit().all() and self.cells[name].is_unique)


def _plain_digits(text: pd.Series) -> pd.Series:
    """With ASCII digits and minus, and no spaces and apostrophes between thousands."""
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    return text.str.replace("[' ]([0-9]{3})", r"\1", regex=True)


def _spelling(decimal: str) -> str:
    """The pattern of a number with this decimal mark, and perhaps the other between thousands."""
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{other}[0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
