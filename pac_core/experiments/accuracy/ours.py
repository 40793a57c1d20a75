"""Our entries in the comparison of rating predictors, and a baseline. None is tuned there."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations, values_at
from pac_core.core.vocabulary import UnknownIdWarning
from pac_core.experiments.accuracy.trial import Method, Predictor, as_distribution
from pac_core.models.ensemble.estimator import CoClusterEnsemble
from pac_core.models.grid.estimator import CoClusterRegressor


def _estimator(kind: Any, data: Observations, levels: Floats, **settings: Any) -> Predictor:
    model = kind(certify="none", **settings)  # The protocol holds out the certificate's rows.
    model.fit(data.codes, values_at(levels, data.outcomes))

    def predict(codes: Integers) -> Floats:
        with warnings.catch_warnings(action="ignore", category=UnknownIdWarning):
            probabilities = model.predict_distribution(codes)
        return probabilities.to_numpy() @ as_distribution(probabilities.columns.to_numpy(), levels)

    return predict


def _constant(data: Observations, levels: Floats) -> Predictor:
    frequencies = data.outcome_frequencies()
    return lambda codes: np.tile(frequencies, (len(codes), 1))


_ensemble = partial(_estimator, CoClusterEnsemble)

METHODS = {
    "ensemble": Method("pac-core ensemble", _ensemble),
    "quick_ensemble": Method(
        "pac-core ensemble, quick", partial(_ensemble, n_components=8, n_iter=25)
    ),
    "regressor": Method("pac-core regressor", partial(_estimator, CoClusterRegressor)),
    "constant": Method("Constant", _constant),
}
