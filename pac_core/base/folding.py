"""Adding to a fitted rating model with no refit."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.supervised import SupervisedHost
from pac_core.core import roles
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.inputs import as_table, as_targets
from pac_core.core.vocabulary import UNKNOWN, Vocabulary


class FoldInMixin(SupervisedHost):
    """For a recommender that can learn from new rows without its old ones."""

    def fold_in(self, X: Any, y: Any) -> Self:
        """A copy that has also learnt from some new rows, with no refit.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`, with known ids or new ones. A row that the model already
            has would count twice.
        y : array-like of shape (n_rows,)
            The targets.

        Returns
        -------
        estimator
            Its `ids_` end with the new ones, and it has no certificate. The original is unchanged.
        """
        codes = self._codes(X, warn=False)
        y = self._checked_targets(as_targets(y, len(codes)))
        model = copy.copy(self)
        places: list[Integers] = []
        model.ids_, model.evidence_ = list(self.ids_), None
        for axis, (_, column) in enumerate(as_table(X).items()):
            Vocabulary(self.ids_[axis]).refuse_other_type(column.rename(self.columns_[axis]))
            if (is_new := codes[:, axis] == UNKNOWN).any():
                model.ids_[axis] = Vocabulary(self.ids_[axis]).extended(column[is_new])
                codes[is_new, axis] = Vocabulary(model.ids_[axis]).encode(column[is_new])
            places.append(np.arange(len(model.ids_[axis]) + 1))
            places[axis][len(self.ids_[axis]) :] = UNKNOWN
        model.n_samples_ += len(codes)
        model._add_rows(codes, self.target_.outcomes(y), places)
        model._add_pairs(codes, y)
        return model

    def assign(self, ratings: Mapping[Any, float] | pd.Series, **which: int) -> pd.Series:
        """A new user's memberships, from their ratings, with no refit.

        Parameters
        ----------
        ratings : mapping or Series
            The user's rating of each item, by the item's id.
        **which : int
            Passed to `memberships`: an ensemble's `component`.

        Returns
        -------
        Series
            The user's probability of each cluster.

        Raises
        ------
        ValueError
            If there is no rating, or unless the model has two id columns.
        """
        ratings = pd.Series(ratings)
        if ratings.empty:
            raise ValueError("A new user needs at least one rating to be assigned.")
        check_is_fitted(self)
        if len(self.ids_) != 2:
            raise ValueError("This needs a model of exactly two id columns, users and items.")
        axis, newcomer = roles.user_axis_or_first(self.columns_), object()
        Vocabulary(self.ids_[1 - axis]).encode(ratings.index, True, self.columns_[1 - axis])
        pairs = [(item, newcomer) if axis else (newcomer, item) for item in ratings.index]
        row: pd.Series = self.fold_in(pairs, ratings).memberships(axis, **which).iloc[-1]
        return row.rename("membership")

    @abstractmethod
    def _add_pairs(self, codes: Integers, y: Floats) -> None:
        """Record who rated what, in a new matrix."""

    @abstractmethod
    def _add_rows(self, codes: Integers, outcomes: Numbers, places: list[Integers]) -> None:
        """Learn from these rows, in new arrays: the original shares the old.

        For each axis, `places` has the present row of each id, and then that of an unseen id.
        """
