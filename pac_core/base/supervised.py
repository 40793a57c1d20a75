"""What the estimators that predict a target from columns of ids share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import Evidence, GibbsEvidence, HoldoutEvidence, worst_of
from pac_core.core import holdout, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.targets import Target
from pac_core.core.vocabulary import UNKNOWN, encode_table
from pac_core.runtime.threads import using_threads

# Rows are decided in parts, so that memory never grows as the rows times the classes.
MOST_PROBABILITIES = 2**22

# What a distribution over the target is for: `predict`, a Gibbs draw, or estimating frequencies.
Use = Literal["predict", "draw", "estimate"]


@dataclass(frozen=True)
class Scoring:
    """What a fit hands over to be certified.

    `codings` gives held-out rows' codes; of several ways to code a row, the worst counts.
    `evidence` is a PAC-Bayesian bound's, for when no row is scored.
    """

    codings: Callable[[Integers], Sequence[Integers]]
    evidence: Callable[[], GibbsEvidence] | None = None
    assumptions: tuple[str, ...] = ()


class Supervised(Certified, ABC):
    """Splits a sample, fits one part and scores the other."""

    random_state: Any
    certify: str
    holdout_fraction: float | None
    target_: Target

    _certify_choices: tuple[str, ...] = holdout.CERTIFY

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to a table and its targets, and certify the result.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A column of ids for each axis, or a tree's features. Without `y`, a matrix of targets: a
            sparse one, or one whose missing entries are NaN.
        y : array-like of shape (n_rows,), default=None
            The targets.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group. Not for `certify="sample"`.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit_and_certify(X, y, groups)

    def fit_matrix(self, matrix: Any) -> Self:
        """Fit to a matrix's entries, as the targets of their rows and columns.

        Parameters
        ----------
        matrix : array-like, DataFrame or sparse matrix
            The entries are those that are not NaN, or a sparse matrix's stored ones. The ids are a
            DataFrame's index and columns, and otherwise positions.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If the matrix has no entries.
        """
        return self.fit(*inputs.matrix_entries(matrix))

    def predict(self, X: Any) -> np.ndarray:
        """One prediction for each row of X, in order.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Numbers or classes. With `predictor="gibbs"`, a fresh random draw at each call.

        Raises
        ------
        ValueError
            If a column holds known ids in another type, such as "1" for 1.
        """
        # A Gibbs prediction must be a fresh draw each time for its guarantee to hold.
        codes = self._codes(X)
        parts = (self._distribution(codes[rows], "predict") for rows in self._parts(len(codes)))
        return np.concatenate([self.target_.decide(part, seed=None) for part in parts])

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The estimated probability of each value of the target.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.

        Returns
        -------
        DataFrame
            A row for each row of X, and a column named after each class or level of the scale.
        """
        probabilities = self._distribution(self._codes(X), "estimate")
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(probabilities, index=index, columns=self.target_.levels)

    def expected_loss(self, X: Any, y: Any, gibbs: bool = False) -> float:
        """The mean loss of `predict` on these data.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`.
        y : array-like of shape (n_rows,)
            The true targets.
        gibbs : bool, default=False
            Whether to take the expected loss of a prediction drawn at random instead, (7.1).

        Returns
        -------
        float
            In the units of the model's own loss.
        """
        return float(self._losses(self._codes(X, warn=False), y, gibbs).mean())

    def known(self, X: Any) -> pd.DataFrame:
        """For each id in X, whether the model knows it.

        A tree counts as known every number and time, and anything in a column that it does not use.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`.

        Returns
        -------
        DataFrame of bool
            Of the same shape as X.
        """
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._codes(X, warn=False) != UNKNOWN, index, self.columns_)

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        """The guarantee on the expected loss of this model's predictions on new data.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.
        gibbs : bool, default=False
            Whether to cover a prediction drawn at random from the model instead.

        Returns
        -------
        Certificate
            The bound, with what it covers and assumes. Without a declared `scale`, it is infinite
            for numeric targets that have one value only, or a very long tail.

        Raises
        ------
        ValueError
            If the model was fitted with `certify="none"`, or came from `fold_in`.
        """
        certificate, refusal = super().certificate(delta, gibbs), self.target_.refusal
        return certificate.withheld(refusal) if refusal else certificate

    def check(self, X: Any, y: Any, *, groups: Any = None, delta: float = 0.05) -> Check:
        """The loss on new data beside the certificate, and whether the data breach it.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`.
        y : array-like of shape (n_rows,)
            The true targets.
        groups : array-like of shape (n_rows,), default=None
            Give them if the fit had groups, so that each is weighed as the certificate weighs it.
        delta : float, default=0.05
            The delta of the certificate to compare with.

        Returns
        -------
        Check
            The mean loss, the bound, the share of unknown ids, and whether the bound is breached.
        """
        codes = self._codes(X, warn=False)
        losses, unknown = self._losses(codes, y), np.asarray((codes == UNKNOWN).any(axis=1))
        # Copies of a row are no further evidence of drift.
        share = holdout.independent_share(codes[:, : len(self.ids_)] + 1, losses)
        return self._checked(losses, unknown, np.full(len(codes), share), groups, delta)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted predictor in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the columns, their ids, the loss's name and the number of observations.
        """
        description = super().describe(delta)
        return replace(
            description,
            columns=self.columns_,
            ids=self.ids_,
            loss=self.target_.loss_name,
            facts={"observations": self.n_samples_, "columns": self._names},
        )

    @abstractmethod
    def _fit(self, sample: Sample, data: Observations) -> Scoring:
        """Set the model's own fitted attributes from `data`, the sample's fitting rows."""

    @abstractmethod
    def _distribution(self, codes: Integers, use: Use) -> Floats:
        """For each row, a distribution over the target's levels."""

    @abstractmethod
    def _make_target(self, y: np.ndarray, direct: bool) -> Target: ...

    @abstractmethod
    def _checked_targets(self, y: np.ndarray) -> np.ndarray: ...

    def _fit_and_certify(self, X: Any, y: Any, groups: Any, **options: Any) -> Self:
        self._forget()
        inputs.check_choice("certify", self.certify, self._certify_choices)
        sample = self._sample(X, y, groups, inputs.seed_from(self.random_state))
        self.target_, self.ids_ = self._make_target(sample.fitting_y, sample.is_direct), sample.ids
        outcomes, shape = self.target_.outcomes(sample.fitting_y), tuple(map(len, sample.fitted))
        data = Observations(sample.fitting_codes, outcomes, shape, len(self.target_.levels))
        evidence: Evidence | None = None
        with using_threads(self.get_params().get("n_jobs")):
            scoring = self._fit(sample, data, **options)
            if sample.certify == "holdout":
                evidence = self._score_held_out(sample, scoring)
            elif sample.certify != "none" and scoring.evidence:
                own = scoring.evidence().worth(sample.independent_share)
                evidence = replace(own, assumptions=scoring.assumptions + own.assumptions)
        self.evidence_ = evidence
        return self

    def _sample(self, X: Any, y: Any, groups: Any, seed: int) -> Sample:
        takes_blanks = self.__sklearn_tags__().input_tags.allow_nan
        if y is None and not takes_blanks and inputs.has_gaps(X):
            X, y = inputs.matrix_entries(X)
        table = self._table(X, fitting=True)
        targets = self._checked_targets(inputs.as_targets(y, len(table)))
        self.columns_, self.n_samples_ = table.columns.tolist(), len(table)
        certify = holdout.resolved(self.certify, len(table), groups, self._certify_choices)
        return Sample.of(table, targets, groups, certify, self.holdout_fraction, seed)

    def _score_held_out(self, sample: Sample, scoring: Scoring) -> Evidence:
        target, parts = self.target_, []
        kind, notes = (target.loss_name, target.predictor), scoring.assumptions + target.assumptions
        for held in sample.split.held:
            options = scoring.codings(held.rows)
            for values, maximum in target.readings(sample.y[held.rows]):
                own, drawn = (
                    np.sort(held.means(np.max([self._losses(c, values, g) for c in options], 0)))
                    for g in (False, True)
                )
                constant = float(held.means(target.constant_losses(values)).mean())
                evidence = HoldoutEvidence(
                    *(own, maximum, *kind, constant, notes, held.unit),
                    binomial=kind == ("zero_one", "mode") and held.unit not in ("groups", "pairs"),
                    gibbs_losses=drawn,
                )
                parts.append(evidence)
        return worst_of(parts)

    def _losses(self, codes: Integers, y: Any, gibbs: bool = False) -> Floats:
        y = self._checked_targets(inputs.as_targets(y, len(codes)))
        target = replace(self.target_, predictor="gibbs") if gibbs else self.target_
        losses = [
            target.losses_on(
                y[rows], self._distribution(codes[rows], "draw" if gibbs else "predict")
            )
            for rows in self._parts(len(y))
        ]
        return np.concatenate(losses)

    def _parts(self, n_rows: int) -> list[slice]:
        step = MOST_PROBABILITIES // len(self.target_.levels)
        return [slice(first, first + step) for first in range(0, max(n_rows, 1), step)]

    def _table(self, X: Any, fitting: bool) -> pd.DataFrame:
        table = inputs.checked_table(self, X, fitting)
        if not self.__sklearn_tags__().input_tags.allow_nan:
            inputs.refuse_missing(table)
        return table

    def _codes(self, X: Any, warn: bool = True) -> Integers:
        check_is_fitted(self)
        table = self._table(X, fitting=False)
        return encode_table(self.ids_, table.set_axis(self.columns_, axis=1), warn)

    def _check_whole(self) -> None:
        super()._check_whole()
        distribution = self._distribution(
            np.array([[len(ids) - 1 for ids in self.ids_]]), "predict"
        )
        self.target_.decide(distribution)
        if len(self.columns_) != len(self.ids_) or not np.isclose(distribution.sum(), 1):
            raise ValueError("The model's parts do not agree.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


# What a mixin may take for granted of the class that it is mixed into. It inherits nothing.
if TYPE_CHECKING:
    SupervisedHost = Supervised
else:
    SupervisedHost = object
