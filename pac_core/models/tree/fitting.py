"""The tree solver's two entry points: a classifier's tree and a density's."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.core.events import Events
from pac_core.core.observations import Observations, split_positions
from pac_core.core.settings import Settings
from pac_core.models.tree.boxes import Boxes
from pac_core.models.tree.descent import Descent, Trace, descend_tree
from pac_core.models.tree.kernels import tally
from pac_core.models.tree.messages import Message, Problem
from pac_core.models.tree.model import Node, Shape
from pac_core.models.tree.search import Builder, Grower
from pac_core.runtime.progress import tracked

# Unless the user says otherwise, the most clusters under a table, and of categories under boxes.
TABLE_CLUSTERS = 16
BOX_CLUSTERS = 64

# In the last descent the costliest mistake weighs as much as this many nats of log loss.
MISTAKE_NATS = 2.0

# A larger sample has its rounds of search on this many rows, and then grows on all of them.
SEARCH_ROWS = 20_000

# The starts for a given shape: the most clusters at a node, and the share of their price paid.
# Lean ones keep weak columns that a rich start would drop whole. Rich ones keep interactions.
STARTS = ((3, 0.3), (4, 1.0), (4, 0.0), (8, 0.3), (64, 0.0))


@dataclass(frozen=True)
class TreeFit(Trace):
    """`tree` is the result. `draft` and `history` are from the descent under the log loss."""

    tree: Node
    draft: Node
    beta: float


@dataclass(frozen=True)
class TreeSolver:
    """Fits a classifier's tree. With no `shape`, it searches for one."""

    names: list[Floats]
    settings: Settings
    max_clusters: int | None
    shape: tuple[Shape, ...] | None
    n_rounds: int
    seed: int
    cut_prices: Mapping[int, float]

    def fit(self, data: Observations, start: Node | None = None) -> TreeFit:
        """Fit tables under the log loss, since `settings.loss` has plateaus, and then under both.

        The log loss stays, so that a distinction which changes no label can still serve the
        probabilities, as with a rare class. The root's table gives each cell's label.
        """
        settings, problem, n_rounds = self.settings, self._problem(data), self.n_rounds
        if self.shape is not None:
            draft = _fit_shape(problem, self.shape, settings)
        else:
            if len(data) > SEARCH_ROWS:
                rows = split_positions(len(data), SEARCH_ROWS / len(data), self.seed)[1]
                start, n_rounds = self.draft(data.take(rows), start, n_rounds), 0
            draft = self._search(problem, start, n_rounds)

        loss = MISTAKE_NATS * settings.loss / (settings.loss.max() or 1)
        top = Message(problem.stakes[:, None] * loss[problem.classes], predicts=True)
        labels = tally(draft.root.inputs, top.costs, len(draft.root.table)).argmin(axis=1)
        labelled = problem.with_table(draft.root, labels, len(loss))
        final = descend_tree(problem, labelled, top, settings, reshapes=False)
        tree, converged = problem.stored(final.root), draft.converged and final.converged
        return TreeFit(draft.history, converged, tree, problem.stored(draft.root), settings.beta)

    def draft(self, data: Observations, start: Node | None = None, n_rounds: int = 0) -> Node:
        """A searched tree of tables, without labels."""
        problem = self._problem(data)
        return problem.stored(self._search(problem, start, n_rounds).root)

    def boxes(self, data: Observations) -> Boxes:
        return Boxes.grown(self._problem(data, BOX_CLUSTERS), self.max_clusters)

    def _problem(self, data: Observations, usual_clusters: int = TABLE_CLUSTERS) -> Problem:
        return Problem(
            data.codes,
            np.ones(len(data)),
            self.names,
            data.outcomes.astype(np.intp),
            data.n_outcomes,
            self.settings.beta,
            self.max_clusters or usual_clusters,
            self.cut_prices,
        )

    def _search(self, problem: Problem, start: Node | None, n_rounds: int) -> Descent:
        root = None if start is None else problem.planted(start)
        return Grower(problem, self.settings).search(root, n_rounds, self.seed)


def fit_density(
    events: Events, settings: Settings, max_clusters: int, shape: tuple[Shape, ...] | None
) -> TreeFit:
    """A tree on all the columns, whose root has a single cluster."""
    names = [np.zeros(n) for n in events.shape]
    problem = Problem(events.codes, events.counts, names, None, 1, settings.beta, max_clusters)
    if shape is None:
        fit = descend_tree(problem, Builder(problem).paired(), problem.top, settings, reshapes=True)
    else:
        fit = _fit_shape(problem, shape, settings)
    tree = problem.stored(fit.root)
    return TreeFit(fit.history, fit.converged, tree, tree, settings.beta)


def _fit_shape(problem: Problem, shape: tuple[Shape, ...], settings: Settings) -> Descent:
    builder = Builder(problem)
    fits = (
        descend_tree(problem, builder.shaped(shape, *start), problem.top, settings, reshapes=False)
        for start in tracked(STARTS, "Fitting")
    )
    return min(fits, key=attrgetter("objective"))
