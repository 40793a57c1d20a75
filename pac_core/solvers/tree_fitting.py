"""The tree solver's two entry points: a classifier's tree and a density's."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from pac_core.arrays import Floats
from pac_core.progress import tracked
from pac_core.solvers.events import Events
from pac_core.solvers.observations import Observations
from pac_core.solvers.settings import Settings
from pac_core.solvers.tree import Node, Shape
from pac_core.solvers.tree_descent import Descent, descend
from pac_core.solvers.tree_kernels import tally
from pac_core.solvers.tree_messages import Message, Problem
from pac_core.solvers.tree_search import Builder, Grower

# In the last descent the costliest mistake weighs as much as this many nats of log loss.
MISTAKE_NATS = 2.0

# A larger sample has its rounds of search on this many rows, and then grows on all of them.
SEARCH_ROWS = 20_000

# The starts for a given shape: the most clusters at a node, and the share of their price paid.
# Lean ones keep weak columns that a rich start would drop whole. Rich ones keep interactions.
STARTS = ((3, 0.3), (4, 1.0), (4, 0.0), (8, 0.3), (64, 0.0))


@dataclass(frozen=True)
class TreeFit:
    """`tree` is the result. `draft` and `history` are from the descent under the log loss."""

    tree: Node
    draft: Node
    beta: float
    history: tuple[float, ...]
    converged: bool

    @property
    def objective(self) -> float:
        return self.history[-1]


def fit_classifier(
    data: Observations,
    names: list[Floats],
    settings: Settings,
    max_clusters: int,
    shape: tuple[Shape, ...] | None,
    n_rounds: int,
    seed: int,
    start: Node | None = None,
) -> TreeFit:
    """Fit under the log loss, since `settings.loss` has plateaus, and then under that loss.

    The root's table of the result gives each cell's label. With no `shape`, one is searched for.
    """

    def problem_on(rows: Observations) -> Problem:
        outcomes, weights = rows.outcomes.astype(np.intp), np.ones(len(rows))
        return Problem(
            rows.codes, weights, names, outcomes, rows.n_outcomes, settings.beta, max_clusters
        )

    def search(problem: Problem, n_rounds: int) -> Descent:
        root = None if start is None else problem.planted(start)
        return Grower(problem, settings).search(root, n_rounds, seed)

    problem = problem_on(data)
    if shape is not None:
        draft = _fit_shape(problem, shape, settings)
    elif len(data) > SEARCH_ROWS:
        sample = problem_on(data.split(SEARCH_ROWS / len(data), seed)[1])
        start = sample.stored(search(sample, n_rounds).root)
        draft = search(problem, 0)
    else:
        draft = search(problem, n_rounds)

    loss = MISTAKE_NATS * settings.loss / (settings.loss.max() or 1)
    top = Message(problem.stakes[:, None] * loss[problem.labels])
    labels = tally(draft.root.inputs, top.costs, len(draft.root.table)).argmin(axis=1)
    final = descend(
        problem, problem.with_table(draft.root, labels, len(loss)), top, settings, False
    )
    trees = problem.stored(final.root), problem.stored(draft.root)
    return TreeFit(*trees, settings.beta, draft.history, draft.converged and final.converged)


def fit_density(
    events: Events, settings: Settings, max_clusters: int, shape: tuple[Shape, ...] | None
) -> TreeFit:
    """A tree on all the columns, whose root has a single cluster."""
    names = [np.zeros(n) for n in events.shape]
    problem = Problem(events.codes, events.counts, names, None, 1, settings.beta, max_clusters)
    if shape is None:
        fit = descend(problem, Builder(problem).paired(), problem.top, settings, reshapes=True)
    else:
        fit = _fit_shape(problem, shape, settings)
    tree = problem.stored(fit.root)
    return TreeFit(tree, tree, settings.beta, fit.history, fit.converged)


def _fit_shape(problem: Problem, shape: tuple[Shape, ...], settings: Settings) -> Descent:
    builder = Builder(problem)
    fits = (
        descend(problem, builder.shaped(shape, *start), problem.top, settings, reshapes=False)
        for start in tracked(STARTS, "Fitting")
    )
    return min(fits, key=attrgetter("objective"))
