"""The peers for co-occurrence counts, on our splits, tuned on a tenth of the training set."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.cluster import SpectralCoclustering
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import Events
from pac_core.data.public import Labelled
from pac_core.experiments.density.trial import events_of, train_and_test
from pac_core.experiments.known_groups import agreement, n_groups
from pac_core.experiments.timing import timed
from pac_core.models.density import smoothing
from pac_core.models.density.sequential import Partition

# Every peer's density is mixed with independence, in the share that validates best.
SHARES = (0.0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5)

# Sizes are tried while the non-zeros times the size stay under this.
MOST_WORK = 60_000_000

Probabilities = Callable[[Integers], Floats]
Fitted = tuple[Probabilities, Integers]


def trial(
    data: Labelled, split: int, peers: list[str], sizes: list[int]
) -> Iterator[dict[str, Any]]:
    events, test = train_and_test(data, split)
    fitting, checking = events.split(0.1, split + 1)
    affordable = [
        size for size in sizes if size * len(events.counts) < MOST_WORK and size < min(events.shape)
    ]
    for peer in peers:
        options = []
        for size in [1] if peer == "independence" else affordable or [2]:
            density = PEERS[peer](fitting, size, split)[0]
            options += [
                (log_loss(density, share, fitting, checking), size, share) for share in SHARES
            ]
        _, size, share = min(options)
        (density, _), seconds = timed(partial(PEERS[peer], events, size, split))
        loss = log_loss(density, share, events, test)
        yield {
            "kind": "density",
            "method": peer,
            "log_loss": loss,
            "seconds": seconds,
        }


def clustering(data: Labelled, split: int, peers: list[str]) -> Iterator[dict[str, Any]]:
    if data.classes is None:
        return
    events, size = events_of(data.matrix), n_groups(data.classes)
    for peer in (peer for peer in peers if peer != "independence"):
        (_, labels), seconds = timed(partial(PEERS[peer], events, size, split))
        nmi = agreement(data.classes, labels)
        yield {"kind": "clusters", "method": peer, "nmi": nmi, "seconds": seconds}


def log_loss(density: Probabilities, share: float, train: Events, test: Events) -> float:
    mixed = (1 - share) * density(test.codes) + share * independence(train, 1, 0)[0](test.codes)
    with np.errstate(divide="ignore"):
        return -float(np.average(np.log(mixed), weights=test.counts))


def _blocks(events: Events, rows: Integers, columns: Integers) -> Fitted:
    """Clusters as a density, in the same factor form as ours."""
    (member,) = smoothing.with_priors(
        events, [Partition.of(events, (rows, columns))], smoothing.USUAL_PRIORS
    )
    return lambda codes: np.exp(member.log_density(codes)), rows


def independence(events: Events, size: int, seed: int) -> Fitted:
    return _blocks(events, *(np.zeros(n, int) for n in events.shape))


def _nmf(events: Events, size: int, seed: int) -> Fitted:
    model = NMF(
        size,
        solver="mu",
        beta_loss="kullback-leibler",
        init="nndsvda",
        max_iter=200,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        left = model.fit_transform(events.matrix())
    right = model.components_.T
    left = left / (left.sum(axis=0) @ right.sum(axis=0))
    return lambda codes: (left[codes[:, 0]] * right[codes[:, 1]]).sum(axis=1), (
        left * right.sum(axis=0)
    ).argmax(axis=1)


def on_occupied(events: Events, cluster: Callable[[Any], tuple[Integers, Integers]]) -> Fitted:
    """For tools that refuse empty rows and columns, which join cluster 0."""
    used = [events.marginal(axis) > 0 for axis in (0, 1)]
    labels = [np.zeros(n, int) for n in events.shape]
    labels[0][used[0]], labels[1][used[1]] = cluster(events.matrix()[used[0]][:, used[1]])
    return _blocks(events, *labels)


def _spectral(events: Events, size: int, seed: int) -> Fitted:
    def cluster(matrix: Any) -> tuple[Integers, Integers]:
        model = SpectralCoclustering(size, random_state=seed).fit(matrix)
        return model.row_labels_, model.column_labels_

    return on_occupied(events, cluster)


def _sib(events: Events, size: int, seed: int) -> Fitted:
    from scipy.sparse import csr_matrix
    from sib import SIB  # Part of the optional `peers` extra.

    def cluster(matrix: Any) -> tuple[Integers, Integers]:
        model = SIB(n_clusters=size, random_state=seed, n_jobs=1).fit(
            csr_matrix(matrix.astype(np.int64))
        )
        return model.labels_, np.arange(matrix.shape[1])

    return on_occupied(events, cluster)


PEERS: dict[str, Callable[[Events, int, int], Fitted]] = {
    "independence": independence,
    "KL-NMF": _nmf,
    "SpectralCoclustering": _spectral,
    "sib-clustering": _sib,
}
