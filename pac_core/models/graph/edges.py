"""From a graph in any form to the pairs of nodes that count as observed."""

import math
import sys
from dataclasses import dataclass, replace
from functools import cached_property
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

# Counts of events are often small, which measurements in whole units seldom are.
SMALL_COUNT, SMALL_SHARE = 3, 0.1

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
        """Of a graph with `zeros`, whose pairs are in sorted order."""
        own, asked = self._sorted_keys, self.keys(pairs)
        places = np.searchsorted(own, asked).clip(max=len(own) - 1)
        return np.where(own[places] == asked, self.weights[places], 0.0)

    @cached_property
    def _sorted_keys(self) -> Integers:
        return self.keys(self.pairs)

    @property
    def n_observed(self) -> int:
        return self.n_pairs if self.zeros else len(self.pairs)

    def links(self) -> "Edges":
        """The pairs whose weight is not 0, once each."""
        return self if self.zeros else _once_each(replace(self, zeros=True, groups=None))

    def all_pairs(self) -> Integers:
        upper = np.stack(np.triu_indices(len(self.nodes), 1), axis=1).astype(np.int32)
        return np.vstack([upper, upper[:, ::-1]]) if self.directed else upper

    def random_pairs(self, size: int, rng: np.random.Generator) -> Integers:
        """Independent, uniform pairs."""
        n = len(self.nodes)
        first = rng.integers(n, size=size, dtype=np.int32)
        second = rng.integers(n - 1, size=size, dtype=np.int32)
        pairs = np.stack([first, second + (second >= first)], axis=1)
        return pairs if self.directed else in_order(pairs)


def in_order(pairs: Integers) -> Integers:
    """Each pair with its smaller code first; `np.sort` is slow on short rows."""
    return np.stack([np.minimum(*pairs.T), np.maximum(*pairs.T)], axis=1)


def are_counts(weights: Floats) -> bool:
    return bool(weights.min() >= 1 and (weights == np.floor(weights)).all())


def is_networkx(X: Any) -> bool:
    """It is slow to import, and nobody has such a graph without having done so."""
    return "networkx" in sys.modules and isinstance(X, sys.modules["networkx"].Graph)


def read_edges(
    X: Any, y: Any, directed: bool | None, absent: str, scale: Any, groups: Any = None
) -> Edges:
    """X is an edge list with any weights y, a square matrix or a networkx graph."""
    inputs.check_choice("absent", absent, ("auto", "missing", "zero"))
    if is_networkx(X):
        if y is not None or groups is not None:
            raise ValueError(
                "A networkx graph takes neither y nor groups; its weights are its edges' 'weight'."
            )
        return _from_networkx(X, directed, absent, scale)
    if from_matrix := y is None and _is_adjacency(X):
        nodes, pairs, values = _matrix_entries(X)
        if directed is None and sparse.issparse(X) and values.all() and _equals_transpose(X):
            directed, is_upper = False, pairs[:, 0] <= pairs[:, 1]
            pairs, values = pairs[is_upper], values[is_upper]
        elif directed is None:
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
    if groups is not None:
        if zeros or from_matrix:
            raise ValueError("groups needs a list of weighted edges, with absent='missing'.")
        groups = group_numbers(groups, len(pairs))
    weights = as_numbers(values, scale)
    return _tidied(Edges(nodes, pairs, weights, bool(directed), zeros, from_matrix, groups))


def _from_networkx(graph: Any, directed: bool | None, absent: str, scale: Any) -> Edges:
    """Where other pairs are zeros, a multigraph's parallel edges add up."""
    nodes = pd.Index(list(graph), tupleize_cols=False)
    codes = {node: code for code, node in enumerate(graph)}
    listed = list(graph.edges(data="weight", default=1))
    pairs = np.array([[codes[edge[end]] for edge in listed] for end in (0, 1)], np.int32).T
    try:
        weights = as_numbers(np.fromiter((edge[2] for edge in listed), object, len(listed)), scale)
    except ValueError as error:
        raise ValueError(f"With the weights of graph.edges as y: {error}") from None
    if directed and not graph.is_directed():
        pairs, weights = np.vstack([pairs, pairs[:, ::-1]]), np.tile(weights, 2)
    is_counted = (
        len(listed) and are_counts(weights) and (weights <= SMALL_COUNT).mean() >= SMALL_SHARE
    )
    zeros = absent == "zero" or (absent == "auto" and bool(is_counted))
    directed = graph.is_directed() if directed is None else bool(directed)
    edges = Edges(nodes, pairs, weights, directed, zeros, False)
    if zeros and graph.is_multigraph() and listed:
        edges = _once_each(edges, adds=True)
        as_numbers(edges.weights, scale)
    return _tidied(edges)


def _tidied(edges: Edges) -> Edges:
    """Without self-loops, and with each pair of an undirected graph written one way."""
    rows = np.flatnonzero(edges.pairs[:, 0] != edges.pairs[:, 1])
    if len(rows) == 0 or (edges.zeros and not edges.weights[rows].any()):
        raise ValueError("The graph has no edge between two different nodes.")
    pairs: Integers = edges.pairs.take(rows, 0).astype(np.int32)
    weights = edges.weights[rows]
    if not edges.directed:
        if not edges.zeros:
            kept = _without_mirror_images(pairs, weights, len(edges.nodes))
            pairs, weights, rows = pairs[kept], weights[kept], rows[kept]
        pairs = in_order(pairs)
    groups = None if edges.groups is None else edges.groups[rows]
    edges = replace(edges, pairs=pairs, weights=weights, groups=groups)
    return _once_each(edges) if edges.zeros else edges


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
    if not are_counts(as_numbers(values)):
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


def _equals_transpose(matrix: Any) -> bool:
    matrix = sparse.csr_array(matrix)
    return bool((matrix != matrix.T).nnz == 0)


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


def _once_each(edges: Edges, adds: bool = False) -> Edges:
    """The non-zero pairs in sorted order; one listed several times gets its mean weight, or sum."""
    keys, weights = edges.keys(edges.pairs), edges.weights
    if adds or weights.min() < weights.max():
        keys, groups = np.unique(keys, return_inverse=True)
        weights = np.bincount(groups, weights) / (1 if adds else np.bincount(groups))
    else:
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        weights = weights[: len(keys)]
    pairs = np.stack(np.divmod(keys[weights != 0], len(edges.nodes)), axis=1, dtype=np.int32)
    return replace(edges, pairs=pairs, weights=weights[weights != 0])
