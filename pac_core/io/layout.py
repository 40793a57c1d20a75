"""Where a table starts among the rows of a file, and whether its first row is a header."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pac_core.core import roles
from pac_core.io import values

Rows = list[list[str]]

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 50

COMMENT = re.compile(r"[#%]+(\s|$)|sep=")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
USUAL_NAME = re.compile(
    rf"{roles.USERS.pattern}|{roles.ITEMS.pattern}|id|source|target|from|to|doc|document|word|"
)


def named_row(rows: Rows, names: Sequence[str]) -> int | None:
    """The row near the top that has every one of `names`; of several, the fullest."""
    wanted, keys = set(map(roles.name_key, names)), roles.name_key
    found = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if wanted <= set(map(keys, row))]
    return max(found, key=lambda i: sum(map(bool, rows[i]))) if wanted and found else None


def first_row(path: Path, rows: Rows, names: Sequence[str]) -> int:
    """The row that has `names`, or else the first below any comments and one-cell titles."""
    sizes = [0 if COMMENT.match(" ".join(row)) else sum(map(bool, row)) for row in rows]
    if (start := named_row(rows, names)) is None:
        if not any(sizes):
            raise ValueError("there is no table in this file")
        start = next(i for i, size in enumerate(sizes) if size >= min(2, max(sizes)))
    if any(sizes[:start]):
        warnings.warn(f"{path}: the rows above row {start + 1} are taken as a title.", stacklevel=1)
    return start


def is_header(path: Path, top: list[str], below: pd.DataFrame, matrix: bool) -> bool:
    """Whether `top` names the columns `below`. Where the signs disagree, the user is asked."""
    usual = [bool(USUAL_NAME.fullmatch(roles.name_key(cell))) for cell in top]
    if all(usual):
        return True
    over_numbers = [
        cell
        for cell, (_, column) in zip(top, below.head(SAMPLE_ROWS).items(), strict=True)
        if (filled := {text for text in [*column] if text.lower() not in values.MISSING_MARKS})
        and all(map(NUMBER.fullmatch, filled))
        and cell.lower() not in values.MISSING_MARKS
    ]
    like_names = not all(map(NUMBER.fullmatch, over_numbers))
    like_names |= len(top) > 2 and top == list(map(str, range(len(top))))  # As pandas numbers them.
    like_data = any(map(NUMBER.fullmatch, over_numbers))
    if not matrix:
        like_data |= any(below[name].isin([c for c in top if c]).any() for name in below)
    elif not NUMBER.fullmatch(top[0]) and all(top[1:]) and len(set(top)) == len(top):
        # A matrix's columns may be named by numbers.
        if (usual[0] or top[0] in over_numbers) and below.iloc[:, 0].is_unique:
            return True
        like_names = True
    if like_names != like_data:
        return like_names
    shown = ", ".join(top)[:60]
    # Good and Turing's estimate of the chance that a row of data has only new values.
    novelty = np.prod([(below[name].value_counts() == 1).sum() / len(below) for name in below])
    if like_names or novelty > 0.01:
        raise ValueError(
            f"the first row ({shown}) may be names or data; pass --header or --no-header"
        )
    warnings.warn(
        f"{path}: {shown} is taken as the header; if not, pass --no-header.", stacklevel=1
    )
    return True
