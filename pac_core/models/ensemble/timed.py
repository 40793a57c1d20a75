"""The methods of a model whose predictions can be given times."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.folding import FoldInMixin
from pac_core.base.mixins import NumberMixin
from pac_core.base.supervised import Scoring
from pac_core.bounds.certificate import Certificate, round_up
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import Evidence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import read_times
from pac_core.core.sample import Sample
from pac_core.models.ensemble.times import Timeline

WITH_TIMES = (
    "It is for predictions that are given their times, which fall among the training times: it "
    "does not cover a forecast."
)


@dataclass(frozen=True)
class TimedScoring(Scoring):
    times: Floats | None = None


class TimedMixin(FoldInMixin, NumberMixin):
    """Each method runs as it would without times, on the shallow copy that `_at` makes.

    That copy holds the `_times` as given, and its codes have a last column of places in their
    `_moments`, which are numbers.
    """

    timeline_: Timeline | None

    # The `evidence_` and the `depths_` of predictions without times, if the fit had them.
    untimed_: tuple[Evidence, tuple[Floats, ...]] | None

    _times: Any = None
    _moments: Floats

    def predict(self, X: Any, *, time: Any = None) -> np.ndarray:
        """One prediction for each row of X, in order.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. A row without one is predicted without.

        Returns
        -------
        ndarray of shape (n_rows,)
            With `predictor="gibbs"`, a fresh random draw at each call.

        Raises
        ------
        ValueError
            If a column holds known ids in another type, or the fit had no such times.
        """
        return super(TimedMixin, self._at(time)).predict(X)

    def predict_distribution(self, X: Any, *, time: Any = None) -> pd.DataFrame:
        """The estimated probability of each value of the target.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. A row without one is predicted without.

        Returns
        -------
        DataFrame
            A row for each row of X, and a column named after each level of the scale.
        """
        return super(TimedMixin, self._at(time)).predict_distribution(X)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, delta: float = 0.05, *, time: Any = None
    ) -> pd.DataFrame:
        """A range for each row's target.

        With probability at least 1 - delta, at least the share `coverage` of new targets lie in
        their ranges: on average, and not for each id. Ranges with times and without are calibrated
        apart.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.
        coverage : float, default=0.9
            The share of new targets to hold, strictly between 0 and 1.
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. A row without one is predicted without.

        Returns
        -------
        DataFrame
            The columns `low` and `high`, with a row for each row of X.

        Raises
        ------
        ValueError
            If the model was not certified by hold-out, or came from `fold_in`.
        """
        return super(TimedMixin, self._at(time)).predict_interval(X, coverage, delta)

    def expected_loss(self, X: Any, y: Any, gibbs: bool = False, *, time: Any = None) -> float:
        """The mean loss of `predict` on these data.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`.
        y : array-like of shape (n_rows,)
            The true targets.
        gibbs : bool, default=False
            Whether to take the expected loss of a prediction drawn at random instead, (7.1).
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. A row without one is predicted without.

        Returns
        -------
        float
            In the units of the model's own loss.
        """
        return super(TimedMixin, self._at(time)).expected_loss(X, y, gibbs)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, time: Any = None) -> float:
        """The coefficient of determination of `predict` on these data.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`.
        y : array-like of shape (n_rows,)
            The true targets.
        sample_weight : array-like of shape (n_rows,), default=None
            The rows' weights.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. A row without one is predicted without.

        Returns
        -------
        float
            1 for perfect predictions, and 0 for the targets' mean.
        """
        return float(super(TimedMixin, self._at(time)).score(X, y, sample_weight))

    def check(
        self, X: Any, y: Any, *, groups: Any = None, delta: float = 0.05, time: Any = None
    ) -> Check:
        """The loss on new data beside the certificate, and whether the data breach it.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`.
        y : array-like of shape (n_rows,)
            The true targets.
        groups : array-like of shape (n_rows,), default=None
            Give them if the fit had groups, so that each is weighed as the certificate weighs it.
        delta : float, default=0.05
            The delta of the certificate to compare with.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`. Without them, the bound is that of
            `certificate(time=False)`.

        Returns
        -------
        Check
            The mean loss, the bound, the share of unknown ids, and whether the bound is breached.
        """
        return super(TimedMixin, self._at(time)).check(X, y, groups=groups, delta=delta)

    def certificate(
        self, delta: float = 0.05, gibbs: bool = False, *, time: bool = True
    ) -> Certificate:
        """The guarantee on the expected loss of this model's predictions on new data.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.
        gibbs : bool, default=False
            Whether to cover a prediction drawn at random from the model instead.
        time : bool, default=True
            For a model fitted with times, whether to cover predictions that are given theirs.

        Returns
        -------
        Certificate
            The bound, with what it covers and assumes. Without a declared `scale`, it is infinite
            for targets that have one value only, or a very long tail.

        Raises
        ------
        ValueError
            If the model was fitted with `certify="none"`, or came from `fold_in`.
        """
        untimed = super(TimedMixin, self._at(None)).certificate(delta, gibbs)
        if not time or self.untimed_ is None:
            return untimed
        timed = super().certificate(delta, gibbs)
        aside = f"Without times the bound is {round_up(untimed.bound)}, at a delta of its own."
        return timed if timed.refusal else timed.assuming(aside)

    def fold_in(self, X: Any, y: Any, *, time: Any = None) -> Self:
        """A copy that has also learnt from some new rows, with no refit.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            The same columns as in `fit`, with known ids or new ones. A row that the model already
            has would count twice.
        y : array-like of shape (n_rows,)
            The targets.
        time : array-like of shape (n_rows,), default=None
            Each row's time, of the kind given to `fit`.

        Returns
        -------
        estimator
            Its `ids_` end with the new ones, and it has no certificate. The original is unchanged.
        """
        model = super(TimedMixin, self._at(time)).fold_in(X, y)
        model.untimed_ = model._times = None
        model._moments = np.empty(0)
        return model

    def _at(self, time: Any) -> Self:
        check_is_fitted(self)
        if time is None and (self.untimed_ is None or self._times is not None):
            return self
        if self.timeline_ is None:
            raise ValueError("This model was fitted without times; give them to `fit` too.")
        view = copy.copy(self)
        if time is None and self.untimed_:
            (view.evidence_, view.depths_), view.untimed_ = self.untimed_, None
        view._times = time
        return view

    def _codes(self, X: Any, warn: bool = True) -> Integers:
        codes = super()._codes(X, warn)
        if self._times is None or self.timeline_ is None:
            return codes
        self._moments, kind = read_times(self._times, len(codes))
        if kind != self.timeline_.kind and not np.isnan(self._moments).all():
            fitted = "dates" if self.timeline_.kind == "time" else "numbers"
            raise ValueError(f"The times given to `fit` were {fitted}, so these must be too.")
        return np.column_stack([codes, np.arange(len(codes))])

    def _score_held_out(self, sample: Sample, scoring: Scoring) -> Evidence:
        evidence = super()._score_held_out(sample, scoring)
        if not isinstance(scoring, TimedScoring) or scoring.times is None:
            return evidence
        view = copy.copy(self)
        view._moments, view.depths_ = scoring.times, ()
        timed = replace(
            scoring,
            codings=lambda rows: [np.column_stack([c, rows]) for c in scoring.codings(rows)],
            assumptions=(WITH_TIMES, *scoring.assumptions),
        )
        with_times = super(TimedMixin, view)._score_held_out(sample, timed)
        self.untimed_, self.depths_ = (evidence, self.depths_), view.depths_
        return with_times
