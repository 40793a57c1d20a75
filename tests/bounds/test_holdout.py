import json

import numpy as np
import pytest
from scipy import stats

from pac_core import compare_certificate, holdout_certificate
from pac_core.bounds import intervals
from pac_core.bounds.drift import FALSE_ALARM, check_losses


def errors(k, n):
    return np.arange(n) < k


@pytest.mark.parametrize(("k", "n"), [(0, 1), (0, 100), (3, 150), (40, 100), (999, 1000)])
def test_zero_one_losses_get_clopper_pearson(k, n):
    exact = holdout_certificate(errors(k, n), 1, loss="zero_one").bound
    assert exact == pytest.approx(stats.beta.ppf(0.95, k + 1, n - k))
    assert exact <= holdout_certificate(errors(k, n), 1).bound


def test_the_kind_of_loss_chooses_the_bound_and_not_the_values():
    assert "betting" in holdout_certificate(errors(3, 150), 1).method
    with pytest.raises(ValueError, match="another name"):
        holdout_certificate([0.6] * 100, 1, loss="zero_one")


@pytest.mark.parametrize("loss", ["zero_one", "given"])
def test_the_exact_chance_of_failure_is_at_most_delta(loss):
    bounds = np.array([holdout_certificate(errors(k, 60), 1, loss=loss).bound for k in range(61)])
    for rate in bounds[bounds < 0.999] + 1e-9:
        assert stats.binom.pmf(np.arange(61), 60, rate) @ (bounds < rate) <= 0.05


def test_weights_give_a_bound_on_the_weighted_mean():
    # Losses of 1 have the weight 1 and the chance 0.3, and losses of 0 have the weight 0.2.
    samples = (errors(k, 80) for k in range(81))
    bounds = np.array(
        [holdout_certificate(x, 1, weights=np.where(x, 1, 0.2)).bound for x in samples]
    )
    mean = 0.3 / (0.3 + 0.7 * 0.2)
    assert 0 < stats.binom.pmf(np.arange(81), 80, 0.3) @ (bounds < mean) <= 0.05


def test_a_paired_comparison_proves_what_two_certificates_cannot():
    rng = np.random.default_rng(0)
    b = rng.uniform(0.1, 3, 3000)
    a = b - rng.uniform(0, 0.06, 3000)
    better, worse = compare_certificate(a, b, 4), compare_certificate(b, a, 4)
    assert -0.03 < better.bound < 0 < 0.03 < worse.bound
    assert holdout_certificate(a, 4).bound > b.mean()
    assert ("proves A" in str(better), "does not prove" in str(worse)) == (True, True)
    assert json.loads(json.dumps(better.to_dict()))["bound"] == better.bound


@pytest.mark.parametrize(("a", "b"), [([0, 1], [0]), ([0, 5], [0, 1]), ([0, 1], [0, np.nan])])
def test_a_comparison_refuses_unpaired_or_impossible_losses(a, b):
    with pytest.raises(ValueError, match="loss"):
        compare_certificate(a, b, 1)


def test_the_alarm_is_rare_at_the_bound_and_sure_well_above_it():
    def alarms(rate):
        raised = [check_losses(errors(k, 300), 0.2, 0, np.ones(300)).breached for k in range(301)]
        return stats.binom.pmf(np.arange(301), 300, rate) @ raised

    assert 0 < alarms(0.2) <= FALSE_ALARM
    assert alarms(0.35) > 0.95


@pytest.mark.parametrize("smooth", [False, True])
def test_an_interval_holds_just_the_targets_that_are_deep_enough(smooth):
    rng = np.random.default_rng(0)
    probabilities, positions = rng.dirichlet(np.ones(6) / 2, 2000), rng.uniform(0, 5, 2000)
    positions = positions if smooth else positions.round()
    for tail in (0.01, 0.2, 0.45):
        low, high = intervals.limits(probabilities, tail, smooth)
        is_deep = intervals.depths(probabilities, positions, smooth) >= tail
        assert np.array_equal((low <= positions) & (positions <= high), is_deep)


def test_the_rank_of_the_tail_is_the_least_that_is_safe():
    rank = 200 - round(400 * intervals.certified_tail(np.arange(200) / 400, 0.9, 0.05))
    assert stats.binom.sf(rank - 1, 200, 0.9) <= 0.05 < stats.binom.sf(rank - 2, 200, 0.9)
    assert intervals.certified_tail(np.zeros(28), 0.9, 0.05) == intervals.OUTSIDE
