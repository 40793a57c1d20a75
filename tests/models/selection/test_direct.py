import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import mutual_info_score

from pac_core.core.grouping import contingency
from pac_core.core.information import information
from pac_core.models.selection.direct import direct_rules, likeliest_rule
from pac_core.models.selection.indices import correlation, mutual_information

RNG = np.random.default_rng(0)
VALUES = RNG.integers(5, size=300)
LABELS = (VALUES // 2 + (RNG.random(300) < 0.4)) % 3
COUNTS = contingency(VALUES, LABELS, 5, 3)
COSTS = COUNTS @ np.array([[0, 1, 4], [2, 0, 1], [1, 3, 0]])


@pytest.mark.parametrize("beta", [0.001, 0.02, 0.1, 3])
def test_reaches_the_optimum_that_a_general_optimiser_finds(beta):
    def objective(rule):
        return beta * (rule * COSTS).sum() + information(rule)

    reference = minimize(lambda logits: objective(softmax(logits.reshape(5, 3), 1)), np.zeros(15))
    (rule,) = direct_rules(COSTS, np.array([beta]))
    assert reference.fun - 0.1 < objective(rule) < reference.fun + 1e-5


def test_repeats_stand_for_copies_of_a_row():
    (short,) = direct_rules(COSTS, np.array([0.05]), np.array([3.0, 1, 1, 1, 1]))
    (long,) = direct_rules(COSTS[[0, 0, 0, 1, 2, 3, 4]], np.array([0.05]))
    assert short == pytest.approx(long[2:], abs=1e-4)


def test_an_unseen_value_gets_the_best_label_overall():
    assert likeliest_rule(np.array([[1.0, 2], [9, 1], [0, 0]])).argmax(axis=1).tolist() == [0, 1, 1]


def test_indices_match_the_libraries():
    assert mutual_information(COUNTS) == pytest.approx(mutual_info_score(VALUES, LABELS))
    assert correlation(COUNTS) == pytest.approx(abs(np.corrcoef(VALUES, LABELS)[0, 1]))
    assert correlation(COUNTS[:1]) == 0
