"""What every density estimator shares: events in, log probabilities out."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.arrays import Floats, Integers
from pac_core.bounds.density import DensityEvidence
from pac_core.bounds.evidence import HoldoutEvidence
from pac_core.estimators import inputs
from pac_core.estimators.base import Certified
from pac_core.estimators.vocabulary import UNKNOWN, flag_unknown, learn_ids, look_up
from pac_core.solvers.events import Events
from pac_core.solvers.threads import using_threads

CERTIFY = ("auto", "sample", "holdout")

# More held-out events than this would tighten a certificate by very little.
MAX_HELD_OUT = 1_000_000


class Density(Certified, ABC):
    """A distribution over tuples of values, one from each column.

    A column's domain is declared by a matrix's shape or a categorical type. Any other column is
    open: it gets one more code, the last, which stands for all the values not seen in training.
    """

    ids_: list[pd.Index]
    open_: list[bool]

    def fit_events(self, X: Any, counts: Any = None) -> Self:
        """Fit to a table with a row for each event, or for each tuple with its `counts`."""
        self._forget()
        table = inputs.checked_table(self, X, fitting=True)
        columns = [column for _, column in table.items()]
        self.open_ = [not isinstance(column.dtype, pd.CategoricalDtype) for column in columns]
        self.ids_ = [
            learn_ids(column)[1] if is_open else _declared_ids(column)
            for column, is_open in zip(columns, self.open_, strict=True)
        ]
        self.columns_ = table.columns.tolist()
        return self._fit_codes(self._events(table, counts))

    def score_events(self, X: Any) -> Floats:
        """The log probability of each row of a table of events.

        A value that training never saw is scored as the event "some unseen value".
        """
        check_is_fitted(self)
        return self._log_density(self._events(self._event_table(X), None, flag=True).codes)

    def _event_table(self, X: Any) -> pd.DataFrame:
        return inputs.checked_table(self, X, fitting=False)

    @abstractmethod
    def _fit_density(self, events: Events, seed: int) -> DensityEvidence:
        """Set the fitted attributes, and return the evidence for a declared domain."""

    @abstractmethod
    def _log_density(self, codes: Integers) -> Floats: ...

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(len(ids) + is_open for ids, is_open in zip(self.ids_, self.open_, strict=True))

    def _events(self, table: pd.DataFrame, counts: Any, flag: bool = False) -> Events:
        columns = []
        for (name, column), ids, is_open in zip(table.items(), self.ids_, self.open_, strict=True):
            codes = look_up(ids, column)
            if not is_open and (outside := codes == UNKNOWN).any():
                raise ValueError(
                    f"{column[outside].tolist()[0]!r} is not a declared value of column {name!r}."
                )
            if flag:
                flag_unknown(ids, column, codes, name)
            columns.append(np.where(codes == UNKNOWN, len(ids), codes))
        weights = np.ones(len(table)) if counts is None else inputs.as_targets(counts, len(table))
        return Events(np.stack(columns, axis=1), weights.astype(float), self._shape)

    def _fit_codes(self, events: Events) -> Self:
        inputs.check_choice("certify", self.certify, CERTIFY)
        seed = inputs.seed_from(self.random_state)
        events = events.compacted()
        self.n_samples_ = events.total
        holds_out = self.certify == "holdout" or (self.certify == "auto" and any(self.open_))
        held = None
        if holds_out and events.are_counts and events.total > 1:
            fraction = min(
                inputs.check_fraction(self.holdout_fraction), MAX_HELD_OUT / events.total
            )
            events, held = self._without_held_values(
                *events.split(fraction, inputs.holdout_seed(seed))
            )
        with using_threads(getattr(self, "n_jobs", None)):
            evidence = self._fit_density(events, seed)
        if held is not None:
            self.evidence_ = self._score_held_out(held, evidence)
        else:
            # Values read off the sample are no declared domain, which the theorem needs.
            self.evidence_ = evidence if events.are_counts and not any(self.open_) else None
        return self

    def _without_held_values(self, fitting: Events, held: Events) -> tuple[Events, Events]:
        """Forget the values that only held-out events have: the model must not depend on them."""
        fitting_codes, held_codes = fitting.codes.copy(), held.codes.copy()
        for axis in np.flatnonzero(self.open_):
            kept = np.unique(fitting_codes[:, axis])
            recode = np.full(fitting.shape[axis], len(kept))
            recode[kept] = np.arange(len(kept))
            self.ids_[axis] = self.ids_[axis][kept]
            for codes in fitting_codes, held_codes:
                codes[:, axis] = recode[codes[:, axis]]
        return Events(fitting_codes, fitting.counts, self._shape), Events(
            held_codes, held.counts, self._shape
        )

    def _score_held_out(self, held: Events, evidence: DensityEvidence) -> HoldoutEvidence:
        losses = np.repeat(-self._log_density(held.codes), held.counts.astype(int))
        worst = [sum(node.losses.max() for node in member) for member in evidence.members]
        maximum = float(np.mean(worst)) * (1 + 1e-9) + 1e-9
        note = ('A value unseen in training counts as the one event "some unseen value".',)
        return HoldoutEvidence(
            np.sort(losses).clip(0),
            maximum,
            "log",
            "density",
            evidence.uniform_loss,
            note * any(self.open_),
        )

    def _why_uncertified(self) -> str:
        if any(self.open_) and self.certify == "sample":
            return (
                "certify='sample' needs every column's possible values declared in advance, by a "
                "matrix's shape or a categorical type. Otherwise use certify='holdout'."
            )
        return (
            "A certificate needs counts of two or more events, in whole numbers. Weights such as "
            "tf-idf do not say how many events were observed."
        )

    def _check_whole(self) -> None:
        super()._check_whole()
        if not np.isfinite(self._log_density(np.array([self._shape]) - 1)).all():
            raise ValueError("The model's parts do not agree.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "density_estimator"
        return tags


def _declared_ids(column: pd.Series) -> pd.Index:
    ids = column.cat.categories
    return ids.append(pd.Index([np.nan])) if column.hasnans else ids
