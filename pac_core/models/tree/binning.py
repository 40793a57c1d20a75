"""How ranking and trees read a column: as categories, or as numbers that are cut into intervals."""

import math
import warnings

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp
from sklearn.tree import DecisionTreeClassifier

from pac_core.core import columns
from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import contingency
from pac_core.models.tree.kernels import count_below

# The places to cut at: up to this many quantiles, and where a decision tree with this many
# leaves would split, both on a sample of the rows.
N_QUANTILES = 64
N_SPLITS = 8
SAMPLE_ROWS = 20_000

# Merging neighbours keeps about half of what codes say, and nearly all of what numbers say.
ORDERED_SHARE = 0.75

# Fewer nats than this are no evidence against a column's order.
LEAST_EVIDENCE = 5.0


def reading(column: pd.Series, outcomes: Integers) -> columns.Kind:
    """The column's kind, but "category" for whole numbers whose order the outcomes ignore."""
    kind = columns.kind_of(column)
    if kind != "number" or not columns.is_whole(column):
        return kind
    codes, values = pd.factorize(column, sort=True)
    if len(values) > len(column) / 4:
        return kind
    is_known = codes >= 0
    counts = contingency(codes[is_known], outcomes[is_known], len(values), outcomes.max() + 1)
    pairs = (np.add.reduceat(counts, np.r_[0, first : len(counts) : 2]) for first in (1, 2))
    whole = nats_saved(counts)
    are_codes = whole > LEAST_EVIDENCE and max(map(nats_saved, pairs)) < ORDERED_SHARE * whole
    return "category" if are_codes else kind


def candidate_cuts(numbers: Floats, outcomes: Integers) -> Floats:
    """Values to cut just above, in order. They depend only on the ranks of the numbers."""
    rows = np.flatnonzero(~np.isnan(numbers))
    if len(rows) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False)
    values, ranks, counts = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    n_bins = min(N_QUANTILES, 2 * math.isqrt(len(rows)))
    if len(values) <= max(1, n_bins):
        return values[:-1]
    places = np.searchsorted(counts.cumsum(), np.arange(1, n_bins) * len(rows) / n_bins)
    heavy = np.flatnonzero(counts >= len(rows) / n_bins)  # Such as a sentinel: a bin of its own.
    splitter = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=N_SPLITS, random_state=0)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About many classes.
        nodes = splitter.fit(ranks[:, None], outcomes[rows]).tree_
    splits = nodes.threshold[nodes.feature == 0].astype(int)
    return values[np.intersect1d(np.r_[places, heavy - 1, splits], np.arange(len(values) - 1))]


def bins_of(numbers: Floats, cuts: Floats) -> Integers:
    """Each number's bin. Blanks come after the last."""
    # The kernel has one signature, and pandas hands out read-only arrays.
    return count_below(cuts, np.require(numbers, float, ["C", "W"]))


def nats_saved(counts: Floats) -> float:
    """How much shorter the outcomes' code is for a reader who sees the values, from their counts.

    This is the information that would carry over to new rows, so a value seen once saves nothing.
    Each value's outcomes have a Dirichlet prior around the overall frequencies, of any strength.
    """
    sizes, total = counts.sum(axis=1), counts.sum()
    if not (is_repeated := sizes > 1).any():
        return 0.0
    shares, sizes, counts = counts.sum(axis=0) / total, sizes[is_repeated], counts[is_repeated]
    values, outcomes = np.nonzero(counts)
    counts, shares = counts[values, outcomes], shares[outcomes]
    evidence = [
        (gammaln(counts + strength * shares) - gammaln(strength * shares)).sum()
        - (gammaln(sizes + strength) - gammaln(strength)).sum()
        for strength in 4.0 ** np.arange(-1, math.log(total, 4) + 1)
    ]
    return float(logsumexp(evidence) - math.log(len(evidence)) - counts @ np.log(shares))
