"""Co-occurrence counts: `CoClusterDensity`."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pac_core.base.density import Density
from pac_core.base.description import Description
from pac_core.core import inputs, repeats
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.events import Events
from pac_core.core.vocabulary import UNKNOWN, heaviest_ids
from pac_core.models.density.documents import row_log_density
from pac_core.models.density.factor_form import mixture_log_density
from pac_core.models.density.fitting import DensityFittingMixin
from pac_core.models.density.rows import RowCertificateMixin


class CoClusterDensity(RowCertificateMixin, DensityFittingMixin, Density):
    """The distribution of co-occurring values, such as words, with a bound on its log loss.

    The model is (4.15), q(x1..xd) = q(c1..cd) q(x1|c1) ... q(xd|cd), with hard clusters from
    Algorithm 6.2. `fit` takes a matrix of counts, and `fit_events` a table of events.

    Parameters
    ----------
    n_clusters : int, tuple or None, default=None
        Each axis's clusters. None, or None in a tuple such as (3, None), has them chosen.
    beta : "validation", "bound" or float, default="validation"
        The weight of N I(C1; C2) against the tables' cost. "validation" chooses it on part of the
        training data, and "bound" for the best guarantee. Cluster counts are chosen by the bound
        under "bound", and otherwise by validation. `math.inf` is information-theoretic
        co-clustering.
    n_init : int, default=10
        Restarts. The one with the lowest objective gives the clusters.
    mixture : bool, default=True
        Whether the density is the mean of all the restarts', which predicts better.
    smoothing : "validation", "bound", "thesis" or None, default=None
        "validation" tunes it on part of the training data. "bound" and "thesis" are (4.34)-(4.40),
        tuned for our bound and for Theorem 4.4. None is "bound" when beta is, and otherwise
        "validation".
    certify : "auto", "holdout", "sample" or "none", default="auto"
        "holdout" scores the model on events that it never saw. "sample" trains on everything, and
        needs declared domains: a matrix, or categorical columns. "none" trains on everything and
        gives no certificate. "auto" is "holdout", but "sample" for under 20 events with declared
        domains and no `groups`.
    holdout_fraction : float or None, default=None
        The share of the events set aside, up to a million of them, or of any groups. None chooses
        from their number: a tenth of a small sample of events, and less of a large one.
    max_iter : int, default=100
        The most sweeps in one descent.
    tol : float, default=1e-2
        A restart's descent stops when a sweep gains less than this share of N I(C1; C2).
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    row_labels_ : ndarray of int
        The clusters of the first axis, in the order of `ids_[0]`.
    column_labels_ : ndarray of int
        The clusters of the second axis, in the order of `ids_[1]`.
    n_clusters_ : tuple of int
        The clusters in use on each axis.
    beta_ : float
        The beta given or chosen.
    path_ : DataFrame
        Every candidate tried: its clusters, its beta, and its validation loss or bound.
    objective_ : float
        The minimised objective's final value.
    n_iter_ : int
        The sweeps in the last descent.
    ids_ : list of Index
        Each axis's values.
    columns_ : list
        The names or positions of a table's columns; for a matrix, "row" and "column".
    n_samples_ : float
        The number of events, held-out ones included.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.

    Examples
    --------
    >>> counts = np.kron(np.eye(2), np.full((4, 5), 9))
    >>> CoClusterDensity().fit(counts).n_clusters_
    (2, 2)
    """

    def __init__(
        self,
        n_clusters: int | tuple[int | None, ...] | None = None,
        *,
        beta: float | str = "validation",
        n_init: int = 10,
        mixture: bool = True,
        smoothing: str | None = None,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-2,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.beta = beta
        self.n_init = n_init
        self.mixture = mixture
        self.smoothing = smoothing
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to a matrix of counts, or to a table of events, and certify the result.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame
            Counts, or events if it is a DataFrame with a column that is not numeric. Weights that
            are not whole numbers can be clustered, but not certified.
        y : None, default=None
            Ignored.
        groups : array-like of shape (n_rows,), default=None
            Events with the same value are held out together, and the certificate is then about a
            new group. For the rows of a matrix, use `row_certificate` instead.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If a count is negative or not finite, if a matrix comes with `groups`, or if X is a few
            named columns of whole numbers, which could be ids or counts.
        """
        X = as_pandas(X)
        if _is_event_table(X):
            return self.fit_events(X, groups=groups)
        if groups is not None:
            raise ValueError("groups is for a table of events; a matrix has row_certificate().")
        if _could_be_events(X):
            raise ValueError(
                "These few columns of whole numbers could be ids or counts. Use fit_events for "
                "ids, or pass X.to_numpy() for a matrix of counts."
            )
        self._forget()
        events = self._matrix_events(X, fitting=True)
        labelled = isinstance(X, pd.DataFrame) and X.index.is_unique
        self.ids_ = [X.index, X.columns] if labelled else list(map(pd.RangeIndex, events.shape))
        self.columns_, self.open_, self.from_matrix_ = ["row", "column"], [False, False], True
        self.n_fitted_, self.row_evidence_ = list(events.shape), None
        if len(documents := self._fit_codes(events, is_matrix=True)):
            distinct = np.unique(repeats.first_copies(events)[documents])
            self.row_evidence_ = self._score_documents(events.matrix()[distinct])
        return self

    def fit_events(self, X: Any, counts: Any = None, *, groups: Any = None) -> Self:
        """Fit to a table of events, with an axis for each column.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A row for each event, or for each tuple of values. A categorical type declares a
            column's possible values; any other column may have new ones later.
        counts : array-like of shape (n_rows,), default=None
            How often each row occurred. None is once each.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group. Not for `certify="sample"`.

        Returns
        -------
        self
            The fitted estimator.
        """
        super().fit_events(X, counts, groups=groups)
        self.from_matrix_, self.row_evidence_ = False, None
        return self

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of the events in X.

        Parameters
        ----------
        X : matrix or table
            In the form used to fit. A matrix has further counts of the same rows and columns.
        y : None, default=None
            Ignored.

        Returns
        -------
        float
            In nats for each event; higher is better.

        Raises
        ------
        ValueError
            If a matrix has another shape than the model's. For new rows, use `score_samples`.
        """
        check_is_fitted(self)
        if not self.from_matrix_:
            return float(self.score_events(X).mean())
        events = self._new_events(X, None)
        return float(np.average(self._log_density(events.codes), weights=events.counts))

    def score_samples(self, X: Any) -> Floats:
        """The log probability of each row of X.

        Parameters
        ----------
        X : matrix or table
            In the form used to fit. A matrix has the same columns and any new rows, such as
            documents.

        Returns
        -------
        ndarray of shape (n_rows,)
            In nats. A matrix's row gets the mean over its events, and an empty one NaN.
        """
        check_is_fitted(self)
        if not self.from_matrix_:
            return self.score_events(X)
        rows = self._matrix_events(X, fitting=False).matrix()
        sizes = rows.sum(axis=1)
        return row_log_density(self.members_, rows) / np.where(sizes > 0, sizes, np.nan)

    def _new_events(self, X: Any, counts: Any) -> Events:
        if not self.from_matrix_ or counts is not None:
            return super()._new_events(X, counts)
        X = as_pandas(X)
        if (
            isinstance(X, pd.DataFrame)
            and not X.index.equals(self.ids_[0])
            and X.index.isin(self.ids_[0]).all()
        ):
            X = X.reindex(self.ids_[0], fill_value=0)
        events = self._matrix_events(X, fitting=False)
        if events.shape != self._shape:
            raise ValueError(
                f"X has shape {events.shape}, but the model's is {self._shape}. "
                "For new rows, use score_samples."
            )
        return events

    @property
    def row_labels_(self) -> Integers:
        """The clusters of the first axis, in the order of `ids_[0]`."""
        return self.clusters(0).to_numpy()

    @property
    def column_labels_(self) -> Integers:
        """The clusters of the second axis, in the order of `ids_[1]`."""
        return self.clusters(1).to_numpy()

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        """The clusters in use on each axis."""
        return tuple(self.members_[0].partition.counts.shape)

    def clusters(self, axis: int | str = 0) -> pd.Series:
        """Each value's cluster, in the best restart.

        Parameters
        ----------
        axis : int or str, default=0
            The axis, by position or name.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by value.
        """
        axis = self._axis(axis)
        ids = self.ids_[axis].rename(self._names[axis])
        assignments = self.members_[0].partition.clusters[axis][self._own_codes(axis)]
        return pd.Series(assignments, ids, name="cluster")

    def cell_table(self) -> pd.DataFrame:
        """Each cell's probability, in the best restart.

        Returns
        -------
        DataFrame
            A column for each cluster of the last axis, and a row for each combination of the other
            axes' clusters.
        """
        check_is_fitted(self)
        return self._cell_frame(self.members_[0].cells())

    def top_values(self, axis: int | str = 1, n: int = 10) -> dict[int, list[Any]]:
        """Each cluster's commonest values.

        Parameters
        ----------
        axis : int or str, default=1
            The axis, by position or name.
        n : int, default=10
            The most values for each cluster.

        Returns
        -------
        dict of int to list
            For each cluster, its values from the commonest down.
        """
        assignments = self.clusters(axis)
        shares = self.members_[0].marginals[axis := self._axis(axis)][self._own_codes(axis)]
        return heaviest_ids(assignments, shares, n)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted density in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the numbers of clusters, beta, the candidates and any row certificate.
        """
        description = super().describe(delta).with_clusters(self.n_clusters, self.n_clusters_)
        rows = {"row_certificate": self.row_certificate(delta)} if self.row_evidence_ else {}
        return replace(
            description.with_facts(beta="infinite" if self.beta_ == math.inf else self.beta_),
            path=self.path_,
            certificates=description.certificates | rows,
        )

    def _own_codes(self, axis: int) -> Integers:
        codes = np.arange(len(self.ids_[axis]))
        return np.where(codes < self.n_fitted_[axis], codes, UNKNOWN)

    def _event_table(self, X: Any) -> pd.DataFrame:
        if not self.from_matrix_:
            return super()._event_table(X)
        if (table := inputs.as_table(X)).shape[1] != 2:
            raise ValueError("An event of a matrix is a row and a column, so X needs two columns.")
        return table

    def _matrix_events(self, X: Any, fitting: bool) -> Events:
        validate_data(self, X, reset=fitting, skip_check_array=True)
        matrix = sparse.coo_array(check_array(X, accept_sparse=True, dtype=float))
        return Events(np.stack([matrix.row, matrix.col], axis=1), matrix.data, matrix.shape)

    def _log_density(self, codes: Integers) -> Floats:
        return mixture_log_density(self.members_, codes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def _is_event_table(X: Any) -> bool:
    """A matrix of counts holds nothing but numbers."""
    return isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes))


def _could_be_events(X: Any) -> bool:
    return (
        isinstance(X, pd.DataFrame)
        and X.shape[1] <= 3 < len(X) // 10
        and X.columns.inferred_type == "string"
        and pd.api.types.is_integer_dtype(X.index)
        and all(map(pd.api.types.is_integer_dtype, X.dtypes))
    )
