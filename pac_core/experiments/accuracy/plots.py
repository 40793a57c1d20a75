"""The rating predictors' errors against their fit times."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from pac_core.plots import style
from pac_core.plots.comparison import OURS
from pac_core.plots.style import legend_below, panels, plain, styled

MEASURES = {"mae": "MAE of the median", "rmse": "RMSE of the mean"}
PEER_COLOURS = [style.ORANGE, style.RED, style.GREEN, style.PURPLE, style.GREY, style.BLACK]

# It takes no time and errs far more, so plotting it would squeeze the rest together.
BASELINE = "Constant"


@styled
def error_against_time(table: pd.DataFrame) -> Figure:
    """A row for each data set. Bars are one standard deviation over splits."""
    looks = _looks(table.method[table.method != BASELINE].unique().tolist())
    datasets = table.groupby("dataset", sort=False)
    figure, grid = panels(len(datasets), len(MEASURES), height=0.7 + 2.4 * len(datasets))
    places = iter(grid)
    for dataset, rows in datasets:
        for (measure, label), axes in zip(MEASURES.items(), places, strict=False):
            title = plain(dataset)
            for row in rows.to_dict("records"):
                name, error, spread = row["method"], row[measure], row[f"{measure}_sd"]
                if name == BASELINE:
                    title += f"\n(a constant scores {error:.3f})"
                else:
                    axes.errorbar(
                        row["seconds"],
                        error,
                        spread,
                        ms=5,
                        lw=0.8,
                        label=plain(name),
                        **looks[name],
                    )
            axes.set(xscale="log", xlabel="Seconds to fit, one core", ylabel=label, title=title)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid(alpha=0.2)
    legend_below(figure, grid, columns=3)
    return figure


def _looks(names: list[str]) -> dict[str, dict]:
    """Ours are solid blue, and the peers hollow."""
    ours, peers = cycle("osD"), zip(cycle("v^<>PXh"), cycle(PEER_COLOURS))
    looks = {}
    for name in names:
        marker, colour = (next(ours), style.BLUE) if name.startswith(OURS) else next(peers)
        fill = colour if name.startswith(OURS) else "white"
        looks[name] = {"fmt": marker, "color": colour, "markerfacecolor": fill}
    return looks
