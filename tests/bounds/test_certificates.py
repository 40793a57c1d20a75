import json
import math

import numpy as np
import pytest
from scipy.stats import binom

from pac_core import holdout_certificate
from pac_core.bounds.certificate import round_up
from pac_core.bounds.general import occam_kl
from pac_core.bounds.gibbs import gibbs_certificate, transfer_factor
from pac_core.bounds.inversion import binary_kl
from pac_core.core.losses import loss_matrix

ZERO_ONE, STARS = 1 - np.eye(2), loss_matrix("absolute", range(5))


def test_a_case_worked_by_hand():
    certificate = gibbs_certificate(np.array([[0.5, 0.25], [0, 0.25]]), ZERO_ONE, {"table": 0.5}, 4)
    # C(4, 2) = 2 + 2 * 4 * 27/256 + 6/16.
    assert certificate.terms == pytest.approx(
        {"table": 0.5, "sampling": math.log(3.21875), "confidence": math.log(20)}
    )
    assert certificate.complexity == pytest.approx(sum(certificate.terms.values()))
    assert binary_kl(0.25, certificate.bound) == pytest.approx(certificate.complexity / 4)
    assert (certificate.empirical, certificate.constant_loss) == (0.25, 0.25)
    assert "no better than a constant" in str(certificate)


@pytest.mark.parametrize("cell", [(0, 0), (0, 4)])
@pytest.mark.parametrize("cost", [0, 1e6])
@pytest.mark.parametrize("size", [1, 1000])
def test_extremes_stay_finite(cell, cost, size):
    confusion = np.zeros((5, 5))
    confusion[cell] = 1
    certificate = gibbs_certificate(confusion, STARS, {"all": cost}, size)
    assert certificate.empirical <= certificate.bound <= 4
    assert sum(certificate.delta_spent.values()) == pytest.approx(0.05)
    assert ("vacuous" in str(certificate)) == (cost > 0 or cell == (0, 4))
    assert json.loads(json.dumps(certificate.to_dict()))["bound"] == certificate.bound


@pytest.mark.parametrize("delta", [0, 1, -0.1, np.nan])
def test_impossible_confidence_is_refused(delta):
    with pytest.raises(ValueError, match="delta"):
        gibbs_certificate(np.eye(2) / 2, ZERO_ONE, {}, 10, delta)
    with pytest.raises(ValueError, match="delta"):
        holdout_certificate([0.5], 1, delta)


def test_printing_never_lowers_a_bound():
    assert (round_up(0.123401), round_up(0.5), round_up(99.999)) == ("0.1235", "0.5", "100")


@pytest.mark.parametrize("seed", range(5))
def test_transfer_factors_hold_for_every_truth(seed):
    rng = np.random.default_rng(seed)
    custom = rng.uniform(1, 2, (5, 5)) * (1 - np.eye(5))
    drawn = rng.dirichlet([0.5] * 5, 2000)
    median = (drawn.cumsum(axis=1) >= 0.5).argmax(axis=1)
    for predictor, loss, chosen in [
        ("median", STARS**2, median),
        ("mode", custom, drawn.argmax(axis=1)),
        ("mode", rng.random((5, 5)), drawn.argmax(axis=1)),
    ]:
        factor = transfer_factor(predictor, loss, convex=predictor == "median")
        assert (loss[:, chosen] <= factor * loss @ drawn.T + 1e-12).all()


@pytest.mark.parametrize("size", [1, 7, 150])
def test_holdout_fails_at_most_delta_of_the_time(size):
    counts = np.arange(size + 1)
    bounds = np.array([holdout_certificate(np.arange(size) < count, 1).bound for count in counts])
    for risk in np.linspace(0.005, 0.995, 199):
        assert binom.pmf(counts, size, risk)[bounds < risk].sum() <= 0.05


def test_holdout_gains_from_low_variance_and_pays_for_a_choice():
    losses = np.random.default_rng(0).exponential(0.7, 20_000).clip(0, 4)
    bound = holdout_certificate(losses, 4).bound
    assert bound - losses.mean() < 0.6 * (
        4 * occam_kl(losses.mean() / 4, 0, 20_000) - losses.mean()
    )
    assert holdout_certificate(losses, 4, n_candidates=10).bound > bound


@pytest.mark.parametrize("losses", [[], [5], [-1], [np.nan]])
def test_holdout_refuses_impossible_losses(losses):
    with pytest.raises(ValueError, match="loss"):
        holdout_certificate(losses, 4)
