"""How often each certificate and each broken twin failed."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pac_core.plots import style
from pac_core.plots.style import legend_below, panels, styled


@styled
def violations(table: pd.DataFrame, delta: float) -> Figure:
    """How often the real certificates of each world failed, and below them each broken twin."""
    real, twins = (table[table.kind == kind] for kind in ("real", "broken twin"))
    worlds = [
        (world, rows, _verdict_on_world(rows)) for world, rows in real.groupby("world", sort=False)
    ]
    broken = [
        (f"{row.world}: {row.certificate} \N{EM DASH} {row.breakage}", twins.iloc[[i]], row.verdict)
        for i, row in enumerate(twins.itertuples())
    ]
    lists: dict[str, list[Any]] = {"Real certificates in each world: all should hold": worlds}
    if broken:
        lists["Twins broken on purpose: all should be caught"] = broken
    heights = [len(lines) + 1 for lines in lists.values()]
    figure, grid = panels(len(lists), 1, 1.8 + 0.135 * sum(heights), height_ratios=heights)
    for axes, (title, lines) in zip(grid, lists.items(), strict=True):
        _failure_rates(axes, lines, delta)
        axes.set_title(title, loc="right", fontweight="bold")
    figure.suptitle(
        "Generated worlds, where the true risk is known\n"
        "A share of samples counts as above δ only if a binomial test rules out chance"
    )
    legend_below(figure, grid, columns=3)
    return figure


def _verdict_on_world(rows: pd.DataFrame) -> str:
    if n_failed := (rows.verdict != "holds").sum():
        return f"{n_failed} of {len(rows)} FAIL"
    return "holds" if len(rows) == 1 else f"all {len(rows)} hold"


def _failure_rates(axes: Axes, lines: list[tuple[Any, pd.DataFrame, Any]], delta: float) -> None:
    """Each line has a name, rows of the table, and a verdict."""
    for place, (_, rows, verdict) in enumerate(lines):
        is_wrong = ~rows.verdict.isin(["holds", "caught"])
        for is_exact, part in rows.groupby("exact"):
            label, marker = ("Exact", "D") if is_exact else ("Share of samples", "o")
            colours = np.where(is_wrong[part.index], style.RED, style.BLUE)
            axes.scatter(part.rate, [place] * len(part), 12, colours, marker=marker, label=label)
        emphasis: Any = {"color": style.RED, "fontweight": "bold"} if is_wrong.any() else {}
        axes.text(1.07, place, verdict, va="center", fontsize=7, **emphasis)
    axes.axvline(delta, color=style.GREY, ls="--", lw=1, label=f"δ = {100 * delta:g}%")
    axes.set_yticks(range(len(lines)), [name for name, *_ in lines], fontsize=7)
    axes.set(xlim=(-0.04, 1.04), ylim=(len(lines) - 0.4, -0.6), xlabel="How often it failed")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.2)
