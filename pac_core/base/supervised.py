"""What every estimator shares, and what those that predict a target from id columns share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.bounds.certificate import Certificate
from pac_core.bounds.drift import Check, check_losses
from pac_core.bounds.evidence import Evidence, GibbsEvidence, HoldoutEvidence, worst_of
from pac_core.core import holdout, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.targets import Target
from pac_core.core.vocabulary import UNKNOWN, flag_unknown, look_up
from pac_core.runtime.threads import using_threads


class Certified(BaseEstimator):
    """A model with a guarantee, which can be saved."""

    evidence_: Any

    if TYPE_CHECKING:  # `_store` sets the parameters.

        def __getattr__(self, name: str) -> Any: ...

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        """The guarantee on the expected loss of this model's predictions on new data.

        With `gibbs`, it is for a prediction drawn at random instead. Fix `delta` in advance.
        """
        check_is_fitted(self)
        if self.evidence_ is None:
            raise ValueError(self._why_uncertified())
        certificate: Certificate = self.evidence_.certificate(delta, gibbs)
        return certificate

    def save(self, path: str | Path) -> None:
        """Write a model file, which `pac_core.load` reads."""
        from pac_core.io.storage import save  # It imports every estimator.

        check_is_fitted(self)
        save(self, path)

    def _checked(
        self, losses: Floats, unknown: np.ndarray, counts: Floats, groups: Any, delta: float
    ) -> Check:
        """Set the losses of rows that occurred `counts` times against the certificate."""
        bound = math.inf if self.evidence_ is None else self.certificate(delta).bound
        unknown_share = float(np.average(unknown, weights=counts))
        if groups is not None:
            numbers = holdout.group_numbers(groups, len(losses))
            sizes = np.bincount(numbers, counts)
            losses = np.bincount(numbers, counts * losses)[sizes > 0] / sizes[sizes > 0]
            counts = np.ones(len(losses))
        return check_losses(losses, bound, unknown_share, counts)

    def _axis(self, axis: int | str) -> int:
        check_is_fitted(self)
        return self._position(axis)

    def _position(self, axis: int | str) -> int:
        """The position of an id column that is given by name or by position."""
        if isinstance(axis, str) and axis in self.columns_:
            return int(self.columns_.index(axis))
        if isinstance(axis, int | np.integer) and 0 <= axis < len(self.columns_):
            return int(axis)
        raise ValueError(f"There is no id column {axis!r}; the columns are {self.columns_}.")

    def _name(self, axis: int) -> str:
        name = self.columns_[axis]
        if isinstance(name, str):
            return f"column {name}" if name.isdigit() else name
        return ("row", "column")[axis] if len(self.columns_) == 2 else f"axis {axis}"

    def _names(self) -> list[str]:
        return [self._name(axis) for axis in range(len(self.columns_))]

    def _cell_frame(self, cells: np.ndarray) -> pd.DataFrame:
        """A value for each cell, with a row for each cluster of every axis but the last."""
        *leading, last = (f"{name} cluster" for name in self._names())
        index: pd.Index | None = None
        if leading:
            index = pd.MultiIndex.from_product(list(map(range, cells.shape[:-1])), names=leading)
            index = index.get_level_values(0) if len(leading) == 1 else index
        return pd.DataFrame(cells.reshape(-1, cells.shape[-1]), index).rename_axis(columns=last)

    def _check_whole(self) -> None:
        """Raise if the fitted attributes, as read from a file, do not work together."""
        if self.evidence_ is not None:
            self.certificate()

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments under their own names, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _why_uncertified(self) -> str:
        return "This model changed after it was fitted, so it has no certificate; the original has."

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "evidence_")

    def _forget(self) -> None:
        """Drop an earlier fit, so that a failed one cannot leave a mixture of the two."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)


class IdPredictor(Certified, ABC):
    """Predicts a target from columns of ids. An id unseen in training has the code -1."""

    random_state: Any
    certify: str
    holdout_fraction: float | None
    ids_: list[pd.Index]
    target_: Target

    # Whether a blank is an id like any other, rather than a mistake.
    _blank_is_a_value = False

    _certify_choices: tuple[str, ...] = ("auto", "sample", "holdout")

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to a table with one column of ids for each axis, and the targets `y`.

        Without `y`, X is a matrix with missing entries, as in `fit_matrix`. Rows with the same
        value in `groups` are held out together, and the certificate is then about a new group.
        """
        return self._check_and_fit(X, y, groups, self._fit)

    def _check_and_fit(
        self, X: Any, y: Any, groups: Any, fit: Callable[[Sample], Evidence | None]
    ) -> Self:
        self._forget()
        inputs.check_choice("certify", self.certify, self._certify_choices)
        if y is None and inputs.has_gaps(X):
            X, y = inputs.matrix_entries(X)
        table = inputs.checked_table(self, X, fitting=True)
        if not self._blank_is_a_value:
            inputs.refuse_missing(table)
        targets = self._checked_targets(inputs.as_targets(y, len(table)))
        self.columns_ = table.columns.tolist()
        self.n_samples_ = len(table)
        seed = inputs.seed_from(self.random_state)
        sample = Sample.of(table, targets, groups, self.certify, self._fraction(), seed)
        with using_threads(getattr(self, "n_jobs", None)):
            evidence = fit(sample)
        if not sample.split.held and isinstance(evidence, GibbsEvidence):
            evidence = evidence.worth(holdout.independent_share(sample.codes, targets))
        self.evidence_ = evidence
        return self

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        """The guarantee on the expected loss of this model's predictions on new data.

        With `gibbs`, it is for a prediction drawn at random instead. Fix `delta` in advance.
        """
        certificate, refusal = super().certificate(delta, gibbs), self.target_.refusal
        return certificate.withheld(refusal) if refusal else certificate

    def check(self, X: Any, y: Any, *, groups: Any = None, delta: float = 0.05) -> Check:
        """The loss on new data beside the certificate, and whether the data breach it.

        Give `groups` if the fit had them, so that each is weighed as the certificate weighs it.
        """
        codes = self._codes(X, flag=False)
        losses, unknown = self._losses(codes, y), self._has_unknown(codes)
        # Copies of a row are no further evidence of drift.
        share = holdout.independent_share(codes + 1, losses)
        return self._checked(losses, unknown, np.full(len(codes), share), groups, delta)

    def fit_matrix(self, matrix: Any) -> Self:
        """Fit to a matrix's entries: those that are not NaN, or a sparse matrix's stored ones.

        The ids are a DataFrame's index and columns, and otherwise positions.
        """
        return self.fit(*inputs.matrix_entries(matrix))

    def predict(self, X: Any) -> np.ndarray:
        """One prediction for each row of X, in order."""
        return self._predictions(self._codes(X))

    def predict_distribution(self, X: Any) -> pd.DataFrame:
        """The estimated chance of each value of the target, in a column named after it."""
        chances = self._chances(self._codes(X))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(chances, index=index, columns=self.target_.levels)

    def expected_loss(self, X: Any, y: Any, gibbs: bool = False) -> float:
        """The mean loss of `predict` on these data; with `gibbs`, (7.1)."""
        return float(self._losses(self._codes(X, flag=False), y, gibbs).mean())

    def known(self, X: Any) -> pd.DataFrame:
        """For each id in X, whether the model knows it."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._codes(X, flag=False) != UNKNOWN, index, self.columns_)

    def _fit(self, sample: Sample) -> Evidence | None:
        """Set the fitted attributes and return the evidence, unless `fit` itself is replaced."""
        raise NotImplementedError

    @abstractmethod
    def _distribution(self, codes: Integers) -> Floats:
        """The distribution over the target's levels that the Gibbs predictor draws from."""

    @abstractmethod
    def _make_target(self, y: np.ndarray, held_out: bool) -> Target: ...

    def _check_whole(self) -> None:
        super()._check_whole()
        last = np.array([[len(ids) - 1 for ids in self.ids_]])
        distribution = self._distribution(last)
        self.target_.decide(distribution)
        if len(self.columns_) != len(self.ids_) or not np.isclose(distribution.sum(), 1):
            raise ValueError("The model's parts do not agree.")

    def _predictions(self, codes: Integers) -> np.ndarray:
        # A Gibbs prediction must be a fresh draw each time for its guarantee to hold.
        return self.target_.decide(self._deciding(codes), seed=None)

    def _deciding(self, codes: Integers) -> Floats:
        """The distribution that predictions are made from."""
        return self._distribution(codes)

    def _losses(self, codes: Integers, y: Any, gibbs: bool = False) -> Floats:
        y = self._checked_targets(inputs.as_targets(y, len(codes)))
        if gibbs:
            return replace(self.target_, predictor="gibbs").losses_on(y, self._distribution(codes))
        return self.target_.losses_on(y, self._deciding(codes))

    def _has_unknown(self, codes: Integers) -> np.ndarray:
        return (codes == UNKNOWN).any(axis=1)

    def _fraction(self) -> float | None:
        return self.holdout_fraction

    def _chances(self, codes: Integers) -> Floats:
        return self._distribution(codes)

    def _checked_targets(self, y: np.ndarray) -> np.ndarray:
        return y

    def _learn(self, sample: Sample) -> Observations:
        """Set `target_` from the fitting rows alone, and encode them."""
        self.target_ = self._make_target(sample.fitting_y, self._scores(sample))
        self.ids_ = sample.ids
        outcomes = self.target_.outcomes(sample.fitting_y)
        shape = tuple(map(len, sample.fitted))
        return Observations(sample.fitting_codes, outcomes, shape, len(self.target_.levels))

    def _scores(self, sample: Sample) -> bool:
        """Whether the predictor is free of the Gibbs predictor's bound, which limits it."""
        return self.certify == "none" or (
            bool(sample.split.held) and self.certify != "learned_prior"
        )

    def _why_uncertified(self) -> str:
        if self.certify == "none":
            return 'This model was trained on every row; certify="holdout" gives a certificate.'
        return super()._why_uncertified()

    def _score_held_out(
        self,
        samples: Sequence[holdout.Held],
        y: np.ndarray,
        codings: Callable[[Integers], Sequence[Integers]],
        assumptions: tuple[str, ...] = (),
    ) -> Evidence:
        """Evidence from each held-out sample. A row has the worst loss of any of its `codings`."""
        target, parts = self.target_, []
        for held in samples:
            options = codings(held.rows)
            for values, maximum in target.readings(y[held.rows]):
                own, drawn = (
                    np.sort(held.means(np.max([self._losses(c, values, g) for c in options], 0)))
                    for g in (False, True)
                )
                kind = target.loss_name, target.predictor
                constant = float(held.means(target.constant_losses(values)).mean())
                evidence = HoldoutEvidence(
                    *(own, maximum, *kind, constant, assumptions + target.assumptions, held.unit),
                    binomial=kind == ("zero_one", "mode") and held.unit not in ("groups", "pairs"),
                    gibbs_losses=drawn,
                )
                parts.append(evidence)
        return worst_of(parts)

    def _look_up(self, table: pd.DataFrame) -> Integers:
        columns = (column for _, column in table.items())
        return np.stack(list(map(look_up, self.ids_, columns)), axis=1)

    def _codes(self, X: Any, flag: bool = True) -> Integers:
        check_is_fitted(self)
        table = inputs.checked_table(self, X, fitting=False)
        if not self._blank_is_a_value:
            inputs.refuse_missing(table)
        codes = self._look_up(table)
        if flag:
            for axis, (ids, name) in enumerate(zip(self.ids_, self.columns_, strict=True)):
                flag_unknown(ids, table.iloc[:, axis], codes[:, axis], name)
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        tags.input_tags.allow_nan = self._blank_is_a_value
        return tags
