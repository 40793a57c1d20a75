"""`CoClusterEnsemble`, the most accurate rating predictor."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description, find_axis
from pac_core.base.supervised import Scoring, Supervised, Use
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.columns import read_times
from pac_core.core.observations import Observations, split_positions
from pac_core.core.sample import Sample
from pac_core.core.targets import BEST_PREDICTORS
from pac_core.models.ensemble.components import arrange_components
from pac_core.models.ensemble.links import Line, Thresholds
from pac_core.models.ensemble.model import MAX_CLUSTERS, Ensemble
from pac_core.models.ensemble.newcomers import with_described
from pac_core.models.ensemble.timed import TimedMixin, TimedScoring
from pac_core.models.ensemble.times import History, Timeline
from pac_core.models.ensemble.updating import with_ratings
from pac_core.models.grid.attributes import Attributes
from pac_core.models.recommender.liking import LikingMixin, either_way
from pac_core.models.recommender.lists import Scorer

# What times say is learnt on some rows that a first, shorter chain does not see.
PILOT_SHARE, MOST_PILOT_ROWS, PILOT_SHORTENING = 0.2, 50_000, 4


class CoClusterEnsemble(LikingMixin, TimedMixin, Supervised):
    """Predict ratings from a sum of small co-clusterings, with a hold-out bound on the error.

    A user's and an item's offsets, one cell of each component and a low-rank term add up to a
    score, which the user's own thresholds cut into ratings. Who rated what, and any attributes, set
    each id's priors. The model is a posterior mean, found by sampling; docs/ensemble.md has the
    details. X has exactly two id columns, users and items.

    Parameters
    ----------
    n_clusters : int or (int, int), default=4
        The clusters of users and of items in each component, up to 256.
    n_components : int, default=8
        The number of co-clusterings in the sum.
    rank : int, default=20
        The rank of the term that takes up what the co-clusterings leave. 0 leaves it out.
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
    n_iter : int or None, default=None
        Sweeps of the sampler, to which the time is proportional. None is 250 on small data, falling
        to 60 from about a million ratings.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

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
        n_components: int = 8,
        rank: int = 20,
        loss: str = "absolute",
        predictor: str | None = None,
        scale: tuple[float, float] | None = None,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        n_iter: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.rank = rank
        self.loss = loss
        self.predictor = predictor
        self.scale = scale
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.n_iter = n_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any = None,
        attributes: Mapping[Any, pd.DataFrame] | None = None,
        *,
        time: Any = None,
        groups: Any = None,
    ) -> Self:
        """Fit to pairs of ids and their ratings, and certify the result.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            Users and items, as ids of any type. Without `y`, a matrix of targets: a sparse one, or
            one whose missing entries are NaN.
        y : array-like of shape (n_rows,), default=None
            The ratings, or any other numbers.
        attributes : mapping of column to DataFrame, default=None
            For an id column, by name or position, a table indexed by its ids. It may list ids that
            have no ratings, which the model then knows.
        time : array-like of shape (n_rows,), default=None
            When each rating was given: numbers in any unit, datetimes, or ISO 8601 text. Some may
            be blank. The certificate is then for predictions that are given their times.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If an id or a target is missing, a time cannot be read, or a target lies outside a
            declared `scale`.
        """
        return self._fit_and_certify(X, y, groups, attributes=attributes, time=time)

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
        description = replace(description, takes_times=self.timeline_ is not None)
        return description.with_facts(components=len(self.cell_means_))

    def _add_rows(self, codes: Integers, outcomes: Numbers, places: list[Integers]) -> None:
        pairs = codes[:, :2]
        self.ensemble_ = with_ratings(self.ensemble_.take(*places), pairs, outcomes)
        if self.timeline_ is not None and codes.shape[1] > 2:
            history = History.of(self.ensemble_, pairs, outcomes, self._moments)
            self.timeline_ = self.timeline_.extended(history)

    def _fit(
        self,
        sample: Sample,
        data: Observations,
        attributes: Mapping[Any, Any] | None = None,
        time: Any = None,
    ) -> Scoring:
        if (n_columns := sample.codes.shape[1]) != 2:
            raise ValueError(
                f"CoClusterEnsemble needs two id columns, users and items, not {n_columns}. "
                "CoClusterRegressor takes any number."
            )
        inputs.check_choice("loss", self.loss, tuple(BEST_PREDICTORS))
        times, kind = (None, "") if time is None else read_times(time, len(sample.y))
        if times is not None and np.isnan(times).all():
            raise ValueError("Every time is blank.")
        by_axis = {find_axis(self.columns_, key): part for key, part in (attributes or {}).items()}
        described = Attributes.of(by_axis, sample, data, self.target_.fitting_loss)
        self.ids_, features = described.ids, described.features()
        run = self._sampler(data, sample, features)

        ensemble, self.cell_means_ = arrange_components(run(data, 1), data, self.target_.levels)
        ensemble = ensemble.take(*sample.places(list(map(len, self.ids_))))
        self.ensemble_ = with_described(ensemble, features)
        self._keep_ranker(self._ranker_of(sample))
        self.timeline_ = self.untimed_ = None
        if times is not None:
            fitting = sample.split.fitting
            timeline = _pilot_timeline(run, data, times[fitting], kind, sample.seed)
            history = History.of(
                self.ensemble_, sample.codes[fitting], data.outcomes, times[fitting]
            )
            self.timeline_ = replace(timeline, history=history)
        codings, assumptions = described.codings(sample), described.assumptions(sample)
        return TimedScoring(codings, assumptions=assumptions, times=times)

    def _sampler(
        self, data: Observations, sample: Sample, features: Mapping[int, Floats]
    ) -> Callable[[Observations, int], Ensemble]:
        """A function from some of the `data`, and a divisor of the sweeps, to their ensemble."""
        from pac_core.models.ensemble import sampler  # Only fitting needs Numba.

        shape = inputs.check_count("n_components", self.n_components), *self._sizes(data.shape)
        if not isinstance(self.rank, int | np.integer) or self.rank < 0:
            raise ValueError(f"rank must be a whole number of at least 0, not {self.rank!r}.")
        n_iter = sampler.usual_sweeps(data) if self.n_iter is None else self.n_iter
        n_sweeps, target = inputs.check_count("n_iter", n_iter), self.target_
        link = Line.of(data, target.levels) if target.smooth else None
        fitted = {
            axis: table[np.append(sample.fitted[axis], -1)] for axis, table in features.items()
        }
        return lambda part, divisor: sampler.sample_ensemble(
            *(part, link or Thresholds.of(part), shape, int(self.rank)),
            *(-(-n_sweeps // divisor), sample.seed, fitted),
        )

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
        model, pairs = self.ensemble_, codes[:, :2]
        scored = model.scores(pairs), model.spreads(*pairs.T)
        if self.timeline_ is not None and codes.shape[1] > 2:
            scored = self.timeline_.applied(pairs, self._moments[codes[:, 2]], *scored)
        return model.distribution(pairs[:, 0], *scored)

    def _scorer(self, axis: int, items: Integers) -> Scorer:
        scorer = partial(self.ensemble_.mean_ratings, levels=self.target_.levels)
        return either_way(scorer, axis, items)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # Real-valued features are all distinct ids.
        return tags


def _pilot_timeline(
    run: Callable[[Observations, int], Ensemble],
    data: Observations,
    times: Floats,
    kind: str,
    seed: int,
) -> Timeline:
    share, only = min(PILOT_SHARE, MOST_PILOT_ROWS / len(data)), np.arange(1)
    rest, aside = split_positions(len(data), share, seed) if len(data) > 1 else (only, only)
    part = data.take(rest)
    model = run(part, PILOT_SHORTENING)
    history = History.of(model, part.codes, part.outcomes, times[rest])
    rows = data.codes[aside], data.outcomes[aside], times[aside]
    return Timeline.learnt(model, history, rows, kind)
