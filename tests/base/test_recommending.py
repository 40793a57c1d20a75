import pytest

from pac_core import CoClusterEnsemble, CoClusterRegressor, UnknownIdWarning
from pac_core.data import generated

GRADES = generated.ratings(40, 30, 600).set_axis(["student", "course", "grade"], axis=1)
X = GRADES[["course", "student"]]


@pytest.mark.parametrize(
    "model", [CoClusterRegressor(), CoClusterEnsemble(n_components=2, n_iter=10, certify="none")]
)
def test_students_in_the_second_column_get_their_best_new_courses(model):
    top = model.set_params(loss="quadratic", predictor="mean").fit(X, GRADES.grade).recommend(n=3)
    assert top.columns.tolist() == ["student", "rank", "course", "score"]
    assert (set(top.student), len(top.merge(X))) == (set(X.student), 0)
    assert top.score.to_numpy() == pytest.approx(model.predict(top[X.columns]), abs=1e-3)
    with pytest.warns(UnknownIdWarning):
        assert set(model.recommend("item1").course) <= set(X.course)
    assert set(model.recommend("item1", user_column="course").student) <= set(X.student)
    with pytest.raises(ValueError, match="users' column first"):
        model.fold_in([("new", "user1")], [3])


def test_a_number_that_only_the_second_column_has_is_no_proof():
    model = CoClusterRegressor().fit([(a, b) for a in range(4) for b in range(9)], [1, 5] * 18)
    with pytest.raises(ValueError, match="set user_column"):
        model.recommend(7)
