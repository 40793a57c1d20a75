"""Values computed independently in 30-digit arithmetic."""

import numpy as np
import pytest
from scipy.special import entr

from pac_core.bounds import costs, general, printed
from pac_core.bounds.density import DensityEvidence, node_term
from pac_core.bounds.gibbs import KL, MULTI_CATEGORY, gibbs_certificate
from pac_core.bounds.inversion import kl_lower, kl_upper, worst_mean
from pac_core.bounds.printed_density import grid_density_bound, grid_radii
from pac_core.core.information import information
from pac_core.core.losses import loss_matrix

Q = np.array([[0.9, 0.1], [0.8, 0.2], [0.4, 0.6], [0, 1]])
ERRORS = np.array([0.41, 0.43, 0.12, 0.03, 0.01])
COUNTS = 100 * np.array([[4, 3, 1, 0], [3, 4, 1, 1], [1, 1, 4, 3], [0, 1, 3, 4]])
JOINT = COUNTS / 3400
TABLE_COST = costs.type_cost(Q) + np.log(4)


def grid_certificate(truths, method):
    confusion = np.outer(truths, np.eye(5)[0])
    paid = {"all": 2 * TABLE_COST + 4 * np.log(5)}
    return gibbs_certificate(
        confusion, loss_matrix("absolute", range(5)), paid, 1000, method=method
    )


def printed_density():
    cells, sizes = Q.T @ JOINT @ Q, ((4, 4), (2, 2))
    shared = entr(cells.sum(0)).sum() + entr(cells.sum(1)).sum() - entr(cells).sum()
    entropies = [entr(JOINT.sum(axis)).sum() for axis in (1, 0)]
    return grid_density_bound(
        shared, entropies, *sizes, grid_radii(2 * information(Q), *sizes, 3400)
    )


def tight_density():
    def node(frequencies, table, cost):
        epsilon = general.radius(cost + costs.log_normaliser(3400, 4), 3400, 0.05 / 3)
        return node_term(
            str(cost), frequencies, general.smoothed(frequencies, epsilon), table, cost
        )

    root = node((Q.T @ JOINT @ Q).ravel(), None, 2 * TABLE_COST)
    nodes = root, node(JOINT.sum(1), Q, 0), node(JOINT.sum(0), Q, 0)
    return DensityEvidence((nodes,), 3400, np.log(16)).certificate().bound


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (lambda: kl_upper(0.1, 0.05), 0.2200786011),
        (lambda: kl_lower(0.1, 0.05), 0.0312783963),
        (lambda: kl_upper(0, 0.05), 0.0487705755),
        (lambda: costs.log_normaliser(10, 2), 1.5390617303),
        (lambda: costs.log_normaliser(10, 3), 2.6851374085),
        (lambda: costs.log_normaliser(943, 13), 32.3231371736),
        (lambda: costs.log_normaliser(80000, 2), 5.8725622139),
        (lambda: costs.log_normaliser(80000, 5), 21.4920263340),
        (lambda: information(Q), 1.2690895729),
        (lambda: TABLE_COST, 3.8243770194),
        (lambda: costs.dirichlet_cost(Q), 2.2500154663),
        (
            lambda: printed.grid_bound(
                0.2, printed.grid_divergence(2 * information(Q), (4, 4), (2, 2), 5), 1000
            ),
            0.2911361431,
        ),
        (lambda: grid_certificate([0.8, 0, 0, 0, 0.2], KL).bound / 4, 0.2891132897),
        (lambda: printed.direct_bound(0.2, information(Q), 4, 2, 1000), 0.2625763551),
        (lambda: worst_mean(ERRORS, range(5), 0.02), 0.9825338852),
        (lambda: worst_mean([0.5, 0.5, 0, 0, 0], range(5), 0.5), 1.8989161621),
        (lambda: grid_certificate(ERRORS, MULTI_CATEGORY).bound, 1.0285258500),
        (lambda: general.occam_kl(0.18, 0, 20000), 0.1867131453),
        (printed_density, 4.3002814472),
        (tight_density, 2.7693476288),
    ],
)
def test_check_value(compute, expected):
    assert compute() == pytest.approx(expected, abs=1e-9)
