"""Top-N recommendations, for any model that can score every item for a batch of users."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from pac_core.arrays import Floats, Integers
from pac_core.estimators.faces import Regressor
from pac_core.estimators.inputs import as_table, as_targets, check_count
from pac_core.estimators.vocabulary import UNKNOWN, extend_ids, flag_unknown, look_up
from pac_core.solvers.grouping import tallied

# Scores held at once.
BATCH_SCORES = 2**21

# Items are screened by the best score in each group of this many.
GROUP = 64


class Recommender(Regressor):
    """A regressor whose two id columns are users and items."""

    rated_: csr_array | None

    def recommend(self, users: Any = None, n: int = 10, exclude_rated: bool = True) -> pd.DataFrame:
        """Each user's `n` best items by mean prediction, ties going to the more often rated.

        `users` is one id or a list, by default everyone. The result has the columns user, rank,
        item and score, with the first and third named as in X. No certificate covers a ranking.
        """
        self._require_two_axes()
        assert self.rated_ is not None
        n = check_count("n", n)
        names = [
            name if isinstance(name, str) and name not in ("rank", "score") else usual
            for name, usual in zip(self.columns_, ("user", "item"), strict=True)
        ]
        if users is None:
            users = self.ids_[0]
        elif not pd.api.types.is_list_like(users) or (
            isinstance(users, tuple) and users in self.ids_[0]
        ):
            users = [users]
        wanted = pd.Series(list(users), dtype=None if len(users) else object)
        codes = look_up(self.ids_[0], wanted)
        flag_unknown(self.ids_[0], wanted, codes, names[0])

        n_items = len(self.ids_[1])
        popularity = np.bincount(self.rated_.indices, minlength=n_items)
        by_popularity = np.argsort(-popularity, kind="stable")
        rated = self.rated_[:, by_popularity]
        score = self._scorer(by_popularity)
        step = max(1, BATCH_SCORES // n_items)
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
                names[1]: self.ids_[1][items],
                "score": values,
            }
        )

    def fold_in(self, X: Any, y: Any) -> Self:
        """A copy that also knows the new users in X, from their ratings y, with no refit.

        It predicts and recommends for them like anyone else, and has no certificate.
        """
        self._require_two_axes()
        known = self._codes(X, flag=False)[:, 0] != UNKNOWN
        table = as_table(X)
        users, items = (column for _, column in table.items())
        if known.any():
            raise ValueError(
                f"The user {users[known].tolist()[0]!r} is not new; refit to update them."
            )
        codes = look_up(self.ids_[1], items)
        flag_unknown(self.ids_[1], items, codes, self.columns_[1])
        outcomes = self.target_.outcomes(self._checked_targets(as_targets(y, len(table))))
        model = copy.copy(self)
        model.ids_, model.evidence_ = [extend_ids(self.ids_[0], users), self.ids_[1]], None
        model._add_users(look_up(model.ids_[0], users) - len(self.ids_[0]), codes, outcomes)
        model._remember_rated(model._look_up(table), earlier=self.rated_)
        return model

    def assign(self, ratings: Mapping[Any, float] | pd.Series, **which: int) -> pd.Series:
        """A new user's memberships from each item's rating. `which` goes to `memberships`."""
        ratings = pd.Series(ratings)
        if ratings.empty:
            raise ValueError("A new user needs at least one rating to be assigned.")
        newcomer = object()
        model = self.fold_in([(newcomer, item) for item in ratings.index], ratings)
        row: pd.Series = model.memberships(0, **which).iloc[-1]
        return row.rename("membership")

    @abstractmethod
    def _add_users(self, users: Integers, items: Integers, outcomes: Floats) -> None:
        """Add rows for new users, numbered from 0, in new arrays: the original shares the old."""

    @abstractmethod
    def _scorer(self, items: Integers) -> Callable[[Integers], Floats]:
        """A function from a batch of users to their mean predictions for `items`."""

    def _require_two_axes(self) -> None:
        check_is_fitted(self)
        if len(self.ids_) != 2:
            raise ValueError(
                "This needs a model of exactly two id columns, such as users and items."
            )

    def _remember_rated(self, codes: Integers, earlier: csr_array | None = None) -> None:
        """Set `rated_`, whose last row is an unseen user's."""
        self.rated_ = None
        if len(self.ids_) == 2:
            users, items = codes.T
            known = (users != UNKNOWN) & (items != UNKNOWN)
            pairs = users[known], items[known]
            if earlier is not None:
                pairs = (
                    np.append(pairs[0], earlier.nonzero()[0]),
                    np.append(pairs[1], earlier.indices),
                )
            shape = len(self.ids_[0]) + 1, len(self.ids_[1])
            self.rated_ = tallied(*pairs, np.ones(len(pairs[0]), bool), shape)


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
