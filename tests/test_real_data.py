"""The headline figures, on the public data sets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from pac_core import CoClusterDensity, CoClusterEnsemble, CoClusterRegressor, GraphClustering
from pac_core.cli.main import main
from pac_core.data.datasets import built_in_split, load
from pac_core.experiments import completion
from pac_core.experiments.chapter7.sweep_fits import sweep_fits
from pac_core.experiments.density import trial as density_fits

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def splits(data_folder):
    return [built_in_split("ml-100k", data_folder / "ml-100k", number) for number in range(1, 6)]


def fitted(splits, **parameters):
    """The means of the test error, the Gibbs error (7.1) and the bound."""
    results = []
    for split in splits:
        model, test = (
            CoClusterRegressor(**parameters).fit(*split.frame(split.train)),
            split.frame(split.test),
        )
        results.append(
            [
                model.expected_loss(*test),
                model.expected_loss(*test, gibbs=True),
                model.certificate().bound,
            ]
        )
    return np.mean(results, axis=0)


@pytest.mark.parametrize(("size", "beta"), [((13, 6), 1), ((50, 50), 1), ((283, 283), 0.5)])
def test_the_thesis_reproduces(splits, size, beta):
    fits = (sweep_fits(split, size, beta, "absolute", "thesis", range(10)) for split in splits)
    assert (
        np.mean([min(rows, key=lambda row: row["objective"])["test_loss"] for rows in fits])
        <= 0.725
    )


def test_the_default_is_accurate_and_its_certificate_near(splits):
    loss, _, bound = fitted(splits)
    assert loss <= 0.70
    assert loss < bound <= 0.725


def test_copied_rows_cost_little_and_stay_certified(splits):
    (X, y), test = splits[1].frame(splits[1].train), splits[1].frame(splits[1].test)
    rows = np.arange(len(y)).repeat(1 + X[:, 1] % 4)
    clean, model = (CoClusterEnsemble().fit(X[part], y[part]) for part in (slice(None), rows))
    loss = model.expected_loss(*test)
    assert loss < min(clean.expected_loss(*test) + 0.015, model.certificate().bound)


def test_outliers_among_real_ratings_cost_little(splits):
    (X, y), test = splits[1].frame(splits[1].train), splits[1].frame(splits[1].test)
    spoilt = np.where(np.arange(len(y)) % 100 == 0, 999, y)
    clean, model = (CoClusterRegressor().fit(X, values) for values in (y, spoilt))
    assert model.expected_loss(*test) < clean.expected_loss(*test) + 0.02


def test_a_split_by_time_is_caught_and_a_shuffled_one_is_not(data_folder):
    ratings = pd.read_csv(data_folder / "ml-latest-small/ratings.csv").sort_values("timestamp")
    for rows, is_drift in [(ratings, True), (ratings.sample(frac=1, random_state=0), False)]:
        old, new = ((part.iloc[:, :2], part.rating) for part in (rows[:80_000], rows[80_000:]))
        check = CoClusterRegressor().fit(*old).check(*new)
        assert (check.breached, check.unknown_share > 0.85) == (is_drift, is_drift)


def test_the_complete_model(splits):
    assert fitted(splits, certify="sample")[0] <= 0.72
    assert fitted(splits, certify="sample", beta="bound")[2] <= 0.86
    _, gibbs, bound = fitted(splits, certify="sample", n_clusters=283)
    assert gibbs <= 0.715
    assert bound < 1


def test_half_stars_beat_surprise(data_folder):
    surprise = pytest.importorskip("surprise")
    split = built_in_split("ml-latest-small", data_folder / "ml-latest-small", 1)
    (X, y), (X_test, y_test) = split.frame(split.train), split.frame(split.test)
    ratings = surprise.Dataset.load_from_df(
        pd.DataFrame(X).assign(y=y), surprise.Reader(rating_scale=(0.5, 5))
    )
    peer = surprise.CoClustering(random_state=0).fit(ratings.build_full_trainset())
    theirs = np.array([peer.predict(*pair).est for pair in X_test.tolist()])
    assert (
        CoClusterRegressor().fit(X, y).expected_loss(X_test, y_test)
        < np.abs(theirs - y_test).mean() - 0.02
    )


@pytest.mark.parametrize(
    ("name", "rows", "features", "labels"),
    [
        ("cmc", 1178, 9, 3),
        ("mushroom", 6499, 22, 2),
        ("letter", 16000, 16, 26),
        ("nursery", 10368, 8, 5),
    ],
)
def test_uci_splits(data_folder, name, rows, features, labels):
    train = built_in_split(name, data_folder / name, 1).train
    assert (*train.codes.shape, train.n_outcomes) == (rows, features, labels)


def test_classic3(data_folder):
    corpus = load("classic3", data_folder / "classic3")
    train, test = (part.matrix() for part in density_fits.events_of(corpus.matrix).split(0.2, 1))
    model = CoClusterDensity().fit(train)
    assert -model.score(test) < model.certificate().bound <= 14.9
    assert "on new bursts is at most 15." in model.certificate().headline
    assert (model.certificate().beats_constant, model.row_certificate().beats_constant) == (1, 1)
    assert normalized_mutual_info_score(corpus.classes, model.row_labels_) >= 0.75
    for seed in range(5):
        labels = CoClusterDensity((3, None), random_state=seed).fit(corpus.matrix).row_labels_
        assert normalized_mutual_info_score(corpus.classes, labels) >= 0.955


def test_planetlab(data_folder):
    train, rest = completion.hide(
        load("planetlab", data_folder / "planetlab").matrix, 0.8, 1, symmetric=True
    )
    pairs = np.argwhere(~np.isnan(completion.hide(rest, 1 / 8, 1, symmetric=True)[1]))
    model = GraphClustering().fit(train)
    assert model.expected_loss(pairs, rest[*pairs.T]) <= 0.0035
    assert model.certificate().bound < np.nanvar(rest) / 2


def test_email_beats_a_constant(data_folder):
    edges = np.loadtxt(data_folder / "email-eu-core/email-Eu-core.txt", dtype=int)
    certificate = GraphClustering().fit(edges).certificate()
    assert certificate.bound < 0.85 * certificate.constant_loss


def test_the_report_names_typical_films(data_folder, tmp_path):
    folder, page = data_folder / "ml-100k", tmp_path / "page.html"
    arguments = [
        "fit",
        folder / "u.data",
        "--target",
        "rating",
        "-o",
        tmp_path / "m.pac",
        "--report",
        page,
        "--titles",
        folder / "u.item",
    ]
    assert main(list(map(str, arguments))) == 0
    assert "Star Wars (1977)" in page.read_text()
