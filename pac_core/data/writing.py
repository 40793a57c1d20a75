"""Tables out, in the format that the file's ending names. Text in them stays text."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from pac_core.files import atomic

FORMULA = re.compile(r"[=@\t\r]|[+-](?!\d*\.?\d*$)")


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
    safe = _map_text(table, lambda text: f"'{text}" if FORMULA.match(text) else text)
    for position, dtype in enumerate(safe.dtypes):
        if pd.api.types.is_float_dtype(dtype):  # Several times faster than `float_format` alone.
            digits = safe.iloc[:, position].map("{:.10g}".format, na_action="ignore")
            safe.isetitem(position, digits.array)
    return safe.to_csv(index=False, sep=separator, float_format="%.10g", lineterminator="\n")


def to_json(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", force_ascii=False, date_format="iso") + "\n"


def to_markdown(table: pd.DataFrame) -> str:
    """For reading: four digits, and a column `x_sd` shown beside `x`."""
    safe = _map_text(
        table, lambda text: re.sub(r"([\\`*\[\]<>|])", r"\\\1", " ".join(text.split()))
    )
    shown = safe.astype(object).map(_readable)
    for name in [name for name in safe if f"{name}_sd" in safe]:
        spreads = zip(shown[name], safe[f"{name}_sd"], strict=True)
        shown[name] = [
            f"{mean} ± {_readable(sd, 2)}" if sd > 1e-12 else mean for mean, sd in spreads
        ]
        del shown[f"{name}_sd"]
    return shown.to_markdown(index=False, disable_numparse=True) + "\n"


def _readable(cell: object, digits: int = 4) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    if np.isnan(cell):
        return ""
    return np.format_float_positional(cell, digits, fractional=False, trim="-")


def to_latex(table: pd.DataFrame) -> str:
    """Needs the booktabs package. Columns of long text wrap."""
    widths = table.map(lambda cell: len(str(cell))).max()
    columns = "".join(
        "r" if pd.api.types.is_numeric_dtype(table[name]) else "p{5.5cm}" if width > 30 else "l"
        for name, width in zip(table.columns, widths, strict=True)
    )
    return table.to_latex(index=False, escape=True, column_format=columns, float_format="%.3f")


def _map_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    def apply(cell: object) -> object:
        return change(cell) if isinstance(cell, str) else cell

    result = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            column = table.iloc[:, position]
            # Categories are mapped once each; other objects may be equal without being alike.
            column = column.astype("category" if isinstance(dtype, pd.StringDtype) else object)
            result.isetitem(position, column.map(apply, na_action="ignore").to_numpy())
    return result.rename(columns=apply)


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    table.to_excel(path, index=False, engine="xlsxwriter", engine_kwargs={"options": options})


def _text(render: Callable[[pd.DataFrame], str]) -> Callable[[pd.DataFrame, Path], object]:
    return lambda table, path: path.write_text(render(table), encoding="utf-8")


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _text(to_delimited),
    ".tsv": _text(lambda table: to_delimited(table, "\t")),
    ".json": _text(to_json),
    ".md": _text(to_markdown),
    ".tex": _text(to_latex),
    ".parquet": lambda table, path: table.to_parquet(path, index=False),
    ".xlsx": _write_excel,
}
