"""A target from id columns: `CoClusterRegressor` and `CoClusterClassifier`."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from pac_core.arrays import Floats, Integers
from pac_core.estimators import inputs
from pac_core.estimators.faces import Classifier
from pac_core.estimators.grid_fitting import CoCluster
from pac_core.estimators.recommending import Recommender
from pac_core.estimators.targets import as_numbers
from pac_core.estimators.vocabulary import UNKNOWN, extend_ids, flag_unknown, look_up
from pac_core.solvers.labels import facing, paid_labels, weigh
from pac_core.solvers.model import Grid
from pac_core.solvers.observations import Observations
from pac_core.solvers.tables import row_losses


class CoClusterRegressor(Recommender, CoCluster):
    """Predict a number from ids by clustering each id column, with a bound on the error.

    The model is (4.1), q(y|x1..xd) = sum over c of q(y|c1..cd) q(c1|x1) ... q(cd|xd), and
    Algorithm 6.1 fits it by minimising beta N loss + what the tables and labels cost in nats.

    Parameters
    ----------
    n_clusters : int, tuple of int or None
        The clusters to start from on each axis; those the data do not support are merged.
        None gives up to 64.
    beta : "validation", "bound" or float
        The weight of the loss, in its own units. "validation" chooses it on part of the
        training data, for accuracy. "bound" chooses it for the best guarantee.
    loss : "absolute" or "quadratic"
    predictor : "mean", "median" or "gibbs"
        What `predict` returns of q(y|x). "gibbs" is a fresh random draw at each call.
    scale : (float, float) or None
        The lowest and highest possible target. None reads them from the training data.
    certify : "sample", "holdout" or "learned_prior"
        "sample" trains on everything. The others give a tighter guarantee by setting aside
        `holdout_fraction` of the rows: to score the model, or to update and bound it.
    holdout_fraction : float
    complete : bool
        False gives the thesis's own algorithm: free, hard labels and random starts.
    hard : bool
        Whether each id is in exactly one cluster.
    attribute_weight : float
        The weight of the log loss on any `attributes` given to `fit`.
    n_init, max_iter, tol, random_state, n_jobs
        As in scikit-learn. `n_jobs` counts threads, and never changes the result.

    Attributes
    ----------
    n_clusters_ : tuple of int
        The clusters in use.
    beta_ : float
    path_ : DataFrame
        Each beta tried, with the Gibbs bound and any validation loss there.
    ids_ : list of Index
        Each axis's ids.

    Examples
    --------
    >>> X = [(user, item) for user in "abcdef" for item in range(10)]
    >>> y = [5 if item < 5 else 1 for _, item in X]
    >>> CoClusterRegressor().fit(X, y).predict([("a", 0), ("a", 9)]).round(1)
    array([5., 1.])
    """

    def __init__(
        self,
        n_clusters: int | tuple[int, ...] | None = None,
        *,
        beta: float | str = "validation",
        loss: str = "absolute",
        predictor: str = "mean",
        scale: tuple[float, float] | None = None,
        certify: str = "sample",
        holdout_fraction: float = 0.2,
        complete: bool = True,
        hard: bool = False,
        attribute_weight: float = 0.5,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 5e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def factors(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """L, M and R of (8.1): the mean prediction for every pair is `L.T @ M @ R`.

        L and R have a row for each cluster and a column for each id, and their columns sum to 1.
        """
        self._require_two_axes()
        return self.memberships(0).T, pd.DataFrame(self._cell_means()), self.memberships(1).T

    def assign(self, ratings: Mapping[Any, float] | pd.Series) -> pd.Series:
        """A new user's memberships from their ratings, item by item, with no refit."""
        ratings = pd.Series(ratings)
        self._require_two_axes()
        items = self._item_codes(ratings.index)
        rows = self._new_rows(np.zeros(len(items), np.int32), items, ratings.to_numpy())
        return pd.Series(rows[0], name="membership").rename_axis("cluster")

    def fold_in(self, X: Any, y: Any) -> Self:
        """A copy that also knows the new users in X, from their ratings y, with no refit.

        It predicts and recommends for them like anyone else, and has no certificate.
        """
        self._require_two_axes()
        table = inputs.checked_table(self, X, fitting=False)
        inputs.refuse_missing(table)
        users, n_known = table.iloc[:, 0], len(self.ids_[0])
        if (known := look_up(self.ids_[0], users) != UNKNOWN).any():
            raise ValueError(
                f"The user {users[known].tolist()[0]!r} is not new; refit to update them."
            )
        model = copy.copy(self)
        model.ids_ = [extend_ids(self.ids_[0], users), self.ids_[1]]
        codes = look_up(model.ids_[0], users) - n_known
        rows = self._new_rows(codes, self._item_codes(table.iloc[:, 1]), y)
        tables = np.insert(self.grid_.tables[0], n_known, rows, axis=0), self.grid_.tables[1]
        model.grid_, model.evidence_ = Grid(tables, self.grid_.labels), None
        model._remember_rated(table, earlier=self.rated_)
        return model

    def _item_codes(self, items: Any) -> Integers:
        codes = look_up(self.ids_[1], items)
        flag_unknown(self.ids_[1], items, codes, self.columns_[1])
        return codes

    def _new_rows(self, users: Integers, items: Integers, y: Any) -> Floats:
        """Equation (6.8) for users numbered from 0, with the row for unseen users as the prior."""
        prior, item_table = self.grid_.tables[0][-1], self.grid_.tables[1]
        if len(users) == 0:
            return prior[None]
        target = self.target_
        y = as_numbers(inputs.as_targets(y, len(users)), self.scale)
        codes = np.stack([users, items % len(item_table)], axis=1)
        data = Observations(
            codes, target.outcomes(y), (users.max() + 1, len(item_table)), len(target.levels)
        )
        penalties = weigh(self.beta_ * target.loss, facing(self.grid_.labels, 0))
        losses = row_losses(data, 0, (prior, item_table), penalties)
        return paid_labels(losses.T, prior[:, None])[0].T

    def _cell_means(self) -> Floats:
        return np.tensordot(self.target_.levels, self.grid_.labels, 1)

    def _scorer(self, items: Integers) -> Callable[[Integers], Floats]:
        by_cluster = self._cell_means() @ self.grid_.tables[1][items].T
        return lambda users: self.grid_.tables[0][users] @ by_cluster

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags


class CoClusterClassifier(Classifier, CoCluster):
    """Predict a class from ids by clustering each id column, with a bound on the error.

    Parameters and attributes are those of `CoClusterRegressor`, except for these.

    Parameters
    ----------
    loss : "zero_one" or matrix
        `loss[i, j]` is the cost of predicting class j for class i, in the order of `classes_`.
    predictor : "mode" or "gibbs"
        With `certify="sample"`, the mode's guarantee is twice the Gibbs predictor's.
    """

    def __init__(
        self,
        n_clusters: int | tuple[int, ...] | None = None,
        *,
        beta: float | str = "validation",
        loss: Any = "zero_one",
        predictor: str = "mode",
        certify: str = "sample",
        holdout_fraction: float = 0.2,
        complete: bool = True,
        hard: bool = False,
        attribute_weight: float = 0.5,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 5e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags
