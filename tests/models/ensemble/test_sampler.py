from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from pac_core.core.observations import Observations
from pac_core.models.ensemble import sampler as ensemble_sampler
from pac_core.models.ensemble.components import arrange_components
from pac_core.models.ensemble.model import score_limits, user_thresholds, whole_outcomes
from pac_core.models.ensemble.newcomers import _truncated_shift
from pac_core.models.ensemble.priors import ClusterPrior, implicit_features
from pac_core.models.ensemble.sampler import Axis, Chain, sample_ensemble, truncated_normal
from pac_core.runtime.progress import tracking


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    codes = rng.integers((30, 20), size=(500, 2))
    outcomes = (codes[:, 0] + codes[:, 1]) % 2 * 2 + rng.integers(2, size=500)
    return Observations(codes, outcomes, (30, 20), 4)


def test_component_draws_follow_the_exact_posterior(rng):
    """Three users in two clusters: given the assignments, the scores are jointly Gaussian."""
    users, items = np.repeat(np.arange(3), [3, 2, 1]), np.array([0, 1, 2, 0, 2, 1])
    item_labels = np.array([0, 1, 1, 0], np.uint8)
    scores = np.array([2.0, -1.0, -0.5, 1.5, -1.5, 1.0], np.float32)
    weights = np.array([1, 2, 1, 3, 1, 2], np.float32)
    axis = Axis(users, items, (4, 4), (1, 2), rng)
    logits = axis.cluster_prior.logits[0]
    logits[0] = [1.0, 0.0, -0.5, 0.3]
    means = axis.offset_prior.means = np.array([0.3, -0.2, 0.0, 0.5], np.float32)
    axis.deviations = -means
    axis.offset_prior.precision, cell_precision = 2.0, 0.8

    probabilities, fits = [], []
    labellings = np.array(list(product(range(2), repeat=4)))
    for assignments in labellings:
        cell = 2 * assignments[users] + item_labels[items]
        signal = (users == users[:, None]) / 2.0 + (cell == cell[:, None]) / cell_precision
        total = signal + np.diag(1 / weights)
        likelihood = stats.multivariate_normal(means[users], total).pdf(scores)
        probabilities.append(likelihood * np.exp(logits[assignments, range(4)].sum()))
        fits.append(means[users] + signal @ np.linalg.solve(total, scores - means[users]))
    probabilities = np.array(probabilities) / sum(probabilities)

    cells, residuals, drawn, fitted = np.zeros((1, 2, 2), np.float32), scores.copy(), [], []
    for _ in range(15_000):
        axis.draw_components(
            cells, np.array([cell_precision]), item_labels[None], weights, residuals
        )
        drawn.append(axis.assignments[0] @ [8, 4, 2, 1])
        fitted.append(scores - residuals)
    assert np.bincount(drawn, minlength=16) / len(drawn) == pytest.approx(probabilities, abs=0.02)
    assert np.mean(fitted, axis=0) == pytest.approx(probabilities @ fits, abs=0.03)


def test_sharing_a_pass_between_components_changes_no_draw(data, monkeypatch):
    def swept():
        chain = Chain(data, 5, (3, 2), seed=0)
        for _ in range(3):
            chain.sweep()
        return chain.scores

    shared = swept()
    monkeypatch.setattr(ensemble_sampler, "MAX_JOINT_CLUSTERS", 0)
    assert shared == pytest.approx(swept(), abs=1e-3)


@pytest.mark.parametrize("sizes", [(3, 2), (1, 9)])
def test_the_running_scores_are_the_sum_of_the_parts(data, sizes):
    chain = Chain(data, 3, sizes, seed=0)
    for _ in range(5):
        chain.sweep()
    users, items = chain.users, chain.items
    expected = [
        users.offsets[u]
        + items.offsets[i]
        + sum(chain.cells[k, users.assignments[k, u], items.assignments[k, i]] for k in range(3))
        for u, i in zip(users.ids, items.ids, strict=True)
    ]
    assert chain.scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0), (0.5, 1), (3, np.inf), (-np.inf, np.inf)])
def test_truncated_normals_match_scipy(low, high, rng):
    exact = stats.truncnorm((low - 0.2) / 1.5, (high - 0.2) / 1.5, 0.2, 1.5)
    arguments = [np.full(5000, value) for value in (0.2, 1.5, low, high)]
    assert stats.kstest(truncated_normal(*arguments, rng), exact.cdf).pvalue > 0.01
    assert 0.2 + _truncated_shift(*arguments)[0] == pytest.approx(exact.mean(), abs=1e-9)


def test_far_tails_stay_finite_and_within_limits(rng):
    arguments = np.array([-50.0, 50.0]), np.ones(2), np.zeros(2), np.ones(2)
    assert truncated_normal(*arguments, rng).tolist() == [0, 1]
    assert arguments[0] + _truncated_shift(*arguments) == pytest.approx([0, 1], abs=0.03)


def test_thresholds_give_each_users_smoothed_frequencies():
    users, outcomes = np.zeros(12, int), np.full(12, 2)
    thresholds = user_thresholds(users, outcomes, 2, np.array([0.5, 0.25, 0.25]))
    assert stats.norm.cdf(thresholds) == pytest.approx(np.array([[0.25, 0.375], [0.5, 0.75]]))
    lows, highs = score_limits(thresholds, np.array([1, 1]), np.array([0, 2]))
    assert [*lows, *highs] == [-np.inf, thresholds[1, 1], 0, np.inf]


def test_rounding_keeps_the_mean(rng):
    assert whole_outcomes(np.full(10_000, 2.25), rng).mean() == pytest.approx(2.25, abs=0.02)


def test_who_rated_what_predicts_clusters(rng):
    users = np.repeat(np.arange(200), 15)
    items = 2 * rng.integers(25, size=len(users)) + users % 2
    prior = ClusterPrior(implicit_features(users, items, (200, 50), rng), 1, 2)
    assignments = np.arange(200, dtype=np.uint8) % 2
    for _ in range(20):
        prior.update(assignments[None], rng)
    assert roc_auc_score(assignments, prior.logits[0, 1] - prior.logits[0, 0]) > 0.99


def test_predictions_match_the_formula(data):
    model = sample_ensemble(data, 3, (3, 2), 10, seed=0)
    users, items, levels = model.users, model.items, np.array([1.0, 2.0, 4.0, 9.0])
    for u, i in [(0, 0), (7, 19), (-1, 3), (4, -1)]:
        parts = users.memberships[u].astype(float), model.cells, items.memberships[i]
        score = np.einsum("skc,skcd,skd", *parts) / 4 + users.offsets[u] + items.offsets[i]
        spread = (users.noise[u] * items.noise[i] + users.variances[u] + items.variances[i]) ** 0.5
        expected = np.diff([0, *stats.norm(score, spread).cdf(model.thresholds[u]), 1])
        assert model.distribution(np.array([[u, i]]))[0] == pytest.approx(expected, abs=1e-6)
        mean = model.mean_ratings(np.array([i]), levels)(np.array([u]))
        assert mean.item() == pytest.approx(expected @ levels, abs=1e-4)


def test_arranging_changes_no_prediction_and_finds_the_strongest(data):
    model = sample_ensemble(data, 3, (3, 2), 30, seed=0)
    only_last = replace(model, cells=model.cells * np.float32([0, 0, 1])[:, None, None])
    arranged, _ = arrange_components(only_last, data, np.arange(4.0))
    assert arranged.distribution(data.codes) == pytest.approx(only_last.distribution(data.codes))
    assert arranged.cells[-1].any(axis=(1, 2)).tolist() == [True, False, False]


def test_the_seed_alone_decides_the_result(data):
    def cells(seed, threads):
        with threadpool_limits(threads):
            return sample_ensemble(data, 2, (2, 2), 5, seed).cells

    assert np.array_equal(cells(0, threads=1), cells(0, threads=2))
    assert not np.array_equal(cells(0, threads=1), cells(1, threads=1))


def test_sweeps_report_progress(data):
    lengths = []
    with tracking(lambda steps, _: lengths.append(len(steps)) or steps):
        sample_ensemble(data, 1, (2, 2), 3, seed=0)
    assert lengths == [3]
