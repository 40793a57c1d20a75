"""Adding to a fitted rating model with no refit."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.base.supervised import SupervisedHost
from pac_core.core import roles
from pac_core.core.arrays import Integers, Numbers
from pac_core.core.inputs import as_table, as_targets
from pac_core.core.vocabulary import UNKNOWN, Vocabulary, encode_table, occurring_pairs


class FoldInMixin(SupervisedHost):
    """For a recommender that can place new users from their ratings."""

    rated_: csr_array | None

    def fold_in(self, X: Any, y: Any) -> Self:
        """A copy that also knows some new users, from their ratings, with no refit.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            New users in the first column, and the items that they rated in the second.
        y : array-like of shape (n_rows,)
            Their ratings.

        Returns
        -------
        estimator
            It predicts and recommends for them like anyone else, and has no certificate. The
            original is unchanged.

        Raises
        ------
        ValueError
            If a user is not new, or unless the model has two id columns with the users first.
        """
        known = self._codes(X, warn=False)[:, 0] != UNKNOWN
        if self.rated_ is None or roles.user_axis(self.columns_) == 1:
            raise ValueError(
                "New users can join only a model of exactly two id columns, and only its first, "
                f"here {self._names[0]!r}. Refit with the users' column first."
            )
        table = as_table(X)
        users, items = (column for _, column in table.items())
        if known.any():
            raise ValueError(
                f"The user {users[known].tolist()[0]!r} is not new; refit to update them."
            )
        Vocabulary(self.ids_[1]).encode(items, warn=True, column=self.columns_[1])
        outcomes = self.target_.outcomes(self._checked_targets(as_targets(y, len(table))))
        model = copy.copy(self)
        model.ids_, model.evidence_ = [Vocabulary(self.ids_[0]).extended(users), self.ids_[1]], None
        codes = encode_table(model.ids_, table)
        model._add_users(codes[:, 0] - len(self.ids_[0]), codes[:, 1], outcomes)
        model.rated_ = occurring_pairs(
            model.ids_, np.vstack([codes, np.transpose(self.rated_.nonzero())])
        )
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
            If there is no rating, or unless the model has two id columns with the users first.
        """
        ratings = pd.Series(ratings)
        if ratings.empty:
            raise ValueError("A new user needs at least one rating to be assigned.")
        newcomer = object()
        model = self.fold_in([(newcomer, item) for item in ratings.index], ratings)
        row: pd.Series = model.memberships(0, **which).iloc[-1]
        return row.rename("membership")

    @abstractmethod
    def _add_users(self, users: Integers, items: Integers, outcomes: Numbers) -> None:
        """Add rows for new users, numbered from 0, in new arrays: the original shares the old."""
