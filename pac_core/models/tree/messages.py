"""What a tree is fitted to, and the messages that pass up and down it.

The objective is beta times the summed loss, plus what the tables cost in nats. Going up, a node
reports each row's cluster. Going down, it learns what each row would cost in each of its clusters.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from pac_core.core.arrays import Floats, Integers
from pac_core.models.grid.tables import table_price
from pac_core.models.tree import kernels
from pac_core.models.tree.model import Node, cell_numbers

# What a density pays for each free probability in a node's input, as in Akaike's criterion.
PARAMETER_PRICE = 1.0

# Keeps a density's messages finite in cells without data.
TRACE = 1e-3


@dataclass(frozen=True)
class Branch:
    """A subtree on a sample. `cost` is its whole share of the objective; clusters may be empty."""

    column: int | None
    children: tuple["Branch", ...]
    table: Integers
    n_clusters: int
    inputs: Integers
    cost: float

    @cached_property
    def clusters(self) -> Integers:
        """The upward message."""
        return self.table.take(self.inputs)

    @cached_property
    def n_used(self) -> int:
        return int(np.count_nonzero(np.bincount(self.table)))

    @cached_property
    def columns(self) -> frozenset[int]:
        below = (child.columns for child in self.children)
        return frozenset().union(*below) if self.column is None else frozenset([self.column])

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(child.n_clusters for child in self.children)


@dataclass(frozen=True)
class Message:
    """`costs[row, c]` is what the rest of the tree charges for putting a row in cluster c.

    A node that `predicts` also pays the log loss of the outcomes, given its input.
    """

    costs: Floats
    predicts: bool = False


@dataclass(frozen=True)
class Problem:
    """Weighted rows, with `outcomes` to predict; without them, the goal is their density.

    `names[j][x]` is the price of putting value x of column j outside its leaf's default cluster.
    A column in `cut_prices` is ordered: its codes are bins from left to right, and then the
    blank. Its leaf's clusters are intervals, which need no names.
    """

    codes: Integers
    weights: Floats
    names: Sequence[Floats]
    outcomes: Integers | None
    n_outcomes: int
    beta: float
    max_clusters: int
    cut_prices: Mapping[int, float] = field(default_factory=dict)

    @property
    def is_density(self) -> bool:
        return self.outcomes is None

    @cached_property
    def stakes(self) -> Floats:
        return self.beta * self.weights

    @cached_property
    def classes(self) -> Integers:
        return np.zeros(len(self.codes), np.intp) if self.outcomes is None else self.outcomes

    @property
    def smoothing(self) -> float:
        """One imagined observation in each cell, so that an empty one costs a label's ln k."""
        return TRACE if self.is_density else 1 / self.n_outcomes

    @cached_property
    def top(self) -> Message:
        """The message to the root under the log loss."""
        return Message(np.zeros((len(self.codes), 1)), not self.is_density)

    def leaf(self, column: int) -> Branch:
        """A leaf with a cluster for each value."""
        n = len(self.names[column])
        return self._priced(column, (), np.arange(n), n, self.codes[:, column].astype(np.intp))

    def join(
        self, children: Sequence[Branch], table: Integers | None = None, n_clusters: int = 1
    ) -> Branch:
        """A parent for `children`; by default it has a cluster for each cell."""
        sizes = [child.n_clusters for child in children]
        inputs = cell_numbers([child.clusters for child in children], sizes, len(self.codes))
        if table is None:
            n_clusters = math.prod(sizes)
            table = np.arange(n_clusters)
        return self._priced(None, tuple(children), table, n_clusters, inputs)

    def with_table(self, branch: Branch, table: Integers, n_clusters: int) -> Branch:
        return self._priced(branch.column, branch.children, table, n_clusters, branch.inputs)

    def with_child(self, branch: Branch, position: int, child: Branch) -> Branch:
        """`branch` with another child that numbers its clusters as the old one did."""
        if child is branch.children[position]:
            return branch
        children = (*branch.children[:position], child, *branch.children[position + 1 :])
        return self.join(children, branch.table, branch.n_clusters)

    def planted(self, node: Node) -> Branch:
        """A stored tree on this sample."""
        if node.column is not None:
            return self.with_table(self.leaf(node.column), node.table, node.n_clusters)
        return self.join(list(map(self.planted, node.children)), node.table, node.n_clusters)

    def stored(self, branch: Branch) -> Node:
        counts = np.bincount(branch.inputs, self.weights, len(branch.table))
        return Node(branch.column, tuple(map(self.stored, branch.children)), branch.table, counts)

    def value(self, branch: Branch, message: Message) -> float:
        """The objective with this branch in the message's place, up to a constant."""
        total = branch.cost + kernels.total_cost(message.costs, branch.table, branch.inputs)
        if message.predicts:
            total += code_length(self.count(branch.inputs, len(branch.table)) + self.smoothing)
        return float(total)

    def count(self, keys: Integers, n_keys: int) -> Floats:
        """The stakes on each (key, outcome)."""
        return kernels.count(keys, self.classes, self.stakes, int(n_keys), int(self.n_outcomes))

    def down(self, branch: Branch, position: int, message: Message) -> Message:
        """The message to one child, with every other table and estimate held as it is.

        A hard tree's log loss as a density is, apart from terms that the child cannot change, the
        entropy of each sibling on its way to the root, given the cluster that meets the sibling.
        """
        child, n_cells = branch.children[position], len(branch.table)
        stride = math.prod(branch.sizes[position + 1 :])
        own = np.zeros((n_cells, self.n_outcomes))
        if message.predicts or self.is_density:
            counts = self.count(branch.inputs, n_cells) + self.smoothing
            if self.is_density:
                counts = counts.reshape(-1, child.n_clusters, stride)
            totals = counts.sum(axis=(0, 2) if self.is_density else 1, keepdims=True)
            own = np.log(totals / counts).reshape(own.shape)
        firsts, steps = (
            branch.inputs - stride * child.clusters,
            stride * np.arange(child.n_clusters),
        )
        return Message(
            kernels.pass_down(
                message.costs, branch.table, firsts, steps, own, self.classes, self.stakes
            )
        )

    def name_prices(self, branch: Branch) -> Floats:
        return np.zeros(len(branch.table)) if branch.column is None else self.names[branch.column]

    def upkeep(self, branch: Branch) -> float:
        """What a predictor saves, beyond the branch's own table, by dropping it."""
        if self.is_density:
            return 0.0
        if branch.column is not None:
            return math.log(4 * len(self.names))  # Its column, its place in the shape, its bins.
        return sum(child.cost for child in branch.children if child.n_used > 1)

    def _priced(
        self,
        column: int | None,
        children: tuple[Branch, ...],
        table: Integers,
        n_clusters: int,
        inputs: Integers,
    ) -> Branch:
        branch = Branch(column, children, table, n_clusters, inputs, 0.0)
        masses = np.bincount(table)
        if column is not None and column in self.cut_prices:
            cost = self.cut_prices[column] * (branch.n_used - 1) + self.upkeep(branch)
            return Branch(column, children, table, n_clusters, inputs, cost)
        cost = table_price(masses[masses > 0], 0.0, len(table), True) + self.upkeep(branch)
        if column is not None:
            named = np.bincount(table, self.names[column])
            cost += named.sum() - named.max()
        elif self.is_density:
            joint = self.count(inputs, len(table)).reshape(branch.sizes)
            used = [child.n_used for child in children]
            parameters = math.prod(used) - 1 - sum(m - 1 for m in used)
            cost += sum(child.cost for child in children)
            cost += PARAMETER_PRICE * parameters - dependence(joint)
        return Branch(column, children, table, n_clusters, inputs, cost)


def code_length(counts: Floats) -> float:
    """The nats needed for the last axis given the others, over all the counted observations."""
    totals = counts.sum(axis=-1)
    return float(xlogy(totals, totals).sum() - xlogy(counts, counts).sum())


def dependence(joint: Floats) -> float:
    """The nats saved by coding all the axes of a table of counts together, not each alone."""
    axes = range(joint.ndim)
    marginals = (joint.sum(axis=tuple(other for other in axes if other != axis)) for axis in axes)
    return sum(map(code_length, marginals)) - code_length(joint.ravel())
