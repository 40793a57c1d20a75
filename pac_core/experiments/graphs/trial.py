"""Graphs: predicting held-out pairs, and agreeing with known groups, beside the peers."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.experiments import completion
from pac_core.experiments.completion import tuned
from pac_core.experiments.graphs.scoring import scores, train_and_test
from pac_core.experiments.timing import timed
from pac_core.models.graph.estimator import GraphClustering

PEERS: dict[str, tuple[completion.Completer, list[Any]]] = {
    "spectral clustering": (completion.spectral, list(product([8, 16, 32, 64], [False, True]))),
    "Louvain": (completion.louvain, list(product([0.5, 1.0, 2.0, 4.0, 8.0], [False, True]))),
    "low-rank factorisation": (
        completion.low_rank,
        # The highest rank is slow, and can only help under a strong ridge.
        [*product([8, 16, 32], [0.3, 1.0, 3.0, 10.0, 30.0]), (64, 10.0)],
    ),
}


def trial(data: Labelled | Divided, split: int, peers: list[str]) -> Iterator[dict[str, Any]]:
    train, test = train_and_test(data, split)
    scale = (0, 1) if 0 <= np.nanmin(train) <= np.nanmax(train) <= 1 else None
    row = partial(scores, data, test)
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
