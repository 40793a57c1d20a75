import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from pac_core import BoundFeatureSelector, CoClusterClassifier, rank_features
from pac_core.data import generated


@pytest.mark.parametrize("row_id", [np.arange(200), [f"row{i}" for i in range(200)]])
def test_a_row_id_ranks_below_a_good_feature_even_in_a_sorted_table(row_id):
    y = np.repeat([0, 1], 100)
    ranking = rank_features(pd.DataFrame({"id": row_id, "good": y ^ (np.arange(200) % 10 == 0)}), y)
    assert ranking.index.tolist() == ["good", "id"]
    assert ranking.beats_constant.tolist() == [True, False]


def test_blanks_are_values_and_names_do_not_matter():
    rng = np.random.default_rng(0)
    protocol = pd.Series(rng.choice(np.array(["tcp", "udp", "?", "", None]), 400))
    X, y = (
        pd.DataFrame({"protocol": protocol, "noise": rng.choice(list("ab"), 400)}),
        protocol.isna(),
    )
    renamed = X.apply(lambda column: 9 - pd.factorize(column, use_na_sentinel=False)[0])
    assert rank_features(X, y).n_values.tolist() == [5, 2]
    pd.testing.assert_frame_equal(rank_features(X, y), rank_features(renamed, y))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_numbers_are_binned_and_the_bins_paid_for(unit):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "signal": rng.normal(size=3000),
            "tail": rng.lognormal(0, 4, 3000),
            "noise": rng.random(3000),
        }
    )
    y = (X.signal > 0.3) ^ (rng.random(3000) < 0.1)
    selector = BoundFeatureSelector().fit(X * unit, y)
    assert 0.1 < selector.ranking_.bound["signal"] < 0.2
    assert selector.get_feature_names_out().tolist() == ["signal"]
    assert {"choice of bins", "choice of feature", "choice of classes"} < set(
        selector.certificate().terms
    )
    assert rank_features(X * unit, X["tail"] > 0.01).bound["tail"] < 0.06


def test_a_numeric_target_uses_the_absolute_loss():
    x = np.arange(900) % 3
    ranking = rank_features(pd.DataFrame({"x": x, "z": np.arange(900) % 7}), 1.5 * x)
    assert ranking.bound["x"] < 0.2 < 1 < ranking.bound["z"]


def test_selects_inside_a_pipeline():
    table = generated.categories()
    X, y = table.drop(columns="label"), table.label
    pipeline = make_pipeline(BoundFeatureSelector(2), CoClusterClassifier()).fit(X, y)
    assert pipeline[0].get_feature_names_out().tolist() == ["feature2", "feature4"]
    assert pipeline.score(X, y) > 0.7


def test_dates_are_binned_and_prices_are_amounts():
    rng = np.random.default_rng(0)
    days = rng.integers(900, size=600)
    X = pd.DataFrame({"noise": rng.integers(3, size=600), "day": pd.to_datetime(days, unit="D")})
    ranking = rank_features(X, 1000 + days)
    assert ranking.bound["day"] < 0.6 * ranking.bound["noise"]


def test_a_row_number_with_a_gap_is_not_binned():
    rows = pd.Series(np.arange(2000), dtype="Int64")
    ranking = rank_features(pd.DataFrame({"row": rows.mask(rows == 5)}), rows.to_numpy() < 1000)
    assert ranking.binning.tolist() == ["categories"]
