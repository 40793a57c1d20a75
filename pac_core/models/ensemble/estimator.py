"""`CoClusterEnsemble`, the most accurate rating predictor."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description
from pac_core.base.mixins import NumberMixin
from pac_core.base.recommending import (
    FoldInMixin,
    RecommenderMixin,
    Scorer,
    either_way,
    occurring_pairs,
)
from pac_core.base.supervised import Scoring, Supervised, Use
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.targets import BEST_PREDICTORS
from pac_core.models.ensemble.components import arrange_components
from pac_core.models.ensemble.model import MAX_CLUSTERS, Ensemble
from pac_core.models.ensemble.newcomers import with_newcomers


class CoClusterEnsemble(RecommenderMixin, FoldInMixin, NumberMixin, Supervised):
    """Predict ratings from a sum of small co-clusterings, with a hold-out bound on the error.

    A user's and an item's offsets, and one cell of each component, add up to a score that the
    user's own thresholds cut into ratings. Who rated what sets the prior of each id's clusters.
    The model is a posterior mean, found by sampling; docs/ensemble.md has the details.

    Parameters
    ----------
    n_clusters : int or (int, int)
        The clusters of users and of items in each component.
    n_components : int
    loss : "absolute" or "quadratic"
        What the certificate bounds. The fit is the same for both.
    predictor : "median", "mean", "gibbs" or None
        What `predict` returns of q(y|x). None is the median or the mean, as suits the loss.
    scale : (float, float) or None
        The lowest and highest possible rating. None reads them from the training data.
    certify : "auto", "holdout" or "none"
        "auto" is "holdout", which keeps some rows out of the fit, and scores it on them.
        "none" trains on everything and gives no certificate.
    holdout_fraction : float or None
        None chooses from the number of rows.
    n_iter : int
        Sweeps of the sampler. Time is proportional to this, the components and the ratings.
    random_state
        As in scikit-learn.

    Attributes
    ----------
    n_clusters_ : (int, int)
        The clusters in each component, which are never more than the ids.
    ids_ : list of Index
        The users and the items.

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
        return self.cell_means_.shape[1:]

    def memberships(self, axis: int | str = 0, component: int = 0) -> pd.DataFrame:
        """q(cluster | id) for an id column. Components are numbered from the strongest."""
        axis = self._axis(axis)
        table = self.ensemble_.tables(self._component(component))[axis][:-1]
        index = self.ids_[axis].rename(self._names[axis])
        return pd.DataFrame(table, index).rename_axis(columns="cluster")

    def clusters(self, axis: int | str = 0, component: int = 0) -> pd.Series:
        """Each id's most probable cluster in a component."""
        return self.memberships(axis, component).idxmax(axis=1).rename("cluster")

    def cell_table(self, component: int = 0) -> pd.DataFrame:
        """The mean training rating in each cell of a component, a row for each user cluster."""
        component = self._component(component)
        return self._cell_frame(self.cell_means_[component])

    def describe(self, delta: float = 0.05) -> Description:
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
        self.rated_ = occurring_pairs(self.ids_, sample.codes)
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
