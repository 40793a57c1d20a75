"""What a report says, before it is HTML."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from matplotlib.figure import Figure


class Line(NamedTuple):
    """One remark in a table's cell, after a `label` that says what it lists."""

    label: str
    text: str


@dataclass(frozen=True)
class Table:
    """The columns at the places `numbers` are set to the right, and any at `heading` in bold."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str | list[Line]]]
    numbers: tuple[int, ...] = ()
    heading: int | None = None


@dataclass(frozen=True)
class Findings:
    """In the order of the page: `summary`, `overview`, the first of `figures`, and `tables`."""

    summary: str
    tables: list[Table]
    figures: dict[str, Figure]
    overview: list[Table] = field(default_factory=list)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def listing(parts: Iterable[object]) -> str:
    """With a mark that titles, unlike commas, seldom hold."""
    return " · ".join(map(str, parts))


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e12 else f"{value:#.3g}"
