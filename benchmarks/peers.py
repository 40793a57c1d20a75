"""The peers as their users would call them, and as a command: `python peers.py NAME FILE`.

Each imports only what it needs, so that as a command it pays its own start-up and no more.
"""

import contextlib
import io
import json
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


def myfm(table: pd.DataFrame, rank: int, n_iter: int) -> Predictor:
    """A Bayesian factorisation machine, for ratings or for two classes."""
    from myfm import MyFMClassifier, MyFMRegressor
    from scipy.sparse import csr_matrix, eye, hstack

    ids = {name: pd.Index(table[name].unique()) for name in table.columns.drop("target")}

    def design(X: pd.DataFrame) -> csr_matrix:
        ones = {name: eye(len(own) + 1, len(own), format="csr") for name, own in ids.items()}
        return hstack([ones[name][own.get_indexer(X[name])] for name, own in ids.items()], "csr")

    codes, classes = pd.factorize(table.target)
    is_binary, shapes = len(classes) == 2, list(map(len, ids.values()))
    model = (MyFMClassifier if is_binary else MyFMRegressor)(rank, random_seed=0)
    with contextlib.redirect_stderr(io.StringIO()):
        y, kept = (
            codes if is_binary else table.target.to_numpy(float),
            max(n_iter - 5, (n_iter + 1) // 2),
        )
        model.fit(design(table), y, n_iter=n_iter, n_kept_samples=kept, group_shapes=shapes)
    if is_binary:
        return lambda X: classes[model.predict(design(X)).astype(int)]
    return lambda X: model.predict(design(X)).clip(classes.min(), classes.max())


def lightgbm(table: pd.DataFrame, **settings: Any) -> Predictor:
    model = _boosted(table, **settings)
    return lambda X: model.predict(X[model.feature_name_].astype("category"))


def lightgbm_gain(table: pd.DataFrame, **settings: Any) -> Predictor:
    model = _boosted(table, importance_type="gain", **settings)
    return lambda _: pd.Index(model.feature_name_)[np.argsort(-model.feature_importances_)]


def _boosted(table: pd.DataFrame, **settings: Any) -> Any:
    from lightgbm import LGBMClassifier

    X = table.drop(columns="target").astype("category")
    model = LGBMClassifier(n_jobs=1, verbose=-1, random_state=0, **settings)
    return model.fit(X, table.target)


def implicit_als(table: pd.DataFrame, alpha: float, penalty: float, **settings: Any) -> Predictor:
    """The `penalty` is in units of `alpha`, so that each can be tuned alone."""
    from implicit.als import AlternatingLeastSquares

    picks, users, items = _picks(table)
    model = AlternatingLeastSquares(
        alpha=alpha, regularization=alpha * penalty, num_threads=1, random_state=0, **settings
    )
    model.fit(picks, show_progress=False)
    return _lists(picks, users, items, lambda rows: model.user_factors[rows] @ model.item_factors.T)


def ease(table: pd.DataFrame, penalty: float) -> Predictor:
    from scipy.sparse import csr_array

    from pac_core.experiments.recommendations.peers import Ease

    picks, users, items = _picks(table)
    return _lists(picks, users, items, Ease(csr_array(picks))(penalty))


def _picks(table: pd.DataFrame) -> tuple[Any, pd.Index, pd.Index]:
    from scipy.sparse import csr_matrix

    (rows, users), (columns, items) = pd.factorize(table.user), pd.factorize(table["item"])
    return csr_matrix((np.ones(len(table), np.float32), (rows, columns))), users, items


def _lists(picks: Any, users: pd.Index, items: pd.Index, scorer: Any) -> Predictor:
    def recommend(X: pd.DataFrame) -> pd.DataFrame:
        from scipy.sparse import csr_array

        from pac_core.experiments.recommendations.peers import Fitted

        return Fitted([users, items], csr_array(picks), scorer).recommend(X.user.unique(), 10)

    return recommend


def mutual_information(table: pd.DataFrame) -> Predictor:
    from sklearn.feature_selection import mutual_info_classif

    X, y = table.drop(columns="target"), pd.factorize(table.target)[0]
    X = X.apply(lambda column: column if column.dtype.kind == "i" else pd.factorize(column)[0])
    scores = pd.Series(mutual_info_classif(X, y, discrete_features=True), X.columns)
    return lambda _: scores.sort_values(ascending=False).index


def kl_nmf(table: pd.DataFrame, rank: int, max_iter: int, share: float) -> Predictor:
    """Mixed with a `share` of independence, without which some new events are impossible."""
    from scipy.sparse import csr_array
    from sklearn.decomposition import NMF

    counts = csr_array((np.ones(len(table)), tuple(table.to_numpy().T)))
    model = NMF(rank, solver="mu", beta_loss="kullback-leibler", max_iter=max_iter, random_state=0)
    left, right = model.fit_transform(counts), model.components_.T

    def log_density(X: pd.DataFrame) -> np.ndarray:
        rows, columns = X.to_numpy().T
        probabilities = (left[rows] * right[columns]).sum(axis=1) / (
            left.sum(axis=0) @ right.sum(axis=0)
        )
        apart = counts.sum(axis=1)[rows] * counts.sum(axis=0)[columns] / len(table) ** 2
        return np.asarray(np.log((1 - share) * probabilities + share * apart))

    return log_density


def chow_liu(table: pd.DataFrame, prior: float) -> Predictor:
    from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
    from scipy.special import rel_entr

    codes, n = table.to_numpy(), int(table.to_numpy().max()) + 1
    joints = np.array([[np.bincount(a * n + b, minlength=n * n) for b in codes.T] for a in codes.T])
    joints = (joints.reshape(*joints.shape[:2], n, n) + prior) / (len(codes) + n * n * prior)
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
    """Fit the peer `name` to a CSV file with any JSON settings, or use a benchmark's model."""
    if name not in ("predict", "recommend"):
        globals()[name](pd.read_csv(file), **json.loads(options[0] if options else "{}"))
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
