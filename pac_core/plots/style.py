"""What every figure shares: print sizes, colours that survive colour blindness, and saving."""

import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from pac_core.io.files import atomic

PAGE_WIDTH = 7.0
LONGEST_LABEL = 40

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#777777", "#000000"

STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "figure.constrained_layout.use": True,
}
styled = mpl.rc_context(STYLE)


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(PAGE_WIDTH, height))
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).ravel())


def plain(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's name as a short label in which a dollar sign starts no formula."""
    label = " ".join(str(text).split())
    if len(label) > longest:
        label = label[: longest - 1] + "…"
    return label.replace("$", r"\$")


def beta_axis(axes: Axes) -> None:
    def label(beta: float, _: object) -> str:
        return str(Fraction(beta)) if 1e-5 < beta < 1e5 else f"{beta:.0e}"

    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(LogLocator(base=2, numticks=8))
    axes.xaxis.set_major_formatter(FuncFormatter(label))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("β")
    axes.grid(alpha=0.2)


def curve(axes: Axes, x: Any, rows: pd.DataFrame, measure: str, **style: Any) -> None:
    """A measure's mean, in a band of one standard deviation over splits if there is one."""
    mean = rows[measure].to_numpy()
    (line,) = axes.plot(x, mean, **style)
    if f"{measure}_sd" in rows:
        spread = rows[f"{measure}_sd"].to_numpy()
        axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.18, lw=0)


def legend_below(figure: Figure, axes: list[Axes], columns: int) -> None:
    entries = {
        label: handle
        for panel in axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def loss_label(loss: str) -> str:
    names = {
        "absolute": "Mean absolute error",
        "quadratic": "Mean squared error",
        "zero_one": "Error rate",
    }
    return names.get(loss, "Loss")


def save(figure: Figure, *paths: str | Path) -> None:
    """Save in the format that each path's ending names."""
    for path in map(Path, paths):
        with atomic(path) as temporary:
            render(figure, temporary, path.suffix[1:].lower() or "png")


def render(figure: Figure, target: Path | BinaryIO, kind: str) -> None:
    """With embedded fonts and no date, so that reruns are identical."""
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with mpl.rc_context(STYLE | {"pdf.fonttype": 42}), warnings.catch_warnings():
        # A name in a script that the font lacks is still whole in the page's own text.
        warnings.filterwarnings(
            "ignore", "Glyph .* missing from font|Matplotlib currently does not support"
        )
        figure.savefig(target, format=kind, dpi=200, metadata=undated)
