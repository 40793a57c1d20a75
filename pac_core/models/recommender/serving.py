"""Lists, their reasons and similar items, under the user's own ids."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import CertifiedHost
from pac_core.core import roles
from pac_core.core.arrays import Integers
from pac_core.core.columns import as_pandas
from pac_core.core.grouping import tallied
from pac_core.core.inputs import check_choice, check_count
from pac_core.core.ranking import places_in_lists
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.models.recommender.lists import Liking, Lister, Lists
from pac_core.models.recommender.model import Picks
from pac_core.models.recommender.ranker import by_user

OWN_COLUMNS = ("rank", "score", "because", "similar")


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
        candidates: Any = None,
        reasons: int = 0,
        by: str | None = None,
    ) -> pd.DataFrame:
        """Each user's `n` best items, ties going to the more often picked.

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
        candidates : list of ids, or DataFrame, default=None
            The only items to list, or a table of the only pairs, with the columns of X. An unknown
            item gets an `UnknownIdWarning` and is left out.
        reasons : int, default=0
            How many of the user's own items to name for each recommendation, at most.
        by : "liked", "picked", "rating" or None, default=None
            The score: the chance that the item is the user's next pick and that they like it, the
            chance of the pick alone, or the mean predicted rating. None is "liked" for a model of
            ratings, "picked" for `CoClusterRecommender`, and "rating" for a file of format 1.

        Returns
        -------
        DataFrame
            The columns user, rank (from 1), item and score, with the first and third named as in X.
            With `reasons`, the column `because` holds a tuple of items, the weightiest first.

        Raises
        ------
        ValueError
            If the model has other than two id columns, or if the users could be in either.
        """
        rated, n = self._pairs(), check_count("n", n)
        by = self._orderings[0] if by is None else by
        check_choice("by", by, self._orderings)
        wanted = self._listed(users)
        axis = self._user_axis(wanted, user_column)
        user_name, item_name = self._list_names(axis)
        user_ids, item_ids = self.ids_[axis], self.ids_[1 - axis]
        candidates = _squeezed(candidates)
        if wanted is None and isinstance(candidates, pd.DataFrame):
            wanted = self._candidate_pairs(candidates, axis)[0].drop_duplicates()
        elif wanted is None:
            wanted = pd.Series(list(user_ids))
        codes = Vocabulary(user_ids).encode(wanted, warn=True, column=user_name)
        offered = None if candidates is None else self._offered(candidates, wanted, axis)

        history, parts = by_user(rated, axis), []
        groups = self._groups(codes) if len(codes) else {False: np.arange(0)}
        for is_new, places in groups.items():
            lister = self._lister(by, axis, history, exclude_rated, is_new)
            offers = offered if offered is None or offered.shape[0] == 1 else offered[places]
            lists = lister.best(codes[places], n, history if exclude_rated else None, offers)
            parts.append(lists._replace(rows=places[lists.rows]))
        lists = Lists.joined(parts)
        table = as_frame(lists, wanted, item_ids, user_name, item_name)
        if reasons:
            table["because"] = self._reasons(lists, codes, axis, history, reasons)
        return table

    def similar_items(
        self, items: Any = None, n: int = 10, *, user_column: int | str | None = None
    ) -> pd.DataFrame:
        """For each item, the `n` others that most the same kinds of user pick.

        Parameters
        ----------
        items : id or list of ids, default=None
            None is every item.
        n : int, default=10
            The most similar items for each.
        user_column : int, str or None, default=None
            The name or position of the users' column, needed only if neither the columns' names nor
            `items` show which it is.

        Returns
        -------
        DataFrame
            The columns item (named as in X), rank (from 1), similar and score. The score is a
            cosine, at most 1, which is shrunk where the similar item has few picks.

        Raises
        ------
        ValueError
            If an item is unknown, or unless the model has two id columns.
        """
        rated, n, wanted = self._pairs(), check_count("n", n), self._listed(items)
        axis = self._user_axis(wanted, user_column, are_items=True)
        ids, name = self.ids_[1 - axis], self._list_names(axis)[1]
        wanted = pd.Series(list(ids)) if wanted is None else wanted
        codes = Vocabulary(ids).encode(wanted)
        if (unknown := codes == UNKNOWN).any():
            raise ValueError(f"The model knows no {name} {wanted[unknown].tolist()[0]!r}.")
        model = self._picks(axis, by_user(rated, axis))
        itself = tallied(codes, codes, np.ones(len(codes), bool), (len(ids), len(ids)))
        lists = Lister(model.items, model.similarities).best(codes, n, itself)
        alike = lists.scores > 1e-6
        lists = Lists(lists.rows[alike], lists.items[alike], lists.scores[alike])
        return as_frame(lists, wanted, ids, name, "similar")

    @property
    @abstractmethod
    def _orderings(self) -> tuple[str, ...]:
        """The values of `by`, the default first."""

    @abstractmethod
    def _picks(self, axis: int, history: csr_array, for_new_users: bool = False) -> Picks:
        """The model of who picks what, for users on this axis."""

    def _lister(
        self, by: str, axis: int, history: csr_array, only_new: bool, for_new_users: bool
    ) -> Lister:
        return Lister.of(self._picks(axis, history, for_new_users), history, only_new)

    def _liking(self, axis: int) -> Liking | None:
        return None

    def _are_new(self, users: Integers) -> np.ndarray:
        """Which users have their lists from a model of their own."""
        return np.zeros(len(users), bool)

    def _groups(self, users: Integers) -> dict[bool, Integers]:
        are_new = self._are_new(users)
        return {bool(is_new): np.flatnonzero(are_new == is_new) for is_new in np.unique(are_new)}

    def _reasons(
        self, lists: Lists, codes: Integers, axis: int, history: csr_array, most: int
    ) -> pd.Series:
        most, ids = check_count("reasons", most), self.ids_[1 - axis].to_numpy(object)
        models = {is_new: self._picks(axis, history, is_new) for is_new in self._groups(codes)}
        liking, are_new = self._liking(axis), self._are_new(codes)
        rows, firsts = np.unique(lists.rows, return_index=True)
        reasons: list[tuple[Any, ...]] = []
        for row, items in zip(rows, np.split(lists.items, firsts[1:]), strict=False):
            own = history[codes[[row]]]
            terms = models[are_new[row]].contributions(own, items) * (own.indices != items[:, None])
            if liking and own.nnz:  # An item that they rated badly is no reason.
                terms *= liking(np.full(own.nnz, codes[row]), own.indices)
            for weights, best in zip(terms, np.argsort(-terms, kind="stable"), strict=True):
                reasons.append(tuple(ids[own.indices[best[:most][weights[best[:most]] > 1e-9]]]))
        return pd.Series(reasons, dtype=object)

    def _offered(self, candidates: Any, users: pd.Series, axis: int) -> csr_array:
        """Which items may be listed: one row for everyone, or one for each of `users`."""
        ids, name = self.ids_[1 - axis], self._list_names(axis)[1]
        if isinstance(candidates, pd.DataFrame):
            owners, items = self._candidate_pairs(candidates, axis)
            rows, distinct = Vocabulary.learn(users)
            own, columns = (
                Vocabulary(distinct).encode(owners),
                Vocabulary(ids).encode(items, True, name, "left out"),
            )
        else:
            columns = Vocabulary(ids).encode(self._listed(candidates), True, name, "left out")
            own, rows = np.zeros_like(columns), np.zeros(1, int)
        known = (columns != UNKNOWN) & (own != UNKNOWN)
        shape = (int(rows.max(initial=0)) + 1, len(ids))
        return tallied(own[known], columns[known], known[known], shape)[rows]

    def _candidate_pairs(self, table: pd.DataFrame, axis: int) -> tuple[pd.Series, pd.Series]:
        if set(self.columns_) <= set(table.columns):
            table = table[self.columns_]
        if table.shape[1] != 2:
            raise ValueError(f"A table of candidates needs the columns {self.columns_}.")
        return table.iloc[:, axis], table.iloc[:, 1 - axis]

    def _pairs(self) -> csr_array:
        check_is_fitted(self)
        if self.rated_ is None:
            raise ValueError(
                "This needs a model of exactly two id columns, such as users and items."
            )
        return self.rated_

    def _listed(self, ids: Any) -> pd.Series | None:
        if (ids := _squeezed(ids)) is None:
            return None
        if isinstance(ids, pd.DataFrame):
            raise ValueError(f"Give one column of ids, not a table of {ids.shape[1]}.")
        is_one_id = isinstance(ids, tuple) and any(ids in known for known in self.ids_)
        ids = [ids] if is_one_id or not pd.api.types.is_list_like(ids) else list(ids)
        return pd.Series(ids, dtype=None if ids else object)

    def _list_names(self, axis: int) -> list[str]:
        return [
            name if isinstance(name, str) and name not in OWN_COLUMNS else usual
            for name, usual in [(self.columns_[axis], "user"), (self.columns_[1 - axis], "item")]
        ]

    def _user_axis(
        self, asked: pd.Series | None, user_column: int | str | None, are_items: bool = False
    ) -> int:
        """The users' axis, from the ids that were `asked` about if nothing else shows it."""
        if user_column is not None:
            return self._axis(user_column)
        if (axis := roles.user_axis(self.columns_)) is not None:
            return axis
        holding = [
            axis ^ are_items
            for axis, ids in enumerate(self.ids_)
            if asked is not None and (Vocabulary(ids).encode(asked) != UNKNOWN).any()
        ]
        # A number that only the second column has may be a new user's, and an item's by chance.
        if holding == [1] and asked is not None and not asked.astype(str).str.isdigit().any():
            return 1
        has_rows_of_users = self._names == ["row", "column"]
        if holding == [0] or (has_rows_of_users and holding != [1]):
            return 0
        first, second = self.columns_
        raise ValueError(
            f"The users could be in either column; set user_column (--user-column) to {first!r} "
            f"or {second!r}."
        )


def _squeezed(ids: Any) -> Any:
    """A table as a DataFrame, or if it has one column then as that."""
    ids = pd.DataFrame(ids) if isinstance(ids, np.ndarray) and ids.ndim == 2 else as_pandas(ids)
    return ids.iloc[:, 0] if isinstance(ids, pd.DataFrame) and ids.shape[1] == 1 else ids


def as_frame(lists: Lists, asked: pd.Series, items: pd.Index, *names: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            names[0]: asked.array[lists.rows],
            "rank": places_in_lists(lists.rows) + 1,
            names[1]: items[lists.items],
            "score": lists.scores.astype(float),
        }
    )
