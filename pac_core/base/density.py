"""What every density estimator shares: events in, log probabilities out."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.density import DECLARED_DOMAIN, DensityEvidence
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import HoldoutEvidence, worst_of
from pac_core.core import holdout, inputs, repeats
from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import Events
from pac_core.core.holdout import HeldEvents
from pac_core.core.information import total_entropy
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.runtime.threads import using_threads

OPEN_DOMAIN = 'A value that the fit never saw counts as the one event "some unseen value".'

# Made-up events for each value, in the density of independent columns that a model is set beside.
BASELINE_PRIOR = 0.5

# This many values seen just once are the sign of more to come.
FEWEST_SINGLES = 5


class Density(Certified, ABC):
    """A distribution over tuples of values, one from each column.

    A column's domain is declared by a matrix's shape or a categorical type. Any other column is
    open: after the first `n_fitted_` of its ids, the last row of its table is for all others.
    """

    certify: str
    holdout_fraction: float | None
    random_state: Any
    open_: list[bool]
    n_fitted_: list[int]

    def fit_events(self, X: Any, counts: Any = None, *, groups: Any = None) -> Self:
        """Fit to a table of events.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A row for each event, or for each tuple of values. A categorical type declares a
            column's possible values; any other column may have new ones later.
        counts : array-like of shape (n_rows,), default=None
            How often each row occurred. None is once each.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group. Not for `certify="sample"`.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._forget()
        table = inputs.checked_table(self, X, fitting=True)
        columns = [column for _, column in table.items()]
        self.open_ = [not isinstance(column.dtype, pd.CategoricalDtype) for column in columns]
        self.ids_ = [
            Vocabulary.learn(column)[1] if is_open else _declared_ids(column)
            for column, is_open in zip(columns, self.open_, strict=True)
        ]
        self.columns_, self.n_fitted_ = table.columns.tolist(), list(map(len, self.ids_))
        numbers = None if groups is None else holdout.group_numbers(groups, len(table))
        self._fit_codes(self._events(table, counts), numbers)
        return self

    def check(
        self, X: Any, counts: Any = None, *, groups: Any = None, delta: float = 0.05
    ) -> Check:
        """The log loss on new events beside the certificate, and whether they breach it.

        Parameters
        ----------
        X : matrix or table
            New data in the form used to fit, or with `counts` a table of events.
        counts : array-like of shape (n_rows,), default=None
            How often each row of a table occurred.
        groups : array-like of shape (n_rows,), default=None
            Give them if the fit had groups, so that each is weighed as the certificate weighs it.
        delta : float, default=0.05
            The delta of the certificate to compare with.

        Returns
        -------
        Check
            The mean loss, the bound, the share of unknown ids, and whether the bound is breached.
        """
        check_is_fitted(self)
        events = self._new_events(X, counts)
        losses = -self._log_density(events.codes)
        unknown = np.asarray((events.codes >= self.n_fitted_).any(axis=1))
        counts = events.counts / repeats.common_factor(events)
        return self._checked(losses, unknown, counts, groups, delta)

    def score_events(self, X: Any) -> Floats:
        """The log probability of each row of a table of events.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in the fit; for a model of a matrix, a row's id and a column's. A
            value that training never saw is scored as the event "some unseen value".

        Returns
        -------
        ndarray of shape (n_rows,)
            Log probabilities, in nats.

        Raises
        ------
        ValueError
            If a value lies outside its column's declared domain.
        """
        check_is_fitted(self)
        return self._log_density(self._codes(self._event_table(X), warn=True))

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted density in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            Its facts include the number of events and the columns.
        """
        description = super().describe(delta)
        return replace(
            description.with_facts(observations=self.n_samples_, columns=self._names),
            columns=self.columns_,
            ids=self.ids_,
            is_density=True,
            unlisted_are_zero=True,
        )

    def _event_table(self, X: Any) -> pd.DataFrame:
        return inputs.checked_table(self, X, fitting=False)

    def _new_events(self, X: Any, counts: Any) -> Events:
        return self._events(self._event_table(X), counts)

    @abstractmethod
    def _fit_density(self, events: Events, seed: int, documents: Integers) -> DensityEvidence:
        """Set the fitted attributes, and return the evidence for a declared domain.

        The rows `documents` of a matrix may be placed in clusters, but not shape them.
        """

    @abstractmethod
    def _log_density(self, codes: Integers) -> Floats: ...

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(n + is_open for n, is_open in zip(self.n_fitted_, self.open_, strict=True))

    def _codes(self, table: pd.DataFrame, warn: bool = False) -> Integers:
        """An id that the fit never saw is `UNKNOWN`, even if held-out events had it."""
        columns = []
        for axis, (name, column) in enumerate(table.items()):
            is_open = self.open_[axis]
            codes = Vocabulary(self.ids_[axis]).encode(column, warn and is_open, name)
            if not is_open and (outside := codes == UNKNOWN).any():
                raise ValueError(
                    f"{column[outside].tolist()[0]!r} is not a declared value of column {name!r}."
                )
            columns.append(np.where(codes < self.n_fitted_[axis], codes, UNKNOWN))
        return np.stack(columns, axis=1)

    def _events(self, table: pd.DataFrame, counts: Any) -> Events:
        weights = np.ones(len(table)) if counts is None else inputs.as_targets(counts, len(table))
        codes = self._codes(table) % np.array(self._shape, np.int32)
        return Events(codes, weights.astype(float), self._shape)

    def _fit_codes(
        self, listed: Events, groups: Integers | None = None, is_matrix: bool = False
    ) -> Integers:
        """Fit and certify, and return any rows of a matrix that were set aside whole."""
        inputs.check_choice("certify", self.certify, holdout.CERTIFY)
        seed, events = inputs.seed_from(self.random_state), listed.compacted()
        self.n_samples_, factor = events.total, repeats.common_factor(events)
        events = events.with_counts(events.counts / factor)
        # Values read off the sample are no declared domain, which the sample's own bound needs.
        choices = ("holdout",) if any(self.open_) else holdout.CERTIFY
        certify = holdout.resolved(self.certify, events.total, groups, choices)
        fitting, held = events, list[HeldEvents]()
        documents: Integers = np.arange(0)
        if certify == "holdout" and groups is not None:
            fitting, held = holdout.split_event_groups(listed, groups, self.holdout_fraction, seed)
            fitting = fitting.with_counts(fitting.counts / repeats.common_factor(fitting))
        elif certify == "holdout" and events.are_counts and events.total > 1:
            if is_matrix:
                fitting, held, documents = holdout.split_matrix(events, self.holdout_fraction, seed)
            else:
                fitting, held = holdout.split_events(events, self.holdout_fraction, seed, documents)
        if held and not is_matrix:
            fitting, held = self._without_held_values(fitting, held)
        # In a table as small as an example typed by hand, the factor is all that shows a pattern.
        scale = factor if len(events.counts) < repeats.FEW_CELLS else 1
        with using_threads(self.get_params().get("n_jobs")):
            evidence = self._fit_density(
                fitting.with_counts(scale * fitting.counts), seed, documents
            )
        if held:
            parts = [self._score(part, fitting, evidence) for part in held]
            self.evidence_ = worst_of(parts, held[-1].aside)
        elif certify != "none" and events.are_counts and not any(self.open_):
            size = events.total
            if repeats.are_bursty(events):
                size *= size / float(events.counts @ events.counts)
            independent = sum(total_entropy(events.marginal(i)) for i in range(len(self.ids_)))
            self.evidence_ = replace(
                evidence, sample_size=max(1, int(size)), independent_loss=independent / events.total
            )
        else:
            self.evidence_ = None
        return documents

    def _without_held_values(
        self, fitting: Events, held: list[HeldEvents]
    ) -> tuple[Events, list[HeldEvents]]:
        """Move the values that only held-out events have to the end: the fit must not see them."""
        recodings = []
        for axis, ids in enumerate(self.ids_):
            seen = fitting.marginal(axis)[: len(ids)]
            self.open_[axis] |= _was_read_off(seen)
            recodings.append(np.arange(len(ids) + 1))
            if self.open_[axis]:
                order = np.argsort(seen == 0, kind="stable")
                self.ids_[axis], self.n_fitted_[axis] = ids[order], int(np.count_nonzero(seen))
                recodings[axis] = np.minimum(np.argsort(order), self.n_fitted_[axis])

        def recoded(events: Events) -> Events:
            columns = list(map(np.take, recodings, events.codes.T))
            return Events(np.stack(columns, axis=1).astype(np.int32), events.counts, self._shape)

        return recoded(fitting), [replace(part, events=recoded(part.events)) for part in held]

    def _score(
        self, held: HeldEvents, fitting: Events, evidence: DensityEvidence
    ) -> HoldoutEvidence:
        codes, counts, independent = held.events.codes, held.events.counts, 0.0
        for axis, column in enumerate(codes.T):
            seen = fitting.marginal(axis)
            # However many values are empty, they share no more than the rare ones have.
            spare = (np.count_nonzero(seen == 1) + 1) / max(1, int(np.count_nonzero(seen == 0)))
            marginal = np.where(seen > 0, seen + BASELINE_PRIOR, min(BASELINE_PRIOR, spare))
            independent = independent - np.log(marginal / marginal.sum())[column]
        losses = held.units.means(-self._log_density(codes), counts).clip(0)
        baseline = held.units.means(np.asarray(independent), counts)
        order = np.argsort(losses)  # So that a model file does not show the order of the data.
        worst = [sum(node.losses.max() for node in member) for member in evidence.members]
        return HoldoutEvidence(
            losses[order],
            float(np.mean(worst)) * (1 + 1e-9) + 1e-9,
            "log",
            "density",
            float(np.average(baseline, weights=held.weights)),
            (OPEN_DOMAIN,) * any(self.open_) + (DECLARED_DOMAIN,) * (not all(self.open_)),
            held.units.unit,
            weights=None if held.weights is None else held.weights[order],
            uniform_loss=evidence.uniform_loss,
        )

    def _why_uncertified(self) -> str:
        if self.certify == "none":
            return super()._why_uncertified()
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


def _was_read_off(seen: Floats) -> bool:
    """Whether categories with these counts look like `astype("category")` of a longer tail."""
    n_single = np.count_nonzero(seen == 1)
    return bool(n_single >= max(FEWEST_SINGLES, int(np.count_nonzero(seen == 0))))


def _declared_ids(column: pd.Series) -> pd.Index:
    ids = column.cat.categories
    return ids.append(pd.Index([np.nan])) if column.hasnans else ids
