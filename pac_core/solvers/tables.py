"""The update of one table, equation (6.8), for every model that has observations on its values."""

from collections.abc import Sequence

import numpy as np

from pac_core.arrays import Floats
from pac_core.solvers.merging import cluster_price, column_sums
from pac_core.solvers.observations import Block, Observations
from pac_core.solvers.threads import in_threads

# Rows reassigned together, so that their evidence stays in the processor's cache.
BATCH_ROWS = 128


def update_table(
    data: Observations,
    axis: int,
    tables: Sequence[Floats],
    cell_penalties: Floats,
    row_penalties: Floats,
    hard: bool = False,
) -> tuple[Floats, float]:
    """Reassign the single-precision `tables[axis]` in place; return cell counts and its entropy.

    `cell_penalties` is what each outcome costs in each cell, and like the counts is laid out as
    in `labels.facing`. `row_penalties` is what each cluster costs anyway, such as -ln of a prior,
    with one row or one for each value. A table that is its own partner is updated row by row.
    """
    # Numba takes half a second to import, which a program that only predicts need not pay.
    from pac_core.solvers import kernels

    table = tables[axis]
    penalties = np.ascontiguousarray(cell_penalties, np.float32).reshape(-1, table.shape[1])
    row_penalties = np.ascontiguousarray(row_penalties, np.float32)
    own_partner = len(tables) == 2 and tables[0] is tables[1]
    shares_partner = len(tables) == 2 and not own_partner
    supports = kernels.supports(tables[1 - axis] if shares_partner else table[:0])

    def update(block: Block) -> tuple[Floats, float]:
        weights, partners = data.partners(axis, block, tables)
        counts = np.zeros_like(penalties)
        return counts, kernels.update_rows(
            weights.indptr.astype(np.int32, copy=False).view(np.uint32),
            weights.indices.astype(np.int32, copy=False).view(np.uint32),
            weights.data.astype(np.float32, copy=False),
            partners,
            *supports,
            penalties,
            row_penalties if len(row_penalties) == 1 else row_penalties[block.values],
            hard,
            1 if own_partner else BATCH_ROWS,
            table[block.values],
            counts,
        )

    blocks = data.blocks(axis)
    updates = iter(map(update, blocks) if own_partner else in_threads(update, blocks))
    counts, entropy = next(updates)
    for more_counts, more_entropy in updates:
        counts, entropy = counts + more_counts, entropy + more_entropy
    return counts.reshape(cell_penalties.shape), entropy


def row_losses(
    data: Observations, axis: int, tables: Sequence[Floats], cell_penalties: Floats
) -> Floats:
    """What each value's observations would cost in each of its clusters."""
    penalties = cell_penalties.reshape(-1, cell_penalties.shape[-1])
    factors = (data.partners(axis, block, tables) for block in data.blocks(axis))
    return np.vstack(
        [(left @ right).reshape(-1, len(penalties)) @ penalties for left, right in factors]
    )


def mean_row_penalties(table: Floats) -> Floats:
    """-ln of the mean row (6.7), as the single row of `row_penalties`."""
    with np.errstate(divide="ignore"):
        return -np.log(column_sums(table)[None] / len(table))


def table_price(masses: Floats, entropy: float, n_values: int, complete: bool) -> float:
    """n I(X; C) from positive column sums; in the complete model, plus the clusters' price."""
    information = -entropy - float(masses @ np.log(masses / n_values))
    return information + complete * (len(masses) - 1) * cluster_price(n_values)
