"""Pictures of a co-clustering's blocks, with each cluster's number and any name on the axes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import LogLocator

from pac_core.base.description import Description
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.vocabulary import Vocabulary
from pac_core.plots.entries import Entries
from pac_core.plots.style import panels, plain, styled

COLOURS = colormaps["viridis"].with_extremes(bad="white")
COUNTS = colormaps["viridis_r"].with_extremes(bad="white")
CONTRASTS = colormaps["RdBu_r"].with_extremes(bad="lightgrey")

# A larger matrix is drawn as the means of blocks, this many to a side.
PIXELS = 240

# Beyond these, lines between clusters, numbers in cells or labels would crowd the picture.
MOST_LINES, MOST_NUMBERS, MOST_LABELS, LONGEST_NAME = 40, 24, 32, 36

# For each axis, the names of its clusters.
Names = Sequence[Mapping[int, str]]


@styled
def sorted_entries(
    about: Description, clusters: Sequence[Integers], entries: Entries, names: Names = ()
) -> Figure:
    """The data with the first two axes sorted by cluster."""
    classes, clusters = about.classes, clusters[:2]
    are_counts = about.is_density or about.is_recommender
    # Within a cluster the order is random, as the order of first appearance would draw curves.
    shuffled = np.random.default_rng(0).random(max(map(len, clusters)))
    places = [np.argsort(np.lexsort((shuffled[: len(part)], part))) for part in clusters]
    if are_counts or about.unlisted_are_zero:
        combine, meaning = "sum", "Count" if are_counts else "Total weight listed"
    else:
        combine, meaning = "mean" if classes is None else "any", "Mean value"
    spots = [place[codes] for place, codes in zip(places, entries.codes, strict=True)]
    image = _pixels(spots, entries.values, list(map(len, places)), combine)
    style = _style(classes)
    if combine == "sum" and np.nanmin(image) >= 0 < np.nanmax(image):
        image[image == 0] = np.nan
        least, most = map(float, np.nanquantile(image, [0, 0.995]))
        style = {"cmap": COUNTS, "norm": LogNorm(least / 1.5, max(most, 2 * least))}

    figure, (axes,) = panels(1, 1, height=5.8)
    extent = (0, len(places[1]), len(places[0]), 0)
    drawn = axes.imshow(image, extent=extent, aspect="auto", interpolation="nearest", **style)
    sizes = list(map(np.bincount, clusters))
    for counts, draw in zip(sizes, (axes.axhline, axes.axvline), strict=True):
        for edge in counts.cumsum()[:-1] if len(counts) <= MOST_LINES else ():
            draw(edge, color="black", lw=0.4)
    _label(axes, about, sizes, names)
    figure.suptitle("The data, sorted by cluster (white: no observation)")
    _colour_bar(figure, drawn, classes, meaning)
    return figure


@styled
def cell_values(about: Description, cells: pd.DataFrame, names: Names = ()) -> Figure:
    """A model's `cell_table()`."""
    classes, values = about.classes, cells.to_numpy()
    if classes is not None:
        values = Vocabulary(pd.Index(classes)).encode(values.ravel()).reshape(values.shape)
    figure, axes, drawn = _grid(
        values, _style(classes) | {"norm": "log"} if about.is_density else _style(classes)
    )
    if classes is None and not about.is_density:
        _write(axes, drawn, values, _number_format(values))
    if len(about.ids) == 2:
        _label(axes, about, [np.ones(n) for n in values.shape], names)
    else:
        keys = {row: ", ".join(map(str, np.atleast_1d(key))) for row, key in enumerate(cells.index)}
        _ticks(axes.yaxis, np.ones(len(cells)), keys.__getitem__)
        _ticks(axes.xaxis, np.ones(values.shape[1]), str)
        rows = ", ".join(plain(name) for name in cells.index.names if name)
        axes.set(xlabel=plain(cells.columns.name), ylabel=rows)
    figure.suptitle("The cell table")
    _colour_bar(figure, drawn, classes, "Probability" if about.is_density else "Cell's value")
    return figure


@styled
def contrast_table(
    about: Description, contrasts: Floats, names: Names, are_ratios: bool = False
) -> Figure:
    """Each cell against what its row and its column would lead one to expect."""
    if are_ratios:
        most = max(float(np.nanmax(contrasts)), 1.5)
        style = {"cmap": CONTRASTS, "norm": LogNorm(1 / most, most)}
    else:
        most = float(np.nanmax(np.abs(contrasts))) or 1
        style = {"cmap": CONTRASTS, "norm": Normalize(-most, most)}
    figure, axes, drawn = _grid(contrasts.clip(1 / most) if are_ratios else contrasts, style)
    _write(axes, drawn, contrasts, ".1f" if are_ratios else "+z" + _number_format(contrasts))
    _label(axes, about, [np.ones(n) for n in contrasts.shape], names)
    figure.suptitle("Which clusters go together" if are_ratios else "Tastes, beyond the averages")
    bar = figure.colorbar(drawn, label="Times as often as expected" if are_ratios else "Gap")
    if are_ratios:
        bar.set_ticks([1 / most, 1, most], labels=[f"{tick:.2g}" for tick in (1 / most, 1, most)])
        bar.minorticks_off()
    return figure


def _grid(values: Numbers, style: dict[str, Any]) -> tuple[Figure, Axes, AxesImage]:
    figure, (axes,) = panels(1, 1, height=float(np.clip(2.4 + 0.22 * len(values), 3, 6.5)))
    extent = (0, values.shape[1], len(values), 0)
    drawn = axes.imshow(values, extent=extent, aspect="auto", interpolation="nearest", **style)
    return figure, axes, drawn


def _number_format(values: Floats) -> str:
    largest = np.nanmax(np.abs(values), initial=0)
    return (
        f".{0 if largest >= 100 else 1 if largest >= 2 else 2}f" if 0.05 < largest < 1e4 else ".1g"
    )


def _write(axes: Axes, drawn: AxesImage, values: Floats, form: str) -> None:
    """Each cell's number, if there is room."""
    if max(values.shape) > MOST_NUMBERS:
        return
    is_light = drawn.to_rgba(np.ma.asarray(drawn.get_array()))[..., :3] @ [0.3, 0.6, 0.1] > 0.5
    size = min(7.5, 85 / values.shape[1])
    for row, column in np.argwhere(np.isfinite(values)):
        text, colour = (
            format(values[row, column], form),
            "black" if is_light[row, column] else "white",
        )
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=size)


def _label(axes: Axes, about: Description, sizes: Sequence[Numbers], names: Names) -> None:
    """Label the clusters of both axes, which are `sizes` wide. A graph's names go on one only."""
    for place, axis in enumerate((axes.yaxis, axes.xaxis)):
        known = names[place] if names and not (about.is_graph and place) else {}

        def text(cluster: int, known: Mapping[int, str] = known) -> str:
            return plain(
                f"{cluster}: {known[cluster]}" if cluster in known else cluster, LONGEST_NAME
            )

        _ticks(axis, sizes[place], text)
        axis.set_label_text("group" if about.is_graph else f"{plain(about.names[place])} cluster")
        if place and known:
            for label in axis.get_ticklabels():
                label.set(rotation=50, ha="right", rotation_mode="anchor")


def _ticks(axis: Axis, sizes: Numbers, text: Callable[[int], str]) -> None:
    """A label in the middle of each band that is not too near the last."""
    middles, shown = sizes.cumsum() - sizes / 2, list[int]()
    for cluster in np.flatnonzero(sizes).tolist():
        if not shown or middles[cluster] - middles[shown[-1]] >= sizes.sum() / MOST_LABELS:
            shown.append(cluster)
    axis.set_ticks(middles[shown], list(map(text, shown)), fontsize=7)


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
    # Some pixels span one id more than others, which would stripe a picture of sums.
    spans = [
        np.bincount(np.arange(n) * side // n) * side / n
        for side, n in zip(sides, shape, strict=True)
    ]
    np.divide(
        sums, counts if combine == "mean" else np.outer(*spans).ravel(), out=image, where=counts > 0
    )
    return image.reshape(sides)


def _style(classes: np.ndarray | None) -> dict[str, Any]:
    if classes is None:
        return {"cmap": COLOURS}
    return {"cmap": COLOURS.resampled(len(classes)), "vmin": -0.5, "vmax": len(classes) - 0.5}


def _colour_bar(figure: Figure, drawn: Any, classes: np.ndarray | None, label: str) -> None:
    bar = figure.colorbar(drawn, label=label if classes is None else "Class")
    if isinstance(drawn.norm, LogNorm):
        low, high = drawn.get_clim()
        bar.set_ticks(LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,)), format="%g")
        bar.minorticks_off()
    if classes is not None and len(classes) <= MOST_LINES:
        bar.set_ticks(range(len(classes)), labels=list(map(plain, classes)))
