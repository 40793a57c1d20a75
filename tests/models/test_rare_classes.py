"""Features that change the odds of a class, and never the best label."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pac_core import BoundFeatureSelector, ClusterTreeClassifier, rank_features


def flagged(n_rows, rate=0.02, seed=0):
    """The flag agrees with the label 91% of the time, which is its AUC too."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < rate
    X = pd.DataFrame(
        {
            "same": 0,
            "row": np.arange(n_rows),
            "name": [f"name{row // 2}" for row in range(n_rows)],
            "noise": rng.integers(5, size=n_rows),
            "amount": rng.random(n_rows),
            "flag": y ^ (rng.random(n_rows) < 0.09),
        }
    )
    return X, y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_rows", [1000, 10_000])
def test_the_selector_puts_the_flag_first_and_keeps_it(n_rows, seed):
    selector = BoundFeatureSelector().fit(*flagged(n_rows, seed=seed))
    assert selector.ranking_.index[0] == "flag"
    assert selector.get_feature_names_out().tolist() == ["flag"]
    assert selector.ranking_.bound.is_monotonic_increasing


def test_features_whose_bounds_tie_are_in_order_of_information():
    X, y = flagged(5000)
    rng = np.random.default_rng(1)
    X = X.assign(weak=y ^ (rng.random(5000) < 0.3), score=rng.normal(size=5000) + 1.5 * y)
    selector = BoundFeatureSelector().fit(X, y)
    assert selector.ranking_.index[:3].tolist() == ["flag", "score", "weak"]
    assert selector.ranking_.bound.nunique() == 1
    assert selector.get_feature_names_out().tolist() == ["flag", "weak", "score"]


@pytest.mark.parametrize("n_rows", [6, 60, 600])
def test_an_id_does_not_win_a_tie(n_rows):
    X = pd.DataFrame({"id": [f"id{row}" for row in range(n_rows)], "x": np.arange(n_rows) // 2 % 2})
    assert rank_features(X, np.arange(n_rows) % 2).index.tolist() == ["x", "id"]


@pytest.mark.parametrize("certify", ["sample", "holdout"])
@pytest.mark.parametrize(("n_rows", "rate"), [(2000, 0.02), (40_000, 0.0007)])
def test_the_trees_probabilities_use_the_flag(n_rows, rate, certify):
    X, y = flagged(n_rows, rate)
    model = ClusterTreeClassifier(certify=certify, n_rounds=2).fit(X.drop(columns="name"), y)
    X, y = flagged(n_rows, 0.2, seed=1)
    assert model.shape_ == ("flag",)
    assert roc_auc_score(y, model.predict_proba(X.drop(columns="name"))[:, 1]) > 0.89


def test_the_selectors_certificate_is_at_its_own_delta():
    X, y = flagged(500)
    for target in y, X.flag:
        selector = BoundFeatureSelector(delta=0.001).fit(X, target)
        assert selector.certificate().delta == 0.001
        assert selector.certificate().bound == selector.bounds_.min()
        assert selector.certificate(0.05).bound < selector.bounds_.min()
