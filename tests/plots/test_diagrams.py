import io
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pac_core import ClusterTreeClassifier, ClusterTreeDensity
from pac_core.experiments.diagrams import plots as thesis_diagrams
from pac_core.plots.diagrams import grid_partition, tree_figure

X = pd.DataFrame(np.indices((2, 2, 2, 50)).reshape(4, -1).T[:, :3], columns=["$a^$", "b" * 60, "7"])


def labels(figure):
    """The texts on the axes, once it is checked that none covers another or leaves the page."""
    figure.savefig(io.BytesIO(), dpi=figure.dpi)
    texts = [text for axes in figure.axes for text in axes.texts if text.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    return [text.get_text() for text in texts]


def test_a_classifiers_edges_show_their_information():
    a, b, c = X.to_numpy().T
    model = ClusterTreeClassifier(shape=((0, 1), "7"), certify="sample").fit(X, (a & b) ^ c)
    shown = labels(tree_figure(model, "A $ title"))
    assert {r"\$a^\$ (2)", "7 (2)", "class"} < set(shown)
    assert (shown.count("0.69"), shown.count("0.56")) == (3, 1)


def test_a_density_shows_that_independent_columns_carry_nothing():
    assert labels(tree_figure(ClusterTreeDensity(certify="sample").fit(X))).count("0.00") == 4


def test_a_tree_without_columns_can_be_drawn():
    assert labels(tree_figure(ClusterTreeClassifier().fit(X, [0] * len(X)))) == ["class"]


def test_a_partition_is_cut_between_its_clusters():
    axes = Figure().subplots()
    grid_partition(axes, ["y", "x", "y"], [1, 0, 0, 1])
    cuts = [(tuple(line.get_xdata()), tuple(line.get_ydata())) for line in axes.lines]
    assert [y[0] for _, y in cuts[:3]] == [0, 1, 3]
    assert [x[0] for x, _ in cuts[3:]] == [0, 2, 4]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["x", "y"]


@pytest.fixture(scope="module")
def figures():
    return thesis_diagrams.figures()


def test_the_thesis_diagrams_are_legible_and_in_the_index(figures):
    index = (Path(__file__).parents[2] / "docs/thesis-index.md").read_text()
    assert set(figures) == set(re.findall(r"figure_[2458]_\d", index))
    for figure in figures.values():
        labels(figure)


def test_moralising_adds_an_edge_for_each_pair_of_parents(figures):
    def n_edges(axes):
        return sum(not text.get_text() for text in axes.texts)

    assert n_edges(figures["figure_5_3"].axes[0]) == 10
    assert list(map(n_edges, figures["figure_5_1"].axes)) == [13, 11]
