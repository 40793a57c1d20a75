"""Co-occurrence counts: our density along size and beta, at its defaults, and as a clustering."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from pac_core.core.events import Events
from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.data.rows import TEST_FRACTION
from pac_core.experiments.known_groups import agreement, n_groups
from pac_core.experiments.timing import timed
from pac_core.models.density import smoothing
from pac_core.models.density.estimator import CoClusterDensity
from pac_core.models.density.sequential import Partition

# A small mixture, with nothing left to choose but its smoothing.
QUICK: dict[str, Any] = {"n_clusters": 128, "beta": np.inf, "n_init": 4}


def events_of(matrix: Any) -> Events:
    entries = coo_array(matrix)
    return Events(
        np.stack(entries.coords, axis=1), entries.data.astype(float), entries.shape
    ).compacted()


def train_and_test(data: Labelled | Divided, split: int) -> tuple[Events, Events]:
    if isinstance(data, Divided):
        return events_of(data.train), events_of(data.test)
    return events_of(data.matrix).split(TEST_FRACTION, split)


def trial(
    data: Labelled, split: int, sizes: list[int], betas: list[float]
) -> Iterator[dict[str, Any]]:
    events, held_out = train_and_test(data, split)
    train, test = events.matrix(), held_out.matrix()
    CoClusterDensity(2, n_init=1).fit(np.eye(3))  # Loads the compiled code before any clock starts.
    for beta in [*betas, np.inf]:
        for size in sizes:
            model = CoClusterDensity(size, beta=beta, n_init=1, certify="sample")
            model.set_params(random_state=split).fit(train)
            partition = Partition.of(events, model.members_[0].partition.clusters)
            bounded = [smoothing.for_bound(events, partition, printed=False)]
            yield {
                "kind": "curve",
                "size": size,
                "beta": beta,
                "log_loss": -model.score(test),
                "printed_bound": smoothing.printed_bound(events, partition),
                "evidence": smoothing.evidence(events, bounded, model.columns_),
            }
    variants: dict[str, dict[str, Any]] = {
        "pac-core": {},
        "pac-core, 4 restarts at 128x128": QUICK,
        "pac-core, all events": {"certify": "sample"},
        "pac-core, beta by the bound": {"beta": "bound", "certify": "sample"},
    }
    for method, parameters in variants.items():
        model, seconds = timed(
            partial(CoClusterDensity(random_state=split, **parameters).fit, train)
        )
        yield {
            "kind": "density",
            "method": method,
            "log_loss": -model.score(test),
            "seconds": seconds,
            "evidence": model.evidence_,
        }


def clustering(data: Labelled, split: int) -> Iterator[dict[str, Any]]:
    """All the counts, with as many document clusters as there are classes."""
    if data.classes is None:
        return
    CoClusterDensity(2, n_init=1).fit(np.eye(3))  # Loads the compiled code before the clock starts.
    k = n_groups(data.classes)
    model = CoClusterDensity((k, None), random_state=split)
    model, seconds = timed(partial(model.fit, data.matrix))
    nmi = agreement(data.classes, model.row_labels_)
    yield {"kind": "clusters", "method": "pac-core", "nmi": nmi, "seconds": seconds}
    if data.words is None or split > 1:
        return
    for cluster, words in model.distinctive_values().items():
        members, top = model.row_labels_ == cluster, data.words[words]
        yield {
            "kind": "words",
            "cluster": f"documents {cluster}",
            "members": int(members.sum()),
            "words": " ".join(top),
        }
    for cluster, words in model.top_values(1).items():
        members = model.column_labels_ == cluster
        yield {
            "kind": "words",
            "cluster": f"words {cluster}",
            "members": int(members.sum()),
            "words": " ".join(data.words[words]),
        }
