"""Reading a file into a `TableFile`, in the format that its ending names."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pac_core.io import formats, layout
from pac_core.io.delimited import Delimited, find_separator
from pac_core.io.table_file import ROW_NAMES, InputError, TableFile
from pac_core.io.values import as_categories, as_text

MAX_COLUMNS = 20_000
OPTIONS = ("header", "sheet", "quotes", "decimal", "case", "dates", "text")
EXCEL_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# MovieLens's older files have no header.
KNOWN_FILES = {
    r"u\.data|u\w\.(base|test)|ratings\.dat": ["user", "item", "rating", "timestamp"],
    r"u\.item|movies\.dat": ["item", "title"],
    r"u\.user": ["user", "age", "gender", "occupation", "zip"],
}

# Whether there is a header, or a function that can tell from the first row. None is "not known".
Header = bool | Callable[[list[str]], bool | None] | None


def read_table(
    path: str | Path,
    names: Sequence[object] = (),
    *,
    matrix: bool = False,
    header: Header = None,
    sheet: str | None = None,
    quotes: str | None = None,
    **options: Any,
) -> TableFile:
    """Read the table in a file. The column `names` that the caller needs help to find its header.

    Without a header the columns are named 1, 2, 3 and so on. `options` go to `TableFile`.
    """
    path, words = Path(path), [str(name) for name in names if not str(name).isdigit()]
    words = [] if header is False else words
    try:
        inner, content = formats.unpacked(path)
        if read := formats.TYPED.get(inner.suffix.lower()):
            cells, implied = read(inner, content)
            cells = cells.set_axis(cells.index + 1).rename(columns=str)
            header = True
        else:
            source: Delimited | Sheet
            if inner.suffix.lower() in EXCEL_ENDINGS:
                source = Sheet(content, words, sheet)
            else:
                separator = find_separator(text := formats.decoded(content))
                source = Delimited(text, separator, quotes)
                del text, content
                options["decimal"] = options.get("decimal") or {";": "either"}.get(separator)
            if max(map(len, source.rows), default=0) > MAX_COLUMNS:
                raise ValueError(f"the limit is {MAX_COLUMNS:,} columns")
            start = layout.first_row(path, source.rows, words)
            known = [own for key, own in KNOWN_FILES.items() if re.fullmatch(key, inner.name)]
            if layout.named_row(source.rows, words) is not None:
                header = True
            elif known and header is not True:
                header = False
            cells = source.cells(start).loc[start + 1 :]
            cells, header = _named(path, cells, source.rows[start], start + 1, header, matrix)
            cells = cells.rename(columns={str(i): n for own in known for i, n in enumerate(own, 1)})
            implied = {}
        if cells.empty:
            raise ValueError("there are no rows of data")
    except Exception as error:  # Each parser has its own family of errors for a damaged file.
        if isinstance(error, MemoryError) or getattr(error, "filename", None):
            raise
        raise InputError(f"{path}: {str(error).strip().rstrip('.')}.") from None
    return TableFile(path, cells, header, implied, **options)


class Sheet:
    """The one sheet of a workbook that is `named`, or that has the columns `words`."""

    def __init__(self, content: bytes, words: Sequence[str], named: str | None) -> None:
        options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
        book = pd.read_excel(io.BytesIO(content), None, engine="calamine", **options)
        tops = {
            name: cells.head(layout.SAMPLE_ROWS).apply(as_text).to_numpy().tolist()
            for name, cells in book.items()
            if named in (None, name) and not cells.empty
        }
        fitting = [name for name in tops if layout.named_row(tops[name], words) is not None]
        if len(choices := fitting or list(tops)) != 1:
            raise ValueError(f"name the table's --sheet, one of {', '.join(map(repr, book))}")
        self.sheet, self.rows = book[choices[0]], tops[choices[0]]

    def cells(self, start: int) -> pd.DataFrame:
        cells = self.sheet.loc[:, (self.sheet.iloc[start:] != "").any().cummax()]
        return cells.set_axis(cells.index + 1)


def _named(
    path: Path, cells: pd.DataFrame, top: list[str], row: int, header: Header, matrix: bool
) -> tuple[pd.DataFrame, bool]:
    """The data under their names, and whether `top`, which is this `row`, is a header."""
    cells = cells.apply(as_categories)
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any()[::-1].cummax()[::-1]]
    width, is_aligned = cells.shape[1], row in cells.index
    is_short = not is_aligned and len(top) == width - 1 and cells.iloc[:, 0].is_unique
    if is_short:  # As R writes a table.
        warnings.warn(
            f"{path}: the header is a field short, so rows start with names.", stacklevel=1
        )
    elif not is_aligned and (len(top) < width or any(top[len(filled.columns) :])):
        raise ValueError(f"row {row} has {len(top)} fields, and the rows below it have {width}")
    top = cells.iloc[0].tolist() if is_aligned else ([""] * is_short + top)[:width]
    below = cells[np.any([cells.iloc[:, i] != name for i, name in enumerate(top)], axis=0)]
    header = header(top) if callable(header) else header
    if header is None:
        header = len(below) > 0 and layout.is_header(path, top, below, matrix)
    if not header:
        if not is_aligned:
            raise ValueError(f"row {row} has a different number of fields from the rows below it")
        return cells.set_axis([str(number + 1) for number in range(width)], axis=1), False
    if not top[-1] and 0 < (extra := below.iloc[:, -1] != "").mean() < 0.5:
        raise ValueError(f"row {extra.idxmax()} has more fields than the header")
    names = [name or f"column {number}" for number, name in enumerate(top, 1)]
    names[0] = ROW_NAMES if is_short else names[0]
    is_used = filled.any().to_numpy()[:width] | np.array(top, bool)
    return below.set_axis(names, axis=1).loc[:, is_used], True
