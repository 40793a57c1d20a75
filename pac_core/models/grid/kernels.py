"""The compiled inner loops of the table update.

Work on a single row indexes the whole array. Numba counts the references to a view such as
`table[x]`, which would add a fifth to a fit with few clusters.
"""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined
from pac_core.runtime.vectors import NEGLIGIBLE_NATS, sum_rows, weight_of

# Indexed access beats a vectorised pass when under one entry in this many is non-zero.
SPARSE_RATIO = 12

# A dense product beats one that skips zeros when over one entry in this many is non-zero.
DENSE_RATIO = 4


@inlined
def list_nonzeros(table: Floats, row: int, positions: Integers) -> int:
    """Write the positions of the row's non-zero values and return their number."""
    found = 0
    for position in range(table.shape[1]):
        positions[np.uint64(found)] = position
        found += table[row, position] != 0
    return found


@inlined
def gather(
    evidence: Floats,
    starts: Integers,
    partners: Integers,
    weights: Floats,
    table: Floats,
    support: Integers,
    support_sizes: Integers,
) -> None:
    """evidence = the CSR matrix (starts, partners, weights) @ table."""
    width = table.shape[1]
    if len(support) == 0:
        for row in range(len(evidence)):
            sum_rows(evidence, row, table, partners, weights, starts[row], starts[row + 1])
        return
    evidence.fill(0)
    for row in range(len(evidence)):
        for i in range(starts[row], starts[row + 1]):
            partner, weight = partners[i], weights[i]
            if support_sizes[partner] * SPARSE_RATIO < width:
                for s in range(support_sizes[partner]):
                    column = support[partner, s]
                    evidence[row, column] += weight * table[partner, column]
            else:
                for c in range(width):
                    evidence[row, c] += weight * table[partner, c]


@inlined
def assign(table: Floats, bits: Integers, x: int, prior_penalties: Floats, hard: bool) -> float:
    """Turn row x's penalties into weights in place, equation (6.8), and return their entropy.

    `bits` is `table` seen as integers. Penalties are never negative, so they have the same order,
    and only a minimum of integers is vectorised.
    """
    width, prior = table.shape[1], min(x, len(prior_penalties) - 1)
    for c in range(width):
        table[x, c] += prior_penalties[prior, c]
    least_bits = bits[x, 0]
    for c in range(width):
        least_bits = min(least_bits, bits[x, c])
    least = np.int32(least_bits).view(np.float32)
    if hard:
        best = 0
        while bits[x, best] != least_bits:
            best += 1
        for c in range(width):
            table[x, c] = c == best
        return 0.0
    total = mean_gap = np.float32(0)
    for c in range(width):
        gap = table[x, c] - least
        weight = table[x, c] = weight_of(gap)
        total += weight
        mean_gap += weight * min(gap, np.float32(NEGLIGIBLE_NATS))
    scale = np.float32(1) / total
    for c in range(width):
        table[x, c] *= scale
    return math.log(total) + float(mean_gap * scale)


@inlined
def count_nonzeros(values: Floats) -> int:
    found = np.int32(0)
    for i in range(len(values)):
        found += np.int32(values[i] != 0)
    return int(found)


@inlined
def sparse_product(
    totals: Floats, left: Floats, right: Floats, columns: Integers, amounts: Floats
) -> None:
    """totals = left @ right, skipping the zeros of `left`. The last two are scratch space."""
    for row in range(len(left)):
        found = list_nonzeros(left, row, columns)
        for i in range(found):
            amounts[i] = left[row, columns[i]]
        sum_rows(totals, row, right, columns, amounts, 0, found)


@inlined
def add_outer_products(totals: Floats, left: Floats, right: Floats) -> None:
    """totals += left.T @ right, skipping the zeros of `left`."""
    for row in range(len(left)):
        for column in range(left.shape[1]):
            amount = left[row, column]
            if amount != 0:
                for j in range(right.shape[1]):
                    totals[column, j] += amount * right[row, j]


@compiled
def list_supports(table: Floats, columns: Integers, sizes: Integers) -> None:
    """Write each row's non-zero columns, and their number."""
    for row in range(len(table)):
        sizes[row] = list_nonzeros(table, row, columns[row])


@inlined
def assign_each(table: Floats, prior_penalties: Floats, hard: bool, masses: Floats) -> float:
    """`assign` each row, add it to `masses`, and return the total entropy."""
    bits, entropy = table.view(np.int32), 0.0
    for x in range(len(table)):
        entropy += assign(table, bits, x, prior_penalties, hard)
        for c in range(len(masses)):
            masses[c] += table[x, c]
    return entropy


@compiled
def assign_rows(table: Floats, prior_penalties: Floats, hard: bool, masses: Floats) -> float:
    """`assign_each`, for Python to call."""
    return float(assign_each(table, prior_penalties, hard, masses))


@compiled
def update_rows(
    starts: Integers,
    partners: Integers,
    weights: Floats,
    partner_table: Floats,
    partner_support: Integers,
    support_sizes: Integers,
    cell_penalties: Floats,
    prior_penalties: Floats,
    hard: bool,
    batch_rows: int,
    table: Floats,
    counts: Floats,
    masses: Floats,
) -> float:
    """Reassign every row of `table`, add to `counts` and its column sums, and return its entropy.

    (starts, partners, weights) is a CSR matrix with a row for each (value, outcome).
    `cell_penalties` and `counts` have a row for each (outcome, partner's cluster) and a column
    for each of this table's clusters. `prior_penalties` has one row, or one for each value.
    `batch_rows` rows are reassigned together; at 1, `partner_table` may be `table` itself.
    """
    n_cells, n_clusters = counts.shape
    width = partner_table.shape[1]
    k = n_cells // width
    batch_evidence = np.empty((batch_rows, n_cells), np.float32)
    transposed_counts = np.zeros((n_clusters, n_cells), np.float32)
    batch_counts = np.empty_like(counts)
    columns, amounts = np.empty(n_cells, np.uint32), np.empty(n_cells, np.float32)
    entropy = 0.0
    for first in range(0, len(table), batch_rows):
        rows = table[first : first + batch_rows]
        evidence = batch_evidence[: len(rows)]
        gather(
            evidence.reshape(-1, width),
            starts[first * k :],
            partners,
            weights,
            partner_table,
            partner_support,
            support_sizes,
        )
        filled = count_nonzeros(evidence.ravel()) / evidence.size
        if batch_rows > 1 and filled * DENSE_RATIO > 1:
            np.dot(evidence, cell_penalties, rows)
        else:
            sparse_product(rows, evidence, cell_penalties, columns, amounts)
        priors = prior_penalties[min(first, len(prior_penalties) - 1) :]
        entropy += assign_each(rows, priors, hard, masses)

        # The same product, in whichever way skips the most zeros.
        assigned = count_nonzeros(rows.ravel()) / rows.size
        if batch_rows > 1 and min(filled, assigned) * 2 * DENSE_RATIO > 1:
            np.dot(evidence.T, rows, batch_counts)
            for cell in range(n_cells):
                for c in range(n_clusters):
                    counts[cell, c] += batch_counts[cell, c]
        elif assigned < 2 * filled:
            add_outer_products(transposed_counts, rows, evidence)
        else:
            add_outer_products(counts, evidence, rows)
    for cell in range(n_cells):
        for c in range(n_clusters):
            counts[cell, c] += transposed_counts[c, cell]
    return entropy
