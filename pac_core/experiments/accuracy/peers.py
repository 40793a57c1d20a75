"""Other libraries' rating predictors, from the optional `peers` extra, with their grids."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations, values_at
from pac_core.experiments.accuracy.trial import Method, Predictor, as_distribution

MMSBM_RUNS = 5


def _surprise(name: str, data: Observations, levels: Floats, **settings: Any) -> Predictor:
    import surprise

    table = pd.DataFrame(data.codes).assign(rating=values_at(levels, data.outcomes))
    reader = surprise.Reader(rating_scale=(levels[0], levels[-1]))
    model = getattr(surprise, name)(**settings)
    model.fit(surprise.Dataset.load_from_df(table, reader).build_full_trainset())
    return lambda codes: as_distribution(
        np.array([model.predict(user, item).est for user, item in codes.tolist()]), levels
    )


def _neighbours(data: Observations, levels: Floats, k: int, shrinkage: int) -> Predictor:
    similarity = {"name": "pearson_baseline", "user_based": False, "shrinkage": shrinkage}
    return _surprise("KNNBaseline", data, levels, k=k, sim_options=similarity, verbose=False)


def _mmsbm(data: Observations, levels: Floats, groups: int, iterations: int) -> Predictor:
    import numba
    from mmsbm import MMSBM

    numba.set_num_threads(1)
    table = pd.DataFrame(data.codes, columns=["users", "items"])
    table["ratings"] = data.outcomes.round().astype(int)
    # Its own averaging over runs starts processes, whose time and memory would go uncounted.
    runs = [MMSBM(groups, groups, iterations, seed=seed) for seed in range(MMSBM_RUNS)]
    for run in runs:
        run.fit(table, silent=True)
    outcomes = list(map(int, runs[0].data_handler.ratings_dict))

    def predict(codes: Integers) -> Floats:
        # It drops unseen ids, which get the overall frequencies here.
        known = np.isin(codes[:, 0], data.codes[:, 0]) & np.isin(codes[:, 1], data.codes[:, 1])
        pairs = pd.DataFrame(codes[known], columns=["users", "items"])
        probabilities = np.tile(data.outcome_frequencies(), (len(codes), 1))
        probabilities[np.flatnonzero(known)[:, None], outcomes] = np.mean(
            [run.predict(pairs) for run in runs], axis=0
        )
        return probabilities

    return predict


def _myfm(data: Observations, levels: Floats, rank: int, n_iter: int, implicit: bool) -> Predictor:
    """With `implicit`, each id also has a feature for each of its partners, as in SVD++."""
    import myfm

    features = [sparse.eye_array(n, format="csr") for n in data.shape]
    groups = list(data.shape)
    if implicit:
        pairs = sparse.csr_array((np.ones(len(data)), data.codes.T), shape=data.shape)
        for axis, partners in enumerate([pairs, pairs.T]):
            scaling = sparse.diags_array(np.maximum(partners.sum(axis=1), 1) ** -0.5)
            features[axis] = sparse.hstack([features[axis], scaling @ partners], format="csr")
        groups = [*data.shape, *reversed(data.shape)]

    def design(codes: Integers) -> dict[str, Any]:
        parts = list(zip(codes.T, map(sparse.csr_matrix, features), strict=True))
        if implicit:
            return {"X": None, "X_rel": [myfm.RelationBlock(*part) for part in parts]}
        return {"X": sparse.hstack([rows[ids] for ids, rows in parts], format="csr")}

    used, outcomes = np.unique(data.outcomes.round().astype(int), return_inverse=True)
    model = myfm.MyFMOrderedProbit(rank, random_seed=0)
    model.fit(**design(data.codes), y=outcomes, n_iter=n_iter, group_shapes=groups)
    return lambda codes: model.predict_proba(**design(codes)) @ np.eye(len(levels))[used]


METHODS = {
    "coclustering": Method(
        "Surprise CoClustering",
        partial(_surprise, "CoClustering", random_state=0),
        {"n_cltr_u": [2, 3, 5, 8], "n_cltr_i": [1, 2, 3, 5]},
    ),
    "svd": Method(
        "Surprise SVD",
        partial(_surprise, "SVD", random_state=0),
        {
            "n_epochs": [60],
            "lr_all": [0.01],
            "init_std_dev": [0.1, 0.01, 0.001],
            "reg_all": [0.03, 0.05, 0.07, 0.1, 0.13],
        },
    ),
    "svdpp": Method(
        "Surprise SVD++",
        partial(_surprise, "SVDpp", random_state=0, cache_ratings=True),
        {"n_epochs": [30], "lr_all": [0.01], "init_std_dev": [0.01], "reg_all": [0.02, 0.05, 0.1]},
    ),
    "knn": Method(
        "Surprise KNNBaseline", _neighbours, {"k": [10, 20, 40], "shrinkage": [100, 300, 1000]}
    ),
    "mmsbm": Method("mmsbm", _mmsbm, {"groups": [6, 10, 16], "iterations": [50, 150, 450]}),
    "myfm": Method(
        "myFM", partial(_myfm, implicit=False), {"rank": [5, 10, 20, 40], "n_iter": [200]}
    ),
    "myfm_implicit": Method(
        "myFM with who rated what", partial(_myfm, implicit=True), {"rank": [10], "n_iter": [200]}
    ),
}
