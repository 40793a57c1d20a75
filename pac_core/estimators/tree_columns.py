"""How a classifier's tree sees a column: numbers in bins, and the rarest values pooled."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import entr, gammaln

from pac_core.arrays import Floats, Integers
from pac_core.estimators.binning import SIGN_OFFSET, Binning, binned_counts, is_binnable
from pac_core.solvers.direct import contingency
from pac_core.solvers.tree import Node

# The most values of a column that are clustered one by one.
MAX_VALUES = 5000

# A column that says nothing alone may matter beside another, so it keeps a few bins.
LEAST_ENTROPY = math.log(4)


def best_binning(column: pd.Series, outcomes: Integers) -> Binning:
    """Of the binnings that are fine enough, the one that codes the outcomes most briefly."""
    k = int(outcomes.max()) + 1

    def rank(option: tuple[Floats, Binning]) -> tuple[float, float]:
        counts, sizes = option[0], option[0].sum(axis=1)
        length = (gammaln(sizes + k / 2) - gammaln(k / 2)).sum()
        length -= (gammaln(counts + 0.5) - gammaln(0.5)).sum()
        return -min(entr(sizes / len(outcomes)).sum(), LEAST_ENTROPY), length

    if not is_binnable(column):
        return Binning()
    options = binned_counts(column, lambda codes, n: contingency(codes, outcomes, n, k))
    return min(options, key=rank)[1]


def bin_edges(binning: Binning, bins: pd.Index) -> pd.Index:
    """Each bin as text, in the column's own units."""
    ends = np.ldexp([bins.to_numpy(float), bins.to_numpy(float) + 1], binning.exponent)
    if binning.kind == "logarithmic":
        ends = np.sign(ends[0]) * 2 ** (np.abs(ends) - SIGN_OFFSET)
    return pd.Index([np.nan if np.isnan(low) else f"{low:g} to {high:g}" for low, high in ends.T])


def pooled(codes: Integers, n_values: int) -> tuple[Integers, Floats]:
    """Each value's code in the solver, and roughly what the bound charges to name each code.

    Values seen once, and those beyond the commonest `MAX_VALUES`, share a code. A name costs the
    wait for a row that has it, which is shorter when many values are as rare.
    """
    counts = np.bincount(codes, minlength=n_values)
    order = np.argsort(-counts, kind="stable")
    pools = np.argsort(order).clip(0, min(int((counts > 1).sum()), MAX_VALUES))
    ascending = counts[order[::-1]]
    as_rare = np.cumsum(ascending)[np.searchsorted(ascending, counts, side="right") - 1]
    waits = 2 * len(codes) / np.maximum(as_rare, 1)
    return pools, np.bincount(pools, np.log(waits * (waits + 1)))


def unpooled(node: Node, pools: list[tuple[Integers, Floats]], codes: Integers) -> Node:
    """The tree with a row for each value, and a last one for unseen values.

    That row has the default cluster: the one whose values would cost the most to name.
    """
    if node.column is None:
        return replace(node, children=tuple(unpooled(part, pools, codes) for part in node.children))
    pool, names = pools[node.column]
    table = np.append(node.table[pool], np.bincount(node.table, names).argmax())
    return replace(node, table=table, counts=np.bincount(codes[:, node.column], None, len(table)))
