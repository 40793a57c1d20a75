"""Co-occurrence counts: `CoClusterDensity`."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, check_non_negative, validate_data

from pac_core.base.density import Density
from pac_core.base.description import Description
from pac_core.core import inputs, repeats
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.events import Events
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.models.density.clusters import ClustersMixin
from pac_core.models.density.documents import row_log_density
from pac_core.models.density.factor_form import mixture_log_density
from pac_core.models.density.fitting import DensityFittingMixin
from pac_core.models.density.rows import RowCertificateMixin


class CoClusterDensity(ClustersMixin, RowCertificateMixin, DensityFittingMixin, Density):
    """The distribution of co-occurring values, such as words, with a bound on its log loss.

    The model is (4.15), q(x1..xd) = q(c1..cd) q(x1|c1) ... q(xd|cd), with hard clusters from
    Algorithm 6.2. `fit` takes a matrix of counts, and `fit_events` a table of events. The clusters
    that it shows are one level of a hierarchy over the density's, which may be hundreds.

    Parameters
    ----------
    n_clusters : int, tuple or None, default=None
        Each axis's clusters. None, or None in a tuple such as (3, None), has them chosen, and a
        readable level shown. (k, None) is the quick way to k clusters of a matrix's rows.
    beta : "validation", "bound" or float, default="validation"
        The weight of N I(C1; C2) against the tables' cost. "validation" chooses it on part of the
        training data, and "bound" for the best guarantee. Cluster counts are chosen by the bound
        under "bound", and otherwise by validation. `math.inf` is information-theoretic
        co-clustering. Under "validation", a matrix's row labels are refined on all its events.
    n_init : int, default=10
        Restarts. The one with the lowest objective gives the clusters. (k, None) makes a third as
        many, from better starts.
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
        The clusters shown on each axis.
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
        self._fit_hierarchy(lambda: events)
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
        self._fit_hierarchy(lambda: self._events(self._event_table(X), counts))
        return self

    def predict(self, X: Any, counts: Any = None) -> Integers:
        """The row cluster of each new row, such as a document.

        Parameters
        ----------
        X : matrix or table
            In the form used to fit. A matrix has the same columns. In a table of events, those
            with the same first value make up one new row, and unknown second values are ignored.
        counts : array-like of shape (n_rows,), default=None
            How often each row of a table occurred.

        Returns
        -------
        ndarray of shape (n_rows,)
            The cluster whose columns predict the row best, or 0 for a row with no known column.
            Each event of a table gets its row's. No certificate covers these labels.

        Raises
        ------
        ValueError
            If the model has other than two axes, or a count is negative.
        """
        check_is_fitted(self)
        if len(self.ids_) != 2:
            raise ValueError(f"Only a model of two axes has rows to label, not {len(self.ids_)}.")
        if self.from_matrix_:
            if counts is not None:
                raise ValueError("counts is for a table of events; a matrix holds its own.")
            return self.hierarchy_.place(self._matrix(X, fitting=False))
        table = self._event_table(X)
        rows = Vocabulary.learn(table.iloc[:, 0])[0]
        columns = Vocabulary(self.ids_[1]).encode(table.iloc[:, 1], True, self.columns_[1])
        weights = np.ones(len(table)) if counts is None else inputs.as_targets(counts, len(table))
        check_non_negative(weights, "counts")
        known = (columns != UNKNOWN) & (columns < self.n_fitted_[1])
        matrix = sparse.csr_array(
            (weights[known], (rows[known], columns[known])), (rows.max() + 1, self._shape[1])
        )
        return self.hierarchy_.place(matrix)[rows]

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
        facts: dict[str, Any] = {"beta": "infinite" if self.beta_ == math.inf else self.beta_}
        if (finest := self.hierarchy_.leaves.partition.counts.shape) != self.n_clusters_:
            facts = {"clusters_at_most": finest} | facts
        return replace(
            description.with_facts(**facts),
            path=self.path_,
            certificates=description.certificates | rows,
        )

    def _event_table(self, X: Any) -> pd.DataFrame:
        if not self.from_matrix_:
            return super()._event_table(X)
        if (table := inputs.as_table(X)).shape[1] != 2:
            raise ValueError("An event of a matrix is a row and a column, so X needs two columns.")
        return table

    def _matrix(self, X: Any, fitting: bool) -> sparse.csr_array:
        checked = check_array(X, accept_sparse="csr", dtype=float, ensure_non_negative=True)
        validate_data(self, X, reset=fitting, skip_check_array=True)
        return sparse.csr_array(checked)

    def _matrix_events(self, X: Any, fitting: bool) -> Events:
        matrix = self._matrix(X, fitting).tocoo()
        return Events(np.stack([matrix.row, matrix.col], axis=1), matrix.data, matrix.shape)

    def _log_density(self, codes: Integers) -> Floats:
        return mixture_log_density(self.members_, codes)

    def _check_whole(self) -> None:
        super()._check_whole()
        for axis in range(len(self.ids_)):
            self._level(axis, self.n_clusters_[axis])
            self.top_values(axis, 1)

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
