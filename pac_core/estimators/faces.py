"""What makes an `IdPredictor` a regressor or a classifier."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from pac_core.arrays import Floats
from pac_core.estimators.base import IdPredictor
from pac_core.estimators.targets import ClassTarget, NumericTarget, Target, as_numbers


class Regressor(RegressorMixin, IdPredictor):
    loss: Any
    predictor: str
    scale: tuple[float, float] | None

    def _checked_targets(self, y: np.ndarray) -> np.ndarray:
        return as_numbers(y, self.scale)

    def _make_target(self, y: np.ndarray) -> Target:
        return NumericTarget.of(y, self.loss, self.predictor, self.scale)


class Classifier(ClassifierMixin, IdPredictor):
    loss: Any
    predictor: str

    @property
    def classes_(self) -> np.ndarray:
        return self.target_.levels

    def predict_proba(self, X: Any) -> Floats:
        """The estimated chance of each of `classes_`.

        Under the zero-one loss, a near tie is settled for the class that `predict` returns.
        """
        codes = self._codes(X)
        chances = self._chances(codes)
        if self.target_.loss_name == "zero_one":
            modes = np.arange(len(codes)), self._distribution(codes).argmax(axis=1)
            chances[modes] = chances.max(axis=1) * (1 + 1e-9)
        return chances / chances.sum(axis=1, keepdims=True)

    def _make_target(self, y: np.ndarray) -> Target:
        return ClassTarget.of(y, self.loss, self.predictor)
