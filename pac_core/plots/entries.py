"""A model's data, in any form that a user may have it, as codes and values."""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from pac_core.base.description import Description
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.vocabulary import UNKNOWN, Vocabulary, encode_table


class Entries(NamedTuple):
    """`codes[axis]` are places in the first two columns' ids. A class's value is its position."""

    codes: Integers
    values: Floats


def entries_of(about: Description, X: Any, y: Any = None) -> Entries:
    """Those whose ids the model knows; of an undirected graph, each both ways.

    X and y are id columns and their targets or counts. Without y, X is a matrix, a networkx graph,
    or the model's own columns with a row for each event, pick or link.
    """
    X = as_pandas(X)
    if isinstance(X, nx.Graph):
        edges = pd.DataFrame(list(X.edges(data="weight", default=1)), columns=range(3))
        X, y = edges[[0, 1]], edges[2]
    elif y is None and _lists_pairs(about, X):
        y = np.ones(len(X))
    elif y is None:
        X, y = inputs.matrix_entries(X)
    y, classes = np.asarray(y), about.classes
    values = y.astype(float) if classes is None else Vocabulary(pd.Index(classes)).encode(y) * 1.0
    codes = encode_table(about.ids[:2], inputs.as_table(X).iloc[:, :2]).T
    if about.is_symmetric:
        codes, values = np.hstack([codes, codes[::-1]]), np.tile(values, 2)
    known = (codes != UNKNOWN).all(axis=0) & np.isfinite(values)
    if not known.any():
        raise ValueError("The data have none of the model's ids.")
    return Entries(codes[:, known], values[known])


def _lists_pairs(about: Description, X: Any) -> bool:
    if not (about.is_density or about.is_graph or about.is_recommender):
        return False
    if isinstance(X, pd.DataFrame) and X.columns.tolist() == about.columns:
        return True
    # A matrix would have a column for each id.
    return np.ndim(X) == 2 and np.shape(X)[1] == len(about.ids) != len(about.ids[1])
