"""Drawings of a model's graph, of a fitted tree and of a grid partition."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from pac_core.plots.style import BLACK, BLUE, GREY, PAGE_WIDTH, plain, styled

SHADE = "#DDE8F0"

# In inches: the least room for a leaf of a tree, and for one of its levels.
LEAF_HEIGHT = 0.26
LEVEL_WIDTH = 0.8


@dataclass(frozen=True)
class Vertex:
    """`label` is drawn as it is, formulas too. `align` is the side of it that lies at (x, y)."""

    label: str
    x: float
    y: float
    outline: str = "circle"
    align: str = "center"


@dataclass(frozen=True)
class Edge:
    """An `elbow` edge runs across and then up or down. `label` goes above the middle of its run."""

    source: Hashable
    target: Hashable
    directed: bool = False
    label: str = ""
    width: float = 1.0
    elbow: bool = False


def model_graph(
    axes: Axes,
    vertices: Mapping[Any, Vertex],
    edges: Iterable[Edge],
    shaded: Collection[Hashable] = (),
    font_size: float = 10,
) -> None:
    """Draw a graph whose vertices have their places. Observed variables are usually `shaded`."""
    boxes = {}
    for name, vertex in vertices.items():
        box = {"boxstyle": f"{vertex.outline},pad=0.3", "ec": BLACK, "lw": 0.8}
        box["fc"] = SHADE if name in shaded else "white"
        text = axes.text(
            vertex.x, vertex.y, vertex.label, ha=vertex.align, va="center", size=font_size, bbox=box
        )
        boxes[name] = text.get_bbox_patch()
    for edge in edges:
        start, end = vertices[edge.source], vertices[edge.target]
        turns = edge.elbow and start.y != end.y
        arrow = {
            "arrowstyle": "-|>" if edge.directed else "-",
            "connectionstyle": "angle,angleA=0,angleB=90" if turns else "arc3",
            "patchA": boxes[edge.source],
            "patchB": boxes[edge.target],
            "shrinkA": 0,
            "shrinkB": 0,
            "joinstyle": "miter",
            "lw": edge.width,
            "color": GREY if edge.label else BLACK,
        }
        axes.annotate("", (end.x, end.y), (start.x, start.y), arrowprops=arrow, zorder=4)
        if edge.label:
            axes.annotate(
                edge.label,
                ((start.x + end.x) / 2, start.y if edge.elbow else (start.y + end.y) / 2),
                (0, 1.5 + edge.width / 2),
                textcoords="offset points",
                ha="center",
                size=font_size - 0.5,
                color=BLUE,
            )
    xs, ys = zip(*((vertex.x, vertex.y) for vertex in vertices.values()), strict=True)
    axes.set(xlim=(min(xs) - 0.5, max(xs) + 0.5), ylim=(min(ys) - 0.5, max(ys) + 0.5))
    axes.set_axis_off()


def tree_figure(model: Any, title: str | None = None) -> Figure:
    """A fitted `ClusterTreeClassifier` or `ClusterTreeDensity`, with each edge's information."""
    return nodes_figure(model.nodes(), not model.describe().is_density, title)


@styled
def nodes_figure(nodes: pd.DataFrame, predicts: bool, title: str | None = None) -> Figure:
    """`tree_figure` from a model's `nodes()`. The root of a tree that `predicts` is the class."""
    vertices: dict[Hashable, Vertex] = {}
    children: dict[Hashable, list[Vertex]] = {}
    edges: list[Edge] = []
    leaves: list[Hashable] = []
    most = nodes.information.max() or 1
    for name, node in zip(nodes.index, nodes.to_dict("records"), strict=True):
        is_root = len(vertices) == len(nodes) - 1
        label = (
            ("class" if predicts else "root") if is_root else f"{plain(name)} ({node['clusters']})"
        )
        if below := children.get(name):
            x, y = max(part.x for part in below) + 1, (below[0].y + below[-1].y) / 2
            vertices[name] = Vertex(label, x, y, "round")
        else:
            vertices[name] = Vertex(
                label, 0, -len(leaves), "round", "center" if is_root else "right"
            )
            leaves.append(name)
        if not is_root:
            children.setdefault(node["parent"], []).append(vertices[name])
            information = node["information"]
            width = 0.4 + 1.8 * information / most
            edges.append(Edge(name, node["parent"], False, f"{information:.2f}", width, elbow=True))

    levels = max(vertex.x for vertex in vertices.values())
    margin = 0.07 * max(len(vertices[name].label) for name in leaves)
    width = max(PAGE_WIDTH, margin + LEVEL_WIDTH * (levels + 1))
    figure = Figure(figsize=(width, 1.0 + LEAF_HEIGHT * max(len(leaves), 4)))
    figure.set_layout_engine("constrained", w_pad=0.1)
    axes = figure.subplots()
    model_graph(axes, vertices, edges, leaves, font_size=7.5)
    if title:
        figure.suptitle(plain(title))
    figure.supxlabel(
        "Shaded: columns. In brackets: clusters. On edges: the information carried, in nats.",
        fontsize=8,
    )
    return figure


def grid_partition(axes: Axes, row_clusters: Sequence[Any], column_clusters: Sequence[Any]) -> None:
    """Draw a matrix in the order of its clusters, with its cells shaded like a chessboard."""
    rows, columns = (
        np.sort(pd.factorize(np.asarray(clusters), sort=True)[0])
        for clusters in (row_clusters, column_clusters)
    )
    colours = ListedColormap(["white", SHADE])
    axes.pcolormesh((rows[:, None] + columns) % 2, cmap=colours, vmin=0, vmax=1, ec=GREY, lw=0.3)
    for clusters, names, line, axis in [
        (rows, row_clusters, axes.axhline, axes.yaxis),
        (columns, column_clusters, axes.axvline, axes.xaxis),
    ]:
        ends = np.cumsum([0, *np.bincount(clusters)])
        for end in ends:
            line(end, color=BLACK, lw=1.6, clip_on=False)
        axis.set_ticks((ends[:-1] + ends[1:]) / 2, list(map(plain, np.unique(names))))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.xaxis.set_label_position("top")
    axes.set(aspect="equal", ylim=(len(rows), 0))
