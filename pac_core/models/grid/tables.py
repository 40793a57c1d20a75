"""The update of one table, equation (6.8), for every model that has observations on its values."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Block, Observations
from pac_core.models.grid.merging import cluster_price
from pac_core.runtime.threads import in_batches, in_threads

# Rows reassigned together, so that their evidence stays in the processor's cache.
BATCH_ROWS = 256

# Skipping a partner's zeros pays only in a wider table than this, if a sample of it is half zeros.
ALWAYS_DENSE = 64
SAMPLED_ROWS = 64


class Update(NamedTuple):
    """What a table holds: the observations in each cell, its column sums and its rows' entropy."""

    counts: Floats
    masses: Floats
    entropy: float


def update_table(
    data: Observations,
    axis: int,
    tables: Sequence[Floats],
    cell_penalties: Floats,
    row_penalties: Floats,
    hard: bool = False,
) -> Update:
    """Reassign the single-precision `tables[axis]` in place.

    `cell_penalties` is what each outcome costs in each cell, and like the counts is laid out as
    in `labels.facing`. `row_penalties` is what each cluster costs anyway, such as -ln of a prior,
    with one row or one for each value. A table that is its own partner is updated row by row.
    """
    # Numba takes half a second to import, which a program that only predicts need not pay.
    from pac_core.models.grid import kernels

    table = tables[axis]
    penalties = _rows_of(cell_penalties, data).astype(np.float32, order="C", copy=False)
    row_penalties = np.ascontiguousarray(row_penalties, np.float32)
    own_partner = len(tables) == 2 and tables[0] is tables[1]
    shares_partner = len(tables) == 2 and not own_partner
    supports = _supports(tables[1 - axis] if shares_partner else table[:0])

    def update(block: Block) -> Update:
        rows, masses = table[block.values], np.zeros(table.shape[1])
        anyway = row_penalties if len(row_penalties) == 1 else row_penalties[block.values]
        if block.rows is not None:
            evidence = data.evidence(axis, block, tables).astype(np.float32, copy=False)
            rows[:] = evidence @ penalties
            entropy = kernels.assign_rows(rows, anyway, hard, masses)
            return Update(evidence.T @ rows, masses, entropy)
        weights, partners = data.partners(axis, block, tables)
        counts = np.zeros_like(penalties)
        entropy = kernels.update_rows(
            weights.indptr.astype(np.int32, copy=False).view(np.uint32),
            weights.indices.astype(np.int32, copy=False).view(np.uint32),
            weights.data.astype(np.float32, copy=False),
            partners,
            *supports,
            penalties,
            anyway,
            hard,
            1 if own_partner else BATCH_ROWS,
            rows,
            counts,
            masses,
        )
        return Update(counts, masses, entropy)

    blocks = data.blocks(axis)
    updates = map(update, blocks) if own_partner else in_threads(update, blocks)
    total = reduce(lambda a, b: Update(*map(operator.add, a, b)), updates)
    counts = total.counts.reshape(-1, *cell_penalties.shape[1:])
    return total._replace(counts=data.for_every_outcome(counts))


def _rows_of(cell_penalties: Floats, data: Observations) -> Floats:
    """A row for each column of a value's evidence."""
    return cell_penalties[data.occurring].reshape(-1, cell_penalties.shape[-1])


def _supports(table: Floats) -> tuple[Integers, Integers]:
    """Each row's non-zero columns and their number; no rows if the table is too full to gain."""
    from pac_core.models.grid import kernels

    sample = table[:: len(table) // SAMPLED_ROWS + 1]
    gains = table.shape[1] > ALWAYS_DENSE and 2 * np.count_nonzero(sample) < sample.size
    columns = np.empty((len(table) * gains, table.shape[1]), np.uint32)
    sizes = np.empty(len(columns), np.uint32)
    if gains:
        in_batches(
            lambda rows: kernels.list_supports(table[rows], columns[rows], sizes[rows]),
            *table.shape,
        )
    return columns, sizes


def row_losses(
    data: Observations, axis: int, tables: Sequence[Floats], cell_penalties: Floats
) -> Floats:
    """What each value's observations would cost in each of its clusters."""
    penalties = _rows_of(cell_penalties, data)
    blocks = data.blocks(axis)
    return np.vstack([data.evidence(axis, block, tables) @ penalties for block in blocks])


def mean_row_penalties(masses: Floats) -> Floats:
    """-ln of the mean row (6.7) from the column sums, as the single row of `row_penalties`."""
    with np.errstate(divide="ignore"):
        return np.log(masses.sum() / masses)[None]


def table_price(masses: Numbers, entropy: float, n_values: int, complete: bool) -> float:
    """n I(X; C) from positive column sums; in the complete model, plus the clusters' price."""
    information = -entropy - float(masses @ np.log(masses / n_values))
    return information + complete * (len(masses) - 1) * cluster_price(n_values)
