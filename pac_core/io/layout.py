"""Where the table is among the rows of a file, and what its columns are called."""

import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pac_core.core.roles import ITEMS, USERS, name_key
from pac_core.io.delimited import COMMENT, SAMPLE_ROWS, Delimited
from pac_core.io.table_file import ROW_NAMES
from pac_core.io.values import MISSING_MARKS, as_categories

# Whether there is a header, or a function that can tell from the first row. None is "not known".
Header = bool | Callable[[list[str]], bool | None] | None

MAX_TITLE_ROWS = 50
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
USUAL_NAME = re.compile(
    rf"{USERS.pattern}|{ITEMS.pattern}|id|source|target|from|to|doc|document|word|"
)

# MovieLens's older files have no header.
KNOWN_FILES = {
    r"u\.data|u\w\.(base|test)|ratings\.dat": ["user", "item", "rating", "timestamp"],
    r"u\.item|movies\.dat": ["item", "title"],
    r"u\.user": ["user", "age", "gender", "occupation", "zip"],
}


def find_table(
    path: Path, source: Delimited, words: Sequence[str], header: Header, matrix: bool
) -> tuple[pd.DataFrame, bool]:
    """The data under their names, and whether those come from a header."""
    known = next((own for key, own in KNOWN_FILES.items() if re.fullmatch(key, path.name)), [])
    sizes = [0 if COMMENT.match(" ".join(row)) else sum(map(bool, row)) for row in source.rows]
    if (start := named_row(source.rows, words)) is not None:
        header = True
    else:  # The first row below any comments and one-cell titles.
        start = next(i for i, size in enumerate(sizes) if size >= min(2, max(sizes)))
        header = False if known and header is not True else header
    if any(sizes[:start]):
        warnings.warn(f"{path}: the rows above row {start + 1} are taken as a title.", stacklevel=1)

    cells = source.cells(start).apply(as_categories)
    filled = np.array([column.array != "" for _, column in cells.items()])
    has_values, has_cells = (np.asarray(filled.any(axis=axis)) for axis in (1, 0))
    cells = _rows(cells.iloc[:, : len(np.trim_zeros(has_values, "b"))], has_cells)
    top = _first_row(path, source.rows[start], start + 1, cells)
    differs = [cells.iloc[:, i].array != name for i, name in enumerate(top)]
    below = _rows(cells, np.any(differs, axis=0))
    header = header(top) if callable(header) else header
    if header is None:
        header = len(below) > 0 and _is_header(path, top, below, matrix)
    if not header:
        if start + 1 not in cells.index:
            raise ValueError(f"row {start + 1} must have {len(top)} fields like the others")
        names = known + [str(number + 1) for number in range(len(known), len(top))]
        return cells.set_axis(names[: len(top)], axis=1), False
    if not top[-1] and 0 < (extra := below.iloc[:, -1] != "").mean() < 0.5:
        raise ValueError(f"row {extra.idxmax()} has more fields than the header")
    names = [name or f"column {number}" for number, name in enumerate(top, 1)]
    is_used = has_values[: len(top)] | np.array(top, bool)
    return below.set_axis(names, axis=1).loc[:, is_used], True


def named_row(rows: list[list[str]], names: Sequence[str]) -> int | None:
    """The row near the top that has every one of `names`; of several, the fullest."""
    wanted = set(map(name_key, names))
    found = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if wanted <= set(map(name_key, row))]
    return max(found, key=lambda i: sum(map(bool, rows[i]))) if wanted and found else None


def _rows(cells: pd.DataFrame, kept: np.ndarray) -> pd.DataFrame:
    """The rows that are `kept`, with no copy if they adjoin, as they mostly do."""
    span = slice(first := int(kept.argmax()) if len(kept) else 0, first + int(kept.sum()))
    return cells.iloc[span] if kept[span].all() else cells[kept]


def _first_row(path: Path, top: list[str], row: int, cells: pd.DataFrame) -> list[str]:
    """`top`, which is this `row` of the file, with one cell for each column."""
    width = cells.shape[1]
    if row in cells.index:
        return cells.iloc[0].tolist()
    if len(top) == width - 1 and cells.iloc[:, 0].is_unique:  # As R writes a table.
        warnings.warn(f"{path}: the header is a field short, so rows have names.", stacklevel=1)
        return [ROW_NAMES, *top]
    if len(top) < width or any(top[width:]):
        raise ValueError(f"row {row} has {len(top)} fields, and the rows below it have {width}")
    return top[:width]


def _is_header(path: Path, top: list[str], below: pd.DataFrame, matrix: bool) -> bool:
    """Whether `top` names the columns `below`. Where the signs disagree, the user is asked."""
    usual = [bool(USUAL_NAME.fullmatch(name_key(cell))) for cell in top]
    over_numbers = []
    for cell, (_, column) in zip(top, below.head(SAMPLE_ROWS).items(), strict=True):
        filled = {text for text in column if text.lower() not in MISSING_MARKS}
        if filled and all(map(NUMBER.fullmatch, filled)) and cell.lower() not in MISSING_MARKS:
            over_numbers.append(cell)
    # A matrix's columns may be named by numbers.
    may_be_labels = matrix and not NUMBER.fullmatch(top[0]) and len(set(top)) == len(top)
    if all(usual) or (may_be_labels and (usual[0] or top[0] in over_numbers)):
        return True
    is_numbered = len(top) > 2 and top == list(map(str, range(len(top))))  # As pandas writes it.
    like_names = may_be_labels or is_numbered or not all(map(NUMBER.fullmatch, over_numbers))
    recurs = not matrix and any(below[name].isin(filter(None, top)).any() for name in below)
    if like_names != (recurs or any(map(NUMBER.fullmatch, over_numbers))):
        return like_names
    shown = ", ".join(top)[:60]
    # Good and Turing's estimate of the chance that a row of data has only new values.
    novelty = np.prod([(below[name].value_counts() == 1).sum() / len(below) for name in below])
    if like_names or novelty > 0.01:
        raise ValueError(f"the first row ({shown}) may be data; pass --header or --no-header")
    warnings.warn(f"{path}: {shown} is taken as the header, unless --no-header.", stacklevel=1)
    return True
