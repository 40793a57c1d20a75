"""What a fitted model tells the summary, the report, the plots and the command about itself."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pac_core.bounds.certificate import Certificate
from pac_core.core import roles


@dataclass(frozen=True)
class Description:
    """A fitted model in plain values.

    Attributes
    ----------
    structure : "clusters", "tree" or "ranking"
        What there is to look at.
    columns, ids : list
        Each input column as it was named in the fit, and its known values.
    loss : str
        The name of the certified loss.
    classes : array or None
    scale : (float, float) or None
        Any declared range of the target.
    facts : dict
        Sizes and settings, for a summary.
    path : DataFrame
        The candidates that the fit chose among.
    criterion : str
        What the path's `validation_loss` measures.
    is_density, is_graph, is_symmetric : bool
        Whether the model has no target, has the same nodes in both columns, and ignores order.
    unlisted_are_zero : bool
        Whether a combination of ids that is not in the data counts as 0.
    certificates : dict
        By name; "certificate" is the main one.
    why_uncertified : str
        The reason if there is none.
    """

    structure: Literal["clusters", "tree", "ranking"] = "clusters"
    columns: list[Any] = field(default_factory=list)
    ids: list[pd.Index] = field(default_factory=list)
    loss: str = "log"
    classes: np.ndarray | None = None
    scale: tuple[float, float] | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    path: pd.DataFrame = field(default_factory=pd.DataFrame)
    criterion: str = "loss"
    is_density: bool = False
    is_graph: bool = False
    is_symmetric: bool = False
    unlisted_are_zero: bool = False
    certificates: dict[str, Certificate] = field(default_factory=dict)
    why_uncertified: str = ""

    @property
    def names(self) -> list[str]:
        """The columns' names as they are shown."""
        return shown_names(self.columns)

    def with_facts(self, **facts: Any) -> "Description":
        return replace(self, facts=self.facts | facts)

    def with_clusters(self, asked: Any, used: Any) -> "Description":
        return self.with_facts(
            distinct_ids=[len(ids) for ids in self.ids],
            clusters_asked="automatic" if asked is None else asked,
            clusters_used=used,
        )

    def axis(self, column: int | str) -> int:
        """The position of a column, given by that or by its name, which may be the one shown."""
        return find_axis(self.columns, column)


def shown_names(columns: list[Any]) -> list[str]:
    def shown(axis: int, name: Any) -> str:
        if isinstance(name, str):
            return f"column {name}" if name.isdigit() else name
        return ("row", "column")[axis] if len(columns) == 2 else f"axis {axis}"

    return [shown(axis, name) for axis, name in enumerate(columns)]


def find_axis(columns: list[Any], column: int | str) -> int:
    if isinstance(column, str):
        keys = list(map(roles.name_key, shown_names(columns)))
        if column in columns:
            return columns.index(column)
        if roles.name_key(column) in keys:
            return keys.index(roles.name_key(column))
    elif isinstance(column, int | np.integer) and 0 <= column < len(columns):
        return int(column)
    raise ValueError(f"There is no id column {column!r}; the columns are {columns}.")
