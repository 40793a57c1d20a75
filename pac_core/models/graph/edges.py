"""From an edge list or an adjacency matrix to the pairs of nodes that count as observed."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.holdout import group_numbers
from pac_core.core.targets import as_numbers
from pac_core.core.vocabulary import Vocabulary

# When unlisted pairs are zeros, all are used up to this many, and beyond it a sample.
MAX_PAIRS = 600_000
ZEROS_PER_EDGE = 3

MIRRORED_SHARE = 0.55
CHOOSE = "set absent to 'zero' or 'missing'."


@dataclass(frozen=True)
class Edges:
    """Weighted pairs of distinct nodes; undirected ones have the smaller code first.

    With `zeros`, every pair that is not listed has weight 0. Otherwise its weight is unknown.
    """

    nodes: pd.Index
    pairs: Integers
    weights: Floats
    directed: bool
    zeros: bool
    from_matrix: bool
    groups: Integers | None = None

    @property
    def n_pairs(self) -> int:
        return math.comb(len(self.nodes), 2) * (1 + self.directed)

    def keys(self, pairs: Integers) -> Integers:
        return pairs[:, 0].astype(np.int64) * len(self.nodes) + pairs[:, 1]

    def weights_of(self, pairs: Integers) -> Floats:
        places = pd.Index(self.keys(self.pairs)).get_indexer(pd.Index(self.keys(pairs)))
        return np.append(self.weights, 0.0)[places]

    def all_pairs(self) -> Integers:
        upper = np.stack(np.triu_indices(len(self.nodes), 1), axis=1).astype(np.int32)
        return np.vstack([upper, upper[:, ::-1]]) if self.directed else upper

    def random_pairs(self, size: int, rng: np.random.Generator) -> Integers:
        """Independent, uniform pairs."""
        n = len(self.nodes)
        first = rng.integers(n, size=size)
        pairs = np.stack([first, (first + rng.integers(1, n, size=size)) % n], axis=1)
        return (pairs if self.directed else np.sort(pairs, axis=1)).astype(np.int32)

    def with_sampled_zeros(self, rng: np.random.Generator) -> tuple["Edges", float]:
        """The edges and some non-edges, and how many pairs each zero stands for."""
        drawn = self.random_pairs(ZEROS_PER_EDGE * len(self.pairs), rng)
        zeros = drawn[self.weights_of(drawn) == 0]
        pairs, weights = (
            np.vstack([self.pairs, zeros]),
            np.append(self.weights, np.zeros(len(zeros))),
        )
        return replace(self, pairs=pairs, weights=weights), self.n_pairs / len(drawn)


def read_edges(
    X: Any, y: Any, directed: bool | None, absent: str, scale: Any, groups: Any = None
) -> Edges:
    """X is an edge list with weights y, or without y a square matrix or an unweighted list."""
    inputs.check_choice("absent", absent, ("auto", "missing", "zero"))
    if from_matrix := y is None and _is_adjacency(X):
        nodes, pairs, values = _matrix_entries(X)
        if directed is None:
            directed = not _is_symmetric(pairs, as_numbers(values), len(nodes))
        zeros = absent == "zero" or (absent == "auto" and _lists_only_links(X, values))
    else:
        table = inputs.as_table(X)
        if table.shape[1] != 2:
            raise ValueError(
                f"X has shape {table.shape}; a graph is a square matrix, or two columns of nodes "
                "with any weights in y."
            )
        inputs.refuse_missing(table)
        ends = pd.concat([table.iloc[:, 0], table.iloc[:, 1]], ignore_index=True)
        codes, nodes = Vocabulary.learn(ends, sort=True)  # No held-out edge affects that order.
        pairs = codes.reshape(2, -1).T
        values = np.ones(len(table)) if y is None else inputs.as_targets(y, len(table))
        if absent == "auto" and y is not None and (values == 1).all():
            raise ValueError(
                "Every weight is 1, so the pairs not listed could be zeros or unknown; " + CHOOSE
            )
        zeros = absent == "zero" or (absent == "auto" and y is None)
    weights = as_numbers(values, scale)
    distinct = pairs[:, 0] != pairs[:, 1]
    if groups is not None:
        if zeros or from_matrix:
            raise ValueError("groups needs a list of weighted edges, with absent='missing'.")
        groups = group_numbers(groups, len(pairs))[distinct]
    pairs, weights = pairs[distinct], weights[distinct]
    if len(pairs) == 0:
        raise ValueError("The graph has no edge between two different nodes.")
    if not directed:
        kept = _without_mirror_images(pairs, weights, len(nodes))
        pairs, weights = np.sort(pairs[kept], axis=1), weights[kept]
        groups = None if groups is None else groups[kept]
    edges = Edges(
        nodes, pairs.astype(np.int32), weights, bool(directed), zeros, from_matrix, groups
    )
    return _once_each(edges) if zeros else edges


def _is_adjacency(X: Any) -> bool:
    shape = np.shape(X) if not sparse.issparse(X) else X.shape
    if len(shape) != 2 or shape[0] != shape[1]:
        return False
    # Two edges make a square table too.
    return (
        shape[0] != 2
        or sparse.issparse(X)
        or all(map(pd.api.types.is_float_dtype, inputs.as_table(X).dtypes))
    )


def _matrix_entries(X: Any) -> tuple[pd.Index, Integers, np.ndarray]:
    nodes: pd.Index = pd.RangeIndex(np.shape(X)[0])
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    elif isinstance(X, pd.DataFrame):
        if set(X.index) == set(X.columns):
            X = X[X.index]
        elif not isinstance(X.index, pd.RangeIndex) and list(map(str, X.index)) != list(
            map(str, X.columns)
        ):
            raise ValueError(
                "An adjacency matrix needs the same nodes in its index and its columns."
            )
        nodes = X.columns if isinstance(X.index, pd.RangeIndex) else X.index
        X = inputs.as_table(X).to_numpy()
    ids, values = inputs.matrix_entries(X)
    return nodes, ids.to_numpy(), values


def _lists_only_links(X: Any, values: np.ndarray) -> bool:
    """Whether a matrix's unlisted pairs are zeros. NaN, or a stored zero, says otherwise."""
    if not sparse.issparse(X):
        return len(values) == np.size(X)
    if (values == 0).any():
        return False
    if (values != 1).any():
        raise ValueError(
            "The pairs that this weighted sparse matrix leaves out could be zeros or unknown; "
            + CHOOSE
        )
    return True


def _directions(pairs: Integers, weights: Floats, n: int) -> tuple[Integers, Integers]:
    """Group rows by unordered pair and weight: a row of each, and its count in either direction."""
    keys = pairs.min(axis=1).astype(np.int64) * n + pairs.max(axis=1)
    # A symmetric formula can leave its two results apart in the last digits.
    rounded = np.round(weights / (np.abs(weights).max() or 1), 9)
    groups = pd.factorize(pd.factorize(keys)[0] * len(keys) + pd.factorize(rounded)[0])[0]
    rows = np.empty(groups.max() + 1, np.int64)
    rows[groups] = np.arange(len(groups))
    ways = pairs[:, 0] < pairs[:, 1], pairs[:, 0] > pairs[:, 1]
    return rows, np.stack([np.bincount(groups[way], minlength=len(rows)) for way in ways])


def _is_symmetric(pairs: Integers, weights: Floats, n: int) -> bool:
    return np.array_equal(*_directions(pairs, weights, n)[1])


def _without_mirror_images(pairs: Integers, weights: Floats, n: int) -> Integers | slice:
    """The rows to keep: each pair once if the list writes its observations in both directions.

    In independent draws, at most half the groups are equally common both ways.
    """
    rows, counts = _directions(pairs, weights, n)
    if (counts[0] == counts[1]).mean() > MIRRORED_SHARE:
        return np.repeat(rows, counts.max(axis=0))
    return slice(None)


def _once_each(edges: Edges) -> Edges:
    """The non-zero pairs in sorted order; one listed several times gets its mean weight."""
    keys, firsts, groups = np.unique(
        edges.keys(edges.pairs), return_index=True, return_inverse=True
    )
    weights = np.bincount(groups, edges.weights, len(keys)) / np.bincount(groups)
    return replace(edges, pairs=edges.pairs[firsts][weights != 0], weights=weights[weights != 0])
