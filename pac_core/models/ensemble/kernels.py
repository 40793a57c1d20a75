"""The compiled inner loops of the ensemble's sampler, each for one block of ids.

Tables have a column for each id, so that the work on ids is vectorised. Id x owns the ratings from
`starts[x]` to `starts[x + 1]`.
"""

import math

import numpy as np
from scipy.special import expit, ndtr, ndtri

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined
from pac_core.runtime.vectors import NEGLIGIBLE_NATS

# Tables of the functions that would otherwise take a fifth of a sweep. Even steps suit the probit
# only away from its tails.
STEPS, SPREAD_LIMIT, LOGIT_LIMIT, TAIL = 2048, 6.0, 17.0, 0.01
_EVEN = np.linspace(-1, 1, STEPS + 1)
NORMAL_CDF = ndtr(SPREAD_LIMIT * _EVEN).astype(np.float32)
PROBIT = ndtri(0.5 + (0.5 - TAIL) * _EVEN).astype(np.float32)
PROBIT_OF_LOGIT = ndtri(expit(LOGIT_LIMIT * _EVEN)).astype(np.float32)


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
def _weight_of(gap: np.float32) -> np.float32:
    """exp(-gap) to four digits, or 0 if that is negligible. A call of `exp` is not vectorised."""
    one, t = np.float32(1), gap * np.float32(-1 / 64)
    weight = one + t * (
        one + t * (np.float32(1 / 2) + t * (np.float32(1 / 6) + t / np.float32(24)))
    )
    for _ in range(6):
        weight *= weight
    return weight if gap < np.float32(NEGLIGIBLE_NATS) else np.float32(0)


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
            probabilities[c, x] = _weight_of(best[x] - probabilities[c, x])
            total[x] += probabilities[c, x]
    for c in range(len(probabilities)):
        is_last = c + 1 == len(probabilities)
        for x in range(n):
            probabilities[c, x] /= total[x]
            uniforms[x] -= probabilities[c, x]
            rows[x] += np.uint8((uniforms[x] >= 0) & (not is_last))


@inlined
def _add_cells(gain: Floats, sign: float, cells: Floats, assignments: Integers) -> None:
    for d in range(len(gain)):
        for c in range(len(cells)):
            _add_in_cluster(gain[d], sign * cells[c, d], assignments, c)


@compiled
def subtract_and_tally(
    starts: Integers,
    partners: Integers,
    weights: Floats,
    residuals: Floats,
    tallies: Floats,
    assignments: Integers,
    cell_changes: Floats,
    earlier_labels: Integers,
    labels: Integers,
) -> None:
    """Bring the residuals up to date, then total the weights and the weighted residuals.

    `tallies` holds those totals and what the scores have gained since, with a row for each of the
    partners' labels. To that gain come the `cell_changes` of the component last drawn, which has
    these `assignments`, and the lowest digit of `earlier_labels`.
    """
    mass, sums, changes = tallies[0], tallies[1], tallies[2]
    width = cell_changes.shape[1]
    gain = np.zeros((width, len(assignments)), np.float32)
    _add_cells(gain, 1.0, cell_changes, assignments)
    for row in range(len(changes)):
        _add(changes[row], 1, gain[row % width])
    totals = np.zeros((len(mass), 2), np.float32)
    for x in range(len(starts) - 1):
        for i in range(np.uint64(starts[x]), np.uint64(starts[x + 1])):
            partner, weight = partners[i], weights[i]
            residual = residuals[i] = residuals[i] - changes[earlier_labels[partner], x]
            label = labels[partner]
            totals[label, 0] += weight
            totals[label, 1] += weight * residual
        for d in range(len(mass)):
            mass[d, x], sums[d, x] = totals[d, 0], totals[d, 1]
            totals[d, 0] = totals[d, 1] = 0
    changes.fill(0)


@compiled
def draw_clusters(
    tallies: Floats,
    group: Integers,
    cells: Floats,
    logits: Floats,
    memberships: Floats,
    assignments: Integers,
    uniforms: Floats,
    deviations: Floats,
    offset_precision: float,
    normals: Floats,
) -> Floats:
    """In each component of `group`, redraw each id's cluster and its offset's deviation together.

    A row of `tallies` has a digit for the partners' cluster in each. `memberships` are written, and
    `uniforms` used up. Returns the total weight and weighted residual in each cell of the last.
    """
    joint_mass, joint_sums, changes = tallies[0], tallies[1], tallies[2]
    n_clusters, width, n = cells.shape[1], cells.shape[2], len(deviations)
    tables = np.empty((3 * width + n_clusters + 4, n), np.float32)
    mass, sums, gain = tables[:width], tables[width : 2 * width], tables[2 * width : 3 * width]
    unexplained, precision, total = tables[3 * width : -4], tables[-4], tables[-3]
    for place, k in enumerate(group):
        digit, own, values = width ** (len(group) - 1 - place), assignments[k], cells[k]
        tables.fill(0)
        for row in range(len(changes)):
            _add(mass[row // digit % width], 1, joint_mass[row])
            _add(sums[row // digit % width], 1, joint_sums[row])
        _add_cells(gain, -1.0, values, own)
        precision.fill(offset_precision)
        for d in range(width):
            _add(gain[d], -1, deviations)
            _add_product(sums[d], -1, mass[d], gain[d])
            _add(precision, 1, mass[d])
            _add(total, 1, sums[d])

        # Integrating the offset out lets an id move to a cluster whose level differs.
        for c in range(n_clusters):
            fit, left, prior = memberships[k, c], unexplained[c], logits[k, c]
            fit.fill(0)
            _add(left, 1, total)
            for d in range(width):
                _add(left, -values[c, d], mass[d])
                _add(fit, values[c, d], sums[d])
                _add(fit, -values[c, d] * values[c, d] / 2, mass[d])
            for x in range(n):
                fit[x] += prior[x] + np.float32(0.5) * left[x] * left[x] / precision[x]
        _draw_rows(memberships[k], uniforms[place], own, tables[-2], tables[-1])
        # The components may share their normals, as only the last one's offsets are ever used.
        for x in range(n):
            noise = normals[x] * np.sqrt(precision[x])
            deviations[x] = (unexplained[own[x], x] + noise) / precision[x]

        _add_cells(gain, 1.0, values, own)
        for d in range(width):
            _add(gain[d], 1, deviations)
        for row in range(len(changes)):
            _add(changes[row], 1, gain[row // digit % width])
            _add_product(joint_sums[row], -1, joint_mass[row], gain[row // digit % width])

    evidence = np.empty((2, n_clusters, width))
    for d in range(width):
        _add_product(sums[d], -1, mass[d], deviations)
        for c in range(n_clusters):
            evidence[0, c, d] = _sum_in_cluster(mass[d], assignments[group[-1]], c)
            evidence[1, c, d] = _sum_in_cluster(sums[d], assignments[group[-1]], c)
    return evidence


@compiled
def draw_precisions(
    starts: Integers,
    partners: Integers,
    weights: Floats,
    residuals: Floats,
    partner_precisions: Floats,
    prior_ratings: float,
    precisions: Floats,
) -> None:
    """Turn chi-square draws in `precisions` into the ids' own, and write each rating's weight."""
    for x in range(len(precisions)):
        total, first, last = np.float32(0), np.uint64(starts[x]), np.uint64(starts[x + 1])
        for i in range(first, last):
            weight = weights[i] = partner_precisions[partners[i]]
            total += weight * residuals[i] * residuals[i]
        precision = precisions[x] = np.float32(precisions[x] / (prior_ratings + total))
        for i in range(first, last):
            weights[i] *= precision


@compiled
def draw_factors(
    starts: Integers,
    partners: Integers,
    weights: Floats,
    residuals: Floats,
    partner_factors: Floats,
    prior_means: Floats,
    prior_precisions: Floats,
    normals: Floats,
    factors: Floats,
) -> None:
    """Redraw each id's factors one after another. These tables have a row for each id."""
    rank = factors.shape[1]
    scratch = np.empty(rank * (np.diff(starts).max() + 32), np.float32)
    for x in range(len(factors)):
        rows = slice(starts[x], starts[x + 1])
        own, left = weights[rows], residuals[rows]
        # Rows an odd number of cache lines apart do not evict one another.
        stride = (len(own) // 16 + 1 | 1) * 16
        table = scratch[: rank * stride].reshape(rank, stride)
        for i, partner in enumerate(partners[rows]):
            for j in range(rank):
                table[j, i] = partner_factors[partner, j]
        for j in range(rank):
            certainty = prior_precisions[j]
            pull = certainty * (prior_means[x, j] - factors[x, j])
            for i in range(len(own)):
                certainty += own[i] * table[j, i] * table[j, i]
                pull += own[i] * table[j, i] * left[i]
            step = (pull + normals[x, j] * np.sqrt(certainty)) / certainty
            factors[x, j] += step
            for i in range(len(own)):
                left[i] -= step * table[j, i]


@compiled
def exchange(residuals: Floats, shared: Floats, slots: Integers, is_sending: bool) -> None:
    """Copy the residuals to their `slots` in `shared`, or from them."""
    for i in range(len(slots)):
        if is_sending:
            shared[slots[i]] = residuals[i]
        else:
            residuals[i] = shared[slots[i]]


@inlined
def _look_up(table: Floats, limit: float, point: np.float32) -> np.float32:
    """`np.interp` in a table from -limit to limit, whose even steps need no search."""
    place = (point + np.float32(limit)) * np.float32(STEPS / (2 * limit))
    place = max(np.float32(0), min(np.float32(STEPS - 0.001), place))
    below = np.uint32(place)
    rise = table[below + np.uint32(1)] - table[below]
    return np.float32(table[below] + (place - np.float32(below)) * rise)


@compiled
def draw_noise(
    noisy: Floats, residuals: Floats, weights: Floats, lows: Floats, highs: Floats, uniforms: Floats
) -> None:
    """Redraw each noisy score between its limits, and its residual with it.

    Beyond five spreads from its mean, a draw is the nearer limit. `uniforms` is used up.
    """
    for i in range(len(noisy)):
        mean, sharpness = noisy[i] - residuals[i], np.sqrt(weights[i])
        first = _look_up(NORMAL_CDF, SPREAD_LIMIT, (lows[i] - mean) * sharpness)
        last = _look_up(NORMAL_CDF, SPREAD_LIMIT, (highs[i] - mean) * sharpness)
        uniforms[i] = first + (last - first) * uniforms[i]
    for i in range(len(noisy)):
        centred = uniforms[i] - np.float32(0.5)
        if abs(centred) < np.float32(0.5 - TAIL):
            uniforms[i] = _look_up(PROBIT, 0.5 - TAIL, centred)
        else:
            share = min(max(float(uniforms[i]), 1e-7), 1 - 1e-7)
            logit = np.float32(math.log(share / (1 - share)))
            uniforms[i] = _look_up(PROBIT_OF_LOGIT, LOGIT_LIMIT, logit)
    for i in range(len(noisy)):
        mean = noisy[i] - residuals[i]
        draw = min(max(mean + uniforms[i] / np.sqrt(weights[i]), lows[i]), highs[i])
        noisy[i], residuals[i] = draw, draw - mean
