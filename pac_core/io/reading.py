"""Reading a file into a `TableFile`, in the format that its ending names."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pac_core.io import formats, layout
from pac_core.io.delimited import Delimited, find_separator
from pac_core.io.layout import Header as Header
from pac_core.io.table_file import InputError, TableFile

OPTIONS = ("header", "sheet", "quotes", "decimal", "case", "dates", "text")
EXCEL_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: str | Path,
    names: Sequence[object] = (),
    *,
    matrix: bool = False,
    header: Header = None,
    sheet: str | None = None,
    quotes: str | None = None,
    spaces: bool = True,
    **options: Any,
) -> TableFile:
    """Read the table in a file. The column `names` that the caller needs help to find its header.

    Without a header the columns are named 1, 2, 3 and so on. `options` go to `TableFile`.
    """
    words = [str(name) for name in names if header is not False and not str(name).isdigit()]
    try:
        inner, content = formats.unpacked(path := Path(path))
        if read := formats.TYPED.get(inner.suffix.lower()):
            cells, options["implied"] = read(inner, content)
            cells, header = cells.set_axis(cells.index + 1).rename(columns=str), True
        else:
            if inner.suffix.lower() in EXCEL_ENDINGS:
                source = _sheet(content, words, sheet)
            else:
                text = formats.decoded(content)
                source = Delimited(text, find_separator(text, spaces), quotes)
                del text, content  # The source has a copy, and a file may fill much of the memory.
            if source.separator == ";" and not options.get("decimal"):
                options["decimal"] = "either"
            cells, header = layout.find_table(inner, source, words, header, matrix)
        if cells.empty:
            raise ValueError("there are no rows of data")
    except Exception as error:  # Each parser has its own family of errors for a damaged file.
        if isinstance(error, MemoryError) or getattr(error, "filename", None):
            raise
        raise InputError(f"{path}: {str(error).strip().rstrip('.')}.") from None
    return TableFile(path, cells, header, **options)


def _sheet(content: bytes, words: Sequence[str], named: str | None) -> Delimited:
    """The one sheet that is `named`, or that has the columns `words`, as the text it would save."""
    options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
    book, sheets = pd.read_excel(io.BytesIO(content), None, engine="calamine", **options), []
    for name, cells in book.items():
        if named in (None, name) and not cells.empty:
            cells = cells.loc[:, (cells != "").any().cummax()]  # Without the left margin.
            sheets.append(Delimited(cells.to_csv(header=False, index=False), ",", "double"))
    fitting = [sheet for sheet in sheets if layout.named_row(sheet.rows, words) is not None]
    if len(choices := fitting or sheets) != 1:
        raise ValueError(f"name the table's --sheet, one of {', '.join(map(repr, book))}")
    return choices[0]
