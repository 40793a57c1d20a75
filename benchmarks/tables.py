"""The tree classifier beside a tuned decision tree and gradient boosting, on whole tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold, train_test_split

from benchmarks.measuring import race
from pac_core import ClusterTreeClassifier
from pac_core.data.datasets import load
from pac_core.experiments.trees.peers import _classifiers

BUNDLED = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}

# The number of 80/20 splits. A small table needs many, as each has few test rows.
NUMBERS = {"iris": 30, "wine": 30, "cancer": 30, "digits": 10, "letter": 3, "cmc": 20}
CATEGORIES = {"splice": 20, "mushroom": 5, "nursery": 5}

# No default was chosen on these splits, and the workflow uses none of them.
FIRST_SEED = 1000

TREE_OPTIONS = {
    "model__criterion": ["entropy", "gini"],
    "model__ccp_alpha": [0, 0.001, 0.003, 0.01, 0.03],
}


def tables(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    ClusterTreeClassifier().fit(*datasets.load_iris(return_X_y=True))  # Loads the compiled code.
    for name, n_splits in (NUMBERS | CATEGORIES).items():
        X, y = _table(name, data)
        seeds = range(FIRST_SEED, FIRST_SEED + (1 if quick else n_splits))
        rows = pd.DataFrame([_one_split(X, y, seed) for seed in seeds])
        yield {"data": name, "splits": len(rows)} | {key: rows[key].mean() for key in rows.columns}


def _table(name: str, data: Path) -> tuple[pd.DataFrame, np.ndarray]:
    if name in BUNDLED:
        X, y = BUNDLED[name](return_X_y=True, as_frame=True)
        return X, y.to_numpy()
    table = load(name, data / name)
    X = table.iloc[:, :-1].astype(float if name in NUMBERS else "category")
    return X, pd.factorize(table.iloc[:, -1], sort=True)[0]


def _one_split(X: pd.DataFrame, y: np.ndarray, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=seed)
    ours, tree = ClusterTreeClassifier(), _classifiers((), seed)["decision tree"]
    tree.set_params(param_grid=TREE_OPTIONS, cv=KFold(5))
    if X.select_dtypes("category").empty:
        tree.set_params(estimator__encoder="passthrough")
    boosting = HistGradientBoostingClassifier(random_state=0)
    if np.bincount(y).min() <= 2:  # So rare a class breaks its early stopping, and needs a penalty.
        boosting.set_params(early_stopping=False, l2_regularization=1.0)
    models = {"ours": ours, "tree": tree, "boosting": boosting}
    timings = race([partial(model.fit, X, y) for model in models.values()], patience=0)
    return (
        {f"{who} (% wrong)": 100 * (1 - one.score(X_test, y_test)) for who, one in models.items()}
        | {f"{who} (s)": timing.seconds for who, timing in zip(models, timings, strict=True)}
        | {"our bound (%)": 100 * ours.certificate().bound, "our rules": len(ours.rules())}
    )
