"""Graphs: predicting held-out pairs, and agreeing with known groups, beside the peers."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import roc_auc_score

from pac_core.core.arrays import Floats
from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.experiments import completion
from pac_core.experiments.completion import hide, squared_error, tuned
from pac_core.experiments.known_groups import agreement
from pac_core.experiments.timing import timed
from pac_core.models.graph.estimator import GraphClustering

PEERS: dict[str, tuple[completion.Completer, list[Any]]] = {
    "spectral clustering": (completion.spectral, list(product([8, 16, 32, 64], [False, True]))),
    "Louvain": (completion.louvain, list(product([1.0, 2.0, 4.0], [False, True]))),
    "low-rank factorisation": (
        completion.low_rank,
        list(product([8, 16, 32], [0.3, 1.0, 3.0, 10.0, 30.0])),
    ),
}


def train_and_test(data: Labelled | Divided, split: int) -> tuple[Floats, Floats]:
    """A fifth of the pairs tests; but if most have a weight, a fifth trains and a tenth tests."""

    def without_loops(matrix: Any) -> Floats:
        dense = matrix.toarray() if issparse(matrix) else matrix
        return np.where(np.eye(len(dense), dtype=bool), np.nan, dense)

    if isinstance(data, Divided):
        return without_loops(data.train), without_loops(data.test)
    matrix = without_loops(data.matrix)
    if (np.isnan(matrix) | np.isin(matrix, (0, 1))).mean() > 0.5:
        return hide(matrix, 0.2, split, symmetric=True)
    train, rest = hide(matrix, 0.8, split, symmetric=True)
    return train, hide(rest, 1 / 8, split, symmetric=True)[1]


def trial(data: Labelled, split: int, peers: list[str]) -> Iterator[dict[str, Any]]:
    train, test = train_and_test(data, split)
    is_links = set(np.unique(test[~np.isnan(test)])) == {0, 1}
    scale = (0, 1) if 0 <= np.nanmin(train) <= np.nanmax(train) <= 1 else None
    known = ~np.isnan(test)

    def row(method: str, full: Floats, seconds: float, labels: Any = None) -> dict[str, Any]:
        scores = {"method": method, "squared_error": squared_error(full, test), "seconds": seconds}
        if is_links:
            scores["auc"] = roc_auc_score(test[known], full[known])
        if data.classes is not None and labels is not None:
            scores["nmi"] = agreement(data.classes, labels)
        return scores

    pairs = np.indices(train.shape).reshape(2, -1).T
    GraphClustering().fit(np.eye(4)[::-1])  # Loads the compiled code before the clock starts.
    for method, certify in [("pac-core", "auto"), ("pac-core, all pairs", "sample")]:
        model = GraphClustering(certify=certify, scale=scale, random_state=split)
        model, seconds = timed(partial(model.fit, train))
        full = model.predict(pairs).reshape(train.shape)
        yield row(method, full, seconds, model.labels_) | {
            "evidence": model.evidence_,
            "clusters": model.n_clusters_,
        }
    for peer in peers:
        complete, settings = PEERS[peer]
        full, labels, seconds = tuned(complete, settings, train, split, symmetric=True)
        yield row(peer, full, seconds, labels)
    yield row("the mean", np.full(train.shape, np.nanmean(train)), np.nan)
