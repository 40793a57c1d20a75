"""Pictures of a fitted model, and of a feature ranking."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.vocabulary import UNKNOWN, Vocabulary, encode_table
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

COLOURS = colormaps["viridis"].with_extremes(bad="white")

# A larger matrix is drawn as the means of blocks, this many to a side.
PIXELS = 240

# Beyond these, lines between clusters, numbers in cells or features would crowd the picture.
MOST_LINES, MOST_NUMBERS, MOST_FEATURES = 40, 24, 40


@styled
def reordered_matrix(model: Any, X: Any, y: Any = None) -> Figure:
    """The data with rows and columns sorted by cluster; of more axes, the first two.

    X and y are id columns and their targets or counts. Without y, X is a matrix.
    """
    if y is None:
        X, y = inputs.matrix_entries(X)
    table, y = inputs.as_table(X), np.asarray(y)
    about = model.describe()
    is_density, classes = about.is_density, about.classes
    values = y.astype(float) if classes is None else Vocabulary(pd.Index(classes)).encode(y)
    codes = encode_table(about.ids[:2], table.iloc[:, :2]).T
    if about.is_symmetric:
        codes, values = np.hstack([codes, codes[::-1]]), np.tile(values, 2)
    known = (codes != UNKNOWN).all(axis=0)
    clusters = [model.clusters(axis).to_numpy() for axis in (0, 1)]
    places = [np.argsort(np.argsort(assignments, kind="stable")) for assignments in clusters]
    if about.unlisted_are_zero:
        combine, meaning = "sum", "Count" if is_density else "Total weight listed"
    else:
        combine, meaning = "mean" if classes is None else "any", "Mean value"
    image = _pixels(
        [place[code[known]] for place, code in zip(places, codes, strict=True)],
        values[known],
        [len(place) for place in places],
        combine,
    )

    figure, (axes,) = panels(1, 1, height=5.2)
    extent = (0, len(places[1]), len(places[0]), 0)
    style: dict[str, Any] = {"cmap": COLOURS, "norm": "log" if is_density else None}
    drawn = axes.imshow(
        image,
        extent=extent,
        aspect="auto",
        interpolation="nearest",
        **(style if classes is None else _class_style(classes)),
    )
    for assignments, draw in zip(clusters, (axes.axhline, axes.axvline), strict=True):
        if assignments.max() < MOST_LINES:
            for edge in np.bincount(assignments).cumsum()[:-1]:
                draw(edge, color="black", lw=0.4)
    names = about.names
    axes.set(ylabel=f"{plain(names[0])}, by cluster", xlabel=f"{plain(names[1])}, by cluster")
    axes.set_title("The data, sorted by cluster (white: no observation)")
    _colour_bar(figure, drawn, classes, meaning)
    return figure


@styled
def cell_table(model: Any) -> Figure:
    """What the model says of each pair of clusters."""
    cells, about = model.cell_table(), model.describe()
    classes, is_density = about.classes, about.is_density
    values = cells.to_numpy()
    style: dict[str, Any] = {"cmap": COLOURS, "norm": "log" if is_density else None}
    if classes is not None:
        values, style = (
            Vocabulary(pd.Index(classes)).encode(values.ravel()).reshape(values.shape),
            _class_style(classes),
        )
    figure, (axes,) = panels(1, 1, height=float(np.clip(1.4 + 0.24 * len(cells), 2.4, 6)))
    drawn = axes.imshow(values, aspect="auto", interpolation="nearest", **style)
    if max(values.shape) <= MOST_NUMBERS and classes is None and not is_density:
        largest = np.abs(values).max()
        digits = 0 if largest >= 100 else 1 if largest >= 2 else 2
        for (row, column), value in np.ndenumerate(values):
            colour = "black" if value - values.min() > 0.55 * np.ptp(values) else "white"
            text = f"{value:.{digits}f}" if 0.05 < largest < 1e4 else f"{value:.1g}"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=6.5)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(
            MaxNLocator(MOST_NUMBERS // (1 + (max(values.shape) > 99)), integer=True, min_n_ticks=1)
        )
    if cells.index.nlevels > 1 and len(cells) <= 2 * MOST_NUMBERS:
        axes.set_yticks(
            range(len(cells)), [", ".join(map(str, key)) for key in cells.index], fontsize=6.5
        )
    rows = ", ".join(plain(name) for name in cells.index.names if name)
    axes.set(xlabel=plain(cells.columns.name), ylabel=rows, title="The cell table")
    _colour_bar(figure, drawn, classes, "Probability" if is_density else "Cell's value")
    return figure


@styled
def selection_path(model: Any) -> Figure:
    """The bound and the validation loss at each beta tried; for a density, at each size."""
    about = model.describe()
    path, beta = about.path, about.facts["beta"]
    figure, (axes,) = panels(1, 1, height=3.0)
    if "n_clusters" in path:
        path = path[path.beta == path.beta.iloc[0]]
        x = ["\N{MULTIPLICATION SIGN}".join(map(str, sizes)) for sizes in path.n_clusters]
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


def _pixels(places: list[Integers], values: Floats, shape: list[int], combine: str) -> Floats:
    sides = [min(n, PIXELS) for n in shape]
    rows, columns = (place * side // n for place, side, n in zip(places, sides, shape, strict=True))
    pixels, image = rows * sides[1] + columns, np.full(sides[0] * sides[1], np.nan)
    if combine == "any":  # Classes cannot be averaged.
        image[pixels] = values
        return image.reshape(sides)
    counts, sums = (
        np.bincount(pixels, minlength=len(image)),
        np.bincount(pixels, values, len(image)),
    )
    np.divide(sums, counts if combine == "mean" else 1, out=image, where=counts > 0)
    return image.reshape(sides)


def _class_style(classes: np.ndarray) -> dict[str, Any]:
    return {"cmap": COLOURS.resampled(len(classes)), "vmin": -0.5, "vmax": len(classes) - 0.5}


def _colour_bar(figure: Figure, drawn: Any, classes: np.ndarray | None, label: str) -> None:
    bar = figure.colorbar(drawn, label=label if classes is None else "Class")
    if classes is not None and len(classes) <= MOST_LINES:
        bar.set_ticks(range(len(classes)), labels=list(map(plain, classes)))
