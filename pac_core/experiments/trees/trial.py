"""Trees of clusterings on one split of a table, as classifiers and as a density."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.observations import Observations
from pac_core.data.split import Split
from pac_core.experiments.timing import timed
from pac_core.models.tree.classifier import ClusterTreeClassifier
from pac_core.models.tree.density import ClusterTreeDensity

METHODS = {"pac-core tree": "auto", "pac-core tree, all rows": "sample"}


def trial(data: Split, split: int) -> Iterator[dict[str, Any]]:
    train, test = _frame(data, data.train), _frame(data, data.test)
    X, test_X = train.iloc[:, :-1], test.iloc[:, :-1]
    y, test_y = data.train.outcomes, data.test.outcomes
    # The clock should not count the loading of compiled code.
    ClusterTreeClassifier(n_rounds=1).fit(X[:50], y[:50])

    for method, certify in METHODS.items():
        model = ClusterTreeClassifier(certify=certify, random_state=split)
        groups = data.groups if certify == "auto" else None
        row = {
            "task": "classes",
            "method": method,
            "seconds": timed(partial(model.fit, X, y, groups=groups))[1],
            "test_loss": model.expected_loss(test_X, test_y),
            "features": len(model.tree_.columns),
            "evidence": model.evidence_ if groups is data.groups else None,
        }
        if certify == "sample":
            # The printed bound needs independent rows, and does not pay for a root of boxes.
            applies = data.groups is None and model.tree_.splits is None
            printed = _printed(model, data, X) if applies else None
            row |= {"printed": printed, "nodes": _records(model)}
        yield row

    for method, certify in METHODS.items():
        density = ClusterTreeDensity(certify=certify, random_state=split)
        groups = data.groups if certify == "auto" else None
        yield {
            "task": "density",
            "method": method,
            "seconds": timed(partial(density.fit, train, groups=groups))[1],
            "test_loss": -density.score(test),
            "evidence": density.evidence_ if groups is data.groups else None,
            "nodes": _records(density) if certify == "sample" else None,
        }


def _frame(data: Split, part: Observations) -> pd.DataFrame:
    """The features and then the class, each declared to take the whole data set's values."""
    columns = [*part.codes.T, part.classes]
    sizes = [*part.shape, part.n_outcomes]
    label = "class" + "'" * sum(name.startswith("class") for name in data.columns)
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, pd.RangeIndex(n))
            for name, codes, n in zip([*data.columns, label], columns, sizes, strict=True)
        }
    )


def _printed(model: ClusterTreeClassifier, data: Split, X: pd.DataFrame) -> dict[str, Any]:
    """The arguments of `tree_bound`. Values unseen in training take their leaf's last row."""
    *below, root = model.tree_.walk()
    tables = []
    for node in below:
        n = len(node.table) if node.column is None else data.train.shape[node.column]
        tables.append(np.eye(node.n_clusters)[node.table.take(range(n), mode="clip")])
    return {
        "empirical": model.expected_loss(X, data.train.outcomes),
        "tables": tables,
        "root_cells": len(root.table),
        "n_labels": data.train.n_outcomes,
        "sample_size": len(X),
    }


def _records(model: ClusterTreeClassifier | ClusterTreeDensity) -> Any:
    return model.nodes().reset_index().to_dict("records")
