"""Clusters of users and items that go together, from the strongest components."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers
from pac_core.models.recommender.model import Picks, unit_rows

# The clusters are those of the items that have this share of the picks, or of this many.
PICKED_SHARE, MOST_ITEMS = 0.8, 2000

N_STARTS = 4


def taste_centres(model: Picks, n_clusters: int, seed: int) -> Floats:
    """The directions that most items lie near, the most picked cluster's first."""
    n_items = np.searchsorted(model.counts.cumsum(), PICKED_SHARE * model.counts.sum()) + 1
    n_items = min(max(n_items, 10 * n_clusters), MOST_ITEMS, np.count_nonzero(model.counts))
    points = _directions(model, model.factors[:n_items], n_clusters + 1)
    n_clusters = min(n_clusters, len(np.unique(points.round(2) + 0, axis=0)))
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of an empty cluster.
        starts = [kmeans2(points, n_clusters, minit="++", rng=rng)[0] for _ in range(N_STARTS)]
    centres = max(map(unit_rows, starts), key=lambda start: (points @ start.T).max(axis=1).sum())
    sizes = np.bincount((points @ centres.T).argmax(axis=1), model.counts[:n_items], n_clusters)
    return centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]


def item_tastes(model: Picks, centres: Floats) -> Integers:
    """The cluster of each item, by its code."""
    return _nearest(model, model.factors, centres)[model.places]


def user_tastes(model: Picks, centres: Floats, history: csr_array) -> Integers:
    """The cluster of items that each user picks from most, beyond what everyone does."""
    leading = np.ascontiguousarray(model.factors[:, : centres.shape[1]])
    return _nearest(model, model.inputs(history) @ leading, centres)


def _nearest(model: Picks, vectors: Floats, centres: Floats) -> Integers:
    nearest: Integers = (_directions(model, vectors, centres.shape[1]) @ centres.T).argmax(axis=1)
    return nearest


def _directions(model: Picks, vectors: Floats, n_components: int) -> Floats:
    return unit_rows(vectors[:, :n_components] * np.sqrt(model.weights[:n_components]))
