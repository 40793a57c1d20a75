"""How a classifier's tree sees a column: numbers in order, and the rarest categories pooled.

While a tree is fitted, an ordered column's codes are the ranks of its distinct values, and then
the blank. The solver sees them in a few bins. The fitted model keeps only the cuts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import cast

import numpy as np
import pandas as pd

from pac_core.bounds.tree import interval_leaf_cost
from pac_core.core import columns
from pac_core.core.arrays import Floats, Integers, Numbers, totals
from pac_core.core.vocabulary import Vocabulary
from pac_core.models.tree.binning import bins_of, candidate_cuts
from pac_core.models.tree.bins import Binning, Intervals
from pac_core.models.tree.model import Node

# The most values of a column that are clustered one by one.
MAX_VALUES = 5000


@dataclass(frozen=True)
class Pools:
    """Each value's code in the solver, and roughly what the bound charges to name each code."""

    codes: Integers
    names: Floats
    is_ordered: bool = False


def encoded(column: pd.Series, kind: columns.Kind) -> tuple[Integers, pd.Index]:
    """The column's codes, and the values that they stand for. Ordered ones end with NaN."""
    if kind not in columns.ORDERED:
        return Vocabulary.learn(column)
    numbers = np.append(columns.as_numbers(column, kind), np.nan)
    values, codes = np.unique(numbers, return_inverse=True)
    return codes[:-1].astype(np.int32), pd.Index(values)


def binned(codes: Integers, n_values: int, outcomes: Integers) -> Pools:
    ranks = np.append(np.arange(n_values - 1), np.nan)
    cuts = candidate_cuts(ranks[codes], outcomes)
    return Pools(bins_of(ranks, cuts), np.zeros(len(cuts) + 2), is_ordered=True)


def cut_price(values: pd.Index) -> float:
    """Roughly what the bound charges for a cut among these values."""
    return 2 * math.log(len(values))


def pooled(codes: Integers, n_values: int) -> Pools:
    """Values seen once, and those beyond the commonest `MAX_VALUES`, share a code.

    A name costs the wait for a row that has it, which is shorter when many values are as rare.
    """
    counts = np.bincount(codes, minlength=n_values)
    order = np.argsort(-counts, kind="stable")
    pools = np.argsort(order).clip(0, min(int((counts > 1).sum()), MAX_VALUES))
    ascending = counts[order[::-1]]
    as_rare = np.cumsum(ascending)[np.searchsorted(ascending, counts, side="right") - 1]
    waits = 2 * len(codes) / np.maximum(as_rare, 1)
    return Pools(pools, totals(pools, np.log(waits * (waits + 1))))


def unpooled(node: Node, pools: list[Pools], codes: Integers) -> Node:
    """The tree with a row for each value, and for categories a last one for unseen values.

    That row has the default cluster: the one whose values would cost the most to name. A blank
    that training never saw joins the interval with the most rows.
    """
    if node.column is None:
        return replace(node, children=tuple(unpooled(part, pools, codes) for part in node.children))
    pool = pools[node.column]
    table = node.table[pool.codes]
    if not pool.is_ordered:
        table = np.append(table, np.bincount(node.table, pool.names).argmax())
    elif node.counts[-1] == 0:
        table[-1] = np.bincount(node.table, node.counts).argmax()
    return replace(node, table=table, counts=np.bincount(codes[:, node.column], None, len(table)))


def interval_price(leaf: Node, values: pd.Index, codes: Integers) -> tuple[float, Integers]:
    """What an ordered leaf costs, and the rows that it uses up: those on either side of a cut."""
    below, cuts = _cuts(leaf, values)
    cost, has_witnesses = interval_leaf_cost(cuts, len(codes))
    seen, firsts = np.unique(codes, return_index=True)
    flanks = np.searchsorted(seen, below, side="right")
    witnesses = firsts[np.r_[flanks - 1, flanks]]
    return cost, witnesses if has_witnesses else witnesses[:0]


def with_intervals(
    tree: Node, kinds: list[columns.Kind], values: Sequence[pd.Index]
) -> tuple[Node, list[Binning | Intervals], list[pd.Index]]:
    """The tree with a row for each interval, and then each column's binning and ids."""
    cuts: dict[int, Floats] = {}

    def shortened(node: Node) -> Node:
        if node.column is None:
            return replace(node, children=tuple(map(shortened, node.children)))
        if kinds[node.column] not in columns.ORDERED:
            return node
        below, cuts[node.column] = _cuts(node, values[node.column])
        firsts = np.r_[0, below + 1, len(node.table) - 1]
        return replace(node, table=node.table[firsts], counts=np.add.reduceat(node.counts, firsts))

    tree, ids = shortened(tree), list(values)
    binnings: list[Binning | Intervals] = [Binning()] * len(kinds)
    for column, kind in enumerate(kinds):
        if kind in columns.ORDERED:
            binnings[column] = intervals = Intervals(kind, cuts.get(column, np.zeros(0)))
            ids[column] = pd.Index([*range(len(intervals.cuts) + 1), np.nan])
    return tree, binnings, ids


def with_more_values(node: Node, sizes: Sequence[int]) -> Node:
    """Give each leaf's further values, up to its column's size, the cluster for unseen ones."""
    if node.column is None:
        return replace(
            node, children=tuple(with_more_values(part, sizes) for part in node.children)
        )
    more = (0, max(0, sizes[node.column] + 1 - len(node.table)))
    counts = cast(Numbers, np.pad(node.counts, more))
    return replace(node, table=np.pad(node.table, more, "edge"), counts=counts)


def bin_edges(binning: Binning | Intervals, bins: pd.Index) -> pd.Index:
    """Each bin as text, in the column's own units."""
    kind: columns.Kind = "time" if binning.kind == "time" else "number"
    ends = binning.ends(bins.to_numpy(float)).T
    texts = [" to ".join(columns.as_text(end, kind) for end in pair) for pair in ends]
    return pd.Index(texts).where(bins.notna())


def _cuts(leaf: Node, values: pd.Index) -> tuple[Integers, Floats]:
    """The code just below each cut, and the cuts, halfway from its value to the next."""
    below = np.flatnonzero(np.diff(leaf.table[:-1]))
    low, high = values.to_numpy()[[below, below + 1]]
    return below, np.array(list(map(_halfway, low.tolist(), high.tolist())))


def _halfway(low: float, high: float) -> float:
    """The middle, less the decimals that move it by under 1% of the gap, for rules to show."""
    middle = low / 2 + high / 2
    if not low < middle < high:  # Nothing lies halfway to infinity, or between neighbouring floats.
        return low
    rounded = (round(middle, decimals) for decimals in count())
    return next(cut for cut in rounded if abs(cut - middle) <= high / 100 - low / 100)
