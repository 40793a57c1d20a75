"""`CoClusterRecommender`, for clicks, plays and purchases."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.utils import Tags

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.drift import Check
from pac_core.bounds.lists import ListCertificate, ListEvidence
from pac_core.core import holdout, inputs, roles
from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import tallied
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.models.recommender import tastes
from pac_core.models.recommender.fitting import N_COMPONENTS, fit_tuned, refitted
from pac_core.models.recommender.lists import new_users_ndcg
from pac_core.models.recommender.model import Picks
from pac_core.models.recommender.pairs import first_users, picked_pairs
from pac_core.models.recommender.quality import score_lists
from pac_core.models.recommender.ranker import by_user
from pac_core.models.recommender.serving import RecommenderMixin
from pac_core.runtime.threads import using_threads

# Beyond this many held-out users, the bound gains less than the wait costs.
MOST_HELD_USERS = 5000


class CoClusterRecommender(RecommenderMixin, Certified):
    """Recommend items from who picked what, with a lower bound on new users' lists.

    The model is a shrunk sum of soft 2 x 2 co-clusterings, which tunes itself on some of the
    training picks; docs/recommending.md has the details. The users are in the first column of X,
    unless the columns' names show that they are in the second.

    Parameters
    ----------
    n_clusters : int, default=8
        The most clusters of users and items to show. It does not change the lists.
    n_components : int, default=256
        The most co-clusterings in the sum. Time and memory are proportional to it.
    list_length : int, default=10
        The length of the lists that the certificate, `check` and `score` are about.
    certify : "auto", "holdout" or "none", default="auto"
        "auto" is "holdout": new users are served by a fit that left some users out, and that is
        scored on them. With "none" they share the fit of everyone, and there is no certificate.
    holdout_fraction : float or None, default=None
        The share of the users set aside. None is a fifth of few, and at most 5,000.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The threads of the fit: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    n_clusters_ : int
        The clusters in use. Users of a cluster favour the items of the same number.
    ids_ : list of Index
        The ids of each column.
    columns_ : list
        The names of the columns of X, or their positions if they had none.
    n_samples_ : int
        The number of distinct pairs.
    n_features_in_ : int
        The number of id columns, 2.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.

    Examples
    --------
    >>> X = [(user, f"{'ab'[user % 2]}{k}") for user in range(60) for k in range(5) if k != user]
    >>> CoClusterRecommender().fit(X).recommend([0, 1], n=1)["item"].tolist()
    ['a0', 'b1']
    """

    # The fit of everyone, and the one that serves the users who came later.
    picks_: Picks
    certified_picks_: Picks | None
    n_fitted_users_: int
    centres_: Floats

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_components: int = N_COMPONENTS,
        list_length: int = 10,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.list_length = list_length
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to pairs of a user and an item that they picked, and certify new users' lists.

        Parameters
        ----------
        X : table of shape (n_rows, 2), or sparse matrix
            A user and an item in each row; a pair may repeat. A sparse matrix has a row of counts
            for each user.
        y : array-like of shape (n_rows,), default=None
            Counts, such as plays. A pair whose count is 0 was not picked.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._forget()
        inputs.check_choice("certify", self.certify, ("auto", "holdout", "none"))
        for name in "n_clusters", "n_components", "list_length":
            inputs.check_count(name, getattr(self, name))
        seed = inputs.seed_from(self.random_state)
        table, counts = picked_pairs(self, X, y, fitting=True)
        self.columns_ = table.columns.tolist()
        codes, ids = zip(*(Vocabulary.learn(column) for _, column in table.items()), strict=True)
        self.ids_ = list(ids)
        self.rated_ = _history(codes, counts, (len(ids[0]) + 1, len(ids[1])))
        history = by_user(self.rated_, self._users)[:-1]
        self.n_samples_, self.n_fitted_users_ = history.nnz, history.shape[0]

        origins = first_users(history)
        held = self._held_out(history, origins, seed)
        users, items = codes[self._users], codes[1 - self._users]
        with using_threads(self.n_jobs):
            # Numbered anew, so that the held-out users do not even set the order of the items.
            rows = ~np.isin(origins, held, kind="table")[users] & (counts > 0)
            (users, kept), (items, seen) = pd.factorize(users[rows]), pd.factorize(items[rows])
            fitting = _history([users, items], counts[rows], (len(kept), len(seen)))
            tuned = fit_tuned(fitting, self.n_components, seed)
            tuned = replace(tuned, items=seen[tuned.items]).padded(history.shape[1])
            self.picks_ = refitted(tuned, history, self.n_components, seed)
            self.centres_ = tastes.taste_centres(self.picks_, self.n_clusters, seed)
            self.certified_picks_, evidence = None, None
            if len(held):
                own, popular = new_users_ndcg(tuned, history[held], self.list_length, seed)
                evidence = ListEvidence(np.sort(own), float(popular.mean()), self.list_length)
                self.certified_picks_ = tuned
        self.evidence_ = evidence
        return self

    def fold_in(self, X: Any, y: Any = None) -> Self:
        """A copy that also has these picks, of known or new users and items, with no refit.

        Parameters
        ----------
        X : table of shape (n_rows, 2), or sparse matrix
            The same columns as in `fit`.
        y : array-like of shape (n_rows,), default=None
            Counts, which add to those of any known pairs.

        Returns
        -------
        estimator
            Lists follow the new picks at once, and a new item is placed by those who picked it. The
            copy has no certificate. The original is unchanged, and its certificate is about the
            lists that a user who is wholly new gets in this way.
        """
        rated = self._pairs().copy()
        table, counts = picked_pairs(self, X, y, fitting=False)
        model = copy.copy(self)
        columns = [(Vocabulary(ids), table.iloc[:, axis]) for axis, ids in enumerate(self.ids_)]
        for vocabulary, column in columns:
            vocabulary.refuse_other_type(column)
        model.ids_ = [vocabulary.extended(column) for vocabulary, column in columns]
        rated.resize(len(model.ids_[0]) + 1, len(model.ids_[1]))
        model.rated_ = rated + _history(model._codes(table), counts, rated.shape)
        history = by_user(model.rated_, self._users)
        model.picks_, model.n_samples_ = self.picks_.extended(history), history.nnz
        if self.certified_picks_ is not None:
            model.certified_picks_ = self.certified_picks_.padded(history.shape[1])
        model.evidence_ = None
        return model

    def score(self, X: Any, y: Any = None) -> float:
        """The mean NDCG of the users' lists, for picks that the model has not been given.

        Parameters
        ----------
        X : table of shape (n_rows, 2), or sparse matrix
            Further picks, with the same columns as in `fit`. A list never repeats a pick that the
            model has, so those are left out.
        y : array-like of shape (n_rows,), default=None
            Counts. A pair whose count is 0 was not picked.

        Returns
        -------
        float
            From 0 to 1, for lists of `list_length`.
        """
        rated = self._pairs()
        table, counts = picked_pairs(self, X, y, fitting=False)
        rows, columns = self._codes(table)
        is_new = (counts > 0) & ((columns == UNKNOWN) | (rated[rows, columns] == 0))
        if not is_new.any():
            warnings.warn(
                "The model has all these picks, and lists none again, so they score 0. Score later "
                "picks, or use evaluate.",
                stacklevel=2,
            )
            return 0.0
        wanted = table[is_new].iloc[:, :: -1 if self._users else 1]
        lists = self.recommend(wanted.iloc[:, 0].unique(), self.list_length)
        return float(score_lists(lists, wanted, self.list_length)["ndcg"].mean())

    def check(self, X: Any, y: Any = None, *, delta: float = 0.05) -> Check:
        """The lists of new users beside the certificate, and whether they breach it.

        Parameters
        ----------
        X : table of shape (n_rows, 2), or sparse matrix
            All the picks of some users. Those whom the model knows are left out.
        y : array-like of shape (n_rows,), default=None
            Counts.
        delta : float, default=0.05
            The delta of the certificate to compare with.

        Returns
        -------
        Check
            Its loss is 1 - NDCG, and its `unknown_share` that of the picks of an unknown item.

        Raises
        ------
        ValueError
            If no user is new.
        """
        self._pairs()
        table, counts = picked_pairs(self, X, y, fitting=False)
        rows = (self._codes(table)[self._users] == UNKNOWN) & (counts > 0)
        if not rows.any():
            raise ValueError("The certificate is about new users, and none of these is new.")
        grown = self.fold_in(table[rows], counts[rows])
        history = by_user(grown._pairs(), self._users)[len(self.ids_[self._users]) : -1]
        history = history[np.unique(first_users(history))]
        model = (self.certified_picks_ or self.picks_).padded(history.shape[1])
        n = self.evidence_.n if self.evidence_ else self.list_length
        ndcg = new_users_ndcg(model, history, n, seed=0)[0]
        check = self._checked(1 - ndcg, np.zeros(len(ndcg)), np.ones(len(ndcg)), None, delta)
        unknown = history.indices >= len(self.picks_.items)
        return replace(check, unknown_share=float(unknown.mean()))

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> ListCertificate:
        """The guarantee on the lists that new users get from `fold_in` and `recommend`.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.
        gibbs : bool, default=False
            Must be False: a recommender has no such predictor.

        Returns
        -------
        ListCertificate
            Lower bounds on the `hit_rate` and the `ndcg`, with what they assume.

        Raises
        ------
        ValueError
            If the model was fitted with `certify="none"`, or came from `fold_in`.
        """
        certificate = super().certificate(delta, gibbs)
        assert isinstance(certificate, ListCertificate)
        return certificate

    @property
    def n_clusters_(self) -> int:
        """The clusters in use."""
        return len(self.centres_)

    def clusters(self, axis: int | str = 0) -> pd.Series:
        """Each id's cluster. The users of a cluster favour the items of the same number.

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by id.
        """
        if (axis := self._axis(axis)) == self._users:
            history = by_user(self._pairs(), axis)[:-1]
            clusters = tastes.user_tastes(self.picks_, self.centres_, history)
        else:
            clusters = tastes.item_tastes(self.picks_, self.centres_)
        return pd.Series(clusters, self.ids_[axis].rename(self._names[axis]), name="cluster")

    def memberships(self, axis: int | str = 0) -> pd.DataFrame:
        """`clusters` as a table, with a 1 for each id's own cluster.

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.

        Returns
        -------
        DataFrame
            A row for each id, and a column for each cluster.
        """
        clusters = self.clusters(axis)
        table = np.eye(self.n_clusters_)[clusters.to_numpy()]
        return pd.DataFrame(table, clusters.index).rename_axis(columns="cluster")

    def cell_table(self) -> pd.DataFrame:
        """How many times as many pairs each cell has as it would if tastes did not differ.

        Returns
        -------
        DataFrame
            A row for each cluster of the first column, and a column for each of the second. An
            empty cluster has NaN.
        """
        rows, columns = (self.memberships(axis).to_numpy() for axis in (0, 1))
        cells = rows.T @ ((self._pairs()[:-1] > 0) @ columns)
        expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
        return self._cell_frame(cells / np.where(expected > 0, expected, np.nan))

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted recommender in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            Its facts include the numbers of pairs, of clusters and of components.
        """
        description = replace(
            super().describe(delta),
            columns=self.columns_,
            ids=self.ids_,
            loss=f"1 - NDCG@{self.list_length}",
            is_recommender=True,
            facts={"observations": self.n_samples_, "columns": self._names},
        )
        description = description.with_clusters(self.n_clusters, self.n_clusters_)
        return description.with_facts(components=len(self.picks_.strengths))

    @property
    def _users(self) -> int:
        return roles.user_axis_or_first(self.columns_)

    @property
    def _orderings(self) -> tuple[str, ...]:
        return ("picked",)

    def _user_axis(
        self, asked: pd.Series | None, user_column: int | str | None, are_items: bool = False
    ) -> int:
        if user_column is not None and self._axis(user_column) != self._users:
            raise ValueError(
                f"This model's users are in column {self._names[self._users]!r}. Refit with the "
                "users' column first."
            )
        return self._users

    def _picks(self, axis: int, history: csr_array, for_new_users: bool = False) -> Picks:
        return (self.certified_picks_ if for_new_users else None) or self.picks_

    def _are_new(self, users: Integers) -> np.ndarray:
        return (users >= self.n_fitted_users_) | (users == UNKNOWN)

    def _codes(self, table: pd.DataFrame) -> list[Integers]:
        return [Vocabulary(ids).encode(table.iloc[:, axis]) for axis, ids in enumerate(self.ids_)]

    def _held_out(self, history: csr_array, origins: Integers, seed: int) -> Integers:
        """Users to score, none a copy of another. Their copies stay out of the fit with them."""
        users = np.unique(origins[np.diff(history.indptr) > 0])
        if self.certify == "none":
            return users[:0]
        if len(users) < 2:
            raise ValueError("A certificate needs the picks of two or more users, not of 1 sample.")
        n_held = round(holdout.held_share(self.holdout_fraction, len(users)) * len(users))
        if self.holdout_fraction is None:
            n_held = min(n_held, MOST_HELD_USERS)
        rng = np.random.default_rng(inputs.holdout_seed(seed))
        return np.sort(rng.permutation(users)[: np.clip(n_held, 1, len(users) - 1)])

    def _check_whole(self) -> None:
        super()._check_whole()
        history = by_user(self._pairs(), self._users)
        for for_new_users in False, True:
            model = self._picks(self._users, history, for_new_users)
            if model.chances(history[:1]).shape != (1, len(self.ids_[1 - self._users])):
                raise ValueError("The model's parts do not agree.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _history(codes: Sequence[Integers], counts: Floats, shape: Any) -> csr_array:
    history = tallied(codes[0], codes[1], counts, shape)
    history.eliminate_zeros()
    return history
