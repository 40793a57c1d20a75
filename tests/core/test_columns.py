import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pac_core import (
    BoundFeatureSelector,
    ClusterTreeClassifier,
    ClusterTreeDensity,
    CoClusterClassifier,
    CoClusterDensity,
    CoClusterRegressor,
    GraphClustering,
    load,
    rank_features,
)
from pac_core.core.columns import as_numbers, as_pandas, kind_of

STEPS = np.arange(40)
DAYS = pd.Series(pd.date_range("2024-03-01 00:00:00.123456", periods=40))
CENTS = pd.Series([Decimal(int(step)) / 100 for step in STEPS])
LIBRARIES = pytest.mark.parametrize("table", [pl.DataFrame, pa.table])


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (STEPS, "id"),
        (STEPS.astype(str), "id"),
        (STEPS % 12, "category"),
        (STEPS % 12 * 1.0, "category"),
        (STEPS > 3, "category"),
        (pd.Categorical(STEPS // 2 / 7), "category"),
        ((STEPS // 2).astype(str), "category"),
        ([None] * 40, "category"),
        (STEPS // 2, "number"),
        (STEPS**2, "number"),
        (STEPS % 3 / 2, "number"),
        (pd.Series([*STEPS / 7, None, pd.NA], dtype=object), "number"),
        (CENTS, "number"),
        (CENTS.astype(pd.ArrowDtype(pa.decimal128(5, 2))), "number"),
        (DAYS - DAYS[0], "number"),
        (DAYS, "time"),
        (DAYS.dt.date, "time"),
        (DAYS.dt.to_period("M"), "time"),
    ],
)
def test_kinds(values, kind):
    assert kind_of(pd.Series(values)) == kind


@pytest.mark.parametrize(
    "convert",
    [
        lambda times: times.dt.as_unit("ns"),
        lambda times: times.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        lambda times: times.astype(object),
        lambda times: times.astype("category"),
        lambda times: times.astype("str"),
        lambda times: times.astype("timestamp[ns][pyarrow]"),
    ],
)
def test_a_time_is_the_same_number_however_it_is_stored(convert):
    times = DAYS.mask(STEPS == 3)
    seconds = np.where(STEPS == 3, np.nan, 1709251200 + 86400 * STEPS + 0.123456)
    np.testing.assert_array_equal(as_numbers(convert(times), "time"), seconds)


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([90, None], dtype="timedelta64[s]"),
        pd.Series([90_000, None], dtype="duration[ms][pyarrow]"),
        pd.Series([datetime.timedelta(seconds=90), None], dtype=object),
        pd.Series([datetime.time(0, 1, 30), None]),
        pd.Series([Decimal("90.0"), None]),
        pd.Series([Decimal("90.0"), None], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pd.Series([90, None], dtype="Int64"),
        pd.Series(["90", None]),
    ],
)
def test_amounts_are_numbers_and_durations_seconds(values):
    np.testing.assert_array_equal(as_numbers(values), [90, np.nan])


def test_times_and_numbers_do_not_pass_for_each_other():
    with pytest.raises(ValueError, match="'when' is numeric, but has Timestamp"):
        as_numbers(DAYS.rename("when"))
    with pytest.raises(ValueError, match="'when' holds times, but has 2024"):
        as_numbers(pd.Series([2024], name="when"), "time")


@pytest.mark.parametrize(
    "amount", [lambda n: Decimal(int(n)) / 2, lambda n: datetime.timedelta(seconds=n / 2)]
)
def test_decimal_and_duration_targets_are_numbers(amount):
    X = pd.DataFrame({"a": np.arange(300) % 3, "b": np.arange(300) % 7})
    y = pd.Series(list(map(amount, X.a)))
    pd.testing.assert_frame_equal(rank_features(X, y), rank_features(X, X.a / 2))
    assert CoClusterRegressor().fit(X, y).predict(X) == pytest.approx(X.a / 2, abs=0.05)


@LIBRARIES
@pytest.mark.parametrize(
    "model",
    [
        CoClusterRegressor(),
        CoClusterClassifier(),
        ClusterTreeClassifier(n_rounds=1),
        ClusterTreeDensity(),
        BoundFeatureSelector(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_other_libraries_tables_are_as_pandas(table, model):
    rows = np.arange(300)
    data = {"user": 2**60 + rows % 4, "price": rows % 5 / 2, "y": rows % 2}
    X, y = table({name: data[name] for name in ("user", "price")}), table(data)["y"]
    expected = model.fit(pd.DataFrame(data).drop(columns="y"), data["y"]).certificate()
    assert model.fit(X, y).certificate() == expected
    assert model.feature_names_in_.tolist() == ["user", "price"]
    apply = next(
        getattr(model, name)
        for name in ("predict", "score_samples", "transform")
        if hasattr(model, name)
    )
    assert len(apply(X)) == 300
    with pytest.raises(ValueError, match="same order"):
        apply(X.select(["price", "user"]))


@LIBRARIES
def test_long_ids_beside_a_null_stay_apart(table, tmp_path):
    X, y = table({"id": [2**60, 2**60 + 1, None] * 100}), np.arange(300) % 3
    assert as_pandas(X["id"]).dtype == "Int64"
    ClusterTreeClassifier().fit(X, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.score(X, y) == 1
    assert model.predict(pd.DataFrame({"id": [2**60 + 1, 2**60]})).tolist() == [1, 0]
    with pytest.raises(ValueError, match="type mismatch"):
        model.predict(pd.DataFrame({"id": [2**60 + 1, None]}))


@pytest.mark.parametrize(
    ("ids", "fitted", "asked"),
    [
        ([0.1, 0.2, 0.5], "float64", "float32"),
        ([0.1, 0.2, 0.5], "float32", "float64"),
        ([2**24, 2**24 + 1, 5], "float64", "float32"),
        ([2**24, 2**24 + 1, 5], "int64", "Float32"),
        ([2**60, 2**60 + 1, 5], "int64", "float64"),
    ],
)
def test_ids_that_a_float_rounds_are_a_type_mismatch(ids, fitted, asked):
    X = pd.DataFrame({"id": ids * 20, "item": 0})
    model = CoClusterRegressor().fit(X.astype({"id": fitted}), [1, 3, 5] * 20)
    with pytest.raises(ValueError, match=r"column 'id'.*type mismatch"):
        model.predict(X.astype({"id": asked}))


def test_ids_in_another_type_that_holds_them_are_known():
    X = pd.DataFrame({"id": STEPS % 3, "day": DAYS})
    model = CoClusterRegressor(certify="sample").fit(X, STEPS % 3)
    asked = X.astype({"id": "float32", "day": "datetime64[ns]"})
    assert np.array_equal(model.predict(asked), model.predict(X))
    assert model.known(asked).all(axis=None)


@LIBRARIES
def test_densities_and_graphs_take_other_libraries_tables(table):
    pairs = {"from": [f"n{i % 9}" for i in range(90)], "to": [f"n{i % 10}" for i in range(90)]}
    for make in CoClusterDensity, GraphClustering:
        theirs, ours = (make().fit(kind(pairs)) for kind in (table, pd.DataFrame))
        assert theirs.columns_ == ["from", "to"]
        assert theirs.clusters(0).equals(ours.clusters(0))
