"""Finding the table in a file as people save it: its separator, and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

Rows = list[list[str]]

# In order of preference: a comma or a space may be part of a value, the others rarely are.
DOUBLE_COLON = "\x1f"  # What MovieLens's "::" is replaced with, as parsers want one character.
SEPARATORS = ("\t", DOUBLE_COLON, ";", "|", ",", " ")

SAMPLE_ROWS = 200
MAX_TITLE_ROWS = 50

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def name_key(name: object) -> str:
    """A column's name without the differences that people do not notice."""
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


def split_lines(lines: Sequence[str], separator: str) -> Rows:
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in islice(rows, SAMPLE_ROWS)]
    except csv.Error:
        return []


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    return widths.most_common(1)[0][0] if widths else 0


def find_separator(lines: Sequence[str], names: Sequence[str]) -> str:
    """The one that reveals the named columns, else the one that cuts the most rows alike."""

    def merit(separator: str) -> tuple[bool, float]:
        rows = [row for row in split_lines(lines, separator) if any(row)]
        width = usual_width(rows)
        even = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0.0
        # Titles and names split evenly at spaces by chance.
        return named_row(rows, names) is not None, even * (0.7 if separator == " " else 1)

    best = max(SEPARATORS, key=merit)
    return best if any(merit(best)) else SEPARATORS[0]


def named_row(rows: Rows, names: Sequence[str]) -> int | None:
    """The row near the top that has every one of `names`; of several, the fullest."""
    wanted = set(map(name_key, names))
    found = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if wanted <= set(map(name_key, row))]
    return max(found, key=lambda i: sum(map(bool, rows[i]))) if wanted and found else None


def first_row(rows: Rows) -> int:
    """Where the table starts, below any title, comments and empty rows."""
    width = usual_width(rows)
    filled = [sum(map(bool, row)) for row in rows]
    for i, row in enumerate(rows):
        is_comment = bool(row) and row[0].startswith(("# ", "% "))
        if (
            len(row) == width
            and filled[i] >= min(2, max(filled))
            and not is_comment
            and row[0] not in ("#", "%")
        ):
            return i
    return 0


def looks_like_header(rows: Rows) -> bool:
    """Whether the first row is unlike the rest: words above numbers, or values that never recur."""
    first, *rest = (row for row in rows if any(row))
    columns = [[row[i] for row in rest if i < len(row) and row[i]] for i in range(len(first))]
    pairs = [(top, column) for top, column in zip(first, columns, strict=True) if top and column]
    numeric = [top for top, column in pairs if all(map(NUMBER.fullmatch, column))]
    if numeric:
        return not all(map(NUMBER.fullmatch, numeric))
    return not any(top in column for top, column in pairs)


def looks_like_labels(rows: Rows) -> bool:
    """Whether a matrix's first row and column are names, which may be whole numbers."""
    first, *rest = (row for row in rows if any(row))
    if NUMBER.fullmatch(first[0]):
        return False
    sides = [cell for cell in first[1:] if cell], [row[0] for row in rest]
    is_measured = any(
        NUMBER.fullmatch(cell) and float(cell.replace(",", ".")) % 1
        for side in sides
        for cell in side
    )
    return not is_measured and all(len(set(side)) == len(side) for side in sides)
