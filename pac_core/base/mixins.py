"""What makes a `Supervised` model a regressor or a classifier."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from pac_core.base.description import Description
from pac_core.base.supervised import Scoring, SupervisedHost
from pac_core.bounds import intervals
from pac_core.bounds.evidence import Evidence
from pac_core.core.arrays import Floats
from pac_core.core.observations import values_at
from pac_core.core.sample import Sample
from pac_core.core.targets import ClassTarget, NumericTarget, Target, as_numbers


class NumberMixin(RegressorMixin, SupervisedHost):
    loss: Any
    predictor: str | None
    scale: tuple[float, float] | None
    target_: NumericTarget

    # For each held-out sample, how deep its targets lie within their predicted distributions.
    depths_: tuple[Floats, ...]

    def predict_interval(self, X: Any, coverage: float = 0.9, delta: float = 0.05) -> pd.DataFrame:
        """A range for each row's target.

        With probability at least 1 - delta, at least the share `coverage` of new targets lie in
        their ranges: on average, and not for each id. If too few rows were held out to prove that
        of any narrower range, it is the declared scale, or else infinite.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.
        coverage : float, default=0.9
            The share of new targets to hold, strictly between 0 and 1.
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.

        Returns
        -------
        DataFrame
            The columns `low` and `high`, with a row for each row of X.

        Raises
        ------
        ValueError
            If the model was not certified by hold-out, or came from `fold_in`.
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
            ends = intervals.limits(self._distribution(codes, "estimate"), tail, target.smooth)
            low, high = (values_at(target.levels, end) for end in ends)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"low": low, "high": high}, index)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted regressor in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes any declared `scale`.
        """
        return replace(super().describe(delta), scale=self.scale)

    def _checked_targets(self, y: np.ndarray) -> np.ndarray:
        return as_numbers(y, self.scale)

    def _make_target(self, y: np.ndarray, direct: bool) -> NumericTarget:
        return NumericTarget.of(y, self.loss, self.predictor, self.scale, direct)

    def _forget(self) -> None:
        super()._forget()
        self.depths_ = ()

    def _score_held_out(self, sample: Sample, scoring: Scoring) -> Evidence:
        target, y = self.target_, sample.y
        for held in sample.split.held:
            rows = held.rows[held.one_each(seed=0)]
            places = target.scale.positions(y[rows])
            estimates = (self._distribution(codes, "estimate") for codes in scoring.codings(rows))
            depths = np.min(
                [intervals.depths(part, places, target.smooth) for part in estimates], 0
            )
            depths[(y[rows] < target.levels[0]) | (y[rows] > target.levels[-1])] = intervals.OUTSIDE
            self.depths_ += (np.sort(depths),)
        return super()._score_held_out(sample, scoring)


class ClassMixin(ClassifierMixin, SupervisedHost):
    loss: Any
    predictor: str

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted."""
        return self.target_.levels

    def predict_proba(self, X: Any) -> Floats:
        """The estimated probability of each class.

        Under the zero-one loss, a near tie is settled for the class that `predict` returns.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes_`. Each row sums to 1.
        """
        codes = self._codes(X)
        probabilities = self._distribution(codes, "estimate")
        if self.target_.loss_name == "zero_one":
            modes = np.arange(len(codes)), self._distribution(codes, "predict").argmax(axis=1)
            probabilities[modes] = probabilities.max(axis=1) * (1 + 1e-9)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted classifier in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the classes.
        """
        return replace(super().describe(delta), classes=self.classes_)

    def _checked_targets(self, y: np.ndarray) -> np.ndarray:
        return y

    def _make_target(self, y: np.ndarray, direct: bool) -> Target:
        return ClassTarget.of(y, self.loss, self.predictor)
