"""A drawing of a graph's groups. Its time is linear in the edges, and no two groups overlap."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch
from scipy.cluster.hierarchy import leaves_list, linkage

from pac_core.core.arrays import Floats, Integers
from pac_core.plots.style import GREY, panels, plain, styled

MOST_GROUPS, MOST_DOTS, MOST_EDGES, TIES_EACH = 40, 600, 2500, 3

# Beyond this many groups there is no room for their names.
MOST_NAMED = 30

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))

# The dark shades first.
PALETTE = colormaps["tab20"](np.r_[0:20:2, 1:20:2])


@styled
def group_drawing(
    groups: Integers, ties: Floats, edges: Integers | None, names: Mapping[int, str]
) -> Figure:
    """Each group as a disc of its nodes, in a ring on which strongly tied groups are neighbours.

    `ties[a, b]` is how much joins two groups. The lines are `edges[:, i]`, or else the ties.
    """
    sizes = np.bincount(groups, minlength=len(ties))
    shown = np.argsort(-sizes, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(sizes))]
    ties = ties + ties.T
    shown = shown[_ring_order(ties[np.ix_(shown, shown)])]
    radii = np.sqrt(sizes[shown] / sizes.max()).clip(0.12)
    arcs = 2 * radii + 0.9 * radii.mean()
    angles = np.pi - 2 * np.pi * (arcs.cumsum() - arcs / 2 - arcs[0] / 2) / arcs.sum()
    directions = np.exp(1j * angles)  # Points are complex numbers.
    gaps = np.abs(directions[:, None] - directions) + np.diag(np.full(len(shown), np.inf))
    centres = directions * 1.3 * ((radii[:, None] + radii) / gaps).max()

    figure, (axes,) = panels(1, 1, height=3.4 if len(shown) < 3 else 5.2)
    degrees = np.bincount(groups[:0] if edges is None else edges.ravel(), minlength=len(groups))
    places = np.full(len(groups), np.nan, complex)
    for group, centre, radius, direction in zip(shown, centres, radii, directions, strict=True):
        nodes, colour = np.flatnonzero(groups == group), PALETTE[group % len(PALETTE)]
        # A sunflower's spiral, with the best-linked nodes in the middle.
        nodes, turns = nodes[np.argsort(-degrees[nodes], kind="stable")], np.arange(len(nodes))
        spiral = np.sqrt((turns + 0.5) / len(nodes)) * np.exp(1j * GOLDEN_ANGLE * turns)
        places[nodes] = centre + 0.92 * radius * spiral
        axes.add_patch(Circle(_xy(centre), radius, color=colour, alpha=0.15, lw=0))
        area = np.clip(2500 / (sizes.max() * len(shown)), 1.5, 45)
        if len(nodes) <= MOST_DOTS:
            axes.scatter(*_xy(places[nodes]), area, color=colour, lw=0, zorder=3)
        else:
            axes.add_patch(Circle(_xy(centre), radius, color=colour, alpha=0.55, lw=0, zorder=3))
        axes.annotate(
            str(group),
            _xy(centre + (radius + 0.08) * direction),
            ha=("right", "center", "left")[int(np.digitize(direction.real, [-0.15, 0.15]))],
            va=("top", "center", "bottom")[int(np.digitize(direction.imag, [-0.3, 0.3]))],
            annotation_clip=False,
        )
    if edges is None:
        first, second = np.triu_indices(len(shown), 1)
        strongest = np.argsort(-ties[shown[first], shown[second]])[: TIES_EACH * len(shown)]
        first, second = first[strongest], second[strongest]
        between = ties[shown[first], shown[second]]
        ends, widths = centres[[first, second]], 7 * between / (between.max(initial=0) or 1)
        opacity = 0.35
    else:
        ends = places[edges[:, np.random.default_rng(0).permutation(edges.shape[1])[:MOST_EDGES]]]
        ends = ends[:, np.isfinite(ends).all(axis=0)]
        widths, opacity = np.array([0.5]), float(np.clip(7 / np.sqrt(ends.size + 1), 0.1, 0.6))
    lines = np.stack(_xy(ends.T), axis=-1)
    axes.add_collection(LineCollection(list(lines), colors=GREY, lw=widths, alpha=opacity))
    axes.set_aspect("equal", "datalim")
    axes.margins(0.08)
    axes.axis("off")
    if len(shown) <= MOST_NAMED:
        keys = [
            Patch(color=PALETTE[group % len(PALETTE)], label=plain(f"{group}: {names[group]}"))
            for group in np.sort(shown)
        ]
        figure.legend(handles=keys, loc="outside right center", handlelength=0.8, fontsize=7)
    is_part = len(shown) < np.count_nonzero(sizes)
    figure.suptitle(f"The {len(shown)} largest groups" if is_part else "The groups")
    return figure


def _ring_order(ties: Floats) -> Integers:
    if len(ties) < 3:
        return np.arange(len(ties))
    volumes = np.sqrt(ties.sum(axis=1)) + 1e-12
    closeness = (ties / np.outer(volumes, volumes))[np.triu_indices(len(ties), 1)]
    return np.asarray(
        leaves_list(linkage(closeness.max() - closeness, "average", optimal_ordering=True))
    )


def _xy(points: Any) -> tuple[Any, Any]:
    return points.real, points.imag
