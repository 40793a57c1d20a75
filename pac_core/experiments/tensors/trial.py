"""Recovering a generated three-way tensor's planted clusters, as observations accumulate."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from pac_core.data import generated
from pac_core.models.grid.estimator import CoClusterRegressor

PLANTED = (4, 3, 2)
TEST_SIZE = 5000


def trial(data: None, split: int, observations: list[int]) -> Iterator[dict[str, Any]]:
    entries = generated.tensor(
        n_clusters=PLANTED, n_observations=TEST_SIZE + max(observations), seed=split
    )
    X, y = entries.drop(columns="value"), entries.value
    for size in observations:
        model = CoClusterRegressor(scale=(1, 5), random_state=split).fit(X[-size:], y[-size:])
        found = [model.clusters(axis) for axis in range(len(PLANTED))]
        yield {
            "observations": size,
            "recovery": np.mean(
                [
                    adjusted_rand_score(part.index % m, part)
                    for part, m in zip(found, PLANTED, strict=True)
                ]
            ),
            "right_counts": float(model.n_clusters_ == PLANTED),
            "test_loss": model.expected_loss(X[:TEST_SIZE], y[:TEST_SIZE]),
            "evidence": model.evidence_,
        }
