import numpy as np
import pytest
from scipy.sparse import csr_array

from pac_core.models.density.kernels import move_rows
from pac_core.models.density.topics import Topics


@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_equals_the_obvious_one(seed):
    rng = np.random.default_rng(seed)
    topics = Topics.of(csr_array(1.0 * rng.poisson(0.8, (40, 15))))
    dense, order = topics.matrix.toarray().astype(float), rng.permutation(40)
    clusters = np.arange(40, dtype=np.int32) % 4
    expected, table = clusters.copy(), topics.table(clusters)
    for x in order:
        others = np.eye(4)[np.delete(expected, x)].T @ np.delete(dense, x, axis=0)
        sizes = others.sum(axis=1, keepdims=True) + 0.5 * dense[x].sum()
        if others[expected[x]].any():
            expected[x] = (np.log((others + 0.5) / sizes) @ dense[x]).argmax()
    starts, columns, _ = topics._entries
    homes = np.zeros(4, np.int32), np.zeros(40, np.int32)
    move_rows(starts, columns, topics.matrix.data, order, clusters, table, 0.5, *homes)
    assert clusters.tolist() == expected.tolist()
    assert table == pytest.approx(topics.table(clusters), abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_descent_within_another_clustering_ends_nested_in_it(seed):
    rng = np.random.default_rng(seed)
    topics = Topics.of(csr_array(1.0 + rng.poisson(0.8, (40, 15))))
    homes = rng.permutation(40) % 5
    clusters = topics.descend(rng.integers(3 + 2 * seed, size=40), rng, within=homes)
    assert len(set(zip(clusters, homes, strict=True))) == clusters.max() + 1
