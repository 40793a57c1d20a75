"""Each cost against the exact divergence from its prior, by listing every hard table."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import entr, gammaln, logsumexp, rel_entr

from pac_core.bounds import costs
from pac_core.core.information import count_cost, integer_cost

N, M = 5, 3
MAPS = np.array(list(itertools.product(range(M), repeat=N)))
SIZES = np.eye(M)[MAPS].sum(axis=1)

TYPE = np.exp(-N * entr(SIZES / N).sum(axis=1))
DIRICHLET = np.exp(
    (gammaln(SIZES + 0.5) - gammaln(0.5)).sum(axis=1) + gammaln(M / 2) - gammaln(N + M / 2)
)
PROPORTIONS = np.array([r for r in itertools.product(range(N + 1), repeat=M) if sum(r) == N]) / N
GRID = PROPORTIONS[:, MAPS].prod(axis=2).mean(axis=0)


def exact(table, prior):
    return rel_entr(table[np.arange(N), MAPS].prod(axis=1), prior / prior.sum()).sum()


@pytest.mark.parametrize("seed", range(10))
def test_costs_cover_the_exact_divergence(seed):
    table = np.random.default_rng(seed).dirichlet([0.3] * M, N)
    assert exact(table, TYPE) <= costs.type_cost(table)
    assert exact(table, DIRICHLET) <= costs.dirichlet_cost(table)
    assert exact(table, GRID) <= costs.grid_cost(table, N)
    mixture = TYPE / TYPE.sum() + DIRICHLET + GRID
    assert exact(table, mixture) + math.log(N) <= costs.declared_table_cost(table)


def test_a_hard_table_pays_exactly_for_its_partition():
    clusters = np.array([0, 0, 1, 2, 1])
    renamings = [np.array(names)[clusters] for names in itertools.permutations(range(M))]
    chance = sum(DIRICHLET[(renamed == MAPS).all(axis=1)].item() for renamed in renamings)
    expected = -math.log(chance) + math.log(M * (M + 1))
    assert costs.open_table_cost(np.eye(M)[clusters]) == pytest.approx(expected)


def test_a_soft_table_gets_no_discount():
    assert costs.relabelling_discount(np.array([[1, 0], [0.01, 0.99]])) == 0


def test_normaliser_is_the_sum_over_maps():
    assert costs.log_normaliser(N, M) == pytest.approx(math.log(TYPE.sum()))


def test_normaliser_of_a_large_sample_is_rounded_up():
    step = costs.log_normaliser(10**6 + 1, 2) - costs.log_normaliser(10**6, 2)
    assert 4.9e-7 < step < 6e-7


def test_codes_for_integers_are_priors():
    assert logsumexp([-count_cost(n) for n in range(1, 5000)]) < 0
    assert -0.001 < logsumexp([-integer_cost(n) for n in range(-5000, 5000)]) < 0


def test_naming_uses_up_one_row_of_each_value():
    codes = np.array([0, 1, 1, 2, 2, 2])
    assert sorted(codes[costs.naming_cost(codes, seed=1)[1]]) == [0, 1, 2]
    assert sorted(codes[costs.naming_cost(codes, seed=1, free=2)[1]]) == [0, 1]
