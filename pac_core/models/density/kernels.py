"""The compiled inner loops: Algorithm 6.2's, and that of `topics.py`."""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined
from pac_core.runtime.vectors import sum_rows

# A move must gain more than this, or rounding could make values swap for ever.
LEAST_GAIN = 1e-4

# For each cell, the change in n ln n from adding 1, 2, ... this many events is kept ready.
READY = 3


@inlined
def n_log_n(count: float, known: Floats) -> float:
    """From the table `known` for small whole numbers."""
    whole = int(count)
    if whole == count and whole < len(known):
        return float(known[np.uint64(whole)])
    return count * math.log(count) if count > 1e-9 else 0.0


@inlined
def rise(count: float, amount: float, known: Floats) -> float:
    return n_log_n(count + amount, known) - n_log_n(count, known)


@inlined
def prepare(
    rises: Floats, terms: Floats, counts: Floats, cell: int, cluster: int, known: Floats
) -> None:
    count = counts[cell, cluster]
    now = terms[cell, cluster] = n_log_n(count, known)
    for step in range(READY):
        rises[cell * READY + step, cluster] = n_log_n(count + step + 1, known) - now


@inlined
def standing(total: float, size: float, price: float, known: Floats) -> float:
    """The part of the gain from joining a cluster that is the same for every value."""
    return n_log_n(total, known) + price * rise(size, 1, known)


@compiled
def reassign(
    starts: Integers,
    partners: Integers,
    partner_cells: Integers,
    weights: Floats,
    order: Integers,
    clusters: Integers,
    counts: Floats,
    price: float,
    known: Floats,
) -> int:
    """Move each value in `order` to its best cluster; return how many moved.

    The events of value x are `starts[x]:starts[x + 1]`. Each has a partner, whose cell is a joint
    cluster of the other axes.
    `counts[partner cell, cluster]` is kept up to date. The score is N I(C1; ..; Cd) less `price`
    times n H(cluster sizes), and only the terms that a move changes are evaluated.
    """
    n_cells, m = counts.shape
    totals, sizes = np.zeros(m), np.zeros(m)
    for cluster in clusters:
        sizes[cluster] += 1
    rises, terms = np.empty((n_cells * READY, m), np.float32), np.empty((n_cells, m))
    for cell in range(n_cells):
        for cluster in range(m):
            prepare(rises, terms, counts, cell, cluster, known)
            totals[cluster] += counts[cell, cluster]
    standings = np.empty(m)
    for cluster in range(m):
        standings[cluster] = standing(totals[cluster], sizes[cluster], price, known)

    profile, ones = np.zeros(n_cells), np.ones(n_cells, np.float32)
    cells, ready_rows = np.empty(n_cells + 1, np.uint32), np.empty(n_cells, np.uint32)
    ready_gains, gains = np.empty((1, m), np.float32), np.empty(m)
    moved = 0
    for x in order:
        n_active, total = 0, 0.0
        for i in range(np.uint64(starts[x]), np.uint64(starts[x + 1])):
            met = cells[n_active] = np.uint32(partner_cells[np.uint32(partners[i])])
            n_active += profile[met] == 0
            profile[met] += weights[i]
            total += weights[i]
        active, old = cells[:n_active], clusters[x]

        gains.fill(0)
        staying, n_ready = 0.0, 0
        for cell in active:
            amount = profile[cell]
            staying += terms[cell, old] - n_log_n(max(counts[cell, old] - amount, 0.0), known)
            if amount <= READY and amount == int(amount):
                ready_rows[n_ready] = cell * READY + int(amount) - 1
                n_ready += 1
            else:
                for c in range(m):
                    gains[c] += n_log_n(counts[cell, c] + amount, known) - terms[cell, c]
        sum_rows(ready_gains, 0, rises, ready_rows, ones, 0, n_ready)
        totals[old] = max(totals[old] - total, 0.0)
        sizes[old] -= 1
        standings[old] = standing(totals[old], sizes[old], price, known)
        ready_gains[0, old], gains[old] = 0, staying + LEAST_GAIN * (1 + n_active)
        for c in range(m):
            gains[c] += ready_gains[0, c] + standings[c] - n_log_n(totals[c] + total, known)
        new, best = old, gains[old]
        for c in range(m):
            if gains[c] > best:
                new, best = c, gains[c]
        totals[new] += total
        sizes[new] += 1
        standings[new] = standing(totals[new], sizes[new], price, known)
        if new != old:
            for cell in active:
                counts[cell, old] = max(counts[cell, old] - profile[cell], 0.0)
                counts[cell, new] += profile[cell]
                prepare(rises, terms, counts, cell, old, known)
                prepare(rises, terms, counts, cell, new, known)
            clusters[x] = new
            moved += 1
        for cell in active:
            profile[cell] = 0
    return moved


@compiled
def move_rows(
    starts: Integers,
    columns: Integers,
    weights: Floats,
    order: Integers,
    clusters: Integers,
    table: Floats,
    padding: float,
    homes: Integers,
    row_homes: Integers,
) -> int:
    """Move each row in `order` to the cluster whose other rows predict it best; count the moves.

    Row x is `starts[x]:starts[x + 1]`, and may only be in a cluster whose home is its own.
    `table[column, cluster]` is kept up to date. No cluster loses its last row, unless it must.
    """
    n_columns, m = table.shape
    logs, totals = np.empty((n_columns, m), np.float32), np.zeros(m)
    empty = math.log(padding)
    for column in range(n_columns):
        for c in range(m):
            count = table[column, c]
            logs[column, c] = np.log(np.float32(count + padding)) if count > 0 else empty
            totals[c] += count
    sizes = np.zeros(m, np.int64)
    for cluster in clusters:
        sizes[cluster] += 1

    scores, moved = np.empty((1, m), np.float32), 0
    for x in order:
        old, start, stop = clusters[x], starts[x], starts[x + 1]
        if sizes[old] == 1 and homes[old] == row_homes[x]:
            continue
        sum_rows(scores, 0, logs, columns, weights, start, stop)
        staying, total = 0.0, 0.0
        for i in range(start, stop):
            rest = max(table[columns[i], old] - weights[i], 0.0)
            staying += weights[i] * np.log(np.float32(rest + padding))
            total += weights[i]
        scores[0, old], totals[old] = staying, max(totals[old] - total, 0.0)
        new, best = old, -np.inf
        for c in range(m):
            if homes[c] == row_homes[x]:
                score = scores[0, c] - total * math.log(totals[c] + total * padding)
                if score > best:
                    new, best = c, score
        totals[new] += total
        if new != old:
            for i in range(start, stop):
                column = columns[i]
                table[column, old] = max(table[column, old] - weights[i], 0.0)
                table[column, new] += weights[i]
                logs[column, old] = np.log(np.float32(table[column, old] + padding))
                logs[column, new] = np.log(np.float32(table[column, new] + padding))
            sizes[old] -= 1
            sizes[new] += 1
            clusters[x] = new
            moved += 1
    return moved
