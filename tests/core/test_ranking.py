import numpy as np
import pytest

from pac_core.core.ranking import top_n


@pytest.mark.parametrize("n", [1, 10, 500])
@pytest.mark.parametrize("shape", [(0, 5), (7, 3), (20, 300), (5, 2000)])
def test_the_best_are_those_of_a_full_stable_sort(n, shape):
    rng = np.random.default_rng(0)
    scores = rng.integers(30, size=shape).astype(np.float32)
    scores[rng.random(shape) < rng.random((shape[0], 1))] = -np.inf
    expected = [
        (row, column)
        for row, own in enumerate(scores)
        for column in np.argsort(-own, kind="stable")[:n]
        if np.isfinite(own[column])
    ]
    assert list(zip(*top_n(scores, n), strict=True)) == expected
