"""A sample of (id, ..., id, outcome) tuples, arranged for the solvers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.sparse import csr_array, eye_array

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.grouping import check_codes, occupied, tallied
from pac_core.runtime.threads import in_threads

# Threads share out blocks. Their number depends on the data alone, and so the results do too.
BLOCK_WORK = 2**17
MAX_BLOCKS = 32

# Each (value, outcome) is about as much work as this many observations.
ROW_WORK = 32

# Rows are packed if there are more outcomes than any scale or graph has, and under this share of
# the (value, outcome) pairs occur.
MANY_OUTCOMES = 80
PACKED_SHARE = 0.25

TENSOR_ROWS = 2**10
JOINT_ELEMENTS = 2**18

# Arranging an axis needs 28 bytes an observation, so with this many the axes take turns.
MANY_OBSERVATIONS = 2**25


class Block(NamedTuple):
    """A range of one axis's values, with a row of `weights` for each (value, outcome that occurs).

    A column is a value of the other axis, or without exactly two axes an observation.
    A packed block keeps only the rows that are not empty, and lists their numbers in `rows`.
    """

    values: slice
    weights: csr_array
    rows: Integers | None = None


@dataclass(frozen=True, eq=False)
class Observations:
    """`codes[i]` holds observation i's value on each axis, counted from 0 up to `shape`.

    Outcomes run from 0 to `n_outcomes - 1`. A fractional one, such as 2.25, counts as 3/4 of a 2
    and 1/4 of a 3. That keeps its absolute loss, and adds a constant to its quadratic loss.
    """

    codes: Integers
    outcomes: Numbers
    shape: tuple[int, ...]
    n_outcomes: int
    _blocks: dict[int, list[Block]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        # The kernels do not check their indices.
        if self.codes.shape != (len(self.outcomes), len(self.shape)) or len(self) == 0:
            raise ValueError("Observations need one row of codes for each outcome, and not none.")
        if max(self.shape) * self.n_outcomes >= 2**31 or len(self) >= 2**30:
            raise ValueError("There are too many observations or values to index.")
        check_codes(self.codes, self.shape)
        if not 0 <= self.outcomes.min() <= self.outcomes.max() <= self.n_outcomes - 1:
            raise ValueError(f"Some outcomes lie outside 0 to {self.n_outcomes - 1}.")

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def classes(self) -> Integers:
        """The outcomes, where they are known to be whole."""
        return cast(Integers, self.outcomes)

    def take(self, positions: Integers) -> "Observations":
        return replace(self, codes=self.codes.take(positions, 0), outcomes=self.outcomes[positions])

    def split(self, fraction: float, seed: int) -> tuple["Observations", "Observations"]:
        """The rest, and a random `fraction` chosen without looking at the values."""
        rest, held_out = split_positions(len(self), fraction, seed)
        return self.take(rest), self.take(held_out)

    def outcome_weights(self) -> tuple[Integers | slice, Integers, Floats]:
        """The observations, whole outcomes and weights that stand for the outcomes."""
        below = self.outcomes.astype(np.int32, copy=False)
        between = np.flatnonzero(self.outcomes != below)
        if len(between) == 0:
            return slice(None), below, np.ones(len(self), np.float32)
        excess = self.outcomes - below
        return (
            np.concatenate([np.arange(len(self)), between]),
            np.concatenate([below, below[between] + 1]),
            np.concatenate([1.0 - excess, excess[between]]),
        )

    def outcome_frequencies(self) -> Floats:
        return self._frequencies

    @cached_property
    def _frequencies(self) -> Floats:
        rows, outcomes, weights = self.outcome_weights()
        are_whole = isinstance(rows, slice)
        return np.bincount(outcomes, None if are_whole else weights, self.n_outcomes) / len(self)

    @cached_property
    def occurring(self) -> Integers:
        """The outcomes in the sample. A target of 0 and 1 has two, on a scale of many levels."""
        return np.flatnonzero(self._frequencies)

    def for_every_outcome(self, counts: Floats) -> Floats:
        """`counts` of the `occurring` outcomes, with zeros for the rest."""
        if len(counts) == self.n_outcomes:
            return counts
        result = np.zeros((self.n_outcomes, *counts.shape[1:]), counts.dtype)
        result[self.occurring] = counts
        return result

    def blocks(self, axis: int) -> list[Block]:
        """The observations grouped by their value on `axis`. The grouping is kept for reuse."""
        if axis not in self._blocks:
            self._blocks[axis] = self._arrange(axis)
        return self._blocks[axis]

    def arrange(self) -> None:
        """Make every axis's `blocks` now, each on a thread of its own if memory allows."""
        axes = [axis for axis in range(len(self.shape)) if axis not in self._blocks]
        list((in_threads if len(self) < MANY_OBSERVATIONS else map)(self.blocks, axes))

    def partners(
        self, axis: int, block: Block, tables: Sequence[Floats]
    ) -> tuple[csr_array, Floats]:
        """Two factors whose product is the block's evidence.

        That has a row for each (value, outcome), and a column for each joint cluster of the
        other axes: the expected number of such observations.
        """
        others = [other for other in range(len(tables)) if other != axis]
        if len(others) == 1:
            return block.weights, tables[others[0]]
        weights, dtype = block.weights, tables[axis].dtype
        width = math.prod(tables[other].shape[1] for other in others)
        evidence = np.zeros((weights.shape[0], width), dtype)
        step = max(1, JOINT_ELEMENTS // width)
        for first in range(0, weights.nnz, step):
            codes = self.codes[weights.indices[first : first + step]]
            joint = weights.data[first : first + step, None].astype(dtype)
            for other in others:
                joint = joint[:, :, None] * tables[other][codes[:, other], None, :]
                joint = joint.reshape(len(codes), -1)
            rows = np.searchsorted(weights.indptr, first + np.arange(len(codes)), "right") - 1
            rows, starts = np.unique(rows, return_index=True)
            runs = np.ones(len(codes), dtype), np.arange(len(codes)), np.append(starts, len(codes))
            evidence[rows] += csr_array(runs) @ joint
        return eye_array(len(evidence), dtype=dtype, format="csr"), evidence

    def evidence(self, axis: int, block: Block, tables: Sequence[Floats]) -> Floats | csr_array:
        """The product of `partners` with one row for each value; sparse if the block is packed."""
        weights, partners = self.partners(axis, block, tables)
        product, n_values = weights @ partners, block.values.stop - block.values.start
        if block.rows is None:
            return product.reshape(n_values, -1)
        k, width = len(self.occurring), product.shape[1]
        places = np.flatnonzero(product)
        rows, clusters = np.divmod(places, width)
        starts = np.searchsorted(rows, np.searchsorted(block.rows, k * np.arange(n_values + 1)))
        columns = (block.rows % k * width)[rows] + clusters
        return csr_array((product.take(places), columns, starts), (n_values, k * width))

    def _arrange(self, axis: int) -> list[Block]:
        positions, outcomes, weights = self.outcome_weights()
        n_values, k = self.shape[axis], len(self.occurring)
        if k < self.n_outcomes:
            outcomes = occupied(self._frequencies).astype(np.int32)[outcomes]
        is_matrix = len(self.shape) == 2
        partners = self.codes[positions, 1 - axis] if is_matrix else np.arange(len(self))[positions]
        rows: Integers = self.codes[positions, axis].astype(np.int32, copy=False) * k + outcomes
        starts, kept = k * np.arange(n_values + 1), None
        if k > MANY_OUTCOMES:
            distinct, places = np.unique(rows, return_inverse=True)
            if len(distinct) < PACKED_SHARE * k * n_values:
                kept, rows, starts = distinct, places, np.searchsorted(distinct, starts)
        n_partners = self.shape[1 - axis] if is_matrix else len(self)
        whole = tallied(rows, partners.astype(np.int32), weights, (starts[-1], n_partners))
        del rows, weights
        work = whole.indptr[starts] + ROW_WORK * starts
        n_blocks = min(MAX_BLOCKS, 2 ** max(0, int(work[-1] // BLOCK_WORK).bit_length() - 1))
        edges = np.append(np.searchsorted(work, np.linspace(0, work[-1], n_blocks + 1)), n_values)
        if not is_matrix:  # A tensor's evidence is held in full, so its blocks must be short.
            step = TENSOR_ROWS if kept is not None else max(1, TENSOR_ROWS // k) * k
            edges = np.append(edges, np.searchsorted(starts, np.arange(0, starts[-1], step)))

        def block(first: int, last: int) -> Block:
            span = slice(starts[first], starts[last])
            numbers = None if kept is None else kept[span] - first * k
            return Block(slice(first, last), whole[span], numbers)

        return [block(*ends) for ends in pairwise(np.unique(edges))]


def values_at(levels: Floats, outcomes: Numbers) -> Floats:
    """The number that each outcome stands for; a fractional one lies between two levels."""
    if outcomes.dtype.kind in "iu":
        return levels.take(outcomes.astype(int, copy=False))
    return np.interp(outcomes, np.arange(len(levels)), levels)


def split_positions(size: int, fraction: float, seed: int) -> tuple[Integers, Integers]:
    """The positions 0..size-1 in two non-empty random parts, the second `fraction` of them."""
    if size < 2 or not 0 < fraction < 1:
        raise ValueError("A split needs at least 2 samples and a fraction between 0 and 1.")
    order = np.random.default_rng(seed).permutation(size)
    cut = min(max(int(round(size * (1 - fraction), 6)), 1), size - 1)
    held_out = np.zeros(size, bool)
    held_out[order[cut:]] = True
    del order
    # The larger part is kept for a whole fit, so its type is the narrowest that serves.
    positions: Any = np.arange(size, dtype=np.int32 if size < 2**31 else np.int64)
    return positions[~held_out], np.flatnonzero(held_out)
