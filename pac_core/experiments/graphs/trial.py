"""Graphs: predicting held-out pairs, and agreeing with known groups, beside the peers."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score, roc_auc_score

from pac_core.core.arrays import Floats
from pac_core.data.public import Labelled
from pac_core.experiments import completion
from pac_core.experiments.completion import hide, squared_error, tuned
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


def trial(data: Labelled, split: int, peers: list[str]) -> Iterator[dict[str, Any]]:
    """Measured weights train on 20% of pairs and test on 10%; links use 80% and 20%."""
    matrix = np.where(np.eye(len(data.matrix), dtype=bool), np.nan, data.matrix)
    is_links = bool(np.isin(data.matrix, (0, 1)).all())
    train, test = hide(matrix, 0.2 if is_links else 0.8, split, symmetric=True)
    if not is_links:
        test = hide(test, 1 / 8, split, symmetric=True)[1]
    known = ~np.isnan(test)

    def row(method: str, full: Floats, seconds: float, labels: Any = None) -> dict[str, Any]:
        scores = {"method": method, "squared_error": squared_error(full, test), "seconds": seconds}
        if is_links:
            scores["auc"] = roc_auc_score(test[known], full[known])
        if data.classes is not None and labels is not None:
            scores["nmi"] = normalized_mutual_info_score(data.classes, labels)
        return scores

    pairs = np.indices(matrix.shape).reshape(2, -1).T
    GraphClustering().fit(train[:20, :20])  # Loads the compiled code before the clock starts.
    for method, certify in [("pac-core", "auto"), ("pac-core, all pairs", "sample")]:
        model = GraphClustering(certify=certify, scale=(0, 1), random_state=split)
        model, seconds = timed(partial(model.fit, train))
        full = model.predict(pairs).reshape(matrix.shape)
        yield row(method, full, seconds, model.labels_) | {
            "evidence": model.evidence_,
            "clusters": model.n_clusters_,
        }
    for peer in peers:
        complete, settings = PEERS[peer]
        full, labels, seconds = tuned(complete, settings, train, split, symmetric=True)
        yield row(peer, full, seconds, labels)
    yield row("the mean", np.full(matrix.shape, np.nanmean(train)), np.nan)
