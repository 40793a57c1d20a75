"""The compiled inner loops of the ensemble's sampler.

Tables have a column for each id, so that the work on ids is vectorised.
"""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined
from pac_core.runtime.vectors import weight_of


@compiled
def subtract_and_tally(
    starts: Integers,
    partners: Integers,
    weights: Floats,
    residuals: Floats,
    earlier_labels: Integers,
    changes: Floats,
    assignments: Integers,
    mass: Floats,
    sums: Floats,
) -> None:
    """Take `changes` out of the residuals, then total the weights and the weighted residuals.

    Id x owns the ratings from `starts[x]` to `starts[x + 1]`. A rating's row in `changes` is its
    partner's earlier label, and in `mass` and `sums` its partner's label.
    """
    totals = np.zeros((len(mass), 2), np.float32)
    for x in range(len(starts) - 1):
        for i in range(np.uint64(starts[x]), np.uint64(starts[x + 1])):
            partner, weight = partners[i], weights[i]
            residual = residuals[i] = residuals[i] - changes[earlier_labels[partner], x]
            label = assignments[partner]
            totals[label, 0] += weight
            totals[label, 1] += weight * residual
        for d in range(len(mass)):
            mass[d, x], sums[d, x] = totals[d, 0], totals[d, 1]
            totals[d, 0] = totals[d, 1] = 0


@inlined
def _add(total: Floats, factor: float, values: Floats) -> None:
    for x in range(len(total)):
        total[x] += np.float32(factor) * values[x]


@inlined
def _add_product(total: Floats, factor: float, left: Floats, right: Floats) -> None:
    for x in range(len(total)):
        total[x] += np.float32(factor) * left[x] * right[x]


@inlined
def _add_in_cluster(total: Floats, amount: float, assignments: Integers, cluster: int) -> None:
    for x in range(len(total)):
        total[x] += np.float32(amount) if assignments[x] == np.uint8(cluster) else np.float32(0)


@inlined
def _sum_in_cluster(values: Floats, assignments: Integers, cluster: int) -> float:
    total = np.float32(0)
    for x in range(len(values)):
        value = values[x]
        total += value if assignments[x] == np.uint8(cluster) else np.float32(0)
    return float(total)


@inlined
def _draw_rows(
    probabilities: Floats, uniforms: Floats, rows: Integers, best: Floats, total: Floats
) -> None:
    """Turn each column of logits into probabilities, and draw a row. The last two are scratch."""
    n = len(rows)
    for x in range(n):
        best[x], total[x], rows[x] = -np.inf, 0, 0
    for c in range(len(probabilities)):
        for x in range(n):
            best[x] = max(best[x], probabilities[c, x])
    for c in range(len(probabilities)):
        for x in range(n):
            probabilities[c, x] = weight_of(best[x] - probabilities[c, x])
            total[x] += probabilities[c, x]
    for c in range(len(probabilities)):
        is_last = c + 1 == len(probabilities)
        for x in range(n):
            probabilities[c, x] /= total[x]
            uniforms[x] -= probabilities[c, x]
            rows[x] += np.uint8((uniforms[x] >= 0) & (not is_last))


@compiled
def draw_component(
    joint_mass: Floats,
    joint_sums: Floats,
    changes: Floats,
    own_clusters: Integers,
    cells: Floats,
    cell_precision: float,
    cell_normals: Floats,
    logits: Floats,
    probabilities: Floats,
    assignments: Integers,
    uniforms: Floats,
    deviations: Floats,
    offset_precision: float,
    normals: Floats,
) -> None:
    """Redraw each id's label and its offset's deviation from the prior mean, and then `cells`.

    The first three have a row for each joint label of the partners, which in this component is
    the cluster `own_clusters[row]`. What the scores gain is added to `changes`, and taken out of
    `joint_sums`. The assignments' `probabilities` are written too, and `uniforms` is used up.
    """
    (n_clusters, width), n = cells.shape, len(assignments)
    tables = np.zeros((3 * width + n_clusters + 4, n), np.float32)
    mass, sums, gain = tables[:width], tables[width : 2 * width], tables[2 * width : 3 * width]
    unexplained, precision, total = tables[3 * width : -4], tables[-4], tables[-3]
    for row in range(len(own_clusters)):
        _add(mass[own_clusters[row]], 1, joint_mass[row])
        _add(sums[own_clusters[row]], 1, joint_sums[row])

    def add_scores(sign: float) -> None:
        for d in range(width):
            _add(gain[d], sign, deviations)
            for c in range(n_clusters):
                _add_in_cluster(gain[d], sign * cells[c, d], assignments, c)

    add_scores(-1.0)
    precision.fill(offset_precision)
    for d in range(width):
        _add_product(sums[d], -1, mass[d], gain[d])
        _add(precision, 1, mass[d])
        _add(total, 1, sums[d])

    # Integrating the offset out lets an id move to a cluster whose level differs.
    for c in range(n_clusters):
        fit, left = probabilities[c], unexplained[c]
        fit.fill(0)
        _add(left, 1, total)
        for d in range(width):
            _add(left, -cells[c, d], mass[d])
            _add(fit, cells[c, d], sums[d])
            _add(fit, -cells[c, d] * cells[c, d] / 2, mass[d])
        for x in range(n):
            fit[x] += logits[c, x] + np.float32(0.5) * left[x] * left[x] / precision[x]
    _draw_rows(probabilities, uniforms, assignments, tables[-2], tables[-1])
    for x in range(n):
        noise = normals[x] * np.sqrt(precision[x])
        deviations[x] = (unexplained[assignments[x], x] + noise) / precision[x]

    for d in range(width):
        _add_product(sums[d], -1, mass[d], deviations)
        for c in range(n_clusters):
            certainty = _sum_in_cluster(mass[d], assignments, c) + cell_precision
            noise = cell_normals[c, d] * math.sqrt(certainty)
            cells[c, d] = (_sum_in_cluster(sums[d], assignments, c) + noise) / certainty
    add_scores(1.0)
    for row in range(len(own_clusters)):
        _add(changes[row], 1, gain[own_clusters[row]])
        _add_product(joint_sums[row], -1, joint_mass[row], gain[own_clusters[row]])


@compiled
def interpolate(table: Floats, limit: float, points: Floats) -> Floats:
    """`np.interp` for a table of even steps from -limit to limit, which needs no search."""
    result = np.empty_like(points)
    last, steps = np.float32(len(table) - 2), np.float32((len(table) - 1) / (2 * limit))
    for i in range(len(points)):
        place = max(np.float32(0), min(last, (points[i] + np.float32(limit)) * steps))
        below = np.uint32(place)
        rise = table[below + np.uint32(1)] - table[below]
        result[i] = table[below] + (place - np.float32(below)) * rise
    return result
