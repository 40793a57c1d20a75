"""A root of boxes, and its contest with tables."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from pac_core import ClusterTreeClassifier
from pac_core.models.tree.messages import code_length
from pac_core.models.tree.splitting import CHANCE, prune, split_all


def boxes(**options):
    return ClusterTreeClassifier(**{"root": "boxes", "certify": "sample"} | options)


def staircase(n_rows, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).random((n_rows, 3)), columns=list("uvw"))
    return X, np.where(X.u < 0.5, X.v < 0.3, 2 + (X.v < 0.7))


@pytest.mark.parametrize("seed", range(6))
def test_a_split_of_categories_is_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(5, size=(3, 400)).astype(np.uint8)
    classes = (rng.random(400) < rng.random((3, 5))[[[0], [1], [2]], codes].mean(0)).astype(np.intp)
    weights = 1 + np.bincount(classes)[classes] ** -0.5  # The root borrows from itself.

    def length(sides):
        return code_length(np.bincount(2 * sides + classes, weights, 4).reshape(2, 2))

    columns, sides, _, chances, counts = split_all(
        codes, np.full(3, 5), np.zeros(3, bool), classes, 2, 0, 3
    )
    found = sides[0][codes[columns[0]]]
    every = (np.array(subset)[column] for subset in product((0, 1), repeat=5) for column in codes)
    assert length(found) == pytest.approx(min(map(length, every)))
    assert (chances[0], counts[2].tolist()) == (3 * CHANCE, np.bincount(classes[found]).tolist())


@pytest.mark.parametrize("seed", range(6))
def test_pruning_finds_the_best_of_all_prunings(seed):
    rng = np.random.default_rng(seed)
    firsts = np.array([1, 3, 5, 0, 7, 0, 9, 0, 0, 0, 0])
    lengths = rng.uniform(0.7, 1.3, 11) * [30, 14, 14, 6, 6, 6, 6, 2, 2, 2, 2]
    prices = rng.uniform(0, 3, 11)

    def prunings(box):
        yield lengths[box], {box}
        if firsts[box]:
            for a, b in product(prunings(firsts[box]), prunings(firsts[box] + 1)):
                yield a[0] + b[0] + prices[box], a[1] | b[1]

    least, kept = min(prunings(0))
    homes, objective = prune(firsts, lengths, prices)
    assert (objective, set(homes[firsts == 0])) == (pytest.approx(least), kept)


def test_boxes_match_a_decision_tree_on_digits():
    X, new, y, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = ClusterTreeClassifier().fit(X, y)
    peer = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
    assert model.score(new, truth) > peer.score(new, truth) - 0.02


def test_tables_win_where_columns_add_up_or_act_only_together():
    X = np.random.default_rng(0).normal(size=(1200, 12))
    for y in (X[:, 3] > 0) ^ (X[:, 8] > 0), (X[:, :7] > 0).sum(axis=1) > 3:
        model = ClusterTreeClassifier(n_rounds=1).fit(X, y)
        assert model.tree_.splits is None
        assert model.certificate().empirical < 0.1


def test_a_certificate_of_boxes_worked_by_hand():
    certificate = boxes().fit(*staircase(1000)).certificate()
    for name, odds in {
        "choice of shape": 12 * 3 * 2,  # Two leaves, of three columns, under boxes.
        # Seven boxes, split or not. Three splits on one of two leaves, of 2, 3 and 3 intervals.
        "table of 'root'": 2**7 * 2**3 * 4 * 6 * 6,
    }.items():
        assert certificate.terms[name] == pytest.approx(math.log(odds))


@pytest.mark.parametrize("beta", [1.5, 1000, "bound"])
def test_the_bound_of_boxes_covers_the_risk(beta):
    new, truth = staircase(20_000, 9)
    for seed in range(3):
        X, y = staircase(1000, seed)
        y[:150] = np.random.default_rng(seed).integers(4, size=150)
        model = boxes(beta=beta).fit(X, y)
        risk = 0.15 * 3 / 4 + 0.85 * (1 - model.score(new, truth))
        assert risk < model.certificate().bound
        assert len(model.table()) > 50 if beta == 1000 else model.certificate().bound < 0.4


def test_the_table_of_boxes_gives_the_predictions():
    X, y = staircase(500)
    X = (X * 5).astype(int)
    model = boxes().fit(X, y)
    root = model.table()
    clusters = [model.table(name).cluster.loc[X[name]].to_numpy() for name in root.index.names]
    inside = np.array([np.all(list(map(np.isin, clusters, box)), axis=0) for box in root.index])
    assert (inside.sum(axis=0) == 1).all()
    assert inside.sum(axis=1).tolist() == root["count"].tolist()
    assert root["class"].iloc[inside.argmax(axis=0)].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("most", [1, 2, 3, 5])
def test_boxes_keep_to_n_clusters(most):
    X, _ = staircase(1000)
    X["w"], y = (X.w * 30).astype(int).astype(str), (X.u > X.v) ^ (X.w < 0.1)
    X.loc[::9, "u"] = np.nan
    assert boxes(n_clusters=most, beta=10).fit(X, y).nodes().clusters.max() == most


@pytest.mark.parametrize("blank_is", ["low", "high", "other"])
def test_a_blank_goes_to_either_side_or_alone(blank_is):
    x = np.random.default_rng(0).random(300)
    y = np.where(x < 0.5, "low", "high").astype(object)
    x[:60], y[:60] = np.nan, blank_is
    model = boxes().fit(x[:, None], y)
    assert (model.score(x[:, None], y), len(model.rules())) == (1, len(set(y)))


def test_a_loss_matrix_moves_the_labels_of_boxes():
    X, y = staircase(1500)
    y = (y == 3) & (X.w.rank() % 3 == 0)
    assert not boxes().fit(X, y).predict(X).any()
    assert boxes(loss=[[0, 1], [10, 0]]).fit(X, y).predict(X)[y].mean() > 0.95


def test_threads_change_nothing():
    X, y = load_wine(return_X_y=True)
    one, two = (boxes(n_jobs=n_jobs).fit(X, y).rules() for n_jobs in (1, 2))
    assert one.equals(two)
