import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core import CoClusterDensity, CoClusterRecommender, CoClusterRegressor, evaluate
from pac_core.data import generated
from pac_core.evaluation import folds

RATINGS = generated.ratings(60, 80, 1500).drop_duplicates(["user", "item"])
X, Y = RATINGS[["user", "item"]], RATINGS.rating
ROWS = folds.Rows(pd.DataFrame({"row": range(40)}))


def wins(table):
    return ((table.model > table.trivial) == (table.better == "higher")).tolist()


def test_ratings_get_errors_and_lists():
    table = evaluate(CoClusterRegressor(4), X, Y, n_folds=2, n=5)
    assert table.index[[0, 2]].tolist() == ["mean absolute error", "NDCG@5 of liked items"]
    assert table.trivial.iloc[0] == pytest.approx((Y - Y.median()).abs().mean(), abs=0.1)
    assert wins(table)[:2] == [True, True]


@pytest.mark.parametrize("by", ["random", "group"])
def test_a_recommender_beats_the_most_popular_and_repeats_do_not_leak(by):
    clicks = generated.clicks(200, 60)
    table = evaluate(CoClusterRecommender(), clicks, by=by, groups=clicks.user, n_folds=2)
    assert wins(table) == [True] * 4
    assert table.model["NDCG@10"] < 0.7


def test_a_density_and_a_graph_beat_their_trivial_answers():
    counts = pd.DataFrame(generated.clicks(100, 60).value_counts()).reset_index()
    density = evaluate(
        CoClusterDensity(6), counts[["user", "item"]], 7 * counts["count"], n_folds=2
    )
    assert 0 < (density.trivial - density.model).item() < 1
    edges = np.argwhere(generated.network(60, 2).matrix)
    assert wins(evaluate(pac_core.GraphClustering(), edges, n_folds=2)) == [True]


def test_copies_of_noise_look_no_better_than_a_constant():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(100, size=(400, 2)), rng.integers(2, size=400)]).repeat(
        8, 0
    )
    table = evaluate(pac_core.CoClusterClassifier(), rows[:, :2], rows[:, 2], n_folds=2)
    assert table.model.item() > 0.4


def test_each_unit_is_tested_once_and_never_trained_on_then():
    parts = list(folds.by_unit(ROWS, np.arange(40) // 3, 4, seed=0))
    assert sorted(row for _, test in parts for row in test.X.row) == list(range(40))
    assert all(set(train.X.row // 3).isdisjoint(test.X.row // 3) for train, test in parts)


def test_each_event_is_tested_once():
    parts = list(folds.by_event(ROWS, np.arange(40), 3, seed=0))
    assert sum(np.bincount(test.X.row, test.y, 40) for _, test in parts).tolist() == list(range(40))
    assert [train.y.sum() + test.y.sum() for train, test in parts] == [780] * 3


def test_a_period_is_tested_after_all_that_came_before():
    time = np.random.default_rng(0).integers(10, size=40).astype(float)
    parts = list(folds.by_time(ROWS, time, 3))
    assert len(parts) == 3
    for train, test in parts:
        assert set(train.X.row) == set(np.flatnonzero(time < time[test.X.row].min()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "time"}, "needs times"),
        ({"by": "group"}, "needs groups"),
        ({"time": np.zeros(len(X))}, "two or more times"),
        ({"groups": Y > 3}, "5 folds need"),
        ({"n_folds": 1}, "2 or more"),
    ],
)
def test_an_impossible_split_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(CoClusterRegressor(), X, Y, **options)


def test_a_matrix_is_evaluated_as_its_entries():
    counts = generated.words().matrix[:40, :60].tocoo()
    entries = pd.DataFrame({0: counts.row, 1: counts.col}), counts.data
    gaps = np.where(counts.toarray() > 0, counts.toarray(), np.nan)
    for model, matrix in [
        (CoClusterDensity(2, n_init=1), counts.toarray()),
        (CoClusterRecommender(), counts),
        (CoClusterRegressor(2, beta=1), gaps),
    ]:
        assert evaluate(model, matrix, n_folds=2).equals(evaluate(model, *entries, n_folds=2))
    with pytest.raises(ValueError, match="need a table"):
        evaluate(CoClusterRecommender(), counts, groups=range(40))


def test_a_networkx_graph_is_evaluated_on_its_links():
    table = evaluate(pac_core.GraphClustering(), nx.ring_of_cliques(4, 8), n_folds=2)
    assert table.model["area under the ROC curve"] > 0.8


@pytest.mark.parametrize("by", ["time", "group"])
def test_an_edge_that_comes_again_is_not_tested(by):
    edges = np.array(nx.gnm_random_graph(150, 300, seed=0).edges)
    edges = np.random.default_rng(0).permutation(np.vstack([edges, edges[:, ::-1]]))
    options = {"by": by, "time": range(600), "groups": edges[:, 0], "n_folds": 2}
    assert evaluate(pac_core.GraphClustering(), edges, **options).model.item() < 0.6


def test_a_users_copy_does_not_give_their_picks_away():
    picks = np.column_stack(
        [np.arange(1500) // 15, np.random.default_rng(0).integers(300, size=1500)]
    )
    twice = np.vstack([picks, picks + np.array([100, 0])])
    assert evaluate(CoClusterRecommender(), twice, n_folds=2).model["NDCG@10"] < 0.1
