"""A root that clusters its leaves' cells into boxes, where a full table would be too large."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from pac_core.core.arrays import Floats, Integers
from pac_core.models.tree.messages import Problem
from pac_core.models.tree.model import Node, Splits
from pac_core.models.tree.search import Builder
from pac_core.models.tree.splitting import prune, split_all

# A box with less than this share of the rows stays whole, and there are at most so many boxes.
LEAST_SHARE = 2**-13
MAX_BOXES = 2**16


@dataclass(frozen=True)
class Boxes:
    """Boxes within boxes, split as far as they go. The arrays are the results of `split_all`.

    `tables[column]` turns the problem's codes into those that the splits read.
    """

    tables: list[Integers]
    is_ordered: np.ndarray
    columns: Integers
    sides: np.ndarray
    firsts: Integers
    chances: Floats
    counts: Floats

    @staticmethod
    def grown(problem: Problem, most: int | None) -> "Boxes":
        """No column gets over `most` clusters. If that is None, numbers keep all their bins."""
        columns, n_rows = range(len(problem.names)), len(problem.codes)
        tables = [_coarsened(problem, column, most) for column in columns]
        is_ordered = np.array([column in problem.cut_prices for column in columns])
        found = split_all(
            _recoded(tables, problem.codes),
            np.array([table.max() + 1 for table in tables]),
            is_ordered,
            problem.classes,
            int(problem.n_outcomes),
            int(LEAST_SHARE * n_rows),
            min(2 * n_rows, MAX_BOXES),
        )
        return Boxes(tables, is_ordered, *found)

    @cached_property
    def lengths(self) -> Floats:
        sizes = self.counts.sum(axis=1)
        return xlogy(sizes, sizes) - xlogy(self.counts, self.counts).sum(axis=1)

    def pruned(self, price: float) -> tuple[Integers, float]:
        """Each box's home, and the objective, if a split costs `price` nats of log loss."""
        return prune(self.firsts, self.lengths, price + self.chances)

    def reads_once(self, price: float) -> bool:
        """Whether no two splits that are worth the price read the same column."""
        columns = self._splits(self.pruned(price)[0])[0].children
        return len(set(columns)) == len(columns)

    def smallest(self, codes: Integers) -> Integers:
        """The smallest box that holds each row."""
        splits, boxes = self._splits(np.arange(len(self.firsts)))
        return boxes[splits.boxes(list(_recoded(self.tables, codes)))]

    def tree(self, homes: Integers, codes: Integers, loss: Floats) -> Node:
        """The boxes that are their own `homes`, over leaves with only the distinctions used."""
        splits, boxes = self._splits(homes)
        used, children = np.unique(splits.children, return_inverse=True)
        leaves, sides = [], np.zeros_like(splits.sides)
        for child, column in enumerate(used.tolist()):
            own = children == child
            effects = splits.sides[own][:, self.tables[column]]
            counts = np.bincount(codes[:, column], minlength=effects.shape[1])
            if self.is_ordered[column] and counts[-1] == 0:  # An unseen blank is no cluster.
                effects[:, -1] = effects[:, -2]
            _, firsts, clusters = np.unique(effects, axis=1, return_index=True, return_inverse=True)
            sides[own, : len(firsts)] = effects[:, np.sort(firsts)]
            # Numbered as they come, so that intervals are in order.
            leaves.append(Node(column, (), np.argsort(np.argsort(firsts))[clusters], counts))
        width = max((leaf.n_clusters for leaf in leaves), default=0)
        splits = Splits(children, sides[:, :width], splits.parts)
        if len(leaves) < 2:  # The boxes are then the one leaf's clusters.
            boxes = boxes[splits.boxes([np.arange(width)])] if leaves else boxes
        labels, sizes = (self.counts[boxes] @ loss).argmin(axis=1), self.counts[boxes].sum(axis=1)
        return Node(None, tuple(leaves), labels, sizes, splits if len(leaves) > 1 else None)

    def _splits(self, homes: Integers) -> tuple[Splits, Integers]:
        """The splits that are left, and the boxes that they end in."""
        is_kept = homes == np.arange(len(homes))
        is_split = (self.firsts > 0) & is_kept[self.firsts]
        is_whole = is_kept & ~is_split
        numbers = np.where(is_split, is_split.cumsum() - 1, -is_whole.cumsum())
        parts = numbers[self.firsts[is_split, None] + np.arange(2)]
        return Splits(self.columns[is_split], self.sides[is_split], parts), np.flatnonzero(is_whole)


def _coarsened(problem: Problem, column: int, most: int | None) -> Integers:
    """A table with few enough clusters. An ordered column's blank keeps the last."""
    n, is_ordered = len(problem.names[column]), column in problem.cut_prices
    if n <= problem.max_clusters or (is_ordered and most is None):
        return np.arange(n)
    builder, leaf = Builder(problem), problem.leaf(column)
    if not is_ordered:
        return builder.summarised(leaf, problem.max_clusters, 1.0).table
    has_blank = int((leaf.inputs == n - 1).any())
    bins = builder.summarised(leaf, problem.max_clusters - has_blank, 0.0).table[:-1]
    return np.append(bins, bins.max() + 1)


def _recoded(tables: list[Integers], codes: Integers) -> Integers:
    """Each column's codes through its table, as a row."""
    parts = zip(tables, codes.T, strict=True)
    return np.array([table.astype(np.uint8)[column] for table, column in parts])
