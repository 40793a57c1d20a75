from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from pac_core.core.grouping import tallied
from pac_core.core.observations import Observations
from pac_core.models.ensemble import axis as axis_module
from pac_core.models.ensemble.axis import Axis
from pac_core.models.ensemble.components import arrange_components
from pac_core.models.ensemble.kernels import draw_noise
from pac_core.models.ensemble.links import Line, Thresholds, truncated_moments
from pac_core.models.ensemble.priors import ClusterPrior, prior_features, singular_coordinates
from pac_core.models.ensemble.sampler import Chain, sample_ensemble
from pac_core.runtime.progress import tracking
from pac_core.runtime.threads import using_threads


def no_features(n_ids):
    return np.ones((2, n_ids), np.float32)


def chain_of(data, cell_shape, rank=2):
    features = [no_features(n + 1) for n in data.shape]
    return Chain(data, Thresholds.of(data), features, cell_shape, rank, np.random.default_rng(0))


def sampled(data, cell_shape, n_sweeps, seed=0):
    return sample_ensemble(data, Thresholds.of(data), cell_shape, 2, n_sweeps, seed)


def truncated_normal(means, spreads, lows, highs, rng):
    noisy, weights, lows, highs = np.float32([means, spreads**-2, lows, highs])
    draw_noise(noisy, 0 * noisy, weights, lows, highs, rng.random(len(noisy), np.float32))
    return noisy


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
    axis = Axis(users, items, no_features(4), (1, 2, 2), 0, rng)
    logits = axis.blocks[0].logits[0]
    logits[0] = [1.0, 0.0, -0.5, 0.3]
    means = axis.offset_prior.means[:, 0] = np.array([0.3, -0.2, 0.0, 0.5], np.float32)
    axis.deviations[:], axis.weights[:], axis.residuals[:] = -means, weights, scores
    axis.offset_prior.precisions[0], cell_precision = 2.0, 0.8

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

    cells, drawn, fitted = np.zeros((1, 2, 2), np.float32), [], []
    for _ in range(15_000):
        axis.draw_components(cells, np.array([cell_precision]), item_labels[None], np.arange(1))
        drawn.append(axis.assignments[0] @ [8, 4, 2, 1])
        fitted.append(scores - axis.residuals)
    assert np.bincount(drawn, minlength=16) / len(drawn) == pytest.approx(probabilities, abs=0.02)
    assert np.mean(fitted, axis=0) == pytest.approx(probabilities @ fits, abs=0.03)


def test_factor_draws_follow_the_exact_posterior(rng):
    partners, scores = rng.normal(size=(6, 2)).astype(np.float32), rng.normal(size=6)
    axis = Axis(np.zeros(6, int), np.arange(6), no_features(1), (1, 1, 1), 2, rng)
    axis.weights[:], axis.residuals[:] = 2, scores
    prior, draws = axis.factor_prior, []
    prior.means[:], prior.precisions[:], prior.update = [1, -1], [3, 5], lambda *_: None
    for _ in range(4000):
        axis.draw_factors(partners)
        draws.append(axis.factors[0].copy())
    covariance = np.linalg.inv(2 * partners.T @ partners + np.diag([3, 5]))
    mean = covariance @ (2 * partners.T @ scores + [3, -5])
    assert np.mean(draws, axis=0) == pytest.approx(mean, abs=0.03)
    assert np.cov(np.transpose(draws)) == pytest.approx(covariance, abs=0.015)


@pytest.mark.parametrize("block_work", [2**18, 300])
@pytest.mark.parametrize("sizes", [(3, 2), (1, 9)])
def test_the_running_scores_are_the_sum_of_the_parts(data, sizes, block_work, monkeypatch):
    monkeypatch.setattr(axis_module, "BLOCK_WORK", block_work)
    chain = chain_of(data, (3, *sizes))
    for sweep in range(5):
        chain.sweep(sweep > 0)
    users, items = chain.users, chain.items

    def score(u, i):
        cells = chain.cells[range(3), users.assignments[:, u], items.assignments[:, i]]
        return (
            users.offsets[u] + items.offsets[i] + cells.sum() + users.factors[u] @ items.factors[i]
        )

    expected = [score(*pair) for pair in data.codes[users.order]]
    assert chain.noisy - chain.shared[chain.slots[0]] == pytest.approx(expected, abs=1e-4)
    level = np.mean([score(7, item) for item in data.codes[:, 1]])
    assert chain.levels()[0][7] == pytest.approx(level, abs=1e-4)


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0), (0.5, 1), (3, np.inf), (-np.inf, np.inf)])
def test_truncated_normals_match_scipy(low, high, rng):
    exact = stats.truncnorm((low - 0.2) / 1.5, (high - 0.2) / 1.5, 0.2, 1.5)
    arguments = [np.full(5000, value) for value in (0.2, 1.5, low, high)]
    assert stats.kstest(truncated_normal(*arguments, rng), exact.cdf).pvalue > 0.01
    shifts, told = truncated_moments(*arguments)
    assert (0.2 + shifts[0], 1.5**2 * (1 - told[0])) == pytest.approx(exact.stats(), abs=1e-9)


def test_far_tails_stay_finite_and_within_limits(rng):
    arguments = np.array([-50.0, 50.0]), np.ones(2), np.zeros(2), np.ones(2)
    assert truncated_normal(*arguments, rng).tolist() == [0, 1]
    assert arguments[0] + truncated_moments(*arguments)[0] == pytest.approx([0, 1], abs=0.03)


def test_thresholds_give_each_users_smoothed_frequencies():
    pooled = Thresholds(stats.norm.ppf([[0.5, 0.75]] * 2), 12)
    link, _ = pooled.updated(np.zeros(2), np.zeros(12, int), np.full(12, 2))
    assert stats.norm.cdf(link.cuts) == pytest.approx(np.array([[0.25, 0.375], [0.5, 0.75]]))
    lows, highs = link.limits(np.array([1, 1]), np.array([0, 2]))
    assert [*lows, *highs] == [-np.inf, link.cuts[1, 1], 0, np.inf]


def test_rounding_keeps_the_mean():
    lows, _ = Thresholds(np.array([[1.0, 2, 3]])).limits(
        np.zeros(10_000, int), np.full(10_000, 2.25)
    )
    assert lows.mean() == pytest.approx(2.25, abs=0.02)


def test_a_line_shares_a_score_between_its_two_levels(rng):
    knots = np.array([-1.0, 0.0, 0.5, 2.0])
    places = np.interp(rng.normal(0.3, 0.8, 100_000), knots, range(4))
    expected = [np.clip(j + 1 - places, 0, 1).mean() for j in range(3)]
    found = Line(knots).shortfalls(None, np.array([0.3]), np.array([0.8]))
    assert np.hstack(list(found)) == pytest.approx(expected, abs=0.005)


def test_who_rated_what_predicts_clusters(rng):
    users = np.repeat(np.arange(200), 15)
    items = 2 * rng.integers(25, size=len(users)) + users % 2
    pairs = tallied(users, items, np.ones(len(users), np.float32), (200, 50))
    coordinates, directions = singular_coordinates(pairs, rng)
    assert coordinates == pytest.approx(pairs @ directions / 4, abs=1e-4)
    features = prior_features(np.bincount(users), coordinates, np.empty((200, 0)))
    prior, assignments = ClusterPrior(features, 1, 2), np.arange(200, dtype=np.uint8) % 2
    for _ in range(20):
        prior.update(prior.gradient(features, prior.logits(features), assignments[None]), rng)
    assert roc_auc_score(assignments, np.diff(prior.logits(features)[0].T)) > 0.99


def test_predictions_match_the_formula(data):
    model = sampled(data, (3, 3, 2), 10)
    users, items, levels = model.users, model.items, np.array([1.0, 2.0, 4.0, 9.0])
    for u, i in [(0, 0), (7, 19), (-1, 3), (4, -1)]:
        parts = users.memberships[u].astype(float), model.cells, items.memberships[i]
        stages = np.einsum("skc,skcd,skd", *parts) + (users.factors[u] * items.factors[i]).sum()
        score = stages / 4 + users.offsets[u] + items.offsets[i]
        spread = (users.noise[u] * items.noise[i] + users.variances[u] + items.variances[i]) ** 0.5
        expected = np.diff([0, *stats.norm(score, spread).cdf(model.link.cuts[u]), 1])
        pair = np.array([[u, i]])
        found = model.distribution(pair[:, 0], model.scores(pair), model.spreads(*pair.T))
        assert found[0] == pytest.approx(expected, abs=1e-6)
        assert model.swapped().scores(pair[:, ::-1]) == pytest.approx(score, abs=1e-6)
        mean = model.mean_ratings(np.array([i]), levels)(np.array([u]))
        assert mean.item() == pytest.approx(expected @ levels, abs=1e-4)


def test_arranging_changes_no_prediction_and_finds_the_strongest(data):
    model = sampled(data, (3, 3, 2), 30)
    only_last = replace(model, cells=model.cells * np.float32([0, 0, 1])[:, None, None])
    arranged, _ = arrange_components(only_last, data, np.arange(4.0))
    assert arranged.scores(data.codes) == pytest.approx(only_last.scores(data.codes))
    assert arranged.cells[-1].any(axis=(1, 2)).tolist() == [True, False, False]


def test_the_seed_alone_decides_the_result(data, monkeypatch):
    monkeypatch.setattr(axis_module, "BLOCK_WORK", 300)

    def cells(seed, threads):
        with threadpool_limits(threads), using_threads(threads):
            return sampled(data, (2, 2, 2), 5, seed).cells

    assert np.array_equal(cells(0, threads=1), cells(0, threads=2))
    assert not np.array_equal(cells(0, threads=1), cells(1, threads=1))


def test_sweeps_report_progress(data):
    lengths = []
    with tracking(lambda steps, _: lengths.append(len(steps)) or steps):
        sampled(data, (1, 2, 2), 3)
    assert lengths == [3]
