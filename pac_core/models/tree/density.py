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
from pac_core.models.tree.nodes import TreeMixin
from pac_core.models.tree.pseudocounts import with_pseudocounts

MAX_COLUMNS = 300
MAX_VALUES = 10_000


class ClusterTreeDensity(TreeMixin, Density):
    """Estimate a joint distribution by clustering columns, then tuples of clusters, up a tree.

    This is Figure 5.1.b. The root draws a cell of its children's clusters, and each node draws
    its own input from within the cluster that it was given. Every value is a category.

    Parameters
    ----------
    n_clusters : int
        The most clusters at any node. A column that is independent of the rest ends with one.
    shape : nested tuples of column names or positions, or None
        It must hold every column. None searches for a shape.
    beta : float
        The weight of a nat of log loss against a nat of the tree's description.
    certify, holdout_fraction
        As in `CoClusterDensity`. A categorical type declares a column's values.
    max_iter, tol, random_state
        As in scikit-learn. Only the hold-out is random.

    Attributes
    ----------
    shape_ : nested tuples of column names
        `nodes()` and `table(node)` show the rest of the tree.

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
        """Fit to a table with a row for each event, as in `fit_events`; `y` is ignored."""
        return self.fit_events(X, groups=groups)

    def score_samples(self, X: Any) -> Floats:
        """The log probability of each row, in nats."""
        return self.score_events(X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of the rows, in nats."""
        return float(self.score_samples(X).mean())

    def _fit_density(self, events: Events, seed: int, documents: Integers) -> DensityEvidence:
        most, shape = self._checked_options(len(events.codes), MAX_COLUMNS)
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
