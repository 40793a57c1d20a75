"""The user's own clusterings of counts, as densities and against known groups."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pac_core.bounds.evidence import HoldoutEvidence, worst_of
from pac_core.core.arrays import Integers
from pac_core.core.events import Events
from pac_core.core.holdout import HeldEvents, split_events
from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.experiments.density import peers
from pac_core.experiments.density.trial import events_of, train_and_test
from pac_core.experiments.known_groups import agreement, n_groups
from pac_core.experiments.own_methods import OwnMethod, Settings
from pac_core.experiments.timing import timed

# The settings by which scikit-learn's estimators take their number of clusters.
SIZES = ("n_clusters", "n_components")


def trial(
    data: Labelled | Divided, split: int, method: str, spec: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    own, (train, test) = OwnMethod(**spec), train_and_test(data, split)
    events, held = split_events(train, None, split, documents=np.arange(0))
    fitting, checking = events.split(0.1, split + 1)
    options = []
    for settings in own.candidates():
        density = _fit(own, fitting, settings)[0]
        # Only with some share of independence is the loss bounded.
        for share in filter(None, peers.SHARES):
            options.append((peers.log_loss(density, share, fitting, checking), share, settings))
    _, share, settings = min(options, key=lambda option: option[0])
    (density, _), seconds = timed(partial(_fit, own, events, settings))
    evidence = [_evidence(density, share, events, part) for part in held]
    yield {
        "kind": "density",
        "method": own.title,
        "log_loss": peers.log_loss(density, share, events, test),
        "seconds": seconds,
        "evidence": worst_of(evidence, held[-1].aside),
    }
    if data.classes is not None:
        model = own.build(settings)
        sizes = {name: n_groups(data.classes) for name in SIZES if hasattr(model, name)}
        sized = settings | dict(list(sizes.items())[:1])
        (_, labels), seconds = timed(partial(_fit, own, events_of(data.matrix), sized))
        nmi = agreement(data.classes, labels)
        yield {"kind": "clusters", "method": own.title, "nmi": nmi, "seconds": seconds}


def _fit(own: OwnMethod, events: Events, settings: Settings) -> peers.Fitted:
    def cluster(matrix: Any) -> tuple[Integers, Integers]:
        rows, columns = own.cluster(matrix, settings)
        return rows, np.arange(matrix.shape[1]) if columns is None else columns

    return peers.on_occupied(events, cluster)


def _evidence(
    density: peers.Probabilities, share: float, events: Events, held: HeldEvents
) -> HoldoutEvidence:
    independent = peers.independence(events, 1, 0)[0]
    rarest = np.array([[events.marginal(axis).argmin() for axis in (0, 1)]])
    own, baseline = (
        -np.log((1 - part) * density(held.events.codes) + part * independent(held.events.codes))
        for part in (share, 1)
    )
    return HoldoutEvidence(
        *(own.clip(0), 1e-6 - float(np.log(share * independent(rarest)[0])), "log", "density"),
        float(np.average(baseline, weights=held.weights)),
        unit=held.units.unit,
        weights=held.weights,
    )
