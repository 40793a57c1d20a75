"""Figures for tables of means and spreads: a row for each data set, a panel for each measure."""

from collections.abc import Iterator, Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pac_core.plots import style
from pac_core.plots.style import curve, legend_below, panels, plain, styled

SERIES = [
    (style.BLUE, "o"),
    (style.RED, "s"),
    (style.GREEN, "^"),
    (style.ORANGE, "v"),
    (style.PURPLE, "D"),
]

OURS = "pac-core"


@styled
def lines(
    table: pd.DataFrame, x: tuple[str, str], measures: Mapping[str, str], series: str | None = None
) -> Figure:
    """Each measure against the column `x[0]`, evenly spaced and labelled `x[1]`."""
    figure, grid = _grid(table, measures, row_height=2.5)
    names = table[series].unique() if series else [None]
    for axes, rows, measure in _each_panel(grid, table, measures):
        places = {value: place for place, value in enumerate(sorted(rows[x[0]].unique()))}
        for name, (colour, marker) in zip(names, cycle(SERIES)):
            part = (rows[rows[series] == name] if series else rows).sort_values(x[0])
            curve(
                axes, part[x[0]].map(places), part, measure, color=colour, marker=marker, label=name
            )
        axes.set_xticks(
            range(len(places)),
            [f"{value:g}" for value in places],
            fontsize=7,
            rotation=45 * (max(places) >= 1000),
        )
        axes.set(xlabel=x[1], ylabel=measures[measure], title=plain(rows.dataset.iloc[0]))
        axes.grid(alpha=0.2)
    if series:
        legend_below(figure, grid, columns=len(names))
    return figure


@styled
def methods(table: pd.DataFrame, measures: Mapping[str, str]) -> Figure:
    """Each `method`'s mean and standard deviation, with ours in colour."""
    n_methods = table.groupby("dataset").size().max()
    figure, grid = _grid(table, measures, row_height=0.8 + 0.2 * n_methods, sharey="row")
    for axes, rows, measure in _each_panel(grid, table, measures):
        for place, row in enumerate(rows.to_dict("records")):
            colour = style.BLUE if row["method"].startswith(OURS) else style.GREY
            if pd.notna(row[measure]):
                axes.errorbar(
                    row[measure], place, xerr=row[f"{measure}_sd"], fmt="o", color=colour, lw=0.8
                )
        axes.set_yticks(range(len(rows)), list(map(plain, rows.method)))
        axes.set(
            ylim=(len(rows) - 0.5, -0.5),
            xlabel=measures[measure],
            title=plain(rows.dataset.iloc[0]),
        )
        axes.grid(alpha=0.2)
        if rows[measure].isna().all():
            axes.set_axis_off()
            axes.set_title("")
        elif measure == "seconds":
            axes.set_xscale("log")
            low, high = np.log10(rows[measure].agg(["min", "max"]))
            axes.set_xlim(10 ** np.floor(low - 0.05), 10 ** np.ceil(high + 0.05))
            axes.tick_params(axis="x", which="minor", labelbottom=False)
    return figure


def _grid(
    table: pd.DataFrame, measures: Mapping[str, str], row_height: float, **options: str
) -> tuple[Figure, list[Axes]]:
    n_rows = table.dataset.nunique()
    return panels(n_rows, len(measures), 0.3 + row_height * n_rows, **options)


def _each_panel(
    grid: list[Axes], table: pd.DataFrame, measures: Mapping[str, str]
) -> Iterator[tuple[Axes, pd.DataFrame, str]]:
    places = iter(grid)
    for _, rows in table.groupby("dataset", sort=False):
        for measure in measures:
            yield next(places), rows, measure
