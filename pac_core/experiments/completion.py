"""Peers that fill in a matrix's missing entries, and their tuning on a part of the known ones."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import non_negative_factorization
from sklearn.exceptions import ConvergenceWarning

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import split_positions
from pac_core.experiments.timing import timed

ROUNDS = 30

# From a matrix with NaN and a setting to a full matrix, with node labels if it clusters.
Completer = Callable[[Floats, Any], tuple[Floats, Integers | None]]


def hide(matrix: Floats, fraction: float, seed: int, symmetric: bool) -> tuple[Floats, Floats]:
    """Two matrices with NaN elsewhere: the rest of the known entries, and a random `fraction`."""
    known = np.flatnonzero(np.triu(~np.isnan(matrix), 1) if symmetric else ~np.isnan(matrix))
    parts = []
    for positions in split_positions(len(known), fraction, seed):
        part = np.full(matrix.shape, np.nan)
        part.flat[known[positions]] = matrix.flat[known[positions]]
        parts.append(np.fmax(part, part.T) if symmetric else part)
    return parts[0], parts[1]


def squared_error(predicted: Floats, truth: Floats) -> float:
    return float(np.nanmean((predicted - truth) ** 2))


def tuned(
    complete: Completer, settings: Iterable[Any], train: Floats, seed: int, symmetric: bool
) -> tuple[Floats, Integers | None, float]:
    """The completion under the setting that validates best, its labels, and its fit's time."""
    fitting, checking = hide(train, 0.1, seed + 1, symmetric)
    best = min(settings, key=lambda setting: squared_error(complete(fitting, setting)[0], checking))
    (full, labels), seconds = timed(partial(complete, train, best))
    return full, labels, seconds


def low_rank(matrix: Floats, setting: tuple[int, float]) -> tuple[Floats, None]:
    """Alternating least squares, with a rank and a ridge in units of the entries' spread."""
    rank, ridge = setting
    mean, known = np.nanmean(matrix), (~np.isnan(matrix)).astype(float)
    centred, penalty = np.nan_to_num(matrix - mean), ridge * np.nanstd(matrix) * np.eye(rank)

    def solve(mask: Floats, values: Floats, other: Floats) -> Floats:
        grams = mask @ (other[:, :, None] * other[:, None, :]).reshape(len(other), -1)
        return np.linalg.solve(
            grams.reshape(-1, rank, rank) + penalty, (values @ other)[..., None]
        )[..., 0]

    right: Floats = np.random.default_rng(0).normal(0, 0.1, (matrix.shape[1], rank))
    for _ in range(ROUNDS // 2):
        left = solve(known, centred, right)
        right = solve(known.T, centred.T, left)
    full = np.clip(mean + left @ right.T, np.nanmin(matrix), np.nanmax(matrix))
    return (full + full.T) / 2 if np.array_equal(matrix, matrix.T, equal_nan=True) else full, None


def truncated_svd(matrix: Floats, rank: int) -> tuple[Floats, None]:
    def project(filled: Floats) -> Floats:
        left, strengths, right = np.linalg.svd(filled, full_matrices=False)
        return left[:, :rank] * strengths[:rank] @ right[:rank]

    return _by_imputation(matrix, project), None


def nmf(matrix: Floats, rank: int) -> tuple[Floats, None]:
    factors: list[Any] = [None, None]
    lowest = min(0.0, float(np.nanmin(matrix)))

    def project(filled: Floats) -> Floats:
        start = "nndsvda" if factors[0] is None else "custom"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            factors[:] = non_negative_factorization(
                filled, *factors, rank, init=start, max_iter=20, random_state=0
            )[:2]
        return np.asarray(factors[0] @ factors[1])

    return _by_imputation(matrix - lowest, project) + lowest, None


def spectral(matrix: Floats, setting: tuple[int, bool]) -> tuple[Floats, Integers]:
    n_clusters, affinity = min(setting[0], len(matrix) // 2), _affinity(matrix, setting[1])
    # A weak link between all nodes keeps isolated ones from taking the leading eigenvectors.
    model = SpectralClustering(n_clusters, affinity="precomputed", random_state=0)
    return block_means(matrix, model.fit_predict(affinity + 0.25 * affinity.mean()))


def louvain(matrix: Floats, setting: tuple[float, bool]) -> tuple[Floats, Integers]:
    import networkx  # Slow to import, and most jobs never need it.

    labels = np.zeros(len(matrix), int)
    resolution, graph = setting[0], networkx.from_numpy_array(_affinity(matrix, setting[1]))
    for label, members in enumerate(
        networkx.community.louvain_communities(graph, resolution=resolution, seed=0)
    ):
        labels[list(members)] = label
    return block_means(matrix, labels)


def _affinity(matrix: Floats, impute: bool) -> Floats:
    """These methods know no missing weight: it becomes 0, or where most are, a low-rank guess."""
    missing, matrix = np.isnan(matrix), matrix - min(0.0, float(np.nanmin(matrix)))
    if impute and missing.mean() > 0.5:
        return np.where(missing, low_rank(matrix, (16, 1.0))[0], matrix)
    return np.nan_to_num(matrix)


def block_means(matrix: Floats, labels: Integers) -> tuple[Floats, Integers]:
    members = np.eye(labels.max() + 1)[labels]
    sums, counts = (
        members.T @ part @ members for part in (np.nan_to_num(matrix), ~np.isnan(matrix))
    )
    return ((sums + np.nanmean(matrix)) / (counts + 1))[labels][:, labels], labels


def _by_imputation(matrix: Floats, project: Callable[[Floats], Floats]) -> Floats:
    """Fill the gaps with row means, then in turn project and refill them."""
    known = ~np.isnan(matrix)
    estimate = (np.nansum(matrix, axis=1, keepdims=True) + 1e-9 * np.nanmean(matrix)) / (
        known.sum(axis=1, keepdims=True) + 1e-9
    )
    for _ in range(ROUNDS):
        estimate = project(np.where(known, matrix, estimate))
    return estimate
