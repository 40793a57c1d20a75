import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core import CoClusterEnsemble
from pac_core.core.inputs import holdout_seed
from pac_core.core.observations import split_positions
from pac_core.models.ensemble.times import SHRINKAGE, History

QUICK = {"n_components": 2, "rank": 2, "n_iter": 20}


def moods(seed, n=3000):
    """Each user has a mood on each of ten days, in which they rate for an hour."""
    rng = np.random.default_rng(seed)
    X, days = pd.DataFrame(rng.integers(30, size=(n, 2))), rng.integers(10, size=n)
    mood = np.random.default_rng(99).normal(size=(30, 10))[X[0], days]
    y = (3 + mood + rng.normal(0, 0.3, n)).round().clip(1, 5)
    return X, y, 86400 * days + rng.integers(3600, size=n)


(X, Y, TIME), (NEW_X, NEW_Y, NEW_TIME) = moods(0), moods(1)
HELD = split_positions(len(Y), 0.2, holdout_seed(0))[1]


@pytest.fixture(scope="module")
def model():
    return CoClusterEnsemble(**QUICK).fit(X, Y, time=TIME)


def test_every_method_uses_the_times(model):
    loss = model.expected_loss(NEW_X, NEW_Y, time=NEW_TIME)
    assert loss < 0.6 * model.expected_loss(NEW_X, NEW_Y)
    assert loss == pytest.approx(abs(model.predict(NEW_X, time=NEW_TIME) - NEW_Y).mean())
    assert model.score(NEW_X, NEW_Y, time=NEW_TIME) > 0.5 > model.score(NEW_X, NEW_Y)
    timed, untimed = (model.predict_interval(NEW_X, time=time) for time in (NEW_TIME, None))
    assert (timed.high - timed.low).mean() < (untimed.high - untimed.low).mean()
    assert ((timed.low <= NEW_Y) & (timed.high >= NEW_Y)).mean() >= 0.9


def test_each_way_of_predicting_has_its_own_certificate(model):
    for time, new_time in (TIME[HELD], NEW_TIME), (None, None):
        certificate = model.certificate(time=time is not None)
        own = model.expected_loss(X.iloc[HELD], Y[HELD], time=time)
        assert certificate.empirical == pytest.approx(own)
        check = model.check(NEW_X, NEW_Y, time=new_time)
        assert check.loss < check.bound == certificate.bound
    assert "forecast" in model.certificate().conditions


def test_without_times_it_is_the_model_fitted_without(model):
    plain = CoClusterEnsemble(**QUICK).fit(X, Y)
    assert model.predict_distribution(X).equals(plain.predict_distribution(X))
    assert model.predict_distribution(X, time=[None] * len(X)).equals(plain.predict_distribution(X))
    assert model.predict_interval(X).equals(plain.predict_interval(X))
    assert model.certificate(time=False) == plain.certificate()
    with pytest.raises(ValueError, match="without times"):
        plain.predict(X, time=TIME)


def test_held_out_rows_have_no_influence(model):
    y, time = Y.copy(), TIME.copy()
    y[HELD], time[HELD] = 5, -1e9
    other = CoClusterEnsemble(**QUICK).fit(X, y, time=time)
    assert other.predict_distribution(X, time=TIME).equals(model.predict_distribution(X, time=TIME))


@pytest.mark.parametrize(
    "convert",
    [
        lambda time: 2020 + time / 3.15e7,
        lambda time: time * 10**9,
        lambda time: pd.to_datetime(time, unit="s", utc=True).tz_convert("Asia/Tokyo"),
        lambda time: pd.to_datetime(time, unit="s").astype(str).tolist(),
    ],
    ids=["years", "nanoseconds", "datetimes", "text"],
)
def test_the_unit_does_not_matter(model, convert):
    other = CoClusterEnsemble(**QUICK).fit(X, Y, time=convert(TIME))
    found = other.predict_distribution(NEW_X, time=convert(NEW_TIME))
    assert (found - model.predict_distribution(NEW_X, time=NEW_TIME)).abs().max(axis=None) < 0.01


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("time", [NEW_TIME, 0 * TIME, np.append(1, TIME[1:] * np.nan)])
def test_times_that_say_nothing_cost_little(time):
    model = CoClusterEnsemble(loss="quadratic", **QUICK).fit(X, Y, time=time)
    assert model.expected_loss(NEW_X, NEW_Y, time=time) < 1.02 * model.expected_loss(NEW_X, NEW_Y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_data(n):
    model = CoClusterEnsemble(certify="none", **QUICK).fit(X[:n], Y[:n], time=TIME[:n])
    assert np.isfinite(model.predict_distribution(X[:n], time=TIME[:n])).all(axis=None)


def test_windows_match_a_plain_search():
    values = np.random.default_rng(0).normal(size=(len(X), 2))
    widths, row = (np.array([0, 600.0]),) * 3, NEW_X.to_numpy()[:1]
    near = History(X.to_numpy(), TIME, values).near(row, TIME[:1], np.array([0.5]), widths)
    for owner, is_own in enumerate([X[0] == row[0, 0], X[1] == row[0, 1], True]):
        for window, width in enumerate(widths[owner]):
            own = values[is_own & (abs(TIME - TIME[0]) <= width)] - [0, 0.5]
            expected = np.append(len(own), own.sum(axis=0)) / (len(own) + SHRINKAGE[owner])
            assert near[:, 2 * owner + window, 0] == pytest.approx(expected)


def test_times_survive_saving_and_folding_in(model, tmp_path):
    model.save(path := tmp_path / "model")
    loaded, later = pac_core.load(path), [1e8] * 8
    assert loaded.predict_distribution(X, time=TIME).equals(
        model.predict_distribution(X, time=TIME)
    )
    assert loaded.certificate() == model.certificate()
    extended = loaded.fold_in([(0, item) for item in range(8)], [5] * 8, time=later)
    assert extended.predict([(0, 20)], time=later[:1]) > extended.predict([(0, 20)])
    with pytest.raises(ValueError, match="no certificate"):
        extended.certificate(time=False)


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("time", "for each row"),
        ([1], "each of 2 rows"),
        ([1, np.inf], "Row 1"),
        (["2020-01-01", "2020-01-02"], "were numbers"),
        (["2020-01-01", "soon"], "'soon'"),
    ],
)
def test_bad_times_are_refused(model, time, message):
    with pytest.raises(ValueError, match=message):
        model.predict(X[:2], time=time)
