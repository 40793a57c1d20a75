"""Clusters of a count matrix's rows against their known classes, beside sib-clustering."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import load_digits
from sklearn.metrics import normalized_mutual_info_score

from pac_core import CoClusterDensity
from pac_core.data.datasets import load
from pac_core.data.public import Labelled
from pac_core.experiments.timing import timed

SEEDS = {"classic3": 10, "cstr": 20, "digits": 10, "ng20": 1}


def topics(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    from sib import SIB

    CoClusterDensity((2, None)).fit(np.eye(3))  # Loads the compiled code before any clock starts.
    for name in list(SEEDS)[: 3 if quick else None]:
        digits = name == "digits"
        corpus = Labelled(*load_digits(return_X_y=True)) if digits else load(name, data / name)
        assert corpus.classes is not None
        counts, k = csr_matrix(corpus.matrix.astype(np.int64)), len(np.unique(corpus.classes))
        nmi = partial(normalized_mutual_info_score, corpus.classes)
        results = []
        for seed in range(1 if quick else SEEDS[name]):
            models = (
                CoClusterDensity((k, None), random_state=seed),
                SIB(k, random_state=seed, n_jobs=1),
            )
            (ours, our_time), (peer, their_time) = (
                timed(partial(model.fit, counts)) for model in models
            )
            results.append([nmi(ours.row_labels_), nmi(peer.labels_), our_time, their_time])
        our_nmi, their_nmi = np.mean(results, axis=0)[:2]
        our_time, their_time = np.median(results, axis=0)[2:]
        default, seconds = timed(partial(CoClusterDensity().fit, counts))
        yield {
            "data": name,
            "k": k,
            "told k: NMI": our_nmi,
            "sib: NMI": their_nmi,
            "told k (s)": our_time,
            "sib (s)": their_time,
            "default: clusters": default.n_clusters_[0],
            "default: NMI": nmi(default.row_labels_),
            "default cut at k: NMI": nmi(default.clusters(0, n=k)),
            "default (s)": seconds,
        }
