"""The peers as their users would call them, and as a command: `python peers.py NAME FILE`.

Each imports only what it needs, so that as a command it pays its own start-up and no more.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Predictor = Callable[[pd.DataFrame], Any]


def surprise_model(
    table: pd.DataFrame, name: str = "CoClustering", **parameters: Any
) -> Callable[[], Any]:
    """A function that fits; Surprise's own conversion of the table is left out of it."""
    import surprise

    ratings = surprise.Dataset.load_from_df(table, surprise.Reader(rating_scale=(1, 5)))
    trainset = ratings.build_full_trainset()
    return lambda: getattr(surprise, name)(random_state=0, **parameters).fit(trainset)


def surprise_predictions(model: Any, X: pd.DataFrame) -> np.ndarray:
    return np.array([model.predict(user, item).est for user, item in X.to_numpy().tolist()])


def coclustering(table: pd.DataFrame) -> Predictor:
    model = surprise_model(table)()
    return lambda X: surprise_predictions(model, X)


def svd(table: pd.DataFrame) -> Predictor:
    model = surprise_model(table, "SVD", n_epochs=60, lr_all=0.01, reg_all=0.1)()
    return lambda X: surprise_predictions(model, X)


def logistic_regression(table: pd.DataFrame) -> Predictor:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=500))
    return model.fit(table.drop(columns="target"), table.target).predict


def boosting(table: pd.DataFrame) -> Predictor:
    from sklearn.ensemble import HistGradientBoostingClassifier

    X = table.drop(columns="target")
    model = HistGradientBoostingClassifier(categorical_features=list(X), random_state=0)
    return model.fit(X, table.target).predict


def mutual_information(table: pd.DataFrame) -> Predictor:
    from sklearn.feature_selection import mutual_info_classif

    X, y = table.drop(columns="target"), pd.factorize(table.target)[0]
    scores = pd.Series(mutual_info_classif(X, y, discrete_features=True), X.columns)
    return lambda _: scores.sort_values(ascending=False).index


def kl_nmf(table: pd.DataFrame) -> Predictor:
    """With the planted number of topics, and mixed with a little of the uniform density."""
    from scipy.sparse import csr_array
    from sklearn.decomposition import NMF

    counts = csr_array((np.ones(len(table)), tuple(table.to_numpy().T)))
    model = NMF(12, solver="mu", beta_loss="kullback-leibler", init="nndsvda", random_state=0)
    left, right = model.fit_transform(counts), model.components_.T

    def log_density(X: pd.DataFrame) -> np.ndarray:
        rows, columns = np.minimum(X.to_numpy(), np.array(counts.shape) - 1).T
        chances = (left[rows] * right[columns]).sum(axis=1) / (left.sum(axis=0) @ right.sum(axis=0))
        return np.asarray(np.log(0.97 * chances + 0.03 / np.prod(counts.shape)))

    return log_density


def chow_liu(table: pd.DataFrame) -> Predictor:
    from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
    from scipy.special import rel_entr

    codes, n = table.to_numpy(), int(table.to_numpy().max()) + 1
    joints = np.array([[np.bincount(a * n + b, minlength=n * n) for b in codes.T] for a in codes.T])
    joints = (joints.reshape(*joints.shape[:2], n, n) + 0.5) / (len(codes) + n * n / 2)
    shared = rel_entr(joints, joints.sum(3, keepdims=True) * joints.sum(2, keepdims=True)).sum(
        (2, 3)
    )
    parents = breadth_first_order(minimum_spanning_tree(-shared), 0, directed=False)[1]
    conditionals = np.log(joints / joints.sum(3, keepdims=True))
    return lambda X: (
        np.log(joints[0, 1].sum(1))[X.iloc[:, 0]]
        + sum(
            conditionals[parent, child][X.iloc[:, parent], X.iloc[:, child]]
            for child, parent in enumerate(parents)
            if parent >= 0
        )
    )


def louvain(table: pd.DataFrame) -> Predictor:
    import networkx

    groups = networkx.community.louvain_communities(
        networkx.Graph(table.to_numpy().tolist()), seed=0
    )
    labels = pd.Series({node: label for label, group in enumerate(groups) for node in group})
    return lambda _: labels


if __name__ == "__main__":
    globals()[sys.argv[1]](pd.read_csv(sys.argv[2]))
