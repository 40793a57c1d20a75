"""Tables out, in the format that the file's ending names. Text in them stays text."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac_core.io.files import atomic

FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d*\.?\d*$)")
# An underscore between two letters or digits is no markup.
MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>|$&~^]|(?<![^\W_])_|_(?![^\W_])")
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be arguments of the line break before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
LATEX_LIGATURE = re.compile(r"([-',])(?=\1)")

TEXT = pa.large_string()

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
SHEET_CHARACTERS = 32_767
SHEET_DIGITS = 15


def write_table(table: pd.DataFrame, *paths: str | Path) -> None:
    for path in map(Path, paths):
        check_ending(path)
        with atomic(path) as temporary:
            WRITERS[path.suffix.lower()](table, temporary)


def check_ending(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"{path}: a table's name must end in one of {', '.join(WRITERS)}.")


def to_delimited(table: pd.DataFrame, separator: str = ",") -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    # An empty line would be no row at all.
    blank = '""' if table.shape[1] == 1 else ""
    needs_quotes = re.compile(f'[{separator}"\r\n]')

    def spell(cell: object) -> str:
        text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
        text = f"'{text}" if isinstance(cell, str) and FORMULA.match(text) else text
        return '"' + text.replace('"', '""') + '"' if needs_quotes.search(text) else text or blank

    header = separator.join(spell(str(name)) for name in table.columns)
    if table.empty:
        return header + "\n"
    columns = [_spelt(column, spell).fill_null(blank) for _, column in table.items()]
    rows = pc.binary_join_element_wise(*columns, pa.scalar(separator, TEXT))
    body = pc.binary_join(
        pa.LargeListArray.from_arrays([0, len(rows)], rows), pa.scalar("\n", TEXT)
    )
    return f"{header}\n{body[0].as_py()}\n"


def _spelt(column: pd.Series, spell: Callable[[object], str]) -> Any:
    """Each cell as Arrow text, or null. `spell` is slow, so it is asked as seldom as may be."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return pa.array(column.to_numpy()).cast(TEXT)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        numbers = column.to_numpy(float)
        # Only at these sizes do Arrow and Python differ on whether to write an exponent.
        odd = ((abs(numbers) < 1e-4) & (numbers != 0)) | (abs(numbers) >= 1e9)
        spellings = pa.array(map(spell, numbers[odd].tolist()), TEXT)
        return pc.replace_with_mask(pa.array(numbers, from_pandas=True).cast(TEXT), odd, spellings)
    if column.dtype == object:  # Equal objects, such as 1 and True, may be spelt differently.
        codes = np.where(column.isna(), -1, np.arange(len(column)))
        distinct: Any = column
    else:
        codes, distinct = pd.factorize(column)
    if pd.api.types.is_datetime64_dtype(distinct):
        distinct = distinct.astype("str")  # A whole column decides whether to show a time of day.
    return pa.array(map(spell, distinct.tolist()), TEXT).take(pa.array(codes, mask=codes < 0))


def to_json(table: pd.DataFrame) -> str:
    """An object for each row. What JSON has no exact number for, such as infinity, is text."""
    names = [str(name) for name in table.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"JSON cannot hold two columns named {repeated[0]!r}.")
    rows = _map_cells(table, _json_cell).to_numpy().tolist()
    records = [dict(zip(names, row, strict=True)) for row in rows]
    return json.dumps(records, ensure_ascii=False, separators=(",", ":")) + "\n"


def _json_cell(cell: object) -> object:
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None if math.isnan(cell) else json.dumps(cell)
    if isinstance(cell, (str, int)) or cell is None:
        return cell
    if isinstance(cell, np.ndarray | np.generic):
        return _json_cell(cell.tolist())
    if isinstance(cell, list | tuple):
        return [_json_cell(part) for part in cell]
    if isinstance(cell, timedelta):
        return pd.Timedelta(cell).isoformat()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def to_markdown(table: pd.DataFrame) -> str:
    """For reading: four digits, and a column `x_sd` shown beside `x`."""
    shown = _map_cells(table, lambda cell: MARKDOWN_MARKUP.sub(r"\\\g<0>", _readable(cell)))
    shown = shown.fillna("")
    names = list(table.columns)
    numeric = table.select_dtypes("number").columns
    spreads = {
        names.index(name): names.index(f"{name}_sd") for name in names if f"{name}_sd" in numeric
    }
    for means, deviations in spreads.items():
        pairs = zip(shown.iloc[:, means], table.iloc[:, deviations].fillna(0), strict=True)
        shown.iloc[:, means] = [
            f"{mean} ± {_readable(sd, 2)}" if sd > 1e-12 else mean for mean, sd in pairs
        ]
    shown = shown.iloc[:, [place for place in range(len(names)) if place not in spreads.values()]]
    return shown.to_markdown(index=False, disable_numparse=True) + "\n"


def to_latex(table: pd.DataFrame) -> str:
    """For reading: four digits. Needs the booktabs package. Columns of long text wrap."""
    columns = "".join(_latex_alignment(column) for _, column in table.items())
    shown = _map_cells(table, _latex_cell).fillna("")
    header, *rows = (" & ".join(row) + r" \\" for row in [shown.columns, *shown.to_numpy()])
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])


def _latex_alignment(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return "r"
    return "p{5.5cm}" if any(len(str(cell)) > 30 for cell in column) else "l"


def _latex_cell(cell: object) -> str:
    return LATEX_LIGATURE.sub(r"\1{}", _readable(cell).translate(LATEX_ESCAPES))


def _readable(cell: object, digits: int = 4) -> str:
    """On one line. A whole number may be an id, and keeps all its digits."""
    if not isinstance(cell, float):
        return " ".join(str(cell).split())
    precision = None if cell.is_integer() else digits
    return np.format_float_positional(cell, precision, fractional=False, trim="-")


def _map_cells(table: pd.DataFrame, change: Callable[[Any], object]) -> pd.DataFrame:
    """`change` of each name and each value, with None for a missing one.

    Unlike `DataFrame.map`, it never makes floats of the integers beside a missing value.
    """
    cells = np.full(table.shape, None, dtype=object)
    for position, (_, column) in enumerate(table.items()):
        present = column.notna().to_numpy()
        cells[present, position] = np.fromiter(map(change, column[present].tolist()), object)
    return pd.DataFrame(cells, columns=[change(str(name)) for name in table.columns], dtype=object)


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    try:
        if len(table) >= SHEET_ROWS:
            raise ValueError(f"{SHEET_ROWS - 1:,} rows under its header, not {len(table):,}")
        if table.shape[1] > SHEET_COLUMNS:
            raise ValueError(f"{SHEET_COLUMNS:,} columns, not {table.shape[1]:,}")
        cells = _map_cells(table, _sheet_cell)
    except ValueError as limit:
        raise ValueError(f"{path.name}: a sheet holds {limit}. Write .csv or .parquet.") from None
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        book: Any = writer.book
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_sheet_text)
        cells.to_excel(writer, sheet_name=sheet.name, index=False)


def _sheet_cell(cell: object) -> object:
    """Refuse a value that a spreadsheet would change, by naming the limit that it is beyond."""
    if isinstance(cell, str):
        if len(cell.encode("utf-16-le")) > 2 * SHEET_CHARACTERS:
            raise ValueError(
                f"{SHEET_CHARACTERS:,} characters in a cell; {cell[:20]!r}... has more"
            )
    elif isinstance(cell, int | np.integer | Decimal) and not isinstance(cell, bool):
        if Decimal(f"{float(cell):.{SHEET_DIGITS}g}") != Decimal(str(cell)):
            raise ValueError(f"{SHEET_DIGITS} digits of a number, and would round {cell}")
    elif isinstance(cell, date):
        moment = pd.Timestamp(cell)
        if moment.tz or moment.year < 1900 or moment != moment.floor("ms"):
            raise ValueError(f"times from 1900 on, in milliseconds and with no zone, not {cell}")
    return cell


def _write_sheet_text(sheet: Any, row: int, column: int, text: str, *style: object) -> object:
    """Left to itself, XlsxWriter takes some text for a formula, a link or its own XML."""
    if text.startswith("<r>") and text.endswith("</r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style) if text else 0


def _text(render: Callable[[pd.DataFrame], str]) -> Callable[[pd.DataFrame, Path], object]:
    return lambda table, path: path.write_bytes(render(table).encode())


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _text(to_delimited),
    ".tsv": _text(lambda table: to_delimited(table, "\t")),
    ".json": _text(to_json),
    ".md": _text(to_markdown),
    ".tex": _text(to_latex),
    ".parquet": lambda table, path: table.to_parquet(path, index=False),
    ".xlsx": _write_excel,
}
