from itertools import combinations

import numpy as np
import pytest

from pac_core.models.density.merging import merge_rows
from pac_core.models.density.sequential import Partition


def information(counts, homes):
    merged = np.eye(homes.max() + 1)[homes].T @ counts
    return Partition((), merged).multi_information()


@pytest.mark.parametrize("seed", range(3))
def test_each_merge_is_the_best_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(3 * rng.random((9, 6)) ** 2)
    merges = merge_rows(counts)
    for n in range(9, 1, -1):
        homes, after = merges.cut(n), merges.cut(n - 1)
        best = max(
            information(counts, np.where(homes == b, a, homes))
            for a, b in combinations(range(n), 2)
        )
        assert len(set(zip(homes, after, strict=True))) == n == after.max() + 2
        assert information(counts, after) == pytest.approx(best, abs=1e-9)
        assert merges.losses[9 - n] == pytest.approx(information(counts, homes) - best, abs=1e-9)


def test_merges_pass_through_the_tiers_whatever_they_lose():
    counts = np.random.default_rng(0).poisson(3, (8, 5))
    tiers = [np.arange(8) % 2, np.arange(8) % 4]
    merges = merge_rows(counts, tiers)
    assert [merges.cut(n).tolist() for n in (2, 4)] == [tier.tolist() for tier in tiers]
    assert merges.losses.sum() == pytest.approx(information(counts, np.arange(8)))


@pytest.mark.parametrize("k", [1, 2, 5, 12])
def test_the_readable_level_is_the_planted_one(k):
    rates = 100 + 400 * (np.arange(60)[:, None] % k == np.arange(60) % k)
    noise = np.random.default_rng(0).poisson(rates) if k > 1 else rates
    assert merge_rows(noise).readable_size() == k


def test_one_row_needs_no_merge():
    assert merge_rows(np.ones((1, 3))).cut(1).tolist() == [0]
