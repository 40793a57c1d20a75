"""Top-N recommendations, for any model that can score every item for a batch of users."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from pac_core.base.mixins import Regressor
from pac_core.core import roles
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.grouping import tallied
from pac_core.core.inputs import as_table, as_targets, check_count
from pac_core.core.vocabulary import UNKNOWN, extend_ids, flag_unknown, look_up

# Scores held at once.
BATCH_SCORES = 2**21

# Items are screened by the best score in each group of this many.
GROUP = 64


class Recommender(Regressor):
    """A regressor whose two id columns are users and items."""

    rated_: csr_array | None

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        exclude_rated: bool = True,
        *,
        user_column: int | str | None = None,
    ) -> pd.DataFrame:
        """Each user's `n` best items by mean prediction, ties going to the more often rated.

        `users` is one id or a list, by default everyone. `user_column` is the name or position of
        their column, needed only if neither the columns' names nor `users` show which it is.

        The result has the columns user, rank, item and score, with the first and third named as
        in X. No certificate covers a ranking.
        """
        return recommend(self, users, n, exclude_rated, user_column=user_column)

    def fold_in(self, X: Any, y: Any) -> Self:
        """A copy that also knows the new users in X, from their ratings y, with no refit.

        It predicts and recommends for them like anyone else, and has no certificate.
        """
        require_users_first(self)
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
        _require_two_axes(self)

    def _remember_rated(self, codes: Integers, earlier: csr_array | None = None) -> None:
        self.rated_ = occurring_pairs(self.ids_, codes, earlier) if len(self.ids_) == 2 else None


def recommend(
    model: Any,
    users: Any = None,
    n: int = 10,
    exclude_rated: bool = True,
    *,
    user_column: int | str | None = None,
) -> pd.DataFrame:
    """`Recommender.recommend`, also for a density, whose score is P(item | user)."""
    _require_two_axes(model)
    n = check_count("n", n)
    users = as_pandas(users)
    if users is not None:
        is_one_id = isinstance(users, tuple) and any(users in ids for ids in model.ids_)
        users = [users] if is_one_id or not pd.api.types.is_list_like(users) else list(users)
        users = pd.Series(users, dtype=None if users else object)
    axis = _user_axis(model, users, user_column)
    user_ids, item_ids = model.ids_[axis], model.ids_[1 - axis]
    names = [
        name if isinstance(name, str) and name not in ("rank", "score") else usual
        for name, usual in [(model.columns_[axis], "user"), (model.columns_[1 - axis], "item")]
    ]
    wanted = pd.Series(list(user_ids)) if users is None else users
    codes = look_up(user_ids, wanted)
    flag_unknown(user_ids, wanted, codes, names[0])

    rated = _rated_by_user(model, axis, exclude_rated)
    by_popularity = np.argsort(-np.bincount(rated.indices, minlength=len(item_ids)), kind="stable")
    rated = rated[:, by_popularity]
    scorer = _mean_scorer if isinstance(model, Recommender) else _probability_scorer
    score = scorer(model, axis, by_popularity)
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


def find_axis(model: Any, column: int | str) -> int:
    """The position of an id column, given by that or by its name, which may be the one shown."""
    shown = list(map(roles.name_key, model._names()))
    if column not in model.columns_ and roles.name_key(column) in shown:
        return shown.index(roles.name_key(column))
    return int(model._axis(column))


def named_user_axis(model: Any) -> int | None:
    """Which of two id columns holds the users, if their names say so."""
    item = roles.named_like(roles.ITEMS, model.columns_)
    user = roles.named_like(roles.USERS, model.columns_)
    return 1 - item if user is None and item is not None else user


def require_users_first(model: Any, user_column: int | str | None = None) -> None:
    _require_two_axes(model)
    if (named_user_axis(model) if user_column is None else find_axis(model, user_column)) == 1:
        raise ValueError(
            f"New users can join only the first column, here {model._name(0)!r}. "
            "Refit with the users' column first."
        )


def _require_two_axes(model: Any) -> None:
    check_is_fitted(model)
    if len(model.ids_) != 2:
        raise ValueError("This needs a model of exactly two id columns, such as users and items.")


def _user_axis(model: Any, users: pd.Series | None, user_column: int | str | None) -> int:
    if user_column is not None:
        return find_axis(model, user_column)
    if (axis := named_user_axis(model)) is not None:
        return axis
    holding = [
        axis
        for axis, ids in enumerate(model.ids_)
        if users is not None and (look_up(ids, users) != UNKNOWN).any()
    ]
    # A number that only the second column has may be a new user's, and an item's by chance.
    if holding == [1] and users is not None and not users.astype(str).str.isdigit().any():
        return 1
    has_rows_of_users = model._names() == ["row", "column"]
    if holding == [0] or (has_rows_of_users and holding != [1]):
        return 0
    first, second = model.columns_
    raise ValueError(
        f"The users could be in either column; set user_column (--user-column) to {first!r} "
        f"or {second!r}."
    )


def _rated_by_user(model: Any, axis: int, is_needed: bool) -> csr_array:
    """A row for each user, and a last one for an unseen user."""
    if (rated := model.rated_) is None:  # A density from a file of format 1.
        if is_needed:
            warnings.warn("This model has no record of picks, so none is left out.", stacklevel=3)
        rated = occurring_pairs(model.ids_, np.empty((0, 2), int))
    return (
        rated
        if axis == 0
        else occurring_pairs(model.ids_[::-1], np.stack(rated.nonzero()[::-1], axis=1))
    )


def occurring_pairs(
    ids: list[pd.Index], codes: Integers, earlier: csr_array | None = None
) -> csr_array:
    """Which known pairs occur. The last row is an unseen id's."""
    rows, columns = codes.T
    known = (rows != UNKNOWN) & (columns != UNKNOWN)
    rows, columns = rows[known], columns[known]
    if earlier is not None:
        rows, columns = np.append(rows, earlier.nonzero()[0]), np.append(columns, earlier.indices)
    return tallied(rows, columns, np.ones(len(rows), bool), (len(ids[0]) + 1, len(ids[1])))


def _mean_scorer(model: Recommender, axis: int, items: Integers) -> Callable[[Integers], Floats]:
    if axis == 0:
        return model._scorer(items)
    return lambda users: model._scorer(users)(items).T if len(users) else np.empty((0, len(items)))


def _probability_scorer(model: Any, axis: int, items: Integers) -> Callable[[Integers], Floats]:
    own_users = np.append(model._own_codes(axis), model.n_fitted_[axis])
    tables = [member.table(axis, model._own_codes(1 - axis)[items]) for member in model.members_]

    def score(users: Integers) -> Floats:
        if (users == UNKNOWN).any() and not model.open_[axis]:
            raise ValueError("A density of a matrix recommends only for the users in it.")
        joint = sum(table(own_users[users]) for table in tables)
        return np.asarray(joint / np.sum(joint, axis=1, keepdims=True))

    return score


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
