"""A graph's pairs as a training sample, divided into those to fit and those to score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.core import holdout
from pac_core.core.arrays import Floats, Integers
from pac_core.core.holdout import Held, RowSplit
from pac_core.core.sample import Sample
from pac_core.models.graph.edges import MAX_PAIRS, ZEROS_PER_EDGE, Edges, in_order

# Of a graph too large to list, about this many pairs of the reserved share are drawn and scored.
SCORED_PAIRS = 200_000


@dataclass(frozen=True, kw_only=True)
class PairSample(Sample):
    """If the zeros are too many to list, each of the fitting rows' stands for `zero_weight`.

    `held_links` are all the pairs set aside whose weight is not 0, whether scored or not.
    """

    edges: Edges
    zero_weight: float | None
    held_links: Integers


def pair_sample(
    edges: Edges, certify: str, fraction: float | None, seed: int, may_correct: bool
) -> PairSample:
    """`may_correct` says that links get the degree-corrected model, which needs few zeros."""
    zero_weight = None
    if edges.zeros and edges.n_pairs > max(MAX_PAIRS, (1 + ZEROS_PER_EDGE) * len(edges.pairs)):
        certify = "none" if certify == "none" else "holdout"
        pairs, weights, split, zero_weight, held_links = _with_some_zeros(
            edges, certify, fraction, seed, may_correct
        )
    else:
        pairs = edges.all_pairs() if edges.zeros else edges.pairs
        weights = edges.weights_of(pairs) if edges.zeros else edges.weights
        certify, split = holdout.resolved(certify, len(pairs), edges.groups), RowSplit(slice(None))
        if certify == "holdout":
            split = _split(edges, pairs, weights, fraction, seed)
        held = split.held[-1].rows if split.held else np.arange(0)
        held_links = pairs[held[weights[held] != 0]]
    fitted = np.flatnonzero(np.bincount(pairs[split.fitting].ravel()))
    return PairSample(
        weights,
        pairs,
        [edges.nodes] * 2,
        [fitted] * 2,
        split,
        certify,
        seed,
        edges=edges,
        zero_weight=zero_weight,
        held_links=held_links,
    )


def _split(
    edges: Edges, pairs: Integers, weights: Floats, fraction: float | None, seed: int
) -> RowSplit:
    if edges.groups is not None:
        return holdout.split_groups(pd.factorize(edges.groups)[0], fraction, seed, "groups")
    unordered = in_order(pairs)
    if edges.zeros or edges.from_matrix:
        return holdout.split_groups(pd.factorize(edges.keys(unordered))[0], fraction, seed, "pairs")
    split = holdout.split_rows(unordered, weights, fraction, seed, pairs=True)
    if not edges.directed:
        return split
    # A pair's other direction is held out with it like a copy, but has its own cell to teach.
    keys, spare = edges.keys(pairs), np.ones(len(pairs), bool)
    spare[np.concatenate([held.rows for held in split.held])] = False
    rows = np.flatnonzero(spare & ~np.isin(keys, keys[split.fitting]))
    rows = rows[np.unique(keys[rows], return_index=True)[1]]
    return RowSplit(np.append(np.arange(len(pairs))[split.fitting], rows), split.held)


def _with_some_zeros(
    edges: Edges, certify: str, fraction: float | None, seed: int, may_correct: bool
) -> tuple[Integers, Floats, RowSplit, float, Integers]:
    """The edges and a sample of the zeros to fit, followed by any uniform pairs to score.

    Also how many pairs each of those zeros stands for, and the edges set aside.
    """
    rng = np.random.default_rng(seed)
    share = 0 if certify == "none" else holdout.held_share(fraction, len(edges.pairs))

    def are_reserved(pairs: Integers) -> np.ndarray:
        return holdout.are_reserved(
            edges.keys(in_order(pairs) if edges.directed else pairs), share, seed
        )

    is_held = are_reserved(edges.pairs)
    links, weights = edges.pairs[~is_held], edges.weights[~is_held]
    needs_few = may_correct and len(links) and weights.min() > 0
    n_drawn = SCORED_PAIRS // 4 if needs_few else max(ZEROS_PER_EDGE * len(links), 100)
    drawn = edges.random_pairs(n_drawn, rng)
    zeros = drawn[(edges.weights_of(drawn) == 0) & ~are_reserved(drawn)]
    pairs, weights = np.vstack([links, zeros]), np.append(weights, np.zeros(len(zeros)))
    split = RowSplit(slice(len(pairs)))
    if share:
        rounds = (edges.random_pairs(SCORED_PAIRS, rng) for _ in range(min(100, round(1 / share))))
        held = np.vstack([some[are_reserved(some)] for some in rounds])
        held = held[np.argsort(edges.keys(held))]  # In order, they are quicker to look up.
        split = RowSplit(split.fitting, (Held("pairs", len(pairs) + np.arange(len(held))),))
        pairs, weights = np.vstack([pairs, held]), np.append(weights, edges.weights_of(held))
    return pairs, weights, split, edges.n_pairs / n_drawn, edges.pairs[is_held]
