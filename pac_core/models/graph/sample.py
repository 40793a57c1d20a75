"""A graph's pairs as a training sample, divided into those to fit and those to score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.core import holdout
from pac_core.core.arrays import Floats, Integers
from pac_core.core.holdout import Held, RowSplit
from pac_core.core.sample import Sample
from pac_core.models.graph.edges import MAX_PAIRS, ZEROS_PER_EDGE, Edges

# Of a graph too large to list, about this many pairs of the reserved share are drawn and scored.
SCORED_PAIRS = 200_000


@dataclass(frozen=True)
class PairSample(Sample):
    """If the zeros are too many to list, each of the fitting rows' stands for `zero_weight`."""

    zero_weight: float | None = None


def pair_sample(edges: Edges, certify: str, fraction: float | None, seed: int) -> PairSample:
    zero_weight = None
    if edges.zeros and edges.n_pairs > max(MAX_PAIRS, (1 + ZEROS_PER_EDGE) * len(edges.pairs)):
        certify = "none" if certify == "none" else "holdout"
        pairs, weights, split, zero_weight = _with_some_zeros(edges, certify, fraction, seed)
    else:
        pairs = edges.all_pairs() if edges.zeros else edges.pairs
        weights = edges.weights_of(pairs) if edges.zeros else edges.weights
        certify, split = holdout.resolved(certify, len(pairs), edges.groups), RowSplit(slice(None))
        if certify == "holdout":
            split = _split(edges, np.sort(pairs, axis=1), weights, fraction, seed)
    fitted = np.flatnonzero(np.bincount(pairs[split.fitting].ravel()))
    return PairSample(
        weights,
        pairs,
        [edges.nodes] * 2,
        [fitted] * 2,
        split,
        certify,
        seed,
        zero_weight=zero_weight,
    )


def _split(
    edges: Edges, unordered: Integers, weights: Floats, fraction: float | None, seed: int
) -> RowSplit:
    if edges.groups is not None:
        return holdout.split_groups(pd.factorize(edges.groups)[0], fraction, seed, "groups")
    if edges.zeros or edges.from_matrix:
        return holdout.split_groups(pd.factorize(edges.keys(unordered))[0], fraction, seed, "pairs")
    return holdout.split_rows(unordered, weights, fraction, seed, pairs=True)


def _with_some_zeros(
    edges: Edges, certify: str, fraction: float | None, seed: int
) -> tuple[Integers, Floats, RowSplit, float]:
    """The edges and a sample of the zeros to fit, followed by any uniform pairs to score."""
    rng = np.random.default_rng(seed)
    sampled, zero_weight = edges.with_sampled_zeros(rng)
    if certify == "none":
        return sampled.pairs, sampled.weights, RowSplit(slice(None)), zero_weight
    share = holdout.held_share(fraction, len(edges.pairs))

    def are_reserved(pairs: Integers) -> np.ndarray:
        return holdout.are_reserved(edges.keys(np.sort(pairs, axis=1)), share, seed)

    kept = ~are_reserved(sampled.pairs)
    drawn = (edges.random_pairs(SCORED_PAIRS, rng) for _ in range(min(100, round(1 / share))))
    held = np.vstack([pairs[are_reserved(pairs)] for pairs in drawn])
    n_kept = int(kept.sum())
    split = RowSplit(slice(n_kept), (Held("pairs", n_kept + np.arange(len(held))),))
    weights = np.append(sampled.weights[kept], edges.weights_of(held))
    return np.vstack([sampled.pairs[kept], held]), weights, split, zero_weight
