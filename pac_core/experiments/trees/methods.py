"""The user's own classifiers beside the trees."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.core.observations import Observations
from pac_core.data.split import Split
from pac_core.experiments.certifying import SetAside
from pac_core.experiments.own_methods import OwnMethod, Settings
from pac_core.experiments.timing import timed

Errors = Callable[[Observations], Floats]


def trial(data: Split, split: int, method: str, spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Its time includes the tuning, as the peers' does."""
    own, aside = OwnMethod(**spec), SetAside(data)

    def fit(rows: Observations, settings: Settings) -> Errors:
        model, encode = own.fit(rows.codes, rows.shape, rows.classes, settings)
        return lambda new: 1.0 * (np.ravel(model.predict(encode(new.codes))) != new.classes)

    fitting, checking = aside.for_tuning()
    errors, seconds = timed(
        lambda: fit(aside.fitting, own.best(lambda chosen: fit(fitting, chosen)(checking).mean())),
        warm_up=lambda: fit(checking, own.candidates()[0]),
    )
    commonest = aside.fitting.outcome_frequencies().argmax()
    yield {
        "task": "classes",
        "method": own.title,
        "seconds": seconds,
        "test_loss": errors(data.test).mean(),
        "evidence": aside.evidence(
            errors, lambda rows: 1.0 * (rows.classes != commonest), 1.0, "zero_one", "mode"
        ),
    }
