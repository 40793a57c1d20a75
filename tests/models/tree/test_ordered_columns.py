"""Numbers and times, as ranking and the classifier's tree read them."""

import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer, load_diabetes

import pac_core
from pac_core import BoundFeatureSelector, ClusterTreeClassifier, rank_features

UNIFORM = np.random.default_rng(0).random(1000)
START = pd.Timestamp("2024-01-01")


def tree(**options):
    return ClusterTreeClassifier(**{"n_rounds": 2, "certify": "sample"} | options)


def beside_noise(values):
    return pd.DataFrame({"noise": np.random.default_rng(1).random(len(values)), "x": values})


def with_tenth(value):
    return np.where(np.arange(1000) % 10 == 0, value, UNIFORM)


FORMS = {
    "sentinel": with_tenth(-999),
    "huge sentinel": with_tenth(-1e300),
    "infinity": with_tenth(-np.inf),
    "blank": with_tenth(np.nan),
    "skew": np.exp(200 * with_tenth(0)),
    "offset": 1e9 + with_tenth(0),
    "mostly zero": np.where(with_tenth(0) > 0.37, UNIFORM, 0),
    "decimal": [Decimal(f"{value:.6f}") for value in with_tenth(0)],
    "duration": pd.to_timedelta(with_tenth(0), unit="D"),
    "time": START + pd.to_timedelta(with_tenth(0), unit="s"),
    "date": (START + pd.to_timedelta(np.ceil(with_tenth(0) * 500), unit="D")).date,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_perfect_feature_is_found_in_any_form(form):
    X, y = beside_noise(FORMS[form]), with_tenth(0) > 0.37
    best = rank_features(X, y).iloc[0]
    assert (best.name, best.binning) == ("x", "intervals")
    assert best.training_loss < 0.001 < best.bound < 0.035
    model = tree().fit(X, y)
    assert (model.shape_, model.score(X, y)) == (("x",), 1)
    assert model.certificate().bound < 0.04


@pytest.mark.parametrize("certify", ["sample", "holdout"])
def test_a_time_predicts_alike_in_any_unit_or_zone(certify, tmp_path):
    seconds = pd.Series(np.random.default_rng(0).integers(10**7, size=2000))
    times = (START + pd.to_timedelta(seconds, unit="s")).dt.as_unit("us").dt.tz_localize("UTC")
    y = seconds > 4e6
    as_numbers = tree(certify=certify).fit(seconds[:1000].to_frame(), y[:1000])
    tree(certify=certify).fit(times[:1000].to_frame(), y[:1000]).save(tmp_path / "model")
    model = pac_core.load(tmp_path / "model")
    assert model.certificate().bound == pytest.approx(as_numbers.certificate().bound)
    for asked in times.dt.as_unit("ns"), times.dt.tz_convert("Asia/Tokyo"), times.astype(str):
        assert np.array_equal(
            model.predict(asked.to_frame()), as_numbers.predict(seconds.to_frame())
        )
    assert model.score(times[1000:].to_frame(), y[1000:]) > 0.99
    assert model.table(0).index[0].startswith("-inf to 2024-02-16")
    with pytest.raises(ValueError, match="holds times"):
        model.predict(seconds.to_frame())


def test_the_clusters_of_every_number_are_intervals():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = tree().fit(X, y)
    for column in model.tree_.columns:
        clusters = model.table(X.columns[column]).cluster.loc[lambda rows: rows.index.notna()]
        assert clusters.iloc[:-1].is_unique


def test_values_between_and_beyond_those_in_training_go_with_their_neighbours():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    name = "worst concave points"
    asked = pd.DataFrame({name: np.linspace(-0.1, 0.5, 601)})
    benign = tree().fit(X[[name]], y).predict_proba(asked)[:, 1]
    assert (np.diff(benign) <= 0).all()
    assert benign[0] > 0.9
    assert benign[asked[name] >= 0.27].max() < 0.1


def test_a_released_model_still_shows_its_even_bins():
    model = pac_core.load(Path(__file__).parents[2] / "model_files/version_1/tree.pac")
    assert model.table("size").index[:2].tolist() == ["0 to 1", "2 to 3"]


def test_a_cut_lies_in_the_middle_of_a_gap():
    x = np.where(UNIFORM < 0.5, UNIFORM, 10 + UNIFORM)
    assert tree().fit(x[:, None], x > 5).predict([[5.4], [5.6]]).tolist() == [False, True]


def test_a_blank_that_training_never_saw_joins_the_commonest_interval():
    for threshold in 0.2, 0.8:
        model = tree().fit(UNIFORM[:, None], threshold < UNIFORM)
        assert model.predict([[np.nan]])[0] == (threshold < 0.5)


def test_a_cut_is_paid_for_and_its_rows_are_left_out():
    X, y = pd.DataFrame({"x": UNIFORM}), UNIFORM > 0.37
    certificate = tree().fit(X, y).certificate()
    # Rows name the cuts; there is one; it has two of 1,000 rows; the blank has three choices.
    assert certificate.terms["table of 'x'"] == pytest.approx(math.log(2 * 6 * 500_500 * 3))
    assert certificate.sample_size == 1000 - 2 - 2  # Two rows name the classes.
    certificate = BoundFeatureSelector().fit(X, y).certificate()
    # Intervals; landmarks name the cuts; there is one; it has one of 64 rows.
    assert certificate.terms["choice of bins"] == pytest.approx(math.log(2 * 2 * 6 * 64))
    assert certificate.sample_size == 1000 - 1 - 2


@pytest.mark.parametrize("n_values", [16, 100])
def test_intervals_cost_less_than_a_free_partition(n_values):
    X = pd.DataFrame({"x": (UNIFORM * n_values).astype(int)})
    ordered, free = (tree().fit(table, UNIFORM > 0.5) for table in (X, X.astype("category")))
    assert ordered.certificate().complexity < free.certificate().complexity - 10


def test_whole_numbers_whose_order_means_nothing_are_categories():
    codes = (UNIFORM * 60).astype(int)
    X, y = pd.DataFrame({"code": codes}), np.random.default_rng(2).integers(2, size=60)[codes]
    assert rank_features(X, y).binning["code"] == "categories"
    assert tree().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("beta", [2, 50, "validation"])
def test_the_trees_bound_covers_the_exact_risk_on_numbers(beta):
    quantiles = norm.ppf((np.arange(300) + 0.5) / 300)
    everywhere = np.stack(np.meshgrid(quantiles, quantiles), axis=2).reshape(-1, 2)

    def truth(X):
        return (np.abs(X[:, 0]) < 1) & (X[:, 1] > -0.5)

    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(600, 2))
        model = tree(beta=beta, n_rounds=1).fit(X, truth(X) ^ (rng.random(600) < 0.1))
        risk = 0.1 + 0.8 * (model.predict(everywhere) != truth(everywhere)).mean()
        assert risk < model.certificate().bound < (1 if beta == 50 else 0.4)


def test_numbers_that_predict_a_number_weakly_are_still_in_order():
    ranking = rank_features(*load_diabetes(return_X_y=True, as_frame=True))
    assert set(ranking.index[:2]) == {"bmi", "s5"}
    assert "sex" in ranking.index[-4:]


def test_no_rankings_bound_falls_below_the_least_possible_risk():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 40))
    bounds = BoundFeatureSelector().fit(X, (X[:, 0] > 0) ^ (rng.random(300) < 0.2)).bounds_
    assert 0.2 < bounds[0] < 0.4
    assert bounds[1:].min() > 0.5
