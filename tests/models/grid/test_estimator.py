import itertools
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import entr, gammaln
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pac_core import CoClusterClassifier, CoClusterRegressor, UnknownIdWarning
from pac_core.data import generated

RATINGS = generated.ratings(60, 50, 3000)
X, Y = RATINGS[["user", "item"]], RATINGS.rating
PAIRS = pd.DataFrame(itertools.product(range(20), range(16)), columns=["user", "item"])
CHECKERBOARD = ((PAIRS.user + PAIRS.item) % 2).to_numpy()


@pytest.fixture(scope="module")
def model():
    return CoClusterRegressor().fit(X, Y)


@pytest.mark.parametrize(
    ("low", "high"), [(-10, 10), (0.5, 5), (1e6 + 0.37, 1e6 + 9.12), (2.5, 2.5)]
)
@pytest.mark.parametrize("loss", ["absolute", "quadratic"])
def test_predictions_are_in_the_users_units(low, high, loss):
    y = np.where(CHECKERBOARD, high, low)
    model = CoClusterRegressor(loss=loss).fit(PAIRS, y)
    assert model.predict(PAIRS) == pytest.approx(y, abs=0.03 * (high - low), rel=0)
    assert model.expected_loss(PAIRS, y) <= model.certificate().bound


@pytest.mark.parametrize("asked", [5, 283])
def test_keeps_only_the_clusters_that_the_data_support(asked):
    model = CoClusterRegressor(asked).fit(PAIRS, CHECKERBOARD)
    assert (model.n_clusters, model.n_clusters_) == (asked, (2, 2))
    assert adjusted_rand_score(model.clusters("user"), np.arange(20) % 2) == 1
    assert sorted(model.cell_table().round(1).to_numpy().ravel()) == [0, 0, 1, 1]


def test_every_term_of_a_two_by_two_certificate():
    model = CoClusterRegressor(2, beta=50, hard=True, loss="absolute", certify="sample").fit(
        PAIRS, CHECKERBOARD
    )

    def table(n):  # Krichevsky-Trofimov for two equal halves, either naming, and 1/6 for m = 2.
        return (
            math.log(math.pi)
            + gammaln(n + 1)
            - 2 * gammaln(n / 2 + 0.5)
            - math.log(2)
            + math.log(6)
        )

    sampling = sum(
        math.comb(320, j) * math.exp(-320 * entr([j / 320, 1 - j / 320]).sum()) for j in range(321)
    )
    certificate = model.certificate()
    assert certificate.terms == pytest.approx(
        {
            "table of user": table(20),
            "table of item": table(16),
            "labels": 4 * math.log(2),
            "choice of scale": math.log(8 * 2 * 2 * 2),
            "sampling": math.log(sampling),
            "confidence": math.log(20),
        }
    )
    assert certificate.bound == pytest.approx(1 - math.exp(-certificate.complexity / 320))


def test_clicks_are_predicted_as_rates():
    rng = np.random.default_rng(0)
    pairs = rng.integers(30, size=(6000, 2))
    model = CoClusterRegressor().fit(pairs, rng.random(6000) < np.where(pairs[:, 0] % 2, 0.02, 0.3))
    assert model.predict([(0, 0), (1, 0)]) == pytest.approx([0.3, 0.02], abs=0.04)


def test_a_target_beyond_the_scale_counts_in_full_when_scoring(model):
    assert model.expected_loss(X[:1], [50]) >= 45


def test_ids_of_any_type_stay_distinct():
    ids = ["007", "7", "NA", 7, ("a", 1), pd.Timestamp("2020-01-01")]
    table = pd.DataFrame({"id": pd.Series(ids * 30, dtype=object), "item": "x"})
    model = CoClusterRegressor().fit(table, list(range(6)) * 30)
    assert model.memberships("id").index.tolist() == ids
    assert model.predict(table[:6]).round().tolist() == list(range(6))


def test_unknown_ids_are_flagged_and_a_type_mismatch_is_named():
    model = CoClusterRegressor().fit(PAIRS, CHECKERBOARD)
    with pytest.warns(UnknownIdWarning, match="1 of 2 ids in column 'user'"):
        model.predict([(0, 0), (99, 0)])
    assert model.known([(99, 0)]).to_numpy().tolist() == [[False, True]]
    with pytest.raises(ValueError, match=r"type mismatch.*text.*numbers"):
        model.predict([("1", 0)])


def test_a_new_user_prefers_the_better_item():
    model = CoClusterRegressor().fit(
        [(user, item) for user in range(9) for item in "AB"], [5, 1] * 9
    )
    with pytest.warns(UnknownIdWarning):
        better, worse = model.predict([(99, "A"), (99, "B")])
    assert better > 4 > 2 > worse


def test_repeated_pairs_are_separate_observations():
    model = CoClusterRegressor().fit([("u", "i")] * 2, [4, 5])
    assert model.certificate().sample_size == 2
    assert 4 <= model.predict([("u", "i")])[0] <= 5


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"scale": (1, 5)}, [1, 6, 2], "Row 1 of y is 6, outside"),
        ({}, [1, 2, np.nan], "Row 2 of y is missing"),
        ({}, [1, "two", 3], "Row 1 of y is 'two'"),
        ({}, None, "requires y"),
        ({"beta": 0}, [1, 2, 3], "beta"),
        ({"n_clusters": (2, 2, 2)}, [1, 2, 3], "n_clusters"),
        ({"n_clusters": 2.5}, [1, 2, 3], "n_clusters"),
        ({"loss": "hinge"}, [1, 2, 3], "loss"),
        ({"certify": "holdout", "holdout_fraction": 1}, [1, 2, 3], "holdout_fraction"),
    ],
)
def test_bad_input_is_refused(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        CoClusterRegressor(**parameters).fit(PAIRS[:3], y)


def test_too_many_cells_point_to_trees():
    with pytest.raises(ValueError, match="ClusterTreeClassifier"):
        CoClusterClassifier().fit(np.random.default_rng(0).integers(4, size=(100, 30)), [0, 1] * 50)


def test_a_matrix_with_missing_entries_equals_its_list():
    matrix = np.where(np.arange(320) % 7, CHECKERBOARD + 1.0, np.nan).reshape(20, 16)
    kept = np.arange(320) % 7 > 0
    expected = CoClusterRegressor().fit(PAIRS[kept], CHECKERBOARD[kept] + 1).predict(PAIRS)
    for form in (
        matrix,
        np.ma.masked_equal(np.nan_to_num(matrix), 0),
        pd.DataFrame(matrix),
        sparse.csr_array(np.nan_to_num(matrix)),
    ):
        assert CoClusterRegressor().fit(form).predict(PAIRS) == pytest.approx(expected)


def test_predictions_keep_row_order_and_equal_the_factorisation():
    model = CoClusterRegressor(loss="quadratic").fit(X, Y)
    left, middle, right = model.factors()
    full, shuffled = left.T @ middle @ right, X.sample(50, random_state=0)
    assert model.predict(shuffled) == pytest.approx(
        [full.loc[pair] for pair in shuffled.itertuples(index=False, name=None)]
    )


def test_distributions_are_calibrated(model):
    probabilities = model.predict_distribution(X)
    assert probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    assert probabilities.mean().to_numpy() == pytest.approx(
        Y.value_counts(normalize=True).sort_index(), abs=0.015
    )


def test_recommendations_are_the_best_unrated_items():
    ratings = generated.ratings(30, 400, 3000)
    model = CoClusterRegressor(loss="quadratic").fit(ratings[["user", "item"]], ratings.rating)
    for user, top in model.recommend(n=3, by="rating").groupby("user"):
        unrated = sorted(set(ratings.item) - set(ratings.item[ratings.user == user]))
        scores = pd.Series(model.predict([(user, item) for item in unrated]), unrated)
        assert top.score.tolist() == pytest.approx(scores.nlargest(3).tolist())
        assert top.score.tolist() == pytest.approx(scores[top["item"]].tolist())
        assert top["rank"].tolist() == [1, 2, 3]


def test_recommending_never_builds_the_full_table():
    pairs = np.stack([np.arange(40_000) % 4000, np.arange(40_000)], axis=1)
    model = CoClusterRegressor(2, beta=1).fit(pairs, pairs[:, 1] % 5)
    tracemalloc.start()
    assert len(model.recommend(by="rating")) == 40_000
    assert tracemalloc.get_traced_memory()[1] < 4000 * 40_000 * 8 / 10
    tracemalloc.stop()


def test_a_new_user_is_assigned_without_a_refit():
    model = CoClusterRegressor().fit(PAIRS, CHECKERBOARD)
    assert model.assign({0: 1, 1: 0, 2: 1}).idxmax() == model.clusters("user")[1]
    extended = model.fold_in([(99, 0), (99, 1), (99, 2)], [1, 0, 1])
    assert set(extended.recommend(99, n=6)["item"]) == {4, 6, 8, 10, 12, 14}
    assert len(model.ids_[0]) == 20
    with pytest.raises(ValueError, match="no certificate"):
        extended.certificate()


def test_the_certificate_covers_what_predict_returns():
    for estimator, predictor, factor in [
        (CoClusterRegressor(), "mean", 1),
        (CoClusterRegressor(predictor="median"), "median", 2),
        (CoClusterClassifier(), "mode", 2),
    ]:
        model = estimator.set_params(certify="sample").fit(PAIRS, CHECKERBOARD)
        assert model.certificate().predictor == predictor
        assert model.certificate().bound == factor * model.certificate(gibbs=True).bound


def test_setting_data_aside_or_choosing_by_the_bound_tightens_it():
    def bound(**parameters):
        models = (CoClusterRegressor(random_state=seed, **parameters) for seed in range(4))
        return np.mean([model.fit(X, Y).certificate().bound for model in models])

    others = bound(beta="bound", certify="sample"), bound(), bound(certify="learned_prior")
    assert max(others) < bound(certify="sample") - 0.02


def test_a_loss_matrix_steers_the_classifier():
    y = np.where(np.random.default_rng(0).random(320) < 0.2, "ill", "well")
    assert set(CoClusterClassifier().fit(PAIRS, y).predict(PAIRS)) == {"well"}
    assert set(CoClusterClassifier(loss=[[0, 20], [1, 0]]).fit(PAIRS, y).predict(PAIRS)) == {"ill"}


def test_a_planted_tensor_is_recovered():
    entries = generated.tensor(n_observations=5000)
    model = CoClusterRegressor().fit(entries.drop(columns="value"), entries.value)
    assert model.n_clusters_ == (4, 3, 2)
    for axis, m in enumerate(model.n_clusters_):
        assert adjusted_rand_score(model.clusters(axis), model.ids_[axis] % m) == 1


def test_attributes_place_users_who_have_no_ratings():
    ratings, attributes = generated.ratings(seed=1), generated.rating_attributes(seed=1)
    is_new = ratings.user.str.endswith("7")
    old, new = (
        (part[["user", "item"]], part.rating) for part in (ratings[~is_new], ratings[is_new])
    )
    alone = CoClusterRegressor().fit(*old).expected_loss(*new)
    assert CoClusterRegressor().fit(*old, attributes).expected_loss(*new) < alone - 0.015


def test_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(FunctionTransformer(), CoClusterClassifier(beta=2))
    search = GridSearchCV(pipeline, {"coclusterclassifier__n_clusters": [1, 4]}, cv=3)
    order = np.random.default_rng(0).permutation(320)
    assert search.fit(PAIRS.iloc[order], CHECKERBOARD[order]).best_score_ == 1
