import math

import numpy as np
import pandas as pd
import pytest

from pac_core import CoClusterEnsemble
from pac_core.core.observations import Observations
from pac_core.data import generated
from pac_core.data.datasets import random_split
from pac_core.experiments.accuracy import ours as accuracy_ours
from pac_core.experiments.accuracy import peers as accuracy_peers
from pac_core.experiments.accuracy import summary as accuracy
from pac_core.experiments.accuracy import trial as accuracy_fits
from pac_core.experiments.accuracy.trial import Method, as_distribution, errors
from pac_core.io import archive

STARS = np.arange(1.0, 6.0)


@pytest.fixture(scope="module")
def split():
    return random_split(generated.ratings(40, 50, 3000), seed=1, numeric=True)


def run(split, method, folder):
    archive.write(
        tuned := folder / "tuned", {}, list(accuracy_fits.tuning(split, 1, "ours", method))
    )
    (row,) = accuracy_fits.trial(split, 1, "ours", method, tuned)
    return row


def test_point_predictions_are_rounded_for_mae_and_not_for_rmse():
    data = Observations(np.zeros((3, 2), int), np.array([2, 2, 4]), (1, 1), 5)
    scores = errors(lambda _: as_distribution(np.array([3.4, 3.6, 7]), STARS), data, STARS)
    assert scores == pytest.approx({"mae": 1 / 3, "rmse": math.sqrt((0.16 + 0.36) / 3)})


def test_settings_are_chosen_and_fitted_without_the_held_out_rows(split, tmp_path, monkeypatch):
    sizes = []

    def fit(data, levels, stars):
        sizes.append(len(data))
        return lambda codes: as_distribution(np.full(len(codes), stars), levels)

    monkeypatch.setitem(accuracy_ours.METHODS, "fixed", Method("Fixed", fit, {"stars": [1, 3, 5]}))
    row = run(split, "fixed", tmp_path)
    assert row["settings"] == "stars=3"
    assert row["mae"] == pytest.approx(abs(split.frame(split.test)[1] - 3).mean())
    assert (len(split.train), len(row["evidence"].losses)) == (2400, 480)
    assert (sizes[0], sizes[-1]) == (1728, 1920)


def test_the_protocol_scores_the_model_that_a_user_gets(split, tmp_path):
    row = run(split, "quick_ensemble", tmp_path)
    train, test = map(split.frame, (split.train, split.test))
    median, mean = (
        CoClusterEnsemble(n_components=8, n_iter=25, loss=loss).fit(*train)
        for loss in ("absolute", "quadratic")
    )
    assert row["mae"] == pytest.approx(median.expected_loss(*test))
    assert row["rmse"] ** 2 == pytest.approx(mean.expected_loss(*test))
    assert row["evidence"].certificate().bound == pytest.approx(median.certificate().bound)


def test_the_summary_has_a_row_for_each_method(split, tmp_path):
    quick, constant = (run(split, method, tmp_path) for method in ("quick_ensemble", "constant"))
    rows = pd.DataFrame([quick, quick | {"mae": quick["mae"] + 0.1}, constant])
    results = accuracy.summary(rows.assign(dataset="generated-ratings"), delta=0.01)
    table = results["accuracy"]
    assert table.method.tolist() == ["pac-core ensemble, quick", "Constant"]
    assert table.mae_sd.tolist() == pytest.approx([0.1 / math.sqrt(2), 0])
    assert table.certificate[0] == quick["evidence"].certificate(0.01).bound
    assert (table.memory_mb > 20).all()
    assert [len(axes.containers) for axes in results["error_against_time"].axes] == [1, 1]


@pytest.mark.parametrize(
    ("library", "method", "settings"),
    [
        ("surprise", "svd", {"n_factors": 5, "lr_all": 0.02}),
        ("surprise", "knn", {"k": 40, "shrinkage": 100}),
        ("myfm", "myfm", {"rank": 3, "n_iter": 30}),
        ("myfm", "myfm_implicit", {"rank": 3, "n_iter": 30}),
    ],
)
def test_peers_beat_the_constant(split, library, method, settings):
    pytest.importorskip(library)
    peer = accuracy_peers.METHODS[method].fit(split.train, STARS, **settings)
    constant = accuracy_ours.METHODS["constant"].fit(split.train, STARS)
    assert (
        errors(peer, split.test, STARS)["rmse"] < 0.9 * errors(constant, split.test, STARS)["rmse"]
    )
