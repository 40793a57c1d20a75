"""Top-N lists from any model that can score every item for a batch of users."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import CertifiedHost
from pac_core.core import roles
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.grouping import tallied
from pac_core.core.inputs import check_count
from pac_core.core.vocabulary import UNKNOWN, Vocabulary

# Scores held at once.
BATCH_SCORES = 2**21

# Items are screened by the best score in each group of this many.
GROUP = 64

# From a batch of users to a row of scores for each.
Scorer = Callable[[Integers], Floats]


class RecommenderMixin(CertifiedHost):
    """For a model whose two id columns are users and items."""

    rated_: csr_array | None

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        exclude_rated: bool = True,
        *,
        user_column: int | str | None = None,
    ) -> pd.DataFrame:
        """Each user's `n` best items, ties going to the more often rated.

        The score is the mean prediction, or for a density the item's probability given the user. No
        certificate covers a ranking.

        Parameters
        ----------
        users : id or list of ids, default=None
            None is everyone. An unknown user gets an `UnknownIdWarning` and a typical unseen user's
            list.
        n : int, default=10
            The most items for each user.
        exclude_rated : bool, default=True
            Whether to leave out the items that a user has in the data given to the fit.
        user_column : int, str or None, default=None
            The name or position of the users' column, needed only if neither the columns' names nor
            `users` show which it is.

        Returns
        -------
        DataFrame
            The columns user, rank (from 1), item and score, with the first and third named as in X.

        Raises
        ------
        ValueError
            If the model has other than two id columns, if the users could be in either, or if a
            density with a declared domain of users is asked about another.
        """
        self._require_two_axes()
        n = check_count("n", n)
        users = as_pandas(users)
        if users is not None:
            is_one_id = isinstance(users, tuple) and any(users in ids for ids in self.ids_)
            users = [users] if is_one_id or not pd.api.types.is_list_like(users) else list(users)
            users = pd.Series(users, dtype=None if users else object)
        axis = self._user_axis(users, user_column)
        user_ids, item_ids = self.ids_[axis], self.ids_[1 - axis]
        names = [
            name if isinstance(name, str) and name not in ("rank", "score") else usual
            for name, usual in [(self.columns_[axis], "user"), (self.columns_[1 - axis], "item")]
        ]
        wanted = pd.Series(list(user_ids)) if users is None else users
        codes = Vocabulary(user_ids).encode(wanted, warn=True, column=names[0])

        rated = self._rated_by_user(axis, exclude_rated)
        by_popularity = np.argsort(
            -np.bincount(rated.indices, minlength=len(item_ids)), kind="stable"
        )
        rated = rated[:, by_popularity]
        score = self._scorer(axis, by_popularity)
        step = max(1, BATCH_SCORES // len(item_ids))
        parts = []
        for first in range(0, max(len(codes), 1), step):
            batch = codes[first : first + step]
            scores = score(batch)
            if exclude_rated:
                scores[rated[batch].nonzero()] = -np.inf
            rows, items = _top(scores, n)
            parts.append((first + rows, by_popularity[items], scores[rows, items]))
        rows, items, values = map(np.concatenate, zip(*parts, strict=True))
        return pd.DataFrame(
            {
                names[0]: wanted.array[rows],
                "rank": np.arange(len(rows)) - np.searchsorted(rows, rows) + 1,
                names[1]: item_ids[items],
                "score": values,
            }
        )

    @abstractmethod
    def _scorer(self, axis: int, items: Integers) -> Scorer:
        """The scorer of `items` for users on this axis."""

    def _require_two_axes(self) -> None:
        check_is_fitted(self)
        if len(self.ids_) != 2:
            raise ValueError(
                "This needs a model of exactly two id columns, such as users and items."
            )

    def _user_axis(self, users: pd.Series | None, user_column: int | str | None) -> int:
        if user_column is not None:
            return self._axis(user_column)
        if (axis := roles.user_axis(self.columns_)) is not None:
            return axis
        holding = [
            axis
            for axis, ids in enumerate(self.ids_)
            if users is not None and (Vocabulary(ids).encode(users) != UNKNOWN).any()
        ]
        # A number that only the second column has may be a new user's, and an item's by chance.
        if holding == [1] and users is not None and not users.astype(str).str.isdigit().any():
            return 1
        has_rows_of_users = self._names == ["row", "column"]
        if holding == [0] or (has_rows_of_users and holding != [1]):
            return 0
        first, second = self.columns_
        raise ValueError(
            f"The users could be in either column; set user_column (--user-column) to {first!r} "
            f"or {second!r}."
        )

    def _rated_by_user(self, axis: int, is_needed: bool) -> csr_array:
        """A row for each user, and a last one for an unseen user."""
        if (rated := self.rated_) is None:  # A density from a file of format 1.
            if is_needed:
                warnings.warn(
                    "This model has no record of picks, so none is left out.", stacklevel=3
                )
            rated = occurring_pairs(self.ids_, np.empty((0, 2), int))
        if axis == 0:
            return rated
        return occurring_pairs(self.ids_[::-1], np.stack(rated.nonzero()[::-1], axis=1))


def occurring_pairs(ids: list[pd.Index], codes: Integers) -> csr_array:
    """Which pairs of known ids occur. The last row is an unseen id's."""
    rows, columns = codes.T
    known = (rows != UNKNOWN) & (columns != UNKNOWN)
    rows, columns = rows[known], columns[known]
    return tallied(rows, columns, np.ones(len(rows), bool), (len(ids[0]) + 1, len(ids[1])))


def either_way(scorer: Callable[[Integers], Scorer], axis: int, others: Integers) -> Scorer:
    """From the `scorer` of the second axis's ids for the first's, one for users on either axis."""
    if axis == 0:
        return scorer(others)
    return lambda users: scorer(users)(others).T if len(users) else np.empty((0, len(others)))


def _top(scores: Floats, n: int) -> tuple[Integers, Integers]:
    """The (row, column) positions of each row's `n` best finite scores, best and leftmost first."""
    n_rows, n_columns = scores.shape
    starts = np.arange(0, n_columns, GROUP)
    groups = np.argsort(-np.maximum.reduceat(scores, starts, axis=1), axis=1, kind="stable")[:, :n]
    columns = (starts[np.sort(groups)][:, :, None] + np.arange(GROUP)).reshape(
        n_rows, groups.shape[1] * GROUP
    )
    candidates = np.take_along_axis(scores, np.minimum(columns, n_columns - 1), axis=1)
    candidates[columns >= n_columns] = -np.inf
    order = np.argsort(-candidates, axis=1, kind="stable")[:, :n]
    rows, places = np.nonzero(np.isfinite(np.take_along_axis(candidates, order, axis=1)))
    return rows, columns[rows, order[rows, places]]
