"""The compiled inner loops of the table update.

Work on a single row indexes the whole array. Numba counts the references to a view such as
`table[x]`, which would add a fifth to a fit with few clusters.
"""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined
from pac_core.runtime.vectors import NEGLIGIBLE_NATS, sum_rows

# Indexed access beats a vectorised pass when under one entry in this many is non-zero.
SPARSE_RATIO = 12

# A dense product beats one that skips zeros when over one entry in this many is non-zero.
DENSE_RATIO = 4

# Evidence is listed, and never laid out in full, when under one entry in this many would be listed.
LISTED_RATIO = 8

EXP_SERIES = tuple(np.float32(1 / math.factorial(power)) for power in range(8, -1, -1))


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
    width, has_support = table.shape[1], len(support) > 0
    full, amounts = partners, weights
    if has_support:
        full, amounts = np.empty(len(table), np.uint32), np.empty(len(table), np.float32)
    for row in range(len(evidence)):
        first, last = int(starts[row]), int(starts[row + 1])
        if has_support:  # Only the partners with many non-zeros are summed whole.
            found = 0
            for i in range(starts[row], starts[row + 1]):
                if support_sizes[partners[i]] * SPARSE_RATIO >= width:
                    full[found], amounts[found] = partners[i], weights[i]
                    found += 1
            first, last = 0, found
        sum_rows(evidence, row, table, full, amounts, first, last)
        if has_support:
            for i in range(starts[row], starts[row + 1]):
                partner = partners[i]
                if support_sizes[partner] * SPARSE_RATIO < width:
                    for s in range(support_sizes[partner]):
                        column = support[partner, s]
                        evidence[row, column] += weights[i] * table[partner, column]


@inlined
def decay(gap: np.float32) -> np.float32:
    """exp(-gap) to six digits, or 0 if that is negligible. Unlike `exp`, this is vectorised."""
    x, power = gap * np.float32(-1 / 16), np.float32(0)
    for coefficient in EXP_SERIES:
        power = power * x + coefficient
    for _ in range(4):
        power *= power
    return power if gap < np.float32(NEGLIGIBLE_NATS) else np.float32(0)


@inlined
def to_gaps(table: Floats, bits: Integers, x: int, prior_penalties: Floats, hard: bool) -> None:
    """Turn row x's penalties into how far each is behind the best, which if `hard` is alone.

    `bits` is `table` seen as integers. Penalties are never negative, so they have the same order,
    and only a minimum of integers is vectorised.
    """
    width, prior = table.shape[1], min(x, len(prior_penalties) - 1)
    for c in range(width):
        table[x, c] += prior_penalties[prior, c]
    least_bits = bits[x, 0]
    for c in range(width):
        least_bits = min(least_bits, bits[x, c])
    least, most = np.int32(least_bits).view(np.float32), np.float32(NEGLIGIBLE_NATS)
    if hard:
        best = 0
        while bits[x, best] != least_bits:
            best += 1
        for c in range(width):
            table[x, c] = 0 if c == best else most
    else:
        for c in range(width):
            table[x, c] = min(table[x, c] - least, most)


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


@inlined
def list_evidence(
    ends: Integers,
    cells: Integers,
    amounts: Floats,
    k: int,
    starts: Integers,
    partners: Integers,
    weights: Floats,
    table: Floats,
    support: Integers,
    support_sizes: Integers,
) -> bool:
    """`gather`, as the CSR matrix (ends, cells, amounts) with a row for each value.

    A cell may be listed twice. False if there is no room.
    """
    n_rows, found = (len(ends) - 1) * k, 0
    for i in range(starts[0], starts[n_rows]):
        found += support_sizes[partners[i]]
    if found > len(cells):
        return False
    found = 0
    for row in range(n_rows):
        offset = row % k * table.shape[1]
        for i in range(starts[row], starts[row + 1]):
            partner = partners[i]
            for s in range(support_sizes[partner]):
                column = support[partner, s]
                cells[found], amounts[found] = offset + column, weights[i] * table[partner, column]
                found += 1
        ends[row // k + 1] = found
    return True


@inlined
def add_listed(
    counts: Floats, ends: Integers, cells: Integers, amounts: Floats, rows: Floats, used: Integers
) -> None:
    """counts += the listed evidence.T @ rows. `used` is scratch space."""
    width = rows.shape[1]
    for x in range(len(rows)):
        found = list_nonzeros(rows, x, used)
        for i in range(ends[x], ends[x + 1]):
            cell, amount = cells[i], amounts[i]
            if found * SPARSE_RATIO < width:
                for s in range(found):
                    counts[cell, used[s]] += amount * rows[x, used[s]]
            else:
                for c in range(width):
                    counts[cell, c] += amount * rows[x, c]


@compiled
def list_supports(table: Floats, columns: Integers, sizes: Integers) -> None:
    """Write each row's non-zero columns, and their number."""
    for row in range(len(table)):
        sizes[row] = list_nonzeros(table, row, columns[row])


@inlined
def assign_each(table: Floats, prior_penalties: Floats, hard: bool, masses: Floats) -> float:
    """Turn the rows' penalties into weights in place, equation (6.8), and add them to `masses`.

    Returns their total entropy.
    """
    bits, entropy, weights = table.view(np.int32), 0.0, np.empty_like(table)
    for x in range(len(table)):
        to_gaps(table, bits, x, prior_penalties, hard)
    all_gaps, all_weights = table.ravel(), weights.ravel()
    for i in range(len(all_gaps)):  # In one run, as a row may be shorter than a vector.
        all_weights[i] = decay(all_gaps[i])
    for x in range(len(table)):
        total = mean_gap = np.float32(0)
        for c in range(len(masses)):
            total += weights[x, c]
            mean_gap += weights[x, c] * table[x, c]
        scale = np.float32(1) / total
        for c in range(len(masses)):
            table[x, c] = weights[x, c] * scale
            masses[c] += table[x, c]
        entropy += math.log(total) + float(mean_gap * scale)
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
    room = max(n_cells, batch_rows * n_cells // LISTED_RATIO)
    cells, amounts = np.empty(room, np.uint32), np.empty(room, np.float32)
    ends, used = np.zeros(batch_rows + 1, np.uint32), np.empty(n_clusters, np.uint32)
    entropy, is_transposed = 0.0, False
    for first in range(0, len(table), batch_rows):
        rows = table[first : first + batch_rows]
        evidence, filled = batch_evidence[: len(rows)], 0.0
        sources = starts[first * k :], partners, weights, partner_table, partner_support
        is_listed = len(partner_support) > 0 and list_evidence(
            ends[: len(rows) + 1], cells, amounts, k, *sources, support_sizes
        )
        if is_listed:
            for x in range(len(rows)):
                sum_rows(rows, x, cell_penalties, cells, amounts, ends[x], ends[x + 1])
        else:
            gather(evidence.reshape(-1, width), *sources, support_sizes)
            filled = count_nonzeros(evidence.ravel()) / evidence.size
            if batch_rows > 1 and filled * DENSE_RATIO > 1:
                np.dot(evidence, cell_penalties, rows)
            else:
                sparse_product(rows, evidence, cell_penalties, cells, amounts)
        priors = prior_penalties[min(first, len(prior_penalties) - 1) :]
        entropy += assign_each(rows, priors, hard, masses)

        # The same product, in whichever way skips the most zeros.
        assigned = count_nonzeros(rows.ravel()) / rows.size
        if is_listed:
            add_listed(counts, ends, cells, amounts, rows, used)
        elif batch_rows > 1 and min(filled, assigned) * 2 * DENSE_RATIO > 1:
            np.dot(evidence.T, rows, batch_counts)
            for cell in range(n_cells):
                for c in range(n_clusters):
                    counts[cell, c] += batch_counts[cell, c]
        elif assigned < 2 * filled:
            add_outer_products(transposed_counts, rows, evidence)
            is_transposed = True
        else:
            add_outer_products(counts, evidence, rows)
    for cell in range(n_cells if is_transposed else 0):
        for c in range(n_clusters):
            counts[cell, c] += transposed_counts[c, cell]
    return entropy
