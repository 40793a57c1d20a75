"""A table from a file, whose columns are read as ids, numbers or dates. Errors name the row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from pac_core.core.roles import TIMES, name_key
from pac_core.io import values
from pac_core.runtime.progress import tracked

ROW_NAMES = "row names"
TOTAL = r"(?i)(grand |sub-?)?(totals?|sum|summe|gesamt):?"


class InputError(ValueError):
    """A file cannot be used; the message says where and why."""


@dataclass(frozen=True)
class TableFile:
    """`cells` is indexed by row number in the file; `implied` is what its format says of a fit.

    The other fields are the command's options. `decimal` is "either" where a point may separate
    thousands.
    """

    path: Path
    cells: pd.DataFrame
    has_header: bool
    implied: dict[str, Any] = field(default_factory=dict)
    decimal: str | None = None
    case: str | None = None
    dates: str | None = None
    text: Sequence[str] = ()
    _read: dict[str, pd.Series] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def has(self, name: object) -> bool:
        return name_key(name) in map(name_key, self.names)

    def find(self, name: object) -> str:
        """The column with this name, in any letter case, or at this position counted from 1."""
        found = [own for own in self.names if own == str(name)]
        found = found or [own for own in self.names if name_key(own) == name_key(name)]
        # Below a short header, a position could be counted in the header or in the rows.
        is_position = str(name).isdigit() and self.names[0] != ROW_NAMES
        if not found and is_position and 1 <= int(str(name)) <= len(self.names):
            return self.find(self.names[int(str(name)) - 1])
        if len(found) > 1:
            raise InputError(f"{self.path}: two columns are named {name!r}; rename one.")
        if not found:
            listed = ", ".join(map(repr, self.names[:20])) + ", ..." * (len(self.names) > 20)
            hint = " It seems to have no header, so give a column's number." * (not self.has_header)
            raise InputError(f"{self.path}: there is no column {name!r}, only {listed}.{hint}")
        return found[0]

    def other_columns(self, *taken: str | None, at_least: int = 2) -> list[str]:
        """The columns not `taken`; while over `at_least` remain, without times and row numbers."""
        others = [self.find(name) for name in self.names if name not in taken]
        spare = [name for name in others if TIMES.fullmatch(name_key(name))]
        if len(others) - len(spare) > at_least:
            spare += [name for name in others if name not in spare and self.is_serial(name)]
        return [name for name in others if name not in spare[: max(0, len(others) - at_least)]]

    def is_serial(self, name: str) -> bool:
        head = values.as_text(self.cells[name].head(1000))
        return bool(head.is_unique and head.str.isdigit().all() and self.cells[name].is_unique)

    def ids(
        self, names: Sequence[object], blanks: bool = False, coded: bool = False
    ) -> pd.DataFrame:
        """These columns as text, so that 007, 7 and NA are three ids; if `coded`, as categories."""
        columns = [self.find(name) for name in names]
        if len(set(columns)) < len(columns):
            raise InputError(f"{self.path}: a column is given twice in {', '.join(columns)}.")
        return pd.DataFrame(
            {name: self._ids(name, blanks, coded) for name in tracked(columns, "Reading")},
            copy=False,
        )

    def features(self, names: Sequence[object], compact: bool = False) -> pd.DataFrame:
        """These columns as numbers or dates where they mostly are, and otherwise as text.

        With `compact`, text is in categories, and short whole numbers with no gap are integers.
        """
        columns = {}
        for name in map(self.find, names):
            if self.kind(name) == "text":
                columns[name] = self._ids(name, True, compact)
            elif compact and self._is_short_and_whole(name):
                numbers = self._distinct(name).replace("", "0").astype("int32")
                columns[name] = self._by_row(name, numbers)
            else:
                columns[name] = self.quantities(name)
        return pd.DataFrame(columns, copy=False)

    def kind(self, name: str, share: float = 0.9) -> str:
        """ "number" or "date" if this `share` of a column's filled cells are, and else "text"."""
        if name_key(name) in map(name_key, self.text):
            return "text"
        if (code := self.cells[name].dtype.kind) in "iufmM":
            return "date" if code == "M" else "number"
        text = self._distinct(name)
        if values.are_digits(text) and (text[text.str.startswith("0")] == "0").all():
            return "number" if len(text) > 1 else "text"
        rows = self._categories(name).value_counts(sort=False).to_numpy() * ~values.is_missing(text)
        if rows[text.str.fullmatch(values.DATE)].sum() >= share * rows.sum() > 0:
            return "date"
        if rows[text.str.fullmatch(r"0\d+")].sum() > rows.sum() / 100:  # Codes, such as 007.
            return "text"
        is_number = values.parse_numbers(text, self.decimal)[0].notna()
        # Many numbers beside a few kinds of remark, such as "<5" or "unknown", are no categories.
        remarks = text[~is_number & (rows > 0)].str.replace(r"[ -@]", "", regex=True)
        is_annotated = is_number.sum() > 12 and remarks.nunique() <= 3
        is_usual = rows[is_number].sum() >= share * rows.sum() > 0
        return "number" if is_annotated or is_usual else "text"

    def quantities(self, name: str) -> pd.Series:
        """A feature as dates, durations or numbers, with gaps where a cell is marked missing."""
        mend = "; correct it, or read the column as categories with --text"
        if self.cells[name].dtype.kind in "mM":
            return self.cells[name]
        if self.kind(name, 0.5) == "date":
            doubt = "could have the day or month first; set --dates to day-first or month-first"
            times = self._parsed(name, values.parse_dates, self.dates, doubt)
            self.refuse(times.isna(), name, f"is not a date{mend}", blanks=True)
            return times
        numbers = self.numbers(name, blanks=True, mend=mend)
        if (numbers.abs() > 2**53).any():  # As floats, long ids would be equal.
            digits = values.as_text(self.cells[name]).where(numbers.notna())
            if digits.dropna().str.fullmatch(r"-?\d+").all():
                return pd.to_numeric(digits, dtype_backend="numpy_nullable")
        return numbers

    def numbers(
        self,
        name: object,
        scale: Sequence[float] | None = None,
        blanks: bool = False,
        mend: str = "",
    ) -> pd.Series:
        """A column as floats. Durations are in seconds."""
        column = self.cells[name := self.find(name)]
        if column.dtype.kind in "iuf":
            numbers = column.astype(str if column.dtype == "float32" else float).astype(float)
        elif column.dtype.kind == "m":
            numbers = column.dt.total_seconds()
        else:
            doubt = "could have a decimal point or comma; set --decimal to '.' or ','"
            numbers = self._parsed(name, values.parse_numbers, self.decimal, doubt)
        self.refuse(~(numbers.abs() < float("inf")), name, f"is not a number{mend}", blanks)
        if scale:
            cause = f"is outside the declared scale of {scale[0]:g} to {scale[1]:g}"
            self.refuse((numbers < scale[0]) | (numbers > scale[1]), name, cause)
        return numbers.rename(name)

    def refuse_totals(self, target: str | None) -> None:
        """Stop at a row that is called a total, if it is the last or its target dwarfs the rest."""
        for name in (name for name in self.names if self.cells[name].dtype.kind not in "iufmM"):
            text = self._distinct(name)
            if not values.are_digits(text) and (labels := text.str.fullmatch(TOTAL)).any():
                called = self._by_row(name, labels)
                is_total = called & (called.index == called.index[-1]) & (called.sum() == 1)
                if target and self.kind(target) == "number":
                    sizes = self.numbers(target, blanks=True).abs()
                    is_total |= called & (sizes > 2 * sizes[~called].max())
                self.refuse(is_total, name, "looks like a row of totals; delete or rename it")

    def refuse(self, bad: pd.Series, name: str, cause: str, blanks: bool = False) -> None:
        """Stop at the first `bad` row; with `blanks`, the first that is not marked missing."""
        if blanks and bad.any():
            bad = ~values.is_missing(self._categories(name)[bad])
        if bad.any():
            value = self._categories(name).at[row := bad.idxmax()]
            problem = f"{value[:60]!r} {cause}" if value else "the cell is empty"
            raise InputError(f"{self.path}, row {row}, column {name!r}: {problem}.")

    def _categories(self, name: str) -> pd.Series:
        if name not in self._read:
            self._read[name] = values.as_categories(self.cells[name])
        return self._read[name]

    def _distinct(self, name: str) -> pd.Series:
        return pd.Series(self._categories(name).cat.categories)

    def _by_row(self, name: str, distinct: pd.Series) -> pd.Series:
        return pd.Series(distinct.array.take(self._codes(name)), self.cells.index, copy=False)

    def _codes(self, name: str) -> Any:
        return self._categories(name).array.codes

    def _refuse_values(self, bad: pd.Series, name: str, cause: str) -> None:
        """`refuse`, given which of the distinct values are bad."""
        if bad.any():
            self.refuse(self._by_row(name, bad), name, cause)

    def _has_blanks(self, name: str) -> bool:
        return bool((self._codes(name) == self._categories(name).cat.categories.get_loc("")).any())

    def _is_short_and_whole(self, name: str) -> bool:
        if self.cells[name].dtype.kind in "iufmM":
            return False
        text = self._distinct(name)
        return values.are_digits(text) and text.str.len().max() < 10 and not self._has_blanks(name)

    def _parsed(self, name: str, parse: Callable[..., Any], choice: Any, doubt: str) -> pd.Series:
        parsed, unclear = parse(self._distinct(name), choice)
        self._refuse_values(unclear, name, doubt)
        return self._by_row(name, parsed)

    def _ids(self, name: str, blanks: bool, coded: bool) -> pd.Series:
        text = self._distinct(name)
        if not blanks and self._has_blanks(name):
            self._refuse_values(text == "", name, "")
        if self.case != "keep" and (twins := (keys := values.folded(text)).duplicated()).any():
            first = text.groupby(keys).transform("first")
            cause = f"differs from {first[twins].iloc[0]!r} {values.SLIP}"
            self._refuse_values(twins & (self.case is None), name, cause)
            return self._by_row(name, first.astype("category") if coded else first)
        return self._categories(name) if coded else self._by_row(name, text)
