"""A joint distribution of many columns: `ClusterTreeDensity`."""

import math
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from pac_core.base.density import Density
from pac_core.bounds.density import DensityEvidence, node_term
from pac_core.bounds.tree import partition_cost
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import Events
from pac_core.core.model_selection import warn_if_unfinished
from pac_core.core.settings import Settings
from pac_core.models.tree.fitting import fit_density
from pac_core.models.tree.model import leaves
from pac_core.models.tree.nodes import TreeMixin, checked_clusters
from pac_core.models.tree.pseudocounts import with_pseudocounts

MAX_COLUMNS = 300
MAX_VALUES = 10_000


class ClusterTreeDensity(TreeMixin, Density):
    """Estimate a joint distribution by clustering columns, then tuples of clusters, up a tree.

    This is Figure 5.1.b. The root draws a cell of its children's clusters, and each node draws its
    own input from within the cluster that it was given. Every value is a category.

    Parameters
    ----------
    n_clusters : int, default=16
        The most clusters at any node, up to 64. A column that is independent of the rest ends with
        one.
    shape : nested tuples of column names or positions, or None, default=None
        It must hold every column. None searches for a shape.
    beta : float, default=1.0
        The weight of a nat of log loss against a nat of the tree's description.
    certify : "auto", "holdout", "sample" or "none", default="auto"
        "holdout" scores the model on events that it never saw. "sample" trains on everything, and
        needs declared domains: columns of a categorical type. "none" trains on everything and gives
        no certificate. "auto" is "holdout", but "sample" for under 20 events with declared domains
        and no `groups`.
    holdout_fraction : float or None, default=None
        The share of the events set aside, up to a million of them, or of any groups. None chooses
        from their number: a tenth of a small sample of events, and less of a large one.
    max_iter : int, default=100
        The most sweeps in one descent.
    tol : float, default=1e-4
        A descent stops when a sweep lowers the objective by less than this share of it.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out, which is all that is random. With an int, fits repeat.

    Attributes
    ----------
    shape_ : tuple
        The columns in use, as nested tuples of their names. `nodes()` and `table(node)` show the
        rest of the tree.
    n_iter_ : int
        The sweeps in the last descent.
    ids_ : list of Index
        Each column's values.
    columns_ : list
        The names of the columns of X, or their positions if they had none.
    n_samples_ : float
        The number of events, held-out ones included.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.

    Examples
    --------
    >>> X = pd.DataFrame({"a": list("xy") * 200, "copy": list("xy") * 200}, dtype="category")
    >>> round(ClusterTreeDensity().fit(X).score(X), 2)
    -0.69
    """

    estimates_: list[Floats]

    def __init__(
        self,
        n_clusters: int = 16,
        *,
        shape: Any = None,
        beta: float = 1.0,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.shape = shape
        self.beta = beta
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to a table with a row for each event, and certify the result.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Every value is a category, so put numbers in bins first. A categorical type declares a
            column's possible values.
        y : None, default=None
            Ignored.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group. Not for `certify="sample"`.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If X has over 300 columns or a column over 10,000 values, or if `shape` lacks a column.
        """
        return self.fit_events(X, groups=groups)

    def score_samples(self, X: Any) -> Floats:
        """The log probability of each row.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. A value that training never saw is scored as the event
            "some unseen value".

        Returns
        -------
        ndarray of shape (n_rows,)
            Log probabilities, in nats.

        Raises
        ------
        ValueError
            If a value lies outside its column's declared domain.
        """
        return self.score_events(X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of the rows.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`.
        y : None, default=None
            Ignored.

        Returns
        -------
        float
            In nats for each row; higher is better.
        """
        return float(self.score_samples(X).mean())

    def _fit_density(self, events: Events, seed: int, documents: Integers) -> DensityEvidence:
        shape = self._checked_shape(len(events.codes), MAX_COLUMNS)
        most = checked_clusters(self.n_clusters)
        if shape is not None and (missing := set(range(len(events.shape))) - set(leaves(shape))):
            raise ValueError(
                f"A density's shape needs every column, and lacks {self.columns_[min(missing)]!r}."
            )
        if max(events.shape) > MAX_VALUES:
            raise ValueError(
                f"Column {self.columns_[np.argmax(events.shape)]!r} has over {MAX_VALUES:,} "
                "values. Drop ids, and put numbers in bins with pandas.cut."
            )
        if not isinstance(self.beta, Real):
            raise ValueError(f"beta must be a positive number, not {self.beta!r}.")
        tol = inputs.check_tolerance(self.tol)
        max_sweeps = inputs.check_count("max_iter", self.max_iter)
        settings = Settings(np.ones(1), float(self.beta), tol=tol, max_sweeps=max_sweeps)
        fit = fit_density(events, settings, most, shape)
        warn_if_unfinished(fit.converged)
        self.tree_, self.n_iter_ = fit.tree, len(fit.history)
        self.estimates_ = [with_pseudocounts(node.counts) for node in self.tree_.walk()]

        nodes = self._named_nodes(self.tree_)
        prices = {id(node): partition_cost(node.table) for node in nodes.values()}
        terms = []
        for (name, node), estimate in zip(nodes.items(), self.estimates_, strict=True):
            *below, _ = node.walk()
            cost = self._shape_cost(node) + sum(prices[id(part)] for part in below) if below else 0
            table = np.eye(node.n_clusters)[node.table]
            terms.append(node_term(repr(name), node.counts / events.total, estimate, table, cost))
        uniform_loss = sum(map(math.log, events.shape))
        return DensityEvidence((tuple(terms),), round(events.total), uniform_loss)

    def _log_density(self, codes: Integers) -> Floats:
        """The sum over the nodes of the log probability of the input, given its cluster."""
        total, tree = np.zeros(len(codes)), self.tree_
        for node, estimate, cells in zip(
            tree.walk(), self.estimates_, tree.inputs(codes), strict=True
        ):
            total += np.log(estimate / np.bincount(node.table, estimate)[node.table])[cells]
        return total

    def _values(self, column: int) -> pd.Index:
        return self.ids_[column][: self.n_fitted_[column]]

    def _root_columns(self) -> dict[str, np.ndarray]:
        return {"probability": self.estimates_[-1]}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags
