"""Outliers, long tails and rare classes, and that no default is clearly worse than a constant."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from pac_core import (
    ClusterTreeClassifier,
    ClusterTreeDensity,
    CoClusterClassifier,
    CoClusterDensity,
    CoClusterEnsemble,
    CoClusterRegressor,
    GraphClustering,
)
from pac_core.data import generated

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")

N_FITTED, N_ROWS = 1500, 6000

SHAPES = {
    "dense": lambda rng: rng.integers((40, 30), size=(N_ROWS, 2)),
    "sparse": lambda rng: rng.integers((700, 900), size=(N_ROWS, 2)),
    "a row each": lambda rng: np.stack([np.arange(N_ROWS), rng.integers(25, size=N_ROWS)], axis=1),
    "long-tailed": lambda rng: rng.zipf(1.3, (N_ROWS, 2)),
}

# From a generator and each row's signal, of 0 or 1, to its target.
AMOUNTS = {
    "noise": lambda rng, s: rng.integers(1, 6, N_ROWS),
    "outliers": lambda rng, s: np.where(rng.random(N_ROWS) < 0.01, 999, rng.integers(1, 4) + 2 * s),
    "Pareto": lambda rng, s: np.floor((1 + s) * (1 + rng.pareto(1.1, N_ROWS))),
    "lognormal": lambda rng, s: rng.lognormal(s / 2, 2),
    "rare": lambda rng, s: np.where(rng.random(N_ROWS) < 0.01 + 0.02 * s, 1, -1),
    "mostly zero": lambda rng, s: (rng.random(N_ROWS) < 0.1) * rng.lognormal(s, 1.5),
    "two humps": lambda rng, s: 1e6 + rng.normal(10 * (rng.random(N_ROWS) < 0.3 + 0.1 * s), 0.1),
}
CLASSES = {
    "noise": lambda rng, s: rng.integers(3, size=N_ROWS),
    "rare": lambda rng, s: rng.random(N_ROWS) < 0.01 + 0.02 * s,
    "many": lambda rng, s: np.minimum(rng.zipf(1.5, N_ROWS) + s, 40),
}


def drawn(shape, make_target):
    rng = np.random.default_rng(0)
    X = SHAPES[shape](rng) * 2 + [0, 1]  # So that as a graph it has no loop.
    return X, make_target(rng, X[:, 1] // 2 % 2)


def assert_no_worse(losses, constant_losses):
    excess = losses - constant_losses
    assert excess.mean() <= 0.03 * constant_losses.mean() + 3 * excess.std() / len(excess) ** 0.5


@pytest.mark.parametrize("target", AMOUNTS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("make", [CoClusterRegressor, CoClusterEnsemble, GraphClustering])
def test_no_regressor_is_worse_than_a_constant(make, shape, target):
    X, y = drawn(shape, AMOUNTS[target])
    model = make().fit(X[:N_FITTED], y[:N_FITTED])
    centre, power = (np.median, 1) if model.certificate().loss == "absolute" else (np.mean, 2)
    guesses = model.predict(X[N_FITTED:]), centre(y[:N_FITTED])
    assert_no_worse(*(np.abs(y[N_FITTED:] - guess) ** power for guess in guesses))


@pytest.mark.parametrize("target", CLASSES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("make", [CoClusterClassifier, ClusterTreeClassifier])
def test_no_classifier_is_worse_than_a_constant(make, shape, target):
    X, y = drawn(shape, CLASSES[target])
    model = make().fit(X[:N_FITTED], y[:N_FITTED])
    guesses = model.predict(X[N_FITTED:]), pd.Series(y[:N_FITTED]).mode()[0]
    assert_no_worse(*(1.0 * (y[N_FITTED:] != guess) for guess in guesses))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("make", [CoClusterDensity, ClusterTreeDensity])
def test_no_density_is_worse_than_independence(make, shape):
    X = SHAPES[shape](np.random.default_rng(0))
    certificate = make().fit_events(X[:N_FITTED]).certificate()
    assert certificate.empirical < 1.03 * certificate.constant_loss


RATINGS = generated.ratings(seed=2)
X, Y = RATINGS[["user", "item"]], RATINGS.rating.to_numpy()


@pytest.mark.parametrize(("step", "value"), [(100, 999), (10**6, 881250949), (50, -1e4)])
def test_outliers_do_not_harm_the_fit_of_the_rest(step, value):
    spoilt = np.where(np.arange(len(Y)) % step == 1, value, Y)
    clean, model = (CoClusterRegressor().fit(X[:15_000], y[:15_000]) for y in (Y, spoilt))
    loss = model.expected_loss(X[15_000:], Y[15_000:])
    assert loss < clean.expected_loss(X[15_000:], Y[15_000:]) + 0.02
    assert model.expected_loss(X[15_000:], spoilt[15_000:]) < model.certificate().bound


def test_a_far_value_that_can_be_predicted_is():
    y = np.where(X["item"].isin(["item1", "item2", "item3", "item4"]), 5000, Y)
    assert CoClusterRegressor().fit(X, y).predict([("user1", "item2")]) == 5000


def test_a_rare_target_is_the_same_in_any_coding():
    is_hit = (Y == 5) & (np.random.default_rng(0).random(len(Y)) < 0.15)
    areas = [
        roc_auc_score(
            is_hit[15_000:],
            CoClusterRegressor()
            .fit(X[:15_000], np.take(coding, is_hit[:15_000]))
            .predict(X[15_000:]),
        )
        for coding in [(0, 1), (-1, 1), (1, 2), (3.7, 250)]
    ]
    model = CoClusterClassifier().fit(X[:15_000], is_hit[:15_000])
    areas.append(roc_auc_score(is_hit[15_000:], model.predict_proba(X[15_000:])[:, 1]))
    assert min(areas) > max(0.65, max(areas) - 0.01)


@pytest.mark.parametrize("absent", ["zero", "auto"])
@pytest.mark.parametrize("weights", ["counts", "one heavy edge"])
def test_communities_survive_their_weights(weights, absent):
    network, rng = generated.network(), np.random.default_rng(0)
    edges = np.argwhere(np.triu(network.matrix))
    values = np.floor(1 + rng.pareto(1.2, len(edges)))
    if weights == "one heavy edge":
        values = np.where(np.arange(len(edges)) == 7, 1000, 1)
    model = GraphClustering(absent=absent).fit(edges, values)
    assert adjusted_rand_score(model.labels_, model.nodes_ % 4) > 0.95


def test_attributes_without_signal_change_nothing_however_many():
    names = [f"user{i}" for i in range(50_000)]
    noise = pd.DataFrame(np.random.default_rng(0).integers(5, size=(50_000, 30)), names)
    plain, described = (CoClusterRegressor().fit(X, Y, given) for given in (None, {"user": noise}))
    assert np.array_equal(plain.predict(X), described.predict(X))
    assert plain.certificate().bound == described.certificate().bound
