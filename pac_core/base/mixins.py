"""What makes an `IdPredictor` a regressor or a classifier."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from pac_core.base.supervised import IdPredictor
from pac_core.bounds import intervals
from pac_core.bounds.evidence import Evidence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.holdout import Held
from pac_core.core.observations import values_at
from pac_core.core.targets import ClassTarget, NumericTarget, Target, as_numbers


class Regressor(RegressorMixin, IdPredictor):
    loss: Any
    predictor: str | None
    scale: tuple[float, float] | None
    target_: NumericTarget

    # For each held-out sample, how deep its targets lie within their predicted distributions.
    depths_: tuple[Floats, ...]

    def predict_interval(self, X: Any, coverage: float = 0.9, delta: float = 0.05) -> pd.DataFrame:
        """A range for each row's target, in the columns `low` and `high`.

        With probability 1 - delta, at least the share `coverage` of new targets lie in their
        ranges: on average, and not for each id. If too few rows were held out to prove that of
        any narrower range, it is the declared scale, or else infinite.
        """
        codes, target = self._codes(X), self.target_
        if not self.depths_ or self.evidence_ is None:
            raise ValueError(
                "Intervals are calibrated on held-out rows, and this model has none: fit it again "
                "with certify='holdout'."
            )
        tail = min(intervals.certified_tail(part, coverage, delta) for part in self.depths_)
        if tail == intervals.OUTSIDE:
            low, high = (np.full(len(codes), end, float) for end in self.scale or (-np.inf, np.inf))
        else:
            ends = intervals.limits(self._chances(codes), tail, target.smooth)
            low, high = (values_at(target.levels, end) for end in ends)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"low": low, "high": high}, index)

    def _checked_targets(self, y: np.ndarray) -> np.ndarray:
        return as_numbers(y, self.scale)

    def _make_target(self, y: np.ndarray, held_out: bool) -> NumericTarget:
        return NumericTarget.of(y, self.loss, self.predictor, self.scale, held_out)

    def _forget(self) -> None:
        super()._forget()
        self.depths_ = ()

    def _score_held_out(
        self,
        samples: Sequence[Held],
        y: np.ndarray,
        codings: Callable[[Integers], Sequence[Integers]],
        assumptions: tuple[str, ...] = (),
    ) -> Evidence:
        target = self.target_
        for held in samples:
            rows = held.rows[held.one_each(seed=0)]
            places = target.scale.positions(y[rows])
            depths = np.min(
                [intervals.depths(self._chances(c), places, target.smooth) for c in codings(rows)],
                0,
            )
            depths[(y[rows] < target.levels[0]) | (y[rows] > target.levels[-1])] = intervals.OUTSIDE
            self.depths_ += (np.sort(depths),)
        return super()._score_held_out(samples, y, codings, assumptions)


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

    def _make_target(self, y: np.ndarray, held_out: bool) -> Target:
        return ClassTarget.of(y, self.loss, self.predictor)
