import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV

import pac_core
from pac_core import CoClusterEnsemble, UnknownIdWarning
from pac_core.core.inputs import holdout_seed
from pac_core.core.observations import split_positions
from pac_core.data.datasets import built_in_split

QUICK = {"n_components": 3, "n_iter": 25}


def checkerboard(n=3000, seed=0):
    """Users like the items of their own parity: 4 or 5 stars, against 1 or 2."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers((60, 50), size=(n, 2)), columns=["user", "item"])
    return X, np.where((X.user + X.item) % 2, 1.0, 4.0) + rng.integers(2, size=n)


@pytest.fixture(scope="module")
def model():
    return CoClusterEnsemble(2, n_components=3, n_iter=60).fit(*checkerboard())


def test_the_leading_component_is_the_planted_one(model):
    users, items = model.clusters("user"), model.clusters("item")
    assert adjusted_rand_score(users.index % 2, users) == 1
    assert adjusted_rand_score(items.index % 2, items) == 1
    cells = model.cell_table()
    assert cells.shape == model.n_clusters_ == (2, 2)
    assert cells.loc[users[0], items[0]] == pytest.approx(4.5, abs=0.1)
    assert cells.loc[users[0], items[1]] == pytest.approx(1.5, abs=0.1)
    assert model.memberships(1, component=2).sum(axis=1).to_numpy() == pytest.approx(1)
    assert not model.cell_table(2).equals(cells)


def test_the_certificate_scores_this_predictor_and_holds(model):
    X, y = checkerboard()
    held = split_positions(len(y), 0.2, holdout_seed(0))[1]
    certificate = model.certificate()
    assert (certificate.predictor, certificate.sample_size) == ("median", 600)
    assert certificate.empirical == pytest.approx(abs(model.predict(X.iloc[held]) - y[held]).mean())
    assert model.expected_loss(*checkerboard(seed=1)) < certificate.bound < 0.8


def test_held_out_rows_have_no_influence():
    X, y = checkerboard()
    held = split_positions(len(y), 0.2, holdout_seed(0))[1]
    other_X, other_y = X.copy(), y.copy()
    other_X.iloc[held], other_y[held] = X.iloc[held] * 3 + 1, 9.5
    first, second = (CoClusterEnsemble(**QUICK).fit(*data) for data in [(X, y), (other_X, other_y)])
    assert first.predict_distribution(X).equals(second.predict_distribution(X))
    assert first.certificate().bound < second.certificate().bound


def test_training_on_everything_gives_no_certificate():
    model = CoClusterEnsemble(certify="none", **QUICK).fit([(i, i) for i in range(40)], range(40))
    assert len(model.ids_[0]) == 40
    with pytest.raises(ValueError, match="every row"):
        model.certificate()


def test_the_loss_changes_only_the_decision():
    X, y = checkerboard()
    median, mean = (
        CoClusterEnsemble(loss=loss, **QUICK).fit(X, y) for loss in ("absolute", "quadratic")
    )
    probabilities = median.predict_distribution(X)
    assert mean.predict(X) == pytest.approx(
        probabilities.to_numpy() @ probabilities.columns.to_numpy()
    )
    assert set(median.predict(X)) <= {1, 2, 4, 5}
    assert (mean.certificate().loss, mean.certificate().maximum) == ("quadratic", 16)


@pytest.mark.parametrize("loss", ["absolute", "quadratic"])
@pytest.mark.parametrize(
    "rescale",
    [
        lambda y: y / 2,
        lambda y: 5 * y - 15,
        lambda y: y > 3,
        lambda y: 1e6 * (y + np.sin(np.arange(len(y))) / 3),
    ],
    ids=["half stars", "-10 to 10", "binary", "continuous"],
)
def test_any_scale(rescale, loss):
    X, y = checkerboard()
    y = rescale(y).astype(float)
    errors = CoClusterEnsemble(loss=loss, **QUICK).fit(X, y).predict(X) - y
    assert abs(errors).mean() < 0.5 * abs(y - np.median(y)).mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [None, (0.5, 5)])
@pytest.mark.parametrize("predictor", ["mean", "median", "gibbs"])
def test_a_constant_table(scale, predictor):
    X = checkerboard(200)[0]
    model = CoClusterEnsemble(scale=scale, predictor=predictor, **QUICK).fit(X, np.full(200, 2.5))
    assert model.predict(X[model.known(X).all(axis=1)]) == pytest.approx(2.5)
    assert model.recommend(X.user[0], by="rating").score.to_numpy() == pytest.approx(2.5)
    assert model.fold_in([(-1, X.item[0])], [2.5]).predict([(-1, X.item[1])]) == pytest.approx(2.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_iter", [1, 20])
@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_data(n, n_iter):
    X, y = [("a", i) for i in range(n)], np.arange(n) + 1.0
    model = CoClusterEnsemble(n_components=2, n_iter=n_iter, certify="none").fit(X, y)
    assert model.n_clusters_ == (1, min(n, 4))
    assert model.predict_distribution(X).sum(axis=1).to_numpy() == pytest.approx(1)
    assert model.cell_table().notna().all(axis=None)


def test_a_new_user_prefers_the_better_item():
    X = [(user, item) for user in range(30) for item in "AB"]
    model = CoClusterEnsemble(predictor="mean", **QUICK).fit(X, [5, 1] * 30)
    with pytest.warns(UnknownIdWarning):
        better, unknown, worse = model.predict([(99, "A"), (99, "C"), (99, "B")])
    assert better > unknown > worse


def test_recommendations_are_the_best_unrated_means(model):
    X, _ = checkerboard()
    unrated = sorted(set(range(50)) - set(X.item[X.user == 7]))
    probabilities = model.predict_distribution([(7, item) for item in unrated])
    means = pd.Series(
        probabilities.to_numpy() @ probabilities.columns.to_numpy(), unrated
    ).nlargest(3)
    top = model.recommend(7, n=3, by="rating")
    assert top["item"].tolist() == means.index.tolist()
    assert top.score.to_numpy() == pytest.approx(means.to_numpy(), abs=1e-4)
    assert model.recommend([]).empty


def test_folding_in_places_new_users(model):
    X = [(user, item) for user in (100, 101) for item in range(10)]
    y = [1 if (user + item) % 2 else 5 for user, item in X]
    extended = model.fold_in(X, y)
    assert (extended.predict([(100, 20), (101, 21)]) >= 4).all()
    assert (extended.predict([(100, 21), (101, 20)]) <= 2).all()
    top = extended.recommend(101)["item"]
    assert ((top % 2 == 1) & (top >= 10)).all()
    assert extended.expected_loss(*checkerboard(seed=1)) < 0.55
    assert model.assign(dict(enumerate(y[:10]))).idxmax() == model.clusters(0)[0]
    with pytest.raises(ValueError, match="no certificate"):
        extended.certificate()


def test_a_saved_model_predicts_the_same_without_the_sampler(model, tmp_path):
    model.save(path := tmp_path / "model")
    loaded, X = pac_core.load(path), checkerboard()[0]
    assert loaded.predict_distribution(X).equals(model.predict_distribution(X))
    assert loaded.certificate() == model.certificate()
    assert loaded.cell_table().equals(model.cell_table())
    code = (
        "import sys, pac_core; pac_core.load(sys.argv[1]).recommend();"
        "sys.exit('pac_core.models.ensemble.kernels' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_grid_search_prefers_real_clusters():
    search = GridSearchCV(CoClusterEnsemble(rank=0, **QUICK), {"n_clusters": [1, 2]}, cv=2)
    assert search.fit(*checkerboard()).best_params_ == {"n_clusters": 2}


@pytest.mark.parametrize(
    "setting",
    [
        {"n_clusters": 0},
        {"n_clusters": 257},
        {"n_clusters": (2, 2, 2)},
        {"n_components": 0},
        {"n_iter": 1.5},
        {"rank": -1},
        {"n_jobs": 0},
        {"loss": "zero_one"},
        {"predictor": "mode"},
        {"certify": "sample"},
        {"holdout_fraction": 0},
        {"scale": (1, 4)},
    ],
    ids=str,
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        CoClusterEnsemble(**setting).fit(*checkerboard(100))


def test_bad_calls_are_refused(model):
    with pytest.raises(ValueError, match="two id columns"):
        CoClusterEnsemble().fit([(1, 2, 3)] * 5, range(5))
    with pytest.raises(ValueError, match="from 0 to 2"):
        model.memberships(0, component=3)
    with pytest.raises(NotFittedError):
        CoClusterEnsemble().cell_table()


def test_a_noiseless_matrix_comes_back_finer_than_its_levels():
    rng = np.random.default_rng(0)
    matrix = rng.uniform(0, 10, (50, 1)) + np.outer(rng.uniform(1, 2, 50), rng.uniform(0, 5, 40))
    hidden = rng.random(matrix.shape) < 0.2
    model = CoClusterEnsemble(n_components=2, n_iter=100).fit(np.where(hidden, np.nan, matrix))
    assert np.diff(model.target_.levels).min() >= 1
    assert model.expected_loss(np.argwhere(hidden), matrix[hidden]) < 0.03


def test_one_wild_value_does_not_spoil_continuous_targets():
    X, y = checkerboard()
    y = y + np.sin(np.arange(len(y))) / 3
    model = CoClusterEnsemble(certify="none", **QUICK).fit(X, np.append(1e9, y[1:]))
    assert model.expected_loss(X[1:], y[1:]) < 0.6


@pytest.mark.parametrize("kind", [partial(CoClusterEnsemble, **QUICK), pac_core.CoClusterRegressor])
def test_a_value_that_recurs_between_the_levels_comes_back(kind):
    X = np.argwhere(np.ones((40, 13)))
    model = kind().fit(X, np.append(np.arange(12), 8.25)[X[:, 1]])
    assert model.predict([(0, 12), (0, 8)]).tolist() == [8.25, 8]


def test_attributes_place_ids_with_no_ratings_and_noise_changes_nothing():
    X, y = checkerboard()
    y += 2 * (X.user % 3 == 0)
    users = pd.DataFrame({"odd": np.arange(120) % 2, "keen": np.arange(120) % 3 == 0})
    model = CoClusterEnsemble(predictor="mean", **QUICK).fit(X, y, {"user": users})
    unrated = X.assign(user=X.user + 60)
    assert model.known(unrated).all(axis=None)
    assert model.expected_loss(unrated, y) < 0.8
    assert "attributes" in model.certificate().conditions
    noise = pd.DataFrame({"coin": np.random.default_rng(0).integers(2, size=60)})
    with_noise, without = (CoClusterEnsemble(**QUICK).fit(X, y, own) for own in ({0: noise}, None))
    assert with_noise.predict_distribution(X).equals(without.predict_distribution(X))


@pytest.mark.real_data
def test_movielens_accuracy_and_certificate(data_folder):
    split = built_in_split("ml-100k", data_folder / "ml-100k", 3)
    (X, y), test = (
        (part.codes, split.levels[part.outcomes.astype(int)]) for part in (split.train, split.test)
    )
    model = CoClusterEnsemble().fit(X, y)
    assert model.expected_loss(*test) < 0.65
    assert model.certificate().bound < 0.70
