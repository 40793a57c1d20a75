import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from scipy.sparse import csr_array
from sklearn.metrics import ndcg_score

from pac_core import score_lists
from pac_core.models.recommender import fitting, tuning
from pac_core.models.recommender.model import item_weights, user_weights


def counts(shape, seed=0):
    return csr_array(np.random.default_rng(seed).poisson(0.4, shape).astype(np.float32))


@pytest.mark.parametrize("shape", [(30, 50), (50, 30)])
def test_untuned_scores_are_those_of_a_ridge_regression_on_the_other_items(shape):
    history = counts(shape)
    model = fitting._decomposed(history, 256, np.random.default_rng(0))
    picked = (history.toarray() > 0)[:, model.items]
    scales = item_weights(picked.sum(axis=0))
    matrix = user_weights(picked.sum(axis=1))[:, None] * picked * scales.astype(float)
    ridge = np.linalg.svd(matrix)[1][3] ** 2
    scores = model.profiles(history) @ model.factors.T * model.item_scales
    for item in range(shape[1]):
        others = np.delete(matrix, item, axis=1)
        gram = others.T @ others + ridge * np.eye(shape[1] - 1)
        slopes = np.linalg.solve(gram, others.T @ matrix[:, item])
        expected = np.delete(picked * scales, item, axis=1) @ slopes / scales[item]
        assert scores[~picked[:, item], item] == pytest.approx(expected[~picked[:, item]], abs=1e-4)


def test_a_new_item_with_the_users_of_an_old_one_gets_its_factors():
    history = counts((30, 50))
    model = fitting._decomposed(history, 256, np.random.default_rng(0))
    grown = model.extended(history[:, [*range(50), 7]])
    assert grown.factors[50] == pytest.approx(
        model.factors[model.places[7]], abs=0.02
    )  # Its users grew.


def test_the_tunings_gradient():
    shown, hidden, edges = counts((40, 70)), counts((40, 70), 1), [0, 2, 40]
    model = fitting._decomposed(shown, 256, np.random.default_rng(0))
    examples = tuning._examples(model, edges, True, shown, hidden)
    usual, settings = np.full((6, 2), 0.5), np.array([0.2, -0.3, 1.0, 1.5, -0.3, 0.4])
    value, slope = (
        lambda settings, part=part: tuning._loss(settings, usual, *examples)[part]
        for part in (0, 1)
    )
    assert check_grad(value, slope, settings) < 1e-4 * np.linalg.norm(slope(settings))


@pytest.mark.parametrize("n", [1, 5, 12])
def test_ndcg_is_scikit_learns(n):
    rng = np.random.default_rng(n)
    scores, wanted = rng.random((20, 12)), (rng.random((20, 12)) < 0.3) | np.eye(20, 12, dtype=bool)
    wanted[12:, 0] = True
    users, ranks = np.indices(scores.shape).reshape(2, -1)
    lists = pd.DataFrame({"u": users, "rank": ranks + 1, "i": np.argsort(-scores).ravel()})
    measured = score_lists(lists, pd.DataFrame(np.argwhere(wanted)), n)
    assert measured.ndcg.mean() == pytest.approx(ndcg_score(wanted, scores, k=n))
