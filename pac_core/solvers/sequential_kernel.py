"""The compiled inner loop of Algorithm 6.2."""

import math

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers.compiling import compiled, inlined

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
def shift(
    counts: Floats,
    rises: Floats,
    cells: Integers,
    profile: Floats,
    cluster: int,
    sign: float,
    known: Floats,
) -> None:
    """Add a value's profile to a cluster, or with `sign` -1 take it out."""
    for cell in cells:
        count = counts[cell, cluster] = max(counts[cell, cluster] + sign * profile[cell], 0.0)
        for step in range(READY):
            rises[cell, step, cluster] = n_log_n(count + step + 1, known) - n_log_n(count, known)


@compiled
def reassign(
    starts: Integers,
    partner_cells: Integers,
    weights: Floats,
    order: Integers,
    clusters: Integers,
    counts: Floats,
    price: float,
    known: Floats,
) -> int:
    """Move each value in `order` to its best cluster; return how many moved.

    The events of value x are `starts[x]:starts[x + 1]`, each in a joint cluster of the other axes.
    `counts[partner cell, cluster]` is kept up to date. The score is N I(C1; ..; Cd) less `price`
    times n H(cluster sizes), and only the terms that a move changes are evaluated.
    """
    n_cells, m = counts.shape
    totals, sizes = np.zeros(m), np.zeros(m)
    for cluster in clusters:
        sizes[cluster] += 1
    rises = np.empty((n_cells, READY, m), np.float32)
    profile, cells = np.zeros(n_cells), np.empty(n_cells, np.uint32)
    every_cell = np.arange(n_cells).astype(np.uint32)
    for cluster in range(m):
        shift(counts, rises, every_cell, profile, cluster, 0.0, known)
        for cell in range(n_cells):
            totals[cluster] += counts[cell, cluster]

    ready_gains, gains = np.empty(m, np.float32), np.empty(m)
    moved = 0
    for x in order:
        n_active, total = 0, 0.0
        for i in range(starts[x], starts[x + 1]):
            if profile[partner_cells[i]] == 0:
                cells[n_active] = partner_cells[i]
                n_active += 1
            profile[partner_cells[i]] += weights[i]
            total += weights[i]
        active, old = cells[:n_active], clusters[x]

        ready_gains.fill(0)
        gains.fill(0)
        staying = 0.0
        for cell in active:
            amount = profile[cell]
            staying += n_log_n(counts[cell, old], known) - n_log_n(
                max(counts[cell, old] - amount, 0.0), known
            )
            if amount <= READY and amount == int(amount):
                line = rises[cell, int(amount) - 1]
                for c in range(m):
                    ready_gains[c] += line[c]
            else:
                for c in range(m):
                    gains[c] += n_log_n(counts[cell, c] + amount, known) - n_log_n(
                        counts[cell, c], known
                    )
        totals[old] = max(totals[old] - total, 0.0)
        sizes[old] -= 1
        ready_gains[old], gains[old] = 0, staying + LEAST_GAIN * (1 + n_active)
        new = old
        for c in range(m):
            gains[c] += (
                ready_gains[c] - n_log_n(totals[c] + total, known) + n_log_n(totals[c], known)
            )
            gains[c] += price * (n_log_n(sizes[c] + 1, known) - n_log_n(sizes[c], known))
        for c in range(m):
            if gains[c] > gains[new]:
                new = c
        totals[new] += total
        sizes[new] += 1
        if new != old:
            shift(counts, rises, active, profile, old, -1.0, known)
            shift(counts, rises, active, profile, new, 1.0, known)
            clusters[x] = new
            moved += 1
        for cell in active:
            profile[cell] = 0
    return moved
