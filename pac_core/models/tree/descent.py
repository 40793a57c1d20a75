"""Alternating updates of a tree's tables. A step is kept only if it lowers the objective."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import occupied
from pac_core.core.settings import Settings, iterate
from pac_core.models.grid.merging import cluster_price
from pac_core.models.tree.kernels import agglomerate, segment, tally
from pac_core.models.tree.messages import PARAMETER_PRICE, Branch, Message, Problem
from pac_core.models.tree.model import cell_numbers

# The largest table of an inner node, and the longest path from the root to a leaf.
MAX_CELLS = 4096
MAX_DEPTH = 40


@dataclass(frozen=True)
class Trace:
    """The objective after each sweep of a descent."""

    history: tuple[float, ...]
    converged: bool

    @property
    def objective(self) -> float:
        return self.history[-1]


@dataclass(frozen=True)
class Descent(Trace):
    root: Branch


def descend_tree(
    problem: Problem, root: Branch, top: Message, settings: Settings, reshapes: bool
) -> Descent:
    """Sweep from the root down until the objective stalls. `reshapes` lets subtrees move."""
    root = tidied(problem, root)
    objective = problem.value(root, top)

    def sweep(_: bool) -> tuple[float, int]:
        nonlocal root, objective
        swept = tidied(problem, improved(problem, root, top, MAX_DEPTH, reshapes))
        if (value := problem.value(swept, top)) < objective and swept.depth <= MAX_DEPTH:
            root, objective = swept, value
        return objective, 0

    history, converged = iterate(sweep, settings, may_merge=False)
    return Descent(history, converged, root)


def improved(
    problem: Problem, branch: Branch, message: Message, levels: int, reshapes: bool = False
) -> Branch:
    """Update the branch's table, then each child's, down to `levels` below it."""
    value = problem.value(branch, message)

    def consider(rival: Branch) -> None:
        nonlocal branch, value
        if rival is not branch and (rivals := problem.value(rival, message)) < value - 1e-9:
            branch, value = rival, rivals

    if branch.column not in problem.cut_prices:  # Its cuts move when its parent reclusters it.
        consider(reassigned(problem, branch, message))
    for position in range(len(branch.children)):
        consider(reclustered(problem, branch.children, position, message, branch))
    if reshapes:
        for pair, other in list(_rotations(branch)):
            consider(regrouped(problem, pair, other, message, branch))
    for position in range(len(branch.children) if levels else 0):
        below = problem.down(branch, position, message)
        child = improved(problem, branch.children[position], below, levels - 1, reshapes)
        branch = problem.with_child(branch, position, child)
    return branch


def reassigned(problem: Problem, branch: Branch, message: Message) -> Branch:
    """Equation (6.8) for a hard table: each input goes to its cheapest cluster."""
    costs = tally(branch.inputs, message.costs, len(branch.table)) + _prior(branch)
    names = problem.name_prices(branch)
    costs[:, np.bincount(branch.table, names).argmax()] -= names
    table = costs.argmin(axis=1)
    if np.array_equal(table, branch.table):
        return branch
    return problem.with_table(branch, table, branch.n_clusters)


def reclustered(
    problem: Problem,
    children: Sequence[Branch],
    position: int,
    message: Message,
    old: Branch,
    thrift: float = 1.0,
) -> Branch:
    """A parent for `children` in the place of `old`, with one child's inputs clustered afresh.

    Both tables change together, so clusters can split as well as merge.
    """
    child, others = children[position], [*children[:position], *children[position + 1 :]]
    n, rest = len(child.table), math.prod(other.n_clusters for other in others)
    keys = cell_numbers(
        [child.inputs, *(other.clusters for other in others)],
        [n, *(other.n_clusters for other in others)],
        len(child.inputs),
    )
    costs = tally(keys, message.costs, n * rest).reshape(n, rest, -1)
    counts: Floats = np.zeros((n, 0, 0))
    prior, extra = thrift * _prior(old), 0.0
    if message.predicts:
        counts = problem.count(keys, n * rest).reshape(n, rest, -1)
    elif problem.is_density:
        counts = problem.count(keys, n * rest).reshape(n, 1, rest)
        extra = PARAMETER_PRICE * (rest - 1)
    most = max(1, min(problem.max_clusters, MAX_CELLS // rest))
    groups = grouped(problem, child, costs, counts, prior, most, thrift, extra)
    m = int(groups.max()) + 1

    by_cell = tally(groups, costs.reshape(n, -1), m).reshape(m, rest, -1)
    table = (by_cell + prior).argmin(axis=2).reshape(m, *(other.n_clusters for other in others))
    others.insert(position, problem.with_table(child, groups, m))
    return problem.join(others, np.moveaxis(table, 0, position).ravel(), old.n_clusters)


def grouped(
    problem: Problem,
    branch: Branch,
    costs: Floats,
    counts: Floats,
    prior: Floats,
    most: int,
    thrift: float,
    extra: float = 0.0,
) -> Integers:
    """A new table of up to `most` clusters for the branch, where each costs `extra` more."""
    cut_price = None if branch.column is None else problem.cut_prices.get(branch.column)
    price = cluster_price(len(branch.table)) if cut_price is None else cut_price
    prices = (price + extra) * np.arange(most)
    prices[0] -= problem.upkeep(branch)
    if cut_price is not None:
        return segment(costs, counts, prior, problem.smoothing, thrift * prices)
    masses = np.bincount(branch.inputs, problem.weights, len(branch.table))
    order = np.argsort(-masses, kind="stable")[: np.count_nonzero(masses)]
    names = problem.name_prices(branch)
    groups = agglomerate(order, costs, counts, prior, problem.smoothing, names, prices, thrift)
    groups[masses == 0] = np.bincount(groups[order]).argmax()  # The cheapest place for them.
    return _renumbered(groups)


def regrouped(
    problem: Problem, pair: Sequence[Branch], other: Branch, message: Message, old: Branch
) -> Branch:
    """The node (pair, other), to take the place of `old`."""
    branch = reclustered(problem, (problem.join(pair), other), 0, message, old)
    return reclustered(problem, branch.children, 1, message, branch)


def tidied(problem: Problem, root: Branch) -> Branch:
    """The same model without empty clusters; a predictor also loses the nodes that say nothing."""
    while len((root := _tidied_below(problem, root)).children) == 1 and root.children[0].children:
        (only,) = root.children
        root = problem.join(only.children, root.table[only.table], root.n_clusters)
    return root


def _tidied_below(problem: Problem, branch: Branch) -> Branch:
    """Dropping a child's empty clusters can empty its parent's, so children go first."""
    if branch.column is not None:
        return branch
    table, children = branch.table.reshape(branch.sizes), []
    for axis, child in enumerate(branch.children):
        child = _tidied_below(problem, child)
        if len(child.children) == 1:
            (only,) = child.children
            merged, n_clusters = child.table[only.table], child.n_clusters
            if only.column in problem.cut_prices:  # Intervals merge only with their neighbours.
                runs, origins = _runs(merged)
                table, merged, n_clusters = table.take(origins, axis), runs, len(origins)
            child = problem.with_table(only, merged, n_clusters)
        if child.n_used < child.n_clusters:
            table = table.take(np.unique(child.table), axis)
            child = problem.with_table(child, _renumbered(child.table), child.n_used)
        if problem.is_density or child.n_clusters > 1:
            children.append(child)
    if list(map(id, children)) == list(map(id, branch.children)):
        return branch
    return problem.join(children, table.ravel(), branch.n_clusters)


def _runs(table: Integers) -> tuple[Integers, Integers]:
    """An ordered leaf's table split into intervals, and the cluster that each one came from."""
    firsts = np.append(True, table[1:-1] != table[:-2])
    origins = table[:-1][firsts]
    if table[-1] not in origins:
        origins = np.append(origins, table[-1])
    return np.append(firsts.cumsum() - 1, (origins == table[-1]).argmax()), origins


def _rotations(branch: Branch) -> Iterator[tuple[tuple[Branch, Branch], Branch]]:
    """The other ways to pair a node's child with one of its grandchildren."""
    if len(branch.children) == 2:
        for child, sibling in branch.children, branch.children[::-1]:
            if len(child.children) == 2:
                for stays, rises in child.children, child.children[::-1]:
                    yield (stays, sibling), rises


def _prior(branch: Branch) -> Floats:
    """-ln of the mean row (6.7), smoothed so that an empty cluster can be used again."""
    masses = np.bincount(branch.table, minlength=branch.n_clusters) + 0.5
    return np.log(masses.sum() / masses)


def _renumbered(table: Integers) -> Integers:
    return occupied(np.bincount(table))[table]
