from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

from pac_core.core import observations
from pac_core.core.information import information
from pac_core.core.losses import loss_matrix
from pac_core.core.observations import Observations
from pac_core.core.settings import Settings
from pac_core.models.grid import merging
from pac_core.models.grid.attributes import LOG_LOSS
from pac_core.models.grid.descent import Side, descend
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.starts import informed_start, random_start
from pac_core.runtime.threads import using_threads

LOSSES = [
    "zero_one",
    "absolute",
    "quadratic",
    [[0, 1, 5, 2], [3, 0, 1, 1], [1, 2, 0, 4], [2, 1, 1, 0]],
]


def sample(shape, size, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(shape, size=(size, len(shape)))
    return Observations(codes, (codes.sum(axis=1) % 3 + rng.integers(2, size=size)), shape, 4)


def dense_sweeps(data, grid, settings, sweeps):
    """Algorithm 6.1 on the full tensor of counts, straight from the equations."""
    counts = np.zeros((4, *data.shape))
    np.add.at(counts, (data.outcomes, *data.codes.T), 1)
    tables, labels, loss = list(grid.tables), grid.labels, settings.beta * settings.loss
    values, clusters = "abc"[: len(tables)], "ijk"[: len(tables)]
    pairs = [x + c for x, c in zip(values, clusters, strict=True)]
    for axis in list(range(len(tables))) * sweeps:
        others = [i for i in range(len(tables)) if i != axis]
        formula = ",".join([f"y{values},yz,z{clusters}", *(pairs[i] for i in others)])
        gradient = np.einsum(
            f"{formula}->{pairs[axis]}",
            counts,
            loss,
            labels,
            *(tables[i] for i in others),
            optimize=True,
        )
        logits = np.log(tables[axis].mean(axis=0) + 1e-300) - gradient
        tables[axis] = (
            np.eye(logits.shape[1])[logits.argmax(1)] if settings.hard else softmax(logits, 1)
        )
        costs = np.einsum(
            f"y{values},yz,{','.join(pairs)}->z{clusters}", counts, loss, *tables, optimize=True
        )
        labels = (
            softmax(-costs, 0)
            if settings.complete
            else np.moveaxis(np.eye(4)[costs.argmin(0)], -1, 0)
        )
    return Grid(tuple(tables), labels)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize(
    ("shape", "sizes"), [((9,), (3,)), ((12, 10), (4, 3)), ((7, 6, 5), (3, 2, 2))]
)
def test_matches_the_dense_reference(loss, complete, shape, sizes):
    data, settings = (
        sample(shape, 400, 0),
        Settings(loss_matrix(loss, range(4)), 0.2, complete, tol=0, max_sweeps=2),
    )
    rng = np.random.default_rng(1)
    tables = tuple(rng.dirichlet([0.5] * m, n) for n, m in zip(shape, sizes, strict=True))
    start = Grid(tables, random_start(data, sizes, 1).labels)
    found, expected = descend(data, start, settings).grid, dense_sweeps(data, start, settings, 2)
    assert found.distribution(data.codes) == pytest.approx(
        expected.distribution(data.codes), abs=2e-3
    )


@pytest.mark.parametrize(("beta", "hard"), [(0.5, False), (20, False), (20, True)])
def test_sparse_and_dense_products_agree_with_the_reference(beta, hard):
    data = sample((300, 200), 3000, 0)
    rng = np.random.default_rng(0)
    settings = Settings(rng.random((4, 4)), beta, hard=hard, max_sweeps=2)
    tables = tuple(np.eye(70)[rng.permutation(n) % 70] for n in data.shape)
    start = Grid(tables, np.moveaxis(rng.dirichlet([0.3] * 4, (70, 70)), -1, 0))
    found, expected = descend(data, start, settings).grid, dense_sweeps(data, start, settings, 2)
    assert np.abs(found.distribution(data.codes) - expected.distribution(data.codes)).mean() < 2e-3


@given(
    st.integers(0, 999),
    st.sampled_from(LOSSES),
    st.floats(-6, 5),
    st.booleans(),
    st.booleans(),
    st.sampled_from([(30,), (25, 20), (8, 7, 6)]),
)
def test_objective_never_rises(seed, loss, log_beta, complete, hard, shape):
    data = sample(shape, 300, seed)
    settings = Settings(
        loss_matrix(loss, range(4)), 2**log_beta, complete, hard, tol=0, max_sweeps=15
    )
    history = np.array(descend(data, random_start(data, (6,) * len(shape), seed), settings).history)
    assert (np.diff(history) <= 1e-5 * history[0] + 1e-3).all()


@pytest.mark.parametrize("seed", range(4))
def test_objective_never_rises_with_a_shared_clustering(seed):
    data, other = sample((25, 20), 400, seed), sample((25, 6), 100, seed)
    side = Side(Observations(other.codes, other.outcomes % 2, other.shape, 2), 0, LOG_LOSS)
    settings = Settings(loss_matrix("absolute", range(4)), 1, tol=0, max_sweeps=20)
    history = descend(data, random_start(data, (8, 8), seed), settings, sides=[side]).history
    assert np.diff(history).max() < 1e-2 < history[0] - history[-1]


@pytest.mark.parametrize("complete", [False, True])
def test_objective_is_the_trade_off(complete):
    data, loss = sample((25, 20), 600, 0), loss_matrix("absolute", range(4))
    fit = descend(data, informed_start(data, (5, 5), loss, 1.5, 0), Settings(loss, 1.5, complete))
    expected = 1.5 * (fit.grid.distribution(data.codes) * loss[data.outcomes]).sum()
    expected += sum(map(information, fit.grid.tables))
    if complete:
        expected += rel_entr(fit.grid.labels, 1 / 4).sum()
        expected += (np.array(fit.grid.n_clusters) - 1) @ np.log(data.shape) / 2
    assert fit.objective == pytest.approx(expected, rel=1e-5)


def test_a_fractional_outcome_keeps_its_absolute_loss():
    data = Observations(np.zeros((2, 2), int), np.array([0.25, 2.5]), (1, 1), 4)
    grid = Grid((np.ones((1, 1)),) * 2, np.eye(4)[1].reshape(4, 1, 1))
    assert grid.gibbs_loss(data, loss_matrix("absolute", range(4))) == pytest.approx(
        (0.75 + 1.5) / 2
    )


@pytest.mark.parametrize("shape", [(60, 50), (20, 15, 10)])
def test_blocks_and_threads_change_nothing(monkeypatch, shape):
    def fit(threads):
        data = sample(shape, 4000, 0)
        with using_threads(threads):
            settings = Settings(loss_matrix("absolute", range(4)), 0.3, max_sweeps=4)
            return descend(data, random_start(data, (5,) * len(shape), 0), settings)

    whole = fit(1)
    monkeypatch.setattr(observations, "BLOCK_WORK", 200)
    monkeypatch.setattr(observations, "JOINT_ELEMENTS", 500)
    one, two = fit(1), fit(2)
    assert one.history == two.history == pytest.approx(whole.history, rel=1e-4)
    assert all(map(np.array_equal, one.grid.tables, two.grid.tables))


def test_codes_outside_the_shape_never_reach_the_kernel():
    with pytest.raises(ValueError, match="outside"):
        Observations(np.array([[0, 2]]), np.array([0]), (1, 2), 2)


def test_a_fit_carries_its_cell_counts():
    data, loss = sample((25, 20), 600, 0), loss_matrix("absolute", range(4))
    fit = descend(data, random_start(data, (12, 12), 0), Settings(loss, 0.5))
    assert fit.grid.n_clusters != (12, 12)
    assert fit.counts == pytest.approx(cell_counts(data, fit.grid.tables), abs=1e-3)


def test_outcomes_that_never_occur_change_nothing():
    data = sample((12, 10), 400, 0)
    data = Observations(data.codes, 3 * (data.outcomes % 2), data.shape, 4)
    settings = Settings(loss_matrix("quadratic", range(4)), 0.2, tol=0, max_sweeps=2)
    start = informed_start(data, (4, 3), settings.loss, 0.2, 0)
    found, expected = descend(data, start, settings).grid, dense_sweeps(data, start, settings, 2)
    assert found.labels == pytest.approx(expected.labels, abs=2e-3)


def test_a_merger_saves_the_information_that_it_should():
    table = np.random.default_rng(0).dirichlet([0.3] * 4, 50)
    partner = np.array([2, 0, 3, 1])
    saved = merging.most_information_saved(table.sum(axis=0), partner)
    saved -= merging.overlaps(table, np.arange(4), partner)
    merged = (table @ np.eye(4)[np.where(np.arange(4) == c, partner, range(4))] for c in range(4))
    assert saved == pytest.approx([information(table) - information(one) for one in merged])


@pytest.mark.parametrize("sizes", [(3,), (3, 4), (2, 3, 4)])
def test_predictions_match_the_formula(sizes):
    rng, levels = np.random.default_rng(0), np.array([1.0, 2.0, 7.0])
    tables = tuple(rng.dirichlet([1] * m, 6) for m in sizes)
    grid = Grid(tables, np.moveaxis(rng.dirichlet([1] * 3, sizes), -1, 0))
    codes = rng.integers(-1, 5, size=(40, len(sizes)))
    expected = []
    for row in codes:
        cells = reduce(np.multiply.outer, [table[x] for table, x in zip(tables, row, strict=True)])
        expected.append([(cells * layer).sum() for layer in grid.labels])
    assert grid.distribution(codes) == pytest.approx(np.array(expected))
    assert grid.means(codes, levels) == pytest.approx(expected @ levels)
