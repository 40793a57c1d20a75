"""The bounds of the complete model."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from pac_core.plots import style
from pac_core.plots.style import beta_axis, curve, legend_below, loss_label, panels, plain, styled

CURVES = {
    "bound_4_7": ("(4.7), as printed", style.GREY, ":", ""),
    "bound_4_6": ("(4.6), as printed", style.GREY, "-", ""),
    "tighter_costs": ("kl bound, tighter costs", style.PURPLE, "-", "v"),
    "multi_category": ("Multi-category", style.RED, "-", "s"),
    "learned_prior": ("Learned prior", style.ORANGE, "-", "^"),
    "holdout": ("Hold-out", style.GREEN, "-", "D"),
    "test_loss_gibbs": ("Test loss, Gibbs (7.1)", style.SKY, "--", ""),
    "test_loss": ("Test loss, mean prediction", style.BLUE, "-", "o"),
}


@styled
def bounds_against_beta(curves: pd.DataFrame, loss: str) -> Figure:
    """A row of panels for each data set and a column for each size."""
    n_rows, n_columns = curves.dataset.nunique(), curves["size"].nunique()
    figure, grid = panels(n_rows, n_columns, height=0.8 + 3.3 * n_rows, sharey=True)
    for axes, ((dataset, size), rows) in zip(
        grid, curves.groupby(["dataset", "size"], sort=False), strict=True
    ):
        rows = rows.sort_values("beta")
        for measure, (label, colour, line, marker) in CURVES.items():
            curve(
                axes,
                rows.beta,
                rows,
                measure,
                label=label,
                color=colour,
                ls=line,
                marker=marker,
                ms=2.5,
                lw=1,
            )
        beta_axis(axes)
        axes.set(title=f"{plain(dataset)}\nfrom {size} clusters", yscale="log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8, 9)))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_minor_formatter(NullFormatter())
    figure.supylabel(f"{loss_label(loss)} (log scale)", fontsize=9)
    legend_below(figure, grid, columns=4)
    return figure
