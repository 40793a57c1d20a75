import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr
from scipy.stats import binom

from pac_core.bounds import general, printed
from pac_core.bounds.printed_density import grid_radii

LN20 = math.log(20)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (general.occam(0.1, 5, 1000), 0.1 + math.sqrt((5 + LN20) / 2000)),
        (
            general.occam_fast_rate(0.1, 5, 1000),
            0.1 + math.sqrt(0.2 * (5 + LN20) / 1000) + (5 + LN20) / 500,
        ),
        (
            general.vc(0.1, 3, 10**5),
            0.1 + math.sqrt(8 * (3 * math.log(2e5 * math.e / 3) + math.log(40)) / 1e5),
        ),
        (
            general.vc_union(0.1, 3, 10**5),
            0.1 + math.sqrt(8 * (3 * math.log(4e5 * math.e / 3) + math.log(40)) / 1e5),
        ),
        (general.vc(0, 547, 100), 1),
        (general.decision_tree(0.1, 2, 1, 1000), general.occam(0.1, 7 * math.log(2), 1000)),
        (general.decision_tree(0.1, 2, 8, 1000), general.occam(0.1, 16 * math.log(2), 1000)),
        (
            general.occam_randomised(0.1, [0.5, 0.5, 0], [0.5, 0.125, 0], 99),
            general.occam_kl(0.1, math.log(4), 99),
        ),
        (general.pac_bayes_density(7, 3, 99), (7 + 2 * math.log(100) + LN20) / 99),
        (printed.grid_bound_explicit(0.2, 9, 100), 0.2 + math.sqrt((9 + 2 * LN20) / 200)),
        (
            printed.direct_occam_bound(0.2, 3, 4, 2, 100),
            general.occam_kl(0.2, 3 + math.log(10), 100),
        ),
    ],
)
def test_formula(found, expected):
    assert found == pytest.approx(expected)


@given(st.floats(0, 1), st.floats(0, 1e6), st.integers(1, 10**6))
def test_relaxations_are_weaker(empirical, cost, size):
    tight = general.occam_kl(empirical, cost, size)
    assert empirical <= tight <= general.occam(empirical, cost, size) + 1e-6
    assert tight <= general.occam_fast_rate(empirical, cost, size) + 1e-6
    assert tight <= general.pac_bayes(empirical, cost, size) <= 1


@pytest.mark.parametrize("size", [1, 5, 60])
def test_occam_fails_at_most_delta_of_the_time(size):
    bounds = np.array([general.occam_kl(errors / size, 0, size) for errors in range(size + 1)])
    for risk in np.linspace(0.01, 0.99, 99):
        assert binom.pmf(np.arange(size + 1), size, risk)[bounds < risk].sum() <= 0.05


def test_theorems_3_8_and_3_9_hold_on_a_known_distribution():
    truth, epsilon = np.array([0.6, 0.3, 0.09, 0.01]), general.empirical_divergence(4, 500)
    for frequencies in np.random.default_rng(0).multinomial(500, truth, 200) / 500:
        assert rel_entr(frequencies, truth).sum() <= epsilon
        low, high = general.smoothed_log_loss(frequencies, epsilon)
        assert 0 < low <= -truth @ np.log(general.smoothed(frequencies, epsilon)) <= high < 1.7


def test_the_joint_radius_survives_the_counterexample_to_4_32():
    # Four copies of one fair bit, all five draws equal: the factor form is 4 ln 2 from the truth.
    assert grid_radii(0, [2] * 4, [1] * 4, 5).joint > 4 * math.log(2)


def test_more_clusters_than_values_is_outside_the_printed_bound():
    with pytest.raises(ValueError, match="between 1 and 3"):
        printed.grid_divergence(0, [3], [4], 2)
