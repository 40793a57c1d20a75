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


def test_one_row_needs_no_merge():
    assert merge_rows(np.ones((1, 3))).cut(1).tolist() == [0]
