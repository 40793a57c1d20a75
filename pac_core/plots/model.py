"""Pictures of a fitted model, and of a feature ranking."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pac_core.base.description import Description
from pac_core.plots.blocks import cell_values, sorted_entries
from pac_core.plots.entries import entries_of
from pac_core.plots.style import (
    BLUE,
    GREY,
    RED,
    beta_axis,
    legend_below,
    loss_label,
    panels,
    plain,
    styled,
)

# More would crowd the picture.
MOST_FEATURES = 40


def reordered_matrix(model: Any, X: Any, y: Any = None) -> Figure:
    """The data with rows and columns sorted by cluster; of more axes, the first two.

    X and y are id columns and their targets or counts. Without y, X is a matrix.
    """
    about, clusters = model.describe(), [model.clusters(axis).to_numpy() for axis in (0, 1)]
    return sorted_entries(about, clusters, entries_of(about, X, y))


def cell_table(model: Any) -> Figure:
    """What the model says of each pair of clusters."""
    return cell_values(model.describe(), model.cell_table())


def selection_path(model: Any) -> Figure:
    """The bound and the validation loss at each beta tried; for a density, at each size."""
    return candidates(model.describe())


@styled
def candidates(about: Description) -> Figure:
    """`selection_path` from a model's description."""
    path, beta = about.path, about.facts["beta"]
    figure, (axes,) = panels(1, 1, height=3.0)
    if "n_clusters" in path:
        path = path[path.beta == path.beta.iloc[0]]
        x: Any = ["\N{MULTIPLICATION SIGN}".join(map(str, sizes)) for sizes in path.n_clusters]
        axes.tick_params(axis="x", labelrotation=45)
        axes.set(xlabel="Clusters", ylabel="Log loss (nats per event)")
    else:
        x = path.beta
        beta_axis(axes)
        axes.axvline(beta, color=GREY, ls=":", label=f"Chosen β = {beta:.3g}")
        axes.set_ylabel(loss_label(about.loss) if about.criterion == "loss" else "Error")
    for column, label, colour, marker in [
        ("bound", "Bound" if "n_clusters" in path else "The thesis's bound", RED, "s"),
        ("validation_loss", f"Validation {about.criterion}", BLUE, "o"),
    ]:
        if column in path:
            axes.plot(x, path[column], color=colour, marker=marker, label=label)
    axes.set_title("How the model was chosen")
    legend_below(figure, [axes], columns=3)
    return figure


@styled
def feature_ranking(ranking: pd.DataFrame) -> Figure:
    """The result of `rank_features`, best at the top."""
    shown = ranking.head(MOST_FEATURES)
    figure, (axes,) = panels(1, 1, height=1.4 + 0.19 * len(shown))
    places = np.arange(len(shown))
    axes.hlines(places, shown.training_loss, shown.bound, color=GREY, lw=0.8)
    axes.plot(shown.training_loss, places, "o", color=BLUE, label="Training loss")
    for beats, face, label in [
        (True, RED, "Bound"),
        (False, "white", "Bound, no better than a constant"),
    ]:
        if (chosen := shown.beats_constant.to_numpy() == beats).any():
            axes.plot(
                shown.bound[chosen], places[chosen], "s", color=RED, mfc=face, ms=5, label=label
            )
    axes.set_yticks(places, map(plain, shown.index))
    which = (
        "Features"
        if len(shown) == len(ranking)
        else f"The best {len(shown)} of {len(ranking)} features"
    )
    axes.set(xlabel="Loss of predicting from this feature alone", ylim=(len(shown) - 0.5, -0.5))
    axes.set_title(f"{which}, ranked by their bounds")
    axes.grid(axis="x", alpha=0.2)
    legend_below(figure, [axes], columns=3)
    return figure
