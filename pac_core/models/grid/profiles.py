"""Rough positions for each axis's values, from which a descent starts."""

import numpy as np
from scipy.sparse import coo_array

from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import tuple_numbers
from pac_core.core.linear_algebra import randomised_svd
from pac_core.core.observations import Observations, values_at
from pac_core.runtime.threads import in_batches, in_threads

N_DIRECTIONS = 4
K_MEANS_ITERATIONS = 2

# Singular vectors are noisier than means, so they count for less.
DIRECTION_WEIGHT = 0.5

# Observations' worth of pull towards the overall mean.
SHRINKAGE = 3.0

# A rough position needs no more observations than this.
MAX_OBSERVATIONS = 2_000_000


def profiles(data: Observations, loss: Floats, rng: np.random.Generator) -> list[Floats]:
    """For each axis, its values' mean outcomes and the leading singular vectors of the rest."""
    if len(data) > MAX_OBSERVATIONS:
        kept = rng.random(len(data), np.float32) < MAX_OBSERVATIONS / len(data)
        data = data.take(np.flatnonzero(kept))
    signal = np.stack([values_at(line, data.outcomes) for line in _embedding(data, loss)], 1)
    axes, rngs = range(len(data.shape)), rng.spawn(len(data.shape))

    def explain(axis: int) -> tuple[Integers, Floats, Floats]:
        codes = data.codes[:, axis].astype(np.intp)
        means = _means(codes, data.shape[axis], signal)
        return codes, means, means.take(codes, 0)

    columns, means, explained = zip(*in_threads(explain, axes), strict=True)
    signal -= sum(explained)

    def profile(axis: int) -> Floats:
        partners = [*columns[:axis], *columns[axis + 1 :]]
        if len(partners) > 1:  # Some patterns show only against all the other axes at once.
            partners.append(tuple_numbers(np.stack(partners, axis=1)))
        parts = (
            directions(columns[axis], data.shape[axis], other, signal, rngs[axis])
            for other in partners
        )
        return np.hstack([means[axis], *(DIRECTION_WEIGHT * part for part in parts)])

    return list(in_threads(profile, axes))


def directions(
    codes: Integers,
    n_values: int,
    partners: Integers,
    signal: Floats,
    rng: np.random.Generator,
    n_directions: int = N_DIRECTIONS,
) -> Floats:
    """Each value's coordinates, in the signal's units, on the leading singular vectors.

    The matrix has a layer for each column of `signal`, with `signal[i]` at
    (codes[i], partners[i]), scaled down by both ends' degrees.
    """
    degrees = np.bincount(codes, minlength=n_values) + SHRINKAGE
    # The degrees scale the thin factors, which is less work than scaling every entry.
    scales = (degrees**-0.5)[:, None].astype(np.float32)
    partner_scales = ((np.bincount(partners) + SHRINKAGE) ** -0.5)[:, None].astype(np.float32)
    shape, ends = (
        (n_values, len(partner_scales)),
        (codes.astype(np.int32), partners.astype(np.int32)),
    )
    layers = [coo_array((layer.astype(np.float32), ends), shape=shape) for layer in signal.T]
    transposes = [layer.T for layer in layers]

    def transposed_times(basis: Floats) -> Floats:
        parts = ((layer @ (scales * basis)).reshape(shape[1], -1) for layer in transposes)
        return np.vstack([partner_scales * part for part in parts])

    def times(stacked: Floats) -> Floats:
        parts = zip(layers, np.split(stacked, len(layers)), strict=True)
        image = sum(layer @ (partner_scales * part) for layer, part in parts)
        return scales * np.reshape(image, (n_values, -1))

    start = rng.standard_normal((n_values, n_directions + 4), np.float32)
    vectors, strengths = randomised_svd(times, transposed_times, start)
    leading = (vectors * strengths)[:, -n_directions:]
    return leading * np.sqrt(len(codes) / degrees)[:, None]


def k_means(points: Floats, n_clusters: int, rng: np.random.Generator, spread: int = 1) -> Floats:
    """A table that puts each point in its `spread` nearest clusters, after a few of Lloyd's steps.

    scikit-learn's would cost every job a second to import, and a start needs no convergence.
    """
    points = points.astype(np.float32)
    centres = points[rng.choice(len(points), n_clusters, replace=False)]
    table = np.zeros((len(points), n_clusters), np.float32)

    def distances(rows: slice) -> Floats:
        return (centres**2).sum(axis=1) + points[rows] @ (-2 * centres.T)

    def fill(rows: slice) -> None:
        remaining = distances(rows)
        for _ in range(spread):
            nearest = np.arange(len(remaining)), remaining.argmin(axis=1)
            table[rows][nearest], remaining[nearest] = 1 / spread, np.inf

    for _ in range(K_MEANS_ITERATIONS):
        assignments = np.hstack(
            in_batches(lambda rows: distances(rows).argmin(axis=1), *table.shape)
        )
        centres = _means(assignments, n_clusters, points, shrinkage=1e-9).astype(np.float32)
    in_batches(fill, *table.shape)
    return table


def _embedding(data: Observations, loss: Floats) -> Floats:
    """Coordinates for outcomes, from how each changes the loss of every prediction.

    That suits unordered classes as well as ratings.
    """
    frequencies = data.outcome_frequencies()
    centred = (loss - frequencies @ loss) / (loss.max() or 1)
    centred -= centred.mean(axis=1, keepdims=True)
    _, strengths, axes = np.linalg.svd(np.sqrt(frequencies)[:, None] * centred, False)
    return axes[strengths >= 0.7 * strengths[0]][:N_DIRECTIONS] @ centred.T


def _means(codes: Integers, n_values: int, signal: Floats, shrinkage: float = SHRINKAGE) -> Floats:
    sums = np.stack([np.bincount(codes, column, n_values) for column in signal.T], axis=1)
    return sums / (np.bincount(codes, minlength=n_values) + shrinkage)[:, None]
