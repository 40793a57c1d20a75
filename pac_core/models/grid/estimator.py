"""A target from id columns: `CoClusterRegressor` and `CoClusterClassifier`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from pac_core.base.folding import FoldInMixin
from pac_core.base.mixins import ClassMixin, NumberMixin
from pac_core.base.supervised import Scoring, Supervised
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.models.grid.fitting import GridFittingMixin
from pac_core.models.grid.model import Grid
from pac_core.models.grid.updating import with_observations
from pac_core.models.recommender.liking import LikingMixin, either_way
from pac_core.models.recommender.lists import Scorer
from pac_core.runtime.threads import in_background


class CoClusterRegressor(LikingMixin, FoldInMixin, NumberMixin, GridFittingMixin, Supervised):
    """Predict a number from ids by clustering each id column, with a bound on the error.

    The model is (4.1), q(y|x1..xd) = sum over c of q(y|c1..cd) q(c1|x1) ... q(cd|xd), and Algorithm
    6.1 fits it by minimising beta N loss + what the tables and labels cost in nats.

    Parameters
    ----------
    n_clusters : int, tuple of int or None, default=None
        The clusters to start from on each axis; those the data do not support are merged. None
        gives up to 64.
    beta : "validation", "bound" or float, default="validation"
        The weight of the loss, in its own units. "validation" chooses it on part of the training
        data, for accuracy. "bound" chooses it for the best guarantee.
    loss : "auto", "absolute" or "quadratic", default="auto"
        "auto" is absolute, except for targets that have two values or are mostly 0.
    predictor : "mean", "median", "gibbs" or None, default=None
        What `predict` returns of the target's distribution. "gibbs" is a fresh random draw at each
        call. None is the median for the absolute loss under a hold-out or `certify="none"`, and
        otherwise the mean.
    scale : (float, float) or None, default=None
        The lowest and highest possible target. None reads them from the training data.
    certify : "auto", "holdout", "sample", "learned_prior" or "none", default="auto"
        "holdout" scores the model on rows that it never saw, which gives the tightest guarantee.
        "sample" trains on everything, and uses the thesis's bound. "learned_prior" updates and
        bounds the model on the rows set aside. "none" trains on everything, for accuracy alone.
        "auto" is "holdout" from 20 rows on or with `groups`, and otherwise "sample".
    holdout_fraction : float or None, default=None
        The share of the rows set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    complete : bool, default=True
        False gives the thesis's own algorithm: free, hard labels and random starts.
    hard : bool, default=False
        Whether each id is in exactly one cluster.
    attribute_weight : float, default=0.5
        The weight of the log loss on any `attributes` given to `fit`.
    n_init : int, default=1
        The number of starts, of which the best is kept.
    max_iter : int, default=300
        The most sweeps in one descent.
    tol : float, default=5e-3
        A descent stops when a sweep lowers the objective by less than this share of the gain so
        far.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    n_clusters_ : tuple of int
        The clusters in use on each axis.
    beta_ : float
        The beta given or chosen.
    path_ : DataFrame
        Each beta tried. After a search, also the Gibbs bound and any validation loss there.
    objective_ : float
        The minimised objective's final value.
    n_iter_ : int
        The sweeps in the last descent.
    ids_ : list of Index
        Each axis's ids.
    columns_ : list
        The names of the columns of X, or their positions if they had none.
    n_samples_ : int
        The number of observations, held-out ones included.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.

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
        loss: str = "auto",
        predictor: str | None = None,
        scale: tuple[float, float] | None = None,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        complete: bool = True,
        hard: bool = False,
        attribute_weight: float = 0.5,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 5e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.loss = loss
        self.predictor = predictor
        self.scale = scale
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.complete = complete
        self.hard = hard
        self.attribute_weight = attribute_weight
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def factors(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """L, M and R of (8.1): the mean prediction for every pair is `L.T @ M @ R`.

        Returns
        -------
        L : DataFrame
            A row for each cluster and a column for each id of the first axis. Columns sum to 1.
        M : DataFrame
            The mean prediction in each cell.
        R : DataFrame
            A row for each cluster and a column for each id of the second axis. Columns sum to 1.

        Raises
        ------
        ValueError
            If the model has other than two id columns.
        """
        self._pairs()
        return self.memberships(0).T, pd.DataFrame(self._cell_means()), self.memberships(1).T

    def _fit(
        self, sample: Sample, data: Observations, attributes: Mapping[Any, Any] | None = None
    ) -> Scoring:
        ranker = in_background(lambda: self._ranker_of(sample))
        scoring = super()._fit(sample, data, attributes)
        self._keep_ranker(ranker())
        return scoring

    def _add_rows(self, codes: Integers, outcomes: Numbers, places: list[Integers]) -> None:
        tables = [table[rows] for table, rows in zip(self.grid_.tables, places, strict=True)]
        totals = self.cell_counts_.reshape(len(self.cell_counts_), -1).sum(axis=1)
        loss = self.beta_ * self._loss_at(totals / totals.sum())
        self.cell_counts_ = with_observations(
            tables, self.cell_counts_, codes, outcomes, loss, self.hard
        )
        self.grid_ = Grid(tuple(tables), self.grid_.labels)

    def _cell_means(self) -> Floats:
        return np.tensordot(self.target_.levels, self._predictor().labels, 1)

    def _scorer(self, axis: int, items: Integers) -> Scorer:
        return either_way(self._mean_scorer, axis, items)

    def _mean_scorer(self, items: Integers) -> Scorer:
        by_cluster = self._cell_means() @ self.grid_.tables[1][items].T
        return lambda users: self.grid_.tables[0][users] @ by_cluster

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags


class CoClusterClassifier(ClassMixin, GridFittingMixin, Supervised):
    """Predict a class from ids by clustering each id column, with a bound on the error.

    The model is (4.1), q(y|x1..xd) = sum over c of q(y|c1..cd) q(c1|x1) ... q(cd|xd), and Algorithm
    6.1 fits it by minimising beta N loss + what the tables and labels cost in nats.

    Parameters
    ----------
    n_clusters : int, tuple of int or None, default=None
        The clusters to start from on each axis; those the data do not support are merged. None
        gives up to 64.
    beta : "validation", "bound" or float, default="validation"
        The weight of the loss, in its own units. "validation" chooses it on part of the training
        data, for accuracy. "bound" chooses it for the best guarantee.
    loss : "zero_one" or array-like of shape (n_classes, n_classes), default="zero_one"
        `loss[i, j]` is the cost of predicting class j for class i, in the order of `classes_`.
    predictor : "mode" or "gibbs", default="mode"
        Whether `predict` returns the most probable class or a fresh random draw. With
        `certify="sample"` and the zero-one loss, the mode's guarantee is twice the Gibbs
        predictor's.
    certify : "auto", "holdout", "sample", "learned_prior" or "none", default="auto"
        "holdout" scores the model on rows that it never saw, which gives the tightest guarantee.
        "sample" trains on everything, and uses the thesis's bound. "learned_prior" updates and
        bounds the model on the rows set aside. "none" trains on everything, for accuracy alone.
        "auto" is "holdout" from 20 rows on or with `groups`, and otherwise "sample".
    holdout_fraction : float or None, default=None
        The share of the rows set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    complete : bool, default=True
        False gives the thesis's own algorithm: free, hard labels and random starts.
    hard : bool, default=False
        Whether each id is in exactly one cluster.
    attribute_weight : float, default=0.5
        The weight of the log loss on any `attributes` given to `fit`.
    n_init : int, default=1
        The number of starts, of which the best is kept.
    max_iter : int, default=300
        The most sweeps in one descent.
    tol : float, default=5e-3
        A descent stops when a sweep lowers the objective by less than this share of the gain so
        far.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    n_clusters_ : tuple of int
        The clusters in use on each axis.
    beta_ : float
        The beta given or chosen.
    path_ : DataFrame
        Each beta tried. After a search, also the Gibbs bound and any validation loss there.
    objective_ : float
        The minimised objective's final value.
    n_iter_ : int
        The sweeps in the last descent.
    ids_ : list of Index
        Each axis's ids.
    columns_ : list
        The names of the columns of X, or their positions if they had none.
    n_samples_ : int
        The number of observations, held-out ones included.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.
    """

    def __init__(
        self,
        n_clusters: int | tuple[int, ...] | None = None,
        *,
        beta: float | str = "validation",
        loss: Any = "zero_one",
        predictor: str = "mode",
        certify: str = "auto",
        holdout_fraction: float | None = None,
        complete: bool = True,
        hard: bool = False,
        attribute_weight: float = 0.5,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 5e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.loss = loss
        self.predictor = predictor
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.complete = complete
        self.hard = hard
        self.attribute_weight = attribute_weight
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags
