import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core import CoClusterEnsemble, CoClusterRegressor, UnknownIdWarning
from pac_core.data import generated
from pac_core.models.recommender.ranker import lowest_liked

GRADES = generated.ratings(40, 30, 600).set_axis(["student", "course", "grade"], axis=1)
X = GRADES[["course", "student"]]


@pytest.mark.parametrize(
    "model", [CoClusterRegressor(), CoClusterEnsemble(n_components=2, n_iter=10, certify="none")]
)
def test_students_in_the_second_column_get_their_best_new_courses(model):
    model.set_params(loss="quadratic", predictor="mean").fit(X, GRADES.grade)
    top = model.recommend(n=3, by="rating")
    assert top.columns.tolist() == ["student", "rank", "course", "score"]
    assert (set(top.student), len(top.merge(X))) == (set(X.student), 0)
    assert top.score.to_numpy() == pytest.approx(model.predict(top[X.columns]), abs=1e-3)
    with pytest.warns(UnknownIdWarning):
        assert set(model.recommend("item1").course) <= set(X.course)
    assert set(model.recommend("item1", user_column="course").student) <= set(X.student)
    assert len(model.fold_in([(X.course[0], "new")], [3]).recommend("new", n=3)) == 3


def test_a_number_that_only_the_second_column_has_is_no_proof():
    model = CoClusterRegressor().fit([(a, b) for a in range(4) for b in range(9)], [1, 5] * 18)
    with pytest.raises(ValueError, match="set user_column"):
        model.recommend(7)


@pytest.mark.parametrize("columns", [["student", "course"], ["course", "student"]])
def test_a_list_is_the_best_by_the_chance_of_a_pick_times_that_of_liking_it(columns, monkeypatch):
    monkeypatch.setattr("pac_core.models.recommender.liking.LIKED_EMPHASIS", 0)
    model = CoClusterRegressor().fit(GRADES[columns], GRADES.grade)
    every = model.recommend(n=30, by="picked")
    chances = model.predict_distribution(every[columns])
    every["score"] *= chances.loc[:, chances.columns >= model.describe().lowest_liked].sum(axis=1)
    expected = every.sort_values("score", ascending=False).groupby("student").head(2)
    both = model.recommend(n=2).merge(expected, on=columns, how="outer")
    assert both.score_x.to_numpy() == pytest.approx(both.score_y.to_numpy(), rel=1e-4)


@pytest.mark.parametrize(
    ("shares", "lowest"),
    [([6, 11, 27, 34, 22], 4), ([5, 5, 10, 20, 60], 5), ([99, 1], 2), ([9], 1)],
)
def test_liking_splits_the_ratings_most_evenly(shares, lowest):
    assert lowest_liked(np.repeat(np.arange(len(shares)) + 1.0, shares)) == lowest


def test_a_copy_ranks_with_its_originals_picks_and_lists_survive_a_file(tmp_path):
    model = CoClusterRegressor().fit(GRADES[["student", "course"]], GRADES.grade)
    new = pd.DataFrame({"student": "new", "course": ["item1", "item2"]})
    grown = model.fold_in(new, [5, 4])
    grown.save(tmp_path / "before.pac")
    lists = grown.recommend()
    assert grown.ranker_.fits[0] is model.ranker_.fits[0]
    grown.save(tmp_path / "after.pac")
    for name in "before", "after":
        assert pac_core.load(tmp_path / f"{name}.pac").recommend().equals(lists)


def test_a_new_users_list_follows_what_they_liked_more_than_what_they_did_not():
    clicks = generated.clicks(300, 120)
    model = CoClusterRegressor(1).fit(clicks, np.arange(len(clicks)) % 5 + 1)
    new = pd.DataFrame({"user": "new", "item": ["item0", "item6", "item1", "item7"]})
    for taste, ratings in enumerate([[5, 5, 1, 1], [1, 1, 5, 5]]):
        best = model.fold_in(new, ratings).recommend("new", 2)["item"]
        assert set(best.str[4:].astype(int) % 6) == {taste}
