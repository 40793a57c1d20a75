"""What the trees are compared with. Each peer is tuned on its training rows alone."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import contingency
from pac_core.data.split import Split
from pac_core.experiments.timing import timed
from pac_core.models.selection.estimator import BoundFeatureSelector
from pac_core.models.selection.indices import mutual_information
from pac_core.models.tree.pseudocounts import with_pseudocounts

# For each column, its parent (or itself) and ln p(value | parent's value).
Network = list[tuple[int, Floats]]


def trial(data: Split, split: int) -> Iterator[dict[str, Any]]:
    train, test = data.train, data.test
    for method, model in _classifiers(train.shape, split).items():
        yield {
            "task": "classes",
            "method": method,
            "seconds": timed(partial(model.fit, train.codes, train.outcomes))[1],
            "test_loss": 1 - model.score(test.codes, test.outcomes),
        }
    selector = BoundFeatureSelector()
    yield {
        "task": "classes",
        "method": "best single feature",
        "seconds": timed(partial(selector.fit, train.codes.astype(str), train.outcomes))[1],
        "features": 1,
        "evidence": selector.evidence_ if data.groups is None else None,
    }

    events, new_events = (np.column_stack([part.codes, part.classes]) for part in (train, test))
    for method, fit in [("independence", independence), ("Chow-Liu tree", chow_liu)]:
        network, seconds = timed(partial(fit, events, (*train.shape, train.n_outcomes)))
        loss = -log_density(network, new_events).mean()
        yield {"task": "density", "method": method, "seconds": seconds, "test_loss": loss}


def independence(codes: Integers, shape: tuple[int, ...]) -> Network:
    marginals = (
        with_pseudocounts(np.bincount(codes[:, j], minlength=n)) for j, n in enumerate(shape)
    )
    return [(j, np.broadcast_to(np.log(p), (len(p), len(p)))) for j, p in enumerate(marginals)]


def chow_liu(codes: Integers, shape: tuple[int, ...]) -> Network:
    """The spanning tree of greatest mutual information, smoothed as our density is."""

    def counts(a: int, b: int) -> Floats:
        return contingency(codes[:, a], codes[:, b], shape[a], shape[b])

    weights = np.zeros((len(shape), len(shape)))
    for a, b in combinations(range(len(shape)), 2):
        weights[a, b] = -1 - mutual_information(counts(a, b))  # A zero would mean no edge.
    order, parents = breadth_first_order(minimum_spanning_tree(weights), 0, directed=False)
    network = independence(codes, shape)
    for child in order[1:]:
        joint = with_pseudocounts(counts(parents[child], child))
        network[child] = parents[child], np.log(joint / joint.sum(axis=1, keepdims=True))
    return network


def log_density(network: Network, codes: Integers) -> Floats:
    terms = [logs[codes[:, parent], codes[:, j]] for j, (parent, logs) in enumerate(network)]
    return np.sum(terms, axis=0)


def _classifiers(shape: tuple[int, ...], seed: int) -> dict[str, GridSearchCV]:
    def tuned(encoder: Any, model: Any, n_checks: int, **grid: list[Any]) -> GridSearchCV:
        return GridSearchCV(
            Pipeline([("encoder", encoder), ("model", model)]),
            {f"model__{name}": values for name, values in grid.items()},
            cv=ShuffleSplit(n_checks, test_size=0.25, random_state=seed),
        )

    boosting = HistGradientBoostingClassifier(
        categorical_features=list(range(len(shape))),
        l2_regularization=1.0,
        early_stopping=False,
        random_state=seed,
    )
    return {
        "naive Bayes": tuned(
            "passthrough", CategoricalNB(min_categories=shape), 3, alpha=[0.001, 0.03, 1]
        ),
        "decision tree": tuned(
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            DecisionTreeClassifier(criterion="entropy", random_state=seed),
            3,
            ccp_alpha=[0, 0.001, 0.003, 0.01],
        ),
        "gradient boosting": tuned(
            OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=255
            ),
            boosting,
            1,
            max_leaf_nodes=[4, 16],
            learning_rate=[0.1, 0.3],
        ),
    }
