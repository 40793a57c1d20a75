"""What a fitted model tells the summary, the report, the plots and the command about itself."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pac_core.bounds.certificate import Certificate
from pac_core.core import roles


@dataclass(frozen=True)
class Description:
    """A fitted model in plain values, as `describe` returns it.

    Attributes
    ----------
    structure : "clusters", "tree" or "ranking", default="clusters"
        What there is to look at.
    columns : list, default=[]
        Each input column as it was named in the fit. Empty for a ranking.
    ids : list of Index, default=[]
        Each column's known values.
    loss : str, default="log"
        The name of the certified loss.
    classes : ndarray or None, default=None
        A classifier's classes.
    scale : (float, float) or None, default=None
        Any declared range of the target.
    lowest_liked : float or None, default=None
        For ratings of items that users chose, the lowest that a list counts as liked.
    facts : dict, default={}
        Sizes and settings, for a summary.
    path : DataFrame, default=empty
        The candidates that the fit chose among.
    criterion : str, default="loss"
        What the path's `validation_loss` measures.
    is_density : bool, default=False
        Whether the model has no target.
    is_recommender : bool, default=False
        Whether the model predicts no target, but only lists of items.
    is_graph : bool, default=False
        Whether both columns have the same nodes.
    is_symmetric : bool, default=False
        Whether the model ignores the order of the two columns.
    takes_times : bool, default=False
        Whether the model was fitted with times, and so predicts better when given them.
    unlisted_are_zero : bool, default=False
        Whether a combination of ids that is not in the data counts as 0.
    certificates : dict of str to Certificate, default={}
        By name; "certificate" is the main one.
    why_uncertified : str, default=""
        The reason if there is none.
    """

    structure: Literal["clusters", "tree", "ranking"] = "clusters"
    columns: list[Any] = field(default_factory=list)
    ids: list[pd.Index] = field(default_factory=list)
    loss: str = "log"
    classes: np.ndarray | None = None
    scale: tuple[float, float] | None = None
    lowest_liked: float | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    path: pd.DataFrame = field(default_factory=pd.DataFrame)
    criterion: str = "loss"
    is_density: bool = False
    is_recommender: bool = False
    is_graph: bool = False
    is_symmetric: bool = False
    takes_times: bool = False
    unlisted_are_zero: bool = False
    certificates: dict[str, Certificate] = field(default_factory=dict)
    why_uncertified: str = ""

    @property
    def names(self) -> list[str]:
        """The columns' names as they are shown."""
        return shown_names(self.columns)

    def with_facts(self, **facts: Any) -> "Description":
        """Add to `facts`, in a copy.

        Parameters
        ----------
        **facts : object
            The facts to add or replace, by name.

        Returns
        -------
        Description
            The copy.
        """
        return replace(self, facts=self.facts | facts)

    def with_clusters(self, asked: Any, used: Any) -> "Description":
        """Add the numbers of ids and of clusters to `facts`, in a copy.

        Parameters
        ----------
        asked : int, tuple or None
            The clusters asked for. None is shown as "automatic".
        used : int or tuple of int
            The clusters in use.

        Returns
        -------
        Description
            The copy, with the facts `distinct_ids`, `clusters_asked` and `clusters_used`.
        """
        return self.with_facts(
            distinct_ids=[len(ids) for ids in self.ids],
            clusters_asked="automatic" if asked is None else asked,
            clusters_used=used,
        )

    def axis(self, column: int | str) -> int:
        """The position of a column.

        Parameters
        ----------
        column : int or str
            Its position or its name, which may be the one shown.

        Returns
        -------
        int
            Its place in `columns`.

        Raises
        ------
        ValueError
            If there is no such column.
        """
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
