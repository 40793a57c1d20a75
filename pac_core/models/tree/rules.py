"""A classifier's regions as rules, in the user's own column names and values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core import columns
from pac_core.models.tree.bins import Intervals
from pac_core.models.tree.regions import Region

EVERY_ROW = "every row"
OTHER_ROWS = "any other row"
MISSING = "missing"


@dataclass(frozen=True)
class Between:
    """The numbers or times with `above` < value <= `up_to`, where None is no limit."""

    above: Any
    up_to: Any
    missing: bool

    def text(self, name: str) -> str:
        low, high = (None if end is None else _end_text(end) for end in (self.above, self.up_to))
        if low and high:
            text = f"{low} < {name} <= {high}"
        elif low or high:
            text = f"{name} > {low}" if low else f"{name} <= {high}"
        else:
            return f"{name} is not {MISSING}"
        return f"({text} or {MISSING})" if self.missing else text


@dataclass(frozen=True)
class Among:
    """These `values`, or if `negated` all others, unseen ones too. None is a missing value."""

    values: tuple[Any, ...]
    negated: bool = False

    def text(self, name: str) -> str:
        shown, no = ", ".join(map(_value_text, self.values)), "not " * self.negated
        return f"{name} is {no}{shown}" if len(self.values) == 1 else f"{name} {no}in {{{shown}}}"


Condition = Between | Among


def between(intervals: Intervals, allowed: np.ndarray) -> Condition:
    """The condition for a run of bins. The last entry of `allowed` is the blank."""
    if len(bins := np.flatnonzero(allowed[:-1])) == 0:
        return Among((None,))
    ends = [None, *intervals.cuts.tolist(), None]
    above, up_to = (
        pd.Timestamp(columns.as_text(end, "time"), tz="UTC")
        if end is not None and intervals.kind == "time"
        else end
        for end in (ends[bins[0]], ends[bins[-1] + 1])
    )
    return Between(above, up_to, bool(allowed[-1]))


def among(values: pd.Index, allowed: np.ndarray) -> Condition:
    """The condition for some values. The last entry of `allowed` is for unseen ones."""
    named = values[allowed[:-1] != allowed[-1]]
    known = named.dropna().tolist()
    known.sort(key=str if named.dtype == object else None)
    return Among((*known, *[None] * named.hasnans), bool(allowed[-1]))


def rule_table(
    regions: Iterator[Region],
    conditions: Callable[[Region], dict[Any, Condition]],
    classes: np.ndarray,
    totals: tuple[int, int],
    max_rules: int,
) -> pd.DataFrame:
    """A row for each of the first regions, and one for all the rest, from the `totals`."""
    rows: list[tuple[str, Any, int, int, dict[Any, Condition] | None]] = []
    for region in islice(regions, max_rules):
        parts = conditions(region)
        text = " and ".join(part.text(_name_text(name)) for name, part in parts.items())
        rows.append((text or EVERY_ROW, classes[region.label], region.rows, region.correct, parts))
    is_whole = next(regions, None) is None
    if not is_whole:
        n_rows, n_correct = np.subtract(totals, np.sum([row[2:4] for row in rows], axis=0))
        rows.append((OTHER_ROWS, None, n_rows, n_correct, None))
    names = ["rule", "class", "rows", "correct", "conditions"]
    table = pd.DataFrame(rows, columns=names, dtype=object)
    kinds = {"rule": str, "rows": int, "correct": int}
    return table.astype(kinds).infer_objects() if is_whole else table.astype(kinds)


def _name_text(name: Any) -> str:
    return name if isinstance(name, str) else f"column {name}"


def _value_text(value: Any) -> str:
    """Text is quoted, so that no value can be taken for the rule's own words."""
    return MISSING if value is None else repr(value) if isinstance(value, str) else str(value)


def _end_text(end: float | pd.Timestamp) -> str:
    if isinstance(end, pd.Timestamp):
        return f"{end.tz_localize(None)} UTC"
    return repr(end).removesuffix(".0")
