"""The peers as their users would call them, and as a command: `python peers.py NAME FILE`.

Each imports only what it needs, so that as a command it pays its own start-up and no more.
"""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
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


def surprise_predict(model: Any, X: pd.DataFrame) -> np.ndarray:
    return np.array([model.predict(user, item).est for user, item in X.to_numpy().tolist()])


def als_model(table: pd.DataFrame) -> tuple[Any, Any]:
    """implicit's ALS at its defaults, and who picked what. The ids are numbers already."""
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    picks = csr_matrix((np.ones(len(table), np.float32), (table["user"], table["item"])))
    model = AlternatingLeastSquares(num_threads=1, random_state=0)
    model.fit(picks, show_progress=False)
    return model, picks


def als_recommend(fitted: tuple[Any, Any], users: list[int] | None = None) -> pd.DataFrame:
    """Each user's ten best items among those that they have not rated. None is everyone."""
    model, picks = fitted
    rows = np.array(users or range(picks.shape[0]))
    items, scores = model.recommend(rows, picks[rows])
    return pd.DataFrame({"user": rows.repeat(10), "item": items.ravel(), "score": scores.ravel()})


def coclustering(table: pd.DataFrame) -> Predictor:
    model = surprise_model(table)()
    return lambda X: surprise_predict(model, X)


def svd(table: pd.DataFrame) -> Predictor:
    model = surprise_model(table, "SVD", n_epochs=60, lr_all=0.01, reg_all=0.1)()
    return lambda X: surprise_predict(model, X)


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
        probabilities = (left[rows] * right[columns]).sum(axis=1) / (
            left.sum(axis=0) @ right.sum(axis=0)
        )
        return np.asarray(np.log(0.97 * probabilities + 0.03 / np.prod(counts.shape)))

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


def leiden(table: pd.DataFrame) -> Predictor:
    """With igraph's default of two iterations. The nodes are numbers already."""
    import igraph

    graph = igraph.Graph(edges=table.to_numpy().tolist()).simplify()
    labels = pd.Series(graph.community_leiden("modularity").membership)
    return lambda _: labels


def main(name: str, file: str, *options: str) -> None:
    """Fit the peer `name` to a CSV file, or use a model that a benchmark saved."""
    if name not in ("predict", "recommend"):
        globals()[name](pd.read_csv(file))
        return
    model = pickle.loads(Path(file).read_bytes())
    if name == "predict":
        table = pd.read_csv(options[0])
        table["prediction"] = surprise_predict(model, table)
    else:
        table = als_recommend(model)
    table.to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
