"""The user's own estimators in the comparison of rating predictors."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations, values_at
from pac_core.data.split import Split
from pac_core.experiments.accuracy.trial import (
    Method,
    Predictor,
    as_distribution,
    best_settings,
    scored,
    validated,
)
from pac_core.experiments.own_methods import OwnMethod, predicts_classes


def trial(data: Split, split: int, method: str, spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Tuned on each split, so that no held-out row has had a say."""
    own = OwnMethod(**spec)
    chosen = Method(own.title, partial(_fit, own), own.grid)
    yield scored(chosen, data, best_settings(list(validated(chosen, data))))


def _fit(own: OwnMethod, data: Observations, levels: Floats, /, **settings: Any) -> Predictor:
    """A classifier learns the levels as classes."""
    is_classifier = predicts_classes(own.build(settings))
    y = data.outcomes.round().astype(int) if is_classifier else values_at(levels, data.outcomes)
    model, encode = own.fit(data.codes, data.shape, y, settings)

    def predict(codes: Integers) -> Floats:
        if is_classifier and hasattr(model, "predict_proba"):
            return (
                np.asarray(model.predict_proba(encode(codes))) @ np.eye(len(levels))[model.classes_]
            )
        predicted = np.ravel(model.predict(encode(codes)))
        if not np.isfinite(predicted).all():
            raise ValueError(f"{own.title} predicts values that are not finite.")
        return as_distribution(levels[predicted] if is_classifier else predicted, levels)

    return predict
