"""A matrix or a graph as a table of its entries, which can be dealt into folds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from pac_core.base.supervised import Supervised
from pac_core.core import inputs
from pac_core.core.columns import as_pandas
from pac_core.models.density.estimator import CoClusterDensity
from pac_core.models.graph.edges import is_networkx, read_edges
from pac_core.models.graph.estimator import GraphClustering


def as_rows(model: Any, X: Any) -> tuple[Any, pd.DataFrame, np.ndarray] | None:
    """A model for the entries, with their ids and values; None if X is a table already."""
    if isinstance(model, GraphClustering):
        if not (is_networkx(X) or sparse.issparse(X) or inputs.as_table(X).shape[1] > 2):
            return None
        edges = read_edges(as_pandas(X), None, model.directed, model.absent, model.scale)
        # A fold of the edges no longer shows what the whole graph did.
        settings = {"directed": edges.directed, "absent": "zero" if edges.zeros else "missing"}
        return clone(model).set_params(**settings), pd.DataFrame(edges.pairs), edges.weights
    if isinstance(model, CoClusterDensity):
        if not sparse.issparse(X) and _are_counts(table := inputs.as_table(X)):
            X = sparse.coo_array(table.to_numpy(float))
    elif isinstance(model, Supervised) and not model.__sklearn_tags__().input_tags.allow_nan:
        return (model, *inputs.matrix_entries(X)) if inputs.has_gaps(X) else None
    return (model, *inputs.matrix_entries(X)) if sparse.issparse(X) else None


def _are_counts(table: pd.DataFrame) -> bool:
    """Up to three columns of numbers are taken for ids."""
    return table.shape[1] > 3 and all(map(pd.api.types.is_numeric_dtype, table.dtypes))
