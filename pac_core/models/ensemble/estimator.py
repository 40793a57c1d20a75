"""`CoClusterEnsemble`, the most accurate rating predictor."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description
from pac_core.base.folding import FoldInMixin
from pac_core.base.mixins import NumberMixin
from pac_core.base.supervised import Scoring, Supervised, Use
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.targets import BEST_PREDICTORS
from pac_core.core.vocabulary import occurring_pairs
from pac_core.models.ensemble.components import arrange_components
from pac_core.models.ensemble.model import MAX_CLUSTERS, Ensemble
from pac_core.models.ensemble.newcomers import with_newcomers
from pac_core.models.recommender.liking import LikingMixin, Scorer, either_way


class CoClusterEnsemble(LikingMixin, FoldInMixin, NumberMixin, Supervised):
    """Predict ratings from a sum of small co-clusterings, with a hold-out bound on the error.

    A user's and an item's offsets, and one cell of each component, add up to a score that the
    user's own thresholds cut into ratings. Who rated what sets the prior of each id's clusters. The
    model is a posterior mean, found by sampling; docs/ensemble.md has the details. X has exactly
    two id columns, users and items.

    Parameters
    ----------
    n_clusters : int or (int, int), default=4
        The clusters of users and of items in each component, up to 256.
    n_components : int, default=32
        The number of co-clusterings in the sum.
    loss : "absolute" or "quadratic", default="absolute"
        What the certificate bounds. The fit is the same for both.
    predictor : "median", "mean", "gibbs" or None, default=None
        What `predict` returns of q(y|x). "gibbs" is a fresh random draw at each call. None is the
        median for the absolute loss, and the mean for the quadratic.
    scale : (float, float) or None, default=None
        The lowest and highest possible rating. None reads them from the training data.
    certify : "auto", "holdout" or "none", default="auto"
        "auto" is "holdout", which keeps some rows out of the fit, and scores it on them. "none"
        trains on everything and gives no certificate.
    holdout_fraction : float or None, default=None
        The share of the rows set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    n_iter : int, default=150
        Sweeps of the sampler. Time is proportional to this, the components and the ratings.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.

    Attributes
    ----------
    n_clusters_ : (int, int)
        The clusters in each component, which are never more than the ids.
    ids_ : list of Index
        The users and the items.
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
    >>> CoClusterEnsemble().fit(X, y).predict([("a", 0), ("a", 9)])
    array([5., 1.])
    """

    ensemble_: Ensemble
    cell_means_: Floats

    _certify_choices = ("auto", "holdout", "none")

    def __init__(
        self,
        n_clusters: int | tuple[int, int] = 4,
        *,
        n_components: int = 32,
        loss: str = "absolute",
        predictor: str | None = None,
        scale: tuple[float, float] | None = None,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        n_iter: int = 150,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.loss = loss
        self.predictor = predictor
        self.scale = scale
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.n_iter = n_iter
        self.random_state = random_state

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        """The clusters of users and of items in each component."""
        return self.cell_means_.shape[1:]

    def memberships(self, axis: int | str = 0, component: int = 0) -> pd.DataFrame:
        """Each id's probability of each cluster in a component, q(cluster | id).

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.
        component : int, default=0
            Components are numbered from the strongest.

        Returns
        -------
        DataFrame
            A row for each id, which sums to 1, and a column for each cluster.
        """
        axis = self._axis(axis)
        table = self.ensemble_.tables(self._component(component))[axis][:-1]
        index = self.ids_[axis].rename(self._names[axis])
        return pd.DataFrame(table, index).rename_axis(columns="cluster")

    def clusters(self, axis: int | str = 0, component: int = 0) -> pd.Series:
        """Each id's most probable cluster in a component.

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.
        component : int, default=0
            Components are numbered from the strongest.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by id.
        """
        return self.memberships(axis, component).idxmax(axis=1).rename("cluster")

    def cell_table(self, component: int = 0) -> pd.DataFrame:
        """The mean training rating in each cell of a component.

        Parameters
        ----------
        component : int, default=0
            Components are numbered from the strongest.

        Returns
        -------
        DataFrame
            A row for each cluster of users, and a column for each cluster of items.
        """
        component = self._component(component)
        return self._cell_frame(self.cell_means_[component])

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted ensemble in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            Its facts include the numbers of clusters and of components.
        """
        description = super().describe(delta).with_clusters(self.n_clusters, self.n_clusters_)
        return description.with_facts(components=len(self.cell_means_))

    def _add_users(self, users: Integers, items: Integers, outcomes: Numbers) -> None:
        """Only their ratings place them, not which items they chose, so a refit is better."""
        self.ensemble_ = with_newcomers(self.ensemble_, users, items, outcomes)

    def _fit(self, sample: Sample, data: Observations) -> Scoring:
        from pac_core.models.ensemble.sampler import sample_ensemble  # Only fitting needs Numba.

        if (n_columns := sample.codes.shape[1]) != 2:
            raise ValueError(
                f"CoClusterEnsemble needs two id columns, users and items, not {n_columns}. "
                "CoClusterRegressor takes any number."
            )
        inputs.check_choice("loss", self.loss, tuple(BEST_PREDICTORS))
        n_components = inputs.check_count("n_components", self.n_components)
        n_sweeps = inputs.check_count("n_iter", self.n_iter)
        sampled = sample_ensemble(
            data, n_components, self._sizes(data.shape), n_sweeps, sample.seed
        )
        ensemble, self.cell_means_ = arrange_components(sampled, data, self.target_.levels)
        self.ensemble_ = ensemble.take(*sample.places(list(map(len, self.ids_))))
        self._remember_picks(occurring_pairs(self.ids_, sample.codes), sample)
        return Scoring(lambda rows: [sample.codes[rows]])

    def _sizes(self, shape: tuple[int, ...]) -> tuple[int, int]:
        asked = inputs.cluster_counts(self.n_clusters, 2)
        sizes = [inputs.check_count("n_clusters", size) for size in asked]
        if max(sizes) > MAX_CLUSTERS:
            raise ValueError(
                f"n_clusters must be one or two numbers up to {MAX_CLUSTERS}, not {asked!r}."
            )
        return min(sizes[0], shape[0]), min(sizes[1], shape[1])

    def _component(self, component: Any) -> int:
        check_is_fitted(self)
        count = len(self.cell_means_)
        if not (isinstance(component, int | np.integer) and 0 <= component < count):
            raise ValueError(f"component must be from 0 to {count - 1}, not {component!r}.")
        return int(component)

    def _distribution(self, codes: Integers, use: Use) -> Floats:
        return self.ensemble_.distribution(codes)

    def _scorer(self, axis: int, items: Integers) -> Scorer:
        scorer = partial(self.ensemble_.mean_ratings, levels=self.target_.levels)
        return either_way(scorer, axis, items)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags
