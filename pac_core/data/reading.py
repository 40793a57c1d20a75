"""Reading delimited text, Excel and Parquet into a `TableFile`."""

import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow
from pandas.api.types import union_categoricals

from pac_core.data import layout
from pac_core.data.table_file import InputError, TableFile, as_categories, as_text

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 20_000
SAMPLE_BYTES = 2**22
CHUNK_ROWS = 2**17

EXCEL_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# MovieLens's older files have no header.
KNOWN_FILES = {
    r"u\.data|u\w\.(base|test)|ratings\.dat": ["user", "item", "rating", "timestamp"],
    r"u\.item|movies\.dat": ["item", "title"],
    r"u\.user": ["user", "age", "gender", "occupation", "zip"],
}


def read_table(
    path: str | Path,
    names: Sequence[object] = (),
    *,
    matrix: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    case: str | None = None,
) -> TableFile:
    """Read the table in a file. The column `names` that the caller needs help to find its header.

    Without a header the columns are named 1, 2, 3 and so on. A `matrix` with a header has names
    down its first column too. The other options settle what a file can leave open; see `TableFile`.
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: the limit is {MAX_BYTES // 2**30} GB for a file.")
    words = [str(name) for name in names if not str(name).isdigit()]
    ending = path.suffix.lower()
    if ending in (".parquet", ".pq"):
        cells = _with_errors(path, "Parquet", lambda: pd.read_parquet(path))
        cells = cells.reset_index(drop=not _index_holds_ids(cells, matrix))
        cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1)).rename(columns=str)
        return TableFile(path, cells, True, decimal, case)
    if ending in EXCEL_ENDINGS:
        cells = _with_errors(path, "Excel", lambda: _read_sheet(path, words, sheet))
        start, has_header = _locate(path, _top_rows(cells), words, header, matrix)
        return _tidy(path, cells.iloc[start:], has_header, decimal, case)

    content = _utf8(path)
    lines = content[:SAMPLE_BYTES].decode(errors="ignore").replace("::", layout.DOUBLE_COLON)
    sample = io.StringIO(lines, newline="").readlines()[: 10 * layout.SAMPLE_ROWS]
    separator = layout.find_separator(sample, words)
    rows = layout.split_lines(sample, separator)
    start, has_header = _locate(path, rows, words, header, matrix)
    if separator == layout.DOUBLE_COLON:
        content = content.replace(b"::", separator.encode())
    cells = _with_errors(path, "a table", lambda: _parse(content, separator, rows, start))
    if separator == ";" and decimal is None:
        decimal = "either"
    return _tidy(path, cells, has_header, decimal, case)


def _index_holds_ids(cells: pd.DataFrame, matrix: bool) -> bool:
    if any(cells.index.names) or not pd.api.types.is_integer_dtype(cells.index):
        return True
    # A matrix's row names are in its first column only if that is unlike the others.
    return matrix and cells.dtypes.nunique() == 1


def _utf8(path: Path) -> bytes:
    encodings = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
    text = charset_normalizer.from_bytes(
        path.read_bytes(), threshold=1, cp_isolation=encodings
    ).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{path}: this is not text. Save it as UTF-8 CSV, .xlsx or .parquet.")
    return str(text).removeprefix("\ufeff").removesuffix("\x1a").encode()


def _parse(content: bytes, separator: str, rows: layout.Rows, start: int) -> pd.DataFrame:
    # Rows may end in a spare separator; `_tidy` refuses one that holds more than the header names.
    width = max(len(rows[start]), layout.usual_width(rows[start:])) + 1
    chunks = pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        skiprows=start,
        dtype=pd.ArrowDtype(pyarrow.large_string()),  # As categories, 007 would be read as 7.
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=CHUNK_ROWS,
    )
    # Text takes ten times the room of categories, so only a chunk is held as text.
    parts = [[column.astype("category") for _, column in chunk.items()] for chunk in chunks]
    columns = map(union_categoricals, zip(*parts, strict=True))
    cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
    cells.index += start + 1
    if (spare := as_categories(cells.pop(cells.columns[-1])) != "").any():
        raise ValueError(f"row {spare.idxmax()} has more than {width - 1} fields")
    return cells


def _read_sheet(path: Path, words: Sequence[str], sheet: str | None) -> pd.DataFrame:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    sheets = {
        name: cells for name, cells in book.items() if sheet in (None, name) and not cells.empty
    }
    fitting = [
        name for name in sheets if layout.named_row(_top_rows(sheets[name]), words) is not None
    ]
    if len(choices := fitting or list(sheets)) != 1:
        raise ValueError(f"name the sheet with the table, one of {', '.join(map(repr, book))}")
    cells = sheets[choices[0]]
    cells.index += 1
    return cells


def _top_rows(cells: pd.DataFrame) -> layout.Rows:
    return list(cells.head(layout.SAMPLE_ROWS).apply(as_text).to_numpy().tolist())


def _locate(
    path: Path, rows: layout.Rows, words: Sequence[str], header: bool | None, matrix: bool
) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    if not any(map(any, rows)):
        raise InputError(f"{path}: there is no table in this file.")
    if max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(f"{path}: the limit is {MAX_COLUMNS:,} columns.")
    if header is not False and (named := layout.named_row(rows, words)) is not None:
        return named, True
    start = layout.first_row(rows)
    if header is None:
        looks_named = layout.looks_like_labels if matrix else layout.looks_like_header
        header = not _known_names(path) and looks_named(rows[start:])
    return start, header


def _known_names(path: Path) -> list[str]:
    return next(
        (names for pattern, names in KNOWN_FILES.items() if re.fullmatch(pattern, path.name)), []
    )


def _tidy(
    path: Path, cells: pd.DataFrame, has_header: bool, decimal: str | None, case: str | None
) -> TableFile:
    """Name the columns, and drop empty rows and columns and repeats of the header."""
    cells = cells.apply(as_categories)
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any()]
    names = [str(number) for number in range(1, cells.shape[1] + 1)]
    if has_header:
        top = cells.iloc[0]
        cells = cells[np.any([cells.iloc[:, i] != name for i, name in enumerate(top)], axis=0)]
        if (
            len(top) > 1
            and top.iloc[-1] == ""
            and 0 < (extra := cells.iloc[:, -1] != "").mean() < 0.5
        ):
            raise InputError(f"{path}, row {extra.idxmax()}: it has more fields than the header.")
        names = [name or f"column {number}" for name, number in zip(top, names, strict=True)]
    else:
        known = _known_names(path)[: len(names)]
        names[: len(known)] = known
    return TableFile(path, cells.set_axis(names, axis=1), has_header, decimal, case)


def _with_errors(path: Path, kind: str, read: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    try:
        return read()
    except Exception as error:  # Each parser has its own family of errors for a damaged file.
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip().rstrip(".")
        cause = re.sub(
            r"Expected \d+ fields in line (\d+), saw (\d+)",
            r"row \1 has too many fields (\2)",
            cause,
        )
        raise InputError(f"{path}: cannot be read as {kind}: {cause}.") from None
