import numpy as np
import pytest
from numba import njit

from pac_core.core.grouping import stable_order, tallied
from pac_core.runtime.vectors import NEGLIGIBLE_NATS, sum_rows, weight_of


@njit
def summed(*arguments):
    sum_rows(*arguments)


@njit
def weights_of(gaps):
    return [weight_of(gap) for gap in gaps]


@pytest.mark.parametrize("n_rows", [0, 1, 11])
def test_rows_of_every_width_are_summed_and_nothing_beyond_is_written(n_rows):
    rng = np.random.default_rng(0)
    for width in range(1, 140):
        matrix, weights = rng.random((7, width), np.float32), rng.random(n_rows + 3, np.float32)
        rows = rng.integers(7, size=n_rows + 3, dtype=np.uint32)
        totals = np.full((3, width), -1, np.float32)
        summed(totals, 1, matrix, rows, weights, 2, 2 + n_rows)
        assert totals[1] == pytest.approx(weights[2:-1] @ matrix[rows[2:-1]], rel=1e-5)
        assert (totals[[0, 2]] == -1).all()


def test_weights_are_exponentials_until_they_are_negligible():
    gaps = np.float32([*np.linspace(0, 15, 500), np.inf])
    expected = np.exp(-gaps.astype(float)) * (gaps < NEGLIGIBLE_NATS)
    assert weights_of(gaps) == pytest.approx(expected, rel=1e-5)


def test_grouping_matches_numpy():
    rng = np.random.default_rng(0)
    rows, columns, weights = rng.integers(9, size=300), rng.integers(5, size=300), rng.random(300)
    assert np.array_equal(stable_order(rows - 1), np.argsort(rows, kind="stable"))
    matrix, expected = tallied(rows, columns, weights, (9, 5)), np.zeros((9, 5))
    np.add.at(expected, (rows, columns), weights)
    assert matrix.toarray() == pytest.approx(expected)
    assert matrix.nnz == np.count_nonzero(expected)
