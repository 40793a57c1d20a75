"""Figures 7.1 to 7.6. Bands and error bars show one standard deviation over splits."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pac_core.data.catalog import title_of
from pac_core.plots.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SKY,
    beta_axis,
    curve,
    legend_below,
    loss_label,
    panels,
    plain,
    styled,
)

INDEX_STYLES = {
    "correlation": ("Correlation", GREY, ""),
    "mutual_information": ("Mutual information", GREEN, "..."),
    "occam_bound": ("Occam's bound (3.24)", ORANGE, "///"),
    "pac_bayes_bound": ("PAC-Bayes bound (5.4)", BLUE, ""),
}


@styled
def sweep(curves: pd.DataFrame, dataset: str, loss: str) -> Figure:
    """Figures 7.1 to 7.3, from the curves of one size."""
    rows = curves[curves.protocol == "thesis"]
    figure, (whole, zoom) = panels(1, 2, height=3.1)
    curve(whole, rows.beta, rows, "bound_4_6", color=RED, marker="s", label="Bound (4.6)")
    curve(whole, rows.beta, rows, "train_loss", color=GREY, ls="--", label="Training loss")
    for axes in whole, zoom:
        curve(axes, rows.beta, rows, "test_loss", color=BLUE, marker="o", label="Test loss")
        beta_axis(axes)
        axes.set_ylabel(loss_label(loss))
    lowest = rows.iloc[rows.test_loss.argmin()]
    label = f"Lowest: {lowest.test_loss:.3f} at β = {lowest.beta:g}"
    zoom.plot(
        lowest.beta, lowest.test_loss, "*", color=ORANGE, ms=10, mec="k", mew=0.5, label=label
    )
    whole.set_title("(a) Bound and losses")
    zoom.set_title("(b) Test loss")
    figure.suptitle(
        f"{plain(title_of(dataset))}: {lowest.m1} \N{MULTIPLICATION SIGN} {lowest.m2} clusters"
    )
    legend_below(figure, [whole, zoom], columns=4)
    return figure


@styled
def direct_bound_path(path: pd.DataFrame, dataset: str, feature: str) -> Figure:
    """Figure 7.4, from one feature's bound at each beta."""
    figure, (axes,) = panels(1, 1, height=3.0)
    curve(axes, path.beta, path, "bound", color=BLUE, label="PAC-Bayes bound (5.4)")
    lowest = path.iloc[path.bound.argmin()]
    label = f"Lowest: {lowest.bound:.3f} at β = {lowest.beta:.3g}"
    axes.plot(lowest.beta, lowest.bound, "*", color=ORANGE, ms=10, mec="k", mew=0.5, label=label)
    beta_axis(axes)
    axes.set_ylabel("Bound on the error rate")
    name = f"feature {feature}" if str(feature).isdigit() else feature
    axes.set_title(f"{plain(title_of(dataset))}: {plain(name)}")
    legend_below(figure, [axes], columns=2)
    return figure


@styled
def single_features(means: pd.DataFrame) -> Figure:
    """Figure 7.5: each feature's two rules and their bounds, a panel for each data set."""
    datasets = means.groupby("dataset", sort=False)
    columns = min(2, len(datasets))
    n_rows = math.ceil(len(datasets) / columns)
    figure, grid = panels(n_rows, columns, height=0.6 + 2.6 * n_rows)
    for axes, (dataset, rows) in zip(grid, datasets, strict=False):
        x = np.arange(len(rows))
        for measure, label, colour, marker, offset in [
            ("test_loss_ml", "Test loss, likeliest rule", ORANGE, "o", -0.15),
            ("occam_bound", "Occam's bound (3.24)", RED, "v", -0.15),
            ("test_loss_best", "Test loss, rule minimising (5.4)", SKY, "s", 0.15),
            ("pac_bayes_bound", "PAC-Bayes bound (5.4)", BLUE, "^", 0.15),
        ]:
            spread = rows[f"{measure}_sd"]
            axes.errorbar(
                x + offset,
                rows[measure],
                spread,
                fmt=marker,
                color=colour,
                lw=0.7,
                ms=3,
                label=label,
            )
        axes.axhline(rows.baseline_loss.mean(), color=GREY, ls="--", lw=1, label="Commonest label")
        names = [plain(name) for name in rows.feature]
        axes.set_xticks(
            x, names, rotation=90 * (max(map(len, names)) > 2), fontsize=7 - (len(x) > 20) * 1.5
        )
        axes.set(title=plain(title_of(str(dataset))), xlabel="Feature", ylabel="Error rate")
        axes.grid(alpha=0.2)
    for unused in grid[len(datasets) :]:
        unused.set_visible(False)
    legend_below(figure, grid, columns=3)
    return figure


@styled
def ranking_agreement(agreement: pd.DataFrame) -> Figure:
    """Figure 7.6: how far each index's top features agree with the test set's."""
    tops = agreement.groupby("top")
    figure, grid = panels(len(tops), 1, height=5.2, sharex=True)
    datasets = agreement.dataset.unique()
    x = np.arange(len(datasets))
    for axes, (top, rows) in zip(grid, tops, strict=True):
        for slot, (index, (label, colour, hatch)) in enumerate(INDEX_STYLES.items()):
            bars = rows[rows.ranked_by == index].set_index("dataset").loc[datasets]
            mean, spread = bars.agreement, bars.agreement_sd
            whiskers = [np.minimum(spread, mean), np.minimum(spread, 1 - mean)]
            drawn = axes.bar(
                x + 0.2 * (slot - 1.5),
                mean,
                0.18,
                yerr=whiskers,
                error_kw={"lw": 0.7},
                color=colour,
                hatch=hatch,
                edgecolor="white",
                label=label,
            )
            axes.bar_label(drawn, [f"{value:.2f}" for value in mean], fontsize=6.5, padding=1)
        axes.set(title=f"Top {top}", ylim=(0, 1.15))
    figure.supylabel("Agreement with the test set", fontsize=9)
    grid[-1].set_xticks(x, [plain(title_of(name)) for name in datasets])
    legend_below(figure, grid, columns=4)
    return figure
