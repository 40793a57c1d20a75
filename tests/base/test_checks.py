"""A fitted model on new data: the drift check and the intervals."""

import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core import CoClusterDensity, CoClusterEnsemble, CoClusterRegressor, GraphClustering
from pac_core.data import generated

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")

RATINGS = generated.ratings(n_ratings=30_000, seed=2)
X, Y = RATINGS[["user", "item"]], RATINGS.rating
OLD, NEW = slice(10_000), slice(10_000, None)


@pytest.fixture(scope="module")
def model():
    return CoClusterRegressor().fit(X[OLD], Y[OLD])


def test_like_data_pass_in_any_order_and_new_users_do_not(model):
    worst_first = abs(model.predict(X[NEW]) - Y[NEW]).sort_values(ascending=False).index
    check = model.check(X.loc[worst_first], Y[worst_first])
    assert check.loss == pytest.approx(model.expected_loss(X[NEW], Y[NEW]))
    assert (check.breached, check.bound) == (False, model.certificate().bound)
    drifted = model.check(X[NEW].assign(user=X.user[NEW].where(Y[NEW].index % 2 == 0, "?")), Y[NEW])
    assert (drifted.breached, round(drifted.unknown_share, 1)) == (True, 0.5)
    assert "BREACHED" in str(drifted)


def test_a_few_bad_rows_are_chance(model):
    check = model.check(X[:2], model.predict(X[:2]) + 1)
    assert (check.loss > check.bound, check.breached) == (True, False)


def test_copies_of_a_row_are_no_more_evidence(model):
    new = X[NEW].drop_duplicates()[:150]
    y = model.predict(new) + np.where(np.arange(150) % 2, 2.4 * model.certificate().bound, 0)
    rows = np.arange(150).repeat(20)
    check = model.check(new.iloc[rows], y[rows])
    assert (check.loss > check.bound, check.breached) == (True, False)


def test_a_graphs_edges_alone_are_not_its_pairs():
    edges = np.argwhere(generated.network().matrix)
    check = GraphClustering().fit(edges).check(edges, np.ones(len(edges)))
    assert (check.bound, check.breached) == (np.inf, False)


def test_a_density_is_checked_too():
    model, new = CoClusterDensity(3).fit(generated.words().matrix), generated.words(seed=1).matrix
    assert model.check(new).loss == pytest.approx(-model.score(new))
    assert (model.check(new).breached, model.check(new[:, ::-1]).breached) == (False, True)


@pytest.mark.parametrize(
    "model", [CoClusterRegressor(), CoClusterEnsemble(n_components=4, n_iter=30), GraphClustering()]
)
@pytest.mark.parametrize("noise", [0, 0.2])
def test_intervals_have_their_coverage_and_not_much_more(model, noise, tmp_path):
    y = Y + np.random.default_rng(0).normal(0, noise, len(Y))
    model.fit(X[OLD], y[OLD]).save(tmp_path / "m.pac")
    for coverage in (0.6, 0.9):
        ranges = pac_core.load(tmp_path / "m.pac").predict_interval(X[NEW], coverage)
        assert (ranges.columns.tolist(), ranges.index[0]) == (["low", "high"], 10_000)
        assert coverage - 0.005 < y[NEW].between(ranges.low, ranges.high).mean() < coverage + 0.06


def test_too_few_rows_give_the_whole_scale():
    for scale, expected in [((1, 5), [1, 5]), (None, [-np.inf, np.inf])]:
        model = CoClusterRegressor(scale=scale).fit(X[:50], Y[:50])
        assert model.predict_interval(X[:1]).iloc[0].tolist() == expected


def test_intervals_need_a_hold_out_and_a_share(model):
    with pytest.raises(ValueError, match="held-out rows"):
        CoClusterRegressor(certify="sample").fit(X[:50], Y[:50]).predict_interval(X[:1])
    with pytest.raises(ValueError, match="held-out rows"):
        model.fold_in(pd.DataFrame({"user": ["new"], "item": ["item1"]}), [3]).predict_interval(X)
    with pytest.raises(ValueError, match="coverage"):
        model.predict_interval(X[:1], coverage=90)
