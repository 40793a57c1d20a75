import numpy as np
import pytest
from scipy.stats import entropy

from pac_core.core.events import Events
from pac_core.models.density.sequential import Sequential


def objective(counts, clusters, beta):
    """Equation (6.12) over beta, from the dense tensor."""
    cells = counts
    for labels in clusters:
        cells = np.tensordot(cells, np.eye(4)[labels], (0, 0))
    marginals = (
        np.moveaxis(cells, axis, 0).reshape(4, -1).sum(axis=1) for axis in range(cells.ndim)
    )
    shared = sum(map(entropy, marginals)) - entropy(cells.ravel())
    return (
        sum(len(labels) * entropy(np.bincount(labels)) for labels in clusters) / beta
        - counts.sum() * shared
    )


@pytest.mark.parametrize("shape", [(12, 9), (6, 5, 4)])
@pytest.mark.parametrize("beta", [0.5, np.inf])
@pytest.mark.parametrize("unit", [1, 0.37, 20_000])
def test_descends_to_where_no_single_move_helps(shape, beta, unit):
    rng = np.random.default_rng(0)
    counts = unit * rng.poisson(1 + 6 * (np.indices(shape).sum(axis=0) % 2)).astype(float)
    events = Events(np.argwhere(counts), counts[counts > 0], shape)
    start = [rng.integers(4, size=n) for n in shape]
    partition, history = Sequential(events).improve(start, [4] * len(shape), beta, rng, 0, 100)

    reached = objective(counts, partition.clusters, beta)
    assert history[-1] == pytest.approx(reached, abs=1e-6)
    assert (np.diff([objective(counts, start, beta), *history]) <= 1e-6).all()
    for axis, n in enumerate(shape):
        for value, cluster in np.ndindex(n, 4):
            moved = [labels.copy() for labels in partition.clusters]
            moved[axis][value] = cluster
            assert objective(counts, moved, beta) > reached - 0.01


def test_a_split_keeps_every_event():
    events = Events(np.array([[0, 0], [1, 1], [0, 0]]), np.array([3.0, 5, 2]), (2, 2)).compacted()
    rest, held = events.split(0.3, seed=0)
    assert (held.total, (rest.marginal(0) + held.marginal(0)).tolist()) == (3, [5, 5])
