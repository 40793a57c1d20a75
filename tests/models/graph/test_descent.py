import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from pac_core.core.information import information
from pac_core.core.losses import loss_matrix
from pac_core.core.observations import Observations
from pac_core.core.settings import Settings
from pac_core.models.graph.descent import Graph, descend_graph

LOSS = loss_matrix("quadratic", range(3))


@given(st.integers(0, 999), st.booleans(), st.floats(-3, 5), st.sampled_from([1, 30, 400]))
def test_objective_is_the_trade_off_and_never_rises(seed, directed, log_beta, size):
    rng = np.random.default_rng(seed)
    sources = rng.integers(15, size=size)
    codes = np.stack([sources, (sources + rng.integers(1, 15, size=size)) % 15], axis=1)
    weights = codes[:, 0] % 2 + rng.random(size) * (codes[:, 1] % 2)
    edges, beta = Observations(codes, weights, (15, 15), 3), 2**log_beta
    fit = descend_graph(
        Graph.of(edges, directed),
        rng.dirichlet([1] * 5, 15),
        Settings(LOSS, beta, tol=0, max_sweeps=12),
    )

    assert (np.diff(fit.history) <= 1e-3 + 1e-5 * fit.history[0]).all()
    grid, m = fit.grid, fit.grid.n_clusters[0]
    label_costs = rel_entr(grid.labels, 1 / 3).sum(axis=0)
    expected = beta * size * grid.gibbs_loss(edges, LOSS) + information(grid.tables[0])
    expected += (label_costs if directed else np.triu(label_costs)).sum() + (m - 1) * np.log(15) / 2
    assert fit.objective == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_self_loops_are_refused():
    with pytest.raises(ValueError, match="Self-loops"):
        Graph.of(Observations(np.array([[1, 1]]), np.array([0]), (2, 2), 2), directed=False)
