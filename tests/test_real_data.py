"""The headline figures, on the public data sets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from pac_core import CoClusterDensity, CoClusterRegressor, GraphClustering
from pac_core.cli.main import main
from pac_core.data.datasets import built_in_split, load
from pac_core.experiments import completion, density_fits
from pac_core.experiments.sweep_fits import sweep_fits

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


@pytest.mark.parametrize("size", [(13, 6), (50, 50), (283, 283)])
def test_the_thesis_reproduces(splits, size):
    fits = (sweep_fits(split, size, 1, "absolute", "thesis", range(10)) for split in splits)
    assert (
        np.mean([min(rows, key=lambda row: row["objective"])["test_loss"] for rows in fits])
        <= 0.725
    )


def test_the_complete_model(splits):
    assert fitted(splits)[0] <= 0.72
    assert fitted(splits, beta="bound")[2] <= 0.86
    assert fitted(splits, certify="holdout")[2] <= 0.76
    _, gibbs, bound = fitted(splits, n_clusters=283)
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
    assert -CoClusterDensity().fit(train).score(test) <= 14.75
    for seed in range(5):
        labels = CoClusterDensity((3, None), random_state=seed).fit(corpus.matrix).row_labels_
        assert normalized_mutual_info_score(corpus.classes, labels) >= 0.955


def test_planetlab(data_folder):
    train, rest = completion.hide(
        load("planetlab", data_folder / "planetlab").matrix, 0.8, 1, symmetric=True
    )
    pairs = np.argwhere(~np.isnan(completion.hide(rest, 1 / 8, 1, symmetric=True)[1]))
    model = GraphClustering(certify="holdout", holdout_fraction=0.1).fit(train)
    assert model.expected_loss(pairs, rest[*pairs.T]) <= 0.004
    assert model.certificate().bound < np.nanvar(rest) / 2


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
