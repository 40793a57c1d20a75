"""Cutting delimited text into cells, with no row lost, merged or shifted."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow.csv

MAX_COLUMNS = 20_000
MAX_ROW_BYTES = 2**24
SAMPLE_ROWS = 200

# A block of this size stays in the processor's cache while its columns are coded.
QUICK_BLOCK_BYTES = 2**21

# In order of preference: a comma or a space may be part of a value, the others rarely are.
SEPARATORS = ("\t", "::", ";", "|", ",", " ")
COMMENT = re.compile(r"[#%]+(\s|$)|sep=")
OTHER_TEXT = re.compile(r'%%MatrixMarket|(%.*\n|\s)*@(?i:relation)|[\s[]*\{"|graph\s+\[|<\?xml')
STRAY_QUOTE = "opens a quote that runs over later rows; close it, or set --quotes to none or double"


def find_separator(text: str, spaces: bool = True) -> str:
    """The one that cuts the most rows alike. Without `spaces`, those are ordinary text."""
    if other := OTHER_TEXT.match(text[:10_000]):
        raise ValueError(f"{other[0].strip()[-20:]!r} starts another format; give its file's name")
    filled = (
        line for line in text[: 2**20].split("\n") if line.strip() and not COMMENT.match(line)
    )
    lines = [re.sub('"[^"]*"', "x", line).strip(" ") for line in islice(filled, SAMPLE_ROWS)]

    def evenness(separator: str) -> float:
        cuts = Counter(len(re.findall(re.escape(separator) + " *", line)) for line in lines)
        del cuts[0]
        # Titles and names split evenly at spaces by chance.
        return max(cuts.values(), default=0) * (0.7 * spaces if separator == " " else 1)

    return max(SEPARATORS, key=evenness)


class Delimited:
    """Text with its top `rows`. `quotes` is "double", "backslash", "none", or None if unknown."""

    def __init__(self, text: str, separator: str, quotes: str | None) -> None:
        self.has_quotes = quotes != "none" and '"' in text
        if quotes is None and self.has_quotes and (place := text.find('\\"')) >= 0:
            row, mend = text.count("\n", 0, place) + 1, "set --quotes to backslash or double"
            raise ValueError(f"row {row} has a backslash before a quote; {mend}")
        if separator == "::":
            text = text.replace("::", separator := "\x1f")
        if separator == " ":
            text = re.sub("  +", " ", text.replace("\t", " ")).strip(" ")
            text = text.replace("\n ", "\n").replace(" \n", "\n")
        elif self.has_quotes:
            text = re.sub(re.escape(separator) + '  *"(?!")', separator + '"', text)
        # A quote that is left open shows by the line break that it takes in.
        text += "\n" * (self.has_quotes or quotes == "backslash" or not text.endswith("\n"))
        self.content, self.separator, self.quotes = text.encode(), separator, quotes
        self.quote = None if quotes == "none" else '"'
        self.escape = "\\" if quotes == "backslash" else None
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        lines = (line.decode() for line in io.BytesIO(self.content))
        rows = csv.reader(lines, delimiter=separator, quotechar=self.quote, escapechar=self.escape)
        self.rows = [[cell.strip() for cell in row] for row in islice(rows, SAMPLE_ROWS)]
        if all(COMMENT.match(" ".join(row)) or not any(row) for row in self.rows):
            raise ValueError("there is no table in this file")
        if max(map(len, self.rows)) > MAX_COLUMNS:
            raise ValueError(f"the limit is {MAX_COLUMNS:,} columns")

    def cells(self, start: int) -> pd.DataFrame:
        """The rows after the first `start`, by number. Only the top one may differ in width."""
        width = Counter(len(row) for row in self.rows[start:][::-1] if any(row)).most_common()[0][0]
        names, odd_rows = list(map(str, range(width))), list[Any]()
        text = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())  # So that 007 is not 7.

        def note(row: Any) -> str:
            odd_rows.append(row)
            return "skip"

        def read(block_size: int, handler: Any = None) -> pd.DataFrame:
            parsing = pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote or False,
                escape_char=self.escape or False,
                newlines_in_values=self.has_quotes or bool(self.escape),
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            )
            reading = pyarrow.csv.ReadOptions(block_size=block_size, column_names=names)
            reading.use_threads = handler is None  # Threads would lose the odd rows' numbers.
            types = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, text))
            source = pyarrow.BufferReader(self.content)
            frame: pd.DataFrame = pyarrow.csv.read_csv(source, reading, parsing, types).to_pandas()
            return frame

        try:
            cells = read(QUICK_BLOCK_BYTES)
        except pyarrow.ArrowInvalid:  # Some row is odd, or long.
            cells = read(MAX_ROW_BYTES, note)
        numbers = pd.RangeIndex(1, len(cells) + len(odd_rows) + 1)
        cells.index = numbers.drop([row.number for row in odd_rows]) if odd_rows else numbers
        for row in odd_rows:
            if row.number > start + 1 and row.text.strip(self.separator + ' \t"'):
                misfit = f"({row.text[:40]!r}) must have {width} fields like the others; correct it"
                cause = STRAY_QUOTE if "\n" in row.text else misfit
                raise ValueError(f"row {row.number} {cause}")
        for _, column in cells.items() if self.quotes is None and self.has_quotes else ():
            for cell in column.cat.categories[column.cat.categories.str.contains("\n")]:
                if cell.count(self.separator) >= width - 1:  # It may have swallowed a row.
                    raise ValueError(f"row {(column == cell).idxmax()} {STRAY_QUOTE}")
        return cells.loc[start + 1 :]
