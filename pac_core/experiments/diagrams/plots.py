"""Our own versions of the thesis's schematic figures, drawn from their captions and the text."""

from itertools import combinations, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pac_core.plots.diagrams import Edge, Vertex, grid_partition, model_graph
from pac_core.plots.style import panels, styled

# Each hidden or predicted variable's inputs, in models (4.1) and (5.6).
GRID = {"C_1": ["X_1"], "C_2": ["X_2"], "Y": ["C_1", "C_2"]}
TREE = {f"C_{i}": [f"X_{i}"] for i in range(1, 5)} | {
    "D_1": ["C_1", "C_2"],
    "D_2": ["C_3", "C_4"],
    "Y": ["D_1", "D_2"],
}

TASK, OBJECTIVE = "Task:\nwhat to predict", "Objective:\nhow errors count"
GUARANTEE, SOLUTION = "Analysis:\na bound on new data", "Solution,\nor an approximation"
FUNCTIONAL = "A functional,\nsuch as k-means"

# The steps of each panel of Figure 2.1, in four columns; None is a step that it lacks.
FRAMEWORKS: dict[str, list[str | None]] = {
    "(a) Supervised learning": [TASK, OBJECTIVE, GUARANTEE, SOLUTION],
    "(b) Classical unsupervised learning": [None, FUNCTIONAL, None, SOLUTION],
    "(c) Unsupervised learning with stability analysis": [None, FUNCTIONAL, None, SOLUTION],
    "(d) The desired framework for unsupervised learning": [
        "Higher-level task\nthat the structure serves",
        "Objective:\nuse to that task",
        GUARANTEE,
        "Solution:\nthe structure",
    ],
}

# Imaginary, like the thesis's.
AMINO_ACIDS = "MKVLAGHE"


def figures(rows: Any = None) -> dict[str, Figure]:
    """Every diagram, under the name of its file. They depend on no trial's `rows`."""
    return {
        "figure_2_1": frameworks(),
        "figure_2_2": hard_partition(),
        "figure_4_1": both_models(GRID, "Prediction (4.1)", "Density estimation (4.15)", 2.4),
        "figure_4_2": balance(),
        "figure_5_1": both_models(TREE, "Prediction (5.6)", "Density estimation", 2.9),
        "figure_5_2": sequence_model(),
        "figure_5_3": directed_tree(),
        "figure_8_1": shared_cause(),
    }


@styled
def frameworks() -> Figure:
    figure, grid = panels(4, 1, height=4.6, height_ratios=[1, 1, 2, 1])
    for axes, (title, steps) in zip(grid, FRAMEWORKS.items(), strict=True):
        vertices = {step: Vertex(step, x, 0, "round") for x, step in enumerate(steps) if step}
        edges = [Edge(*pair, directed=True) for pair in pairwise(vertices)]
        if "stability" in title:
            vertices["stability"] = Vertex("Analysis from outside:\nis it stable?", 3, -1, "round")
            edges.append(Edge(SOLUTION, "stability", directed=True))
        model_graph(axes, vertices, edges, shaded=[steps[0]], font_size=8)
        axes.set_xlim(-0.5, 3.5)
        axes.set_title(title, loc="left")
    return figure


@styled
def hard_partition() -> Figure:
    figure, (axes,) = panels(1, 1, height=3.2)
    _partition(axes, [3, 5, 2], [4, 2, 6, 4])
    return figure


@styled
def balance() -> Figure:
    figure, grid = panels(1, 2, height=2.9)
    cases = {"(a) Unbalanced: 4 ways on each axis": [1, 3], "(b) Balanced: 6 ways": [2, 2]}
    for axes, (title, sizes) in zip(grid, cases.items(), strict=True):
        _partition(axes, sizes, sizes)
        axes.set_title(title)
    return figure


@styled
def both_models(inputs: dict[str, list[str]], first: str, second: str, height: float) -> Figure:
    """The moral graph of a predictor, and the same without the label for a density."""
    figure, grid = panels(1, 2, height)
    vertices, edges = _layered(inputs), _moral(inputs)
    _variables(grid[0], vertices, edges)
    del vertices["Y"]
    _variables(grid[1], vertices, [edge for edge in edges if edge.target != "Y"])
    grid[1].set_ylim(grid[0].get_ylim())
    grid[0].set_title(f"(a) {first}")
    grid[1].set_title(f"(b) {second}")
    return figure


@styled
def sequence_model() -> Figure:
    figure, (axes,) = panels(1, 1, height=3.6)
    vertices, edges = _layered(TREE), _moral(TREE)
    for place, letter in enumerate(AMINO_ACIDS):
        vertices[str(place)] = Vertex(letter, place / 2 - 0.25, -1, "square")
        edges.append(Edge(str(place), f"X_{place // 2 + 1}"))
    _variables(axes, vertices, edges)
    notes = [
        "an imaginary protein",
        "pairs: 400 values",
        "clusters of pairs",
        "clusters of quadruples",
    ]
    for y, note in enumerate(notes, -1):
        axes.text(3.6, y, note, va="center")
    axes.set_xlim(-1, 4.8)
    return figure


@styled
def directed_tree() -> Figure:
    figure, (axes,) = panels(1, 1, height=2.9)
    edges = [Edge(part, name, directed=True) for name, parts in TREE.items() for part in parts]
    _variables(axes, _layered(TREE), edges)
    axes.set_xlim(-2, 5)
    return figure


@styled
def shared_cause() -> Figure:
    """In (8.2), X1, X2 and Y are independent once Z is known."""
    figure, (axes,) = panels(1, 1, height=2.2)
    inputs = {"Z": ["X_1", "X_2"], "Y": ["Z"]}
    _variables(axes, _layered(inputs), [Edge(name, "Z") for name in ("X_1", "X_2", "Y")])
    axes.set_xlim(-2, 3)
    return figure


def _partition(axes: Axes, row_sizes: list[int], column_sizes: list[int]) -> None:
    rows, columns = (
        [cluster for cluster, size in enumerate(sizes, 1) for _ in range(size)]
        for sizes in (row_sizes, column_sizes)
    )
    grid_partition(axes, rows, columns)
    axes.set(ylabel="Rows $X_1$, by cluster $C_1$", xlabel="Columns $X_2$, by cluster $C_2$")


def _layered(inputs: dict[str, list[str]]) -> dict[str, Vertex]:
    """The X's in a row, and each other variable above the middle of its inputs."""
    places: dict[str, tuple[float, float]] = {}
    for name, parts in inputs.items():
        places |= {part: (int(part[-1]) - 1, 0) for part in parts if part not in places}
        xs, ys = zip(*map(places.__getitem__, parts), strict=True)
        places[name] = sum(xs) / len(xs), max(ys) + 1
    return {name: Vertex(f"${name}$", *place) for name, place in places.items()}


def _moral(inputs: dict[str, list[str]]) -> list[Edge]:
    """Each variable and its inputs as a clique."""
    return [
        Edge(*pair) for name, parts in inputs.items() for pair in combinations([*parts, name], 2)
    ]


def _variables(axes: Axes, vertices: dict[str, Vertex], edges: list[Edge]) -> None:
    model_graph(axes, vertices, edges, shaded=[name for name in vertices if name[0] in "XY"])
