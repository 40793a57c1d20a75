"""A tensor's error and the recovery of its clusters, as observations accumulate."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pac_core.data import generated
from pac_core.data.rows import Rows
from pac_core.experiments.known_groups import agreement
from pac_core.models.grid.estimator import CoClusterRegressor

PLANTED = (4, 3, 2)
TEST_SIZE = 5000


def planted(data: None, split: int, observations: list[int]) -> Iterator[dict[str, Any]]:
    entries = generated.tensor(
        n_clusters=PLANTED, n_observations=TEST_SIZE + max(observations), seed=split
    )
    X, y = entries.drop(columns="value"), entries.value
    for size in observations:
        model = CoClusterRegressor(scale=(1, 5), random_state=split).fit(X[-size:], y[-size:])
        found = [model.clusters(axis) for axis in range(len(PLANTED))]
        agreements = [
            adjusted_rand_score(part.index % m, part)
            for part, m in zip(found, PLANTED, strict=True)
        ]
        yield _scores(model, y[-size:], X[:TEST_SIZE], y[:TEST_SIZE]) | {
            "dataset": "Generated tensor",
            "recovery": np.mean(agreements),
            "right_counts": float(model.n_clusters_ == PLANTED),
        }


def given(data: Rows, split: int, observations: list[int]) -> Iterator[dict[str, Any]]:
    """A data set's training rows, more and more of them. Known groups are the first column's."""
    X, y = data.table.iloc[:, :-1], data.table.iloc[:, -1]
    train, test = data.positions(split)
    train = np.random.default_rng(split).permutation(train)
    for size in [*(size for size in observations if size < len(train)), len(train)]:
        rows = train[:size]
        groups = None if data.groups is None else data.groups[rows]
        model = CoClusterRegressor(loss="absolute", random_state=split).fit(
            X.iloc[rows], y.iloc[rows], groups=groups
        )
        row = _scores(model, y.iloc[rows], X.iloc[test], y.iloc[test])
        if data.classes is not None:
            found = model.clusters(0)
            row["recovery"] = agreement(data.classes[found.index], found, adjusted_rand_score)
        yield row | {"is_whole": size == len(train)}


def _scores(
    model: CoClusterRegressor, fitted: pd.Series, X: pd.DataFrame, y: pd.Series
) -> dict[str, Any]:
    return {
        "observations": len(fitted),
        "test_loss": (model.predict(X) - y).abs().mean(),
        "constant_loss": (fitted.median() - y).abs().mean(),
        "evidence": model.evidence_,
    }
