"""What the text of a cell spells: an id, a number or a date."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING_MARKS = ["", "?", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"]
SLIP = "only in letter case, width or a final period; set --case to ignore or keep"
UNIT = r" ?[$€£¥₹%] ?| [A-Za-zμ°/]{1,5}$"
DAY_AND_MONTH = r"(\d\d?)[-/.](\d\d?)(?:[-/]|\.\d\d)\d\d"
MONTH = r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    rf"(?:[12]\d{{3}}[-/.]\d\d?[-/.]\d\d?|{DAY_AND_MONTH}(?:\d\d)?"
    rf"|(?:\d\d?[ -]{MONTH}|{MONTH} \d\d?),?[ -]\d{{2,4}})(?:[ T,].*)?"
)


def as_categories(column: pd.Series) -> pd.Series:
    """Cells as trimmed text, with 7.0 written 7 and a blank as "". Equal ones are read once."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        used = pd.unique(codes)
        values = column.dtype.categories[used := used[used >= 0]]
        size = len(column.dtype.categories)
    else:  # Lists and records cannot be hashed, but their text can.
        codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
        used = np.arange(size := len(values))
    words = values.map(str) if values.dtype.kind in "mM" else values  # Midnight keeps its time.
    text = words.astype("str").append(pd.Index([""], dtype="str")).str.strip()
    # pandas writes 7.0 in any column with a gap, and macOS an accent as a separate character.
    if text.str.endswith(".0").any():
        text = text.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    groups, distinct = pd.factorize(text if text.str.isascii().all() else text.str.normalize("NFC"))
    places = np.full(size + 1, groups[-1], np.min_scalar_type(-len(distinct) - 1))
    places[used] = groups[:-1]
    cells = pd.Categorical.from_codes(places.take(codes), distinct, validate=False)
    return pd.Series(cells, column.index, copy=False)


def as_text(column: pd.Series) -> pd.Series:
    """`as_categories`, as plain strings."""
    cells = as_categories(column).cat
    return pd.Series(cells.categories.array.take(cells.codes.to_numpy()), column.index)


def folded(text: pd.Series) -> pd.Series:
    """Without the differences that are usually slips: letter case and width, and a final period."""
    plain = text if text.str.isascii().all() else text.str.normalize("NFKC").str.casefold()
    return plain.str.lower().str.replace(r"([^0-9.])\.$", r"\1", regex=True)


def is_missing(text: pd.Series) -> pd.Series:
    return text.str.lower().isin(MISSING_MARKS)


def are_digits(text: pd.Series) -> bool:
    """Whether these are all blanks or plain whole numbers, which need none of the slower rules."""
    cells = pa.array(text, pa.large_string())
    is_plain = pc.or_(pc.ascii_is_decimal(cells), pc.equal(cells, ""))
    return bool(pc.all(is_plain).as_py())


def parse_numbers(text: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """Floats, with NaN for what is no number, and where the decimal mark is unclear."""
    if are_digits(text):
        return text.where(text != "").astype(float), pd.Series(False, text.index)
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    if text.str.contains(UNIT).any():  # Only numbers in the usual unit can be compared.
        units = text.str.replace(r"[-+0-9.,' ]|[eE][-+0-9]", "", regex=True)
        usual = units == units[~is_missing(text)].mode()[0]
        text = text.str.replace(UNIT, "", regex=True).where(usual, "")
    text = text.str.replace("[' ]([0-9]{3})", r"\1", regex=True)
    point, comma = text.str.fullmatch(_number(r"\.", ",")), text.str.fullmatch(_number(",", r"\."))
    unclear = point & False
    if decimal not in (".", ","):
        if point.equals(comma):
            unclear = point & text.str.contains("[.,]" if decimal == "either" else ",")
        decimal = "," if comma.sum() > point.sum() else "."
    text = text.where(comma).str.replace(".", "") if decimal == "," else text.where(point)
    return text.str.replace(",", "." if decimal == "," else "").astype(float), unclear


def parse_dates(text: pd.Series, order: str | None) -> tuple[pd.Series, pd.Series]:
    """Times in UTC, with NaT for what is no date, and where day and month may be swapped."""
    text = text.where(text.str.fullmatch(DATE))
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    text = text.where(times.isna())
    parts = text.str.extract(f"^{DAY_AND_MONTH}").astype(float)
    day_first, month_first = (parts > 12).any()
    unclear = parts[0].notna() & bool(order is None and day_first == month_first)
    day_first = bool(order == "day-first" if order else day_first)
    others = pd.to_datetime(text, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    return times.fillna(others.dt.as_unit("us")).dt.tz_localize(None), unclear


def _number(mark: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
