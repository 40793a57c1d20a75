import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from pac_core.bounds.inversion import binary_kl, kl_lower, kl_upper, worst_mean

probabilities, radii = st.floats(0, 1), st.floats(0, 50)


@given(probabilities, radii)
def test_limits_are_rounded_outwards(p, epsilon):
    low, high = kl_lower(p, epsilon), kl_upper(p, epsilon)
    assert 0 <= low <= p + 1e-15
    assert p <= high <= 1
    assert high == 1 or binary_kl(p, high) >= epsilon
    assert binary_kl(p, max(p, high - 1e-6)) <= epsilon + 1e-9


@given(probabilities, radii)
def test_two_values_give_the_kl_limit(p, epsilon):
    assert worst_mean([1 - p, p], [0, 1], epsilon) == pytest.approx(kl_upper(p, epsilon), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_worst_mean_matches_a_search_of_the_simplex(seed):
    rng = np.random.default_rng(seed)
    p, values = rng.dirichlet([2, 2, 2]), rng.normal(size=3)
    others = rng.dirichlet([1, 1, 1], 200_000)
    found = (others @ values)[rel_entr(p, others).sum(axis=1) <= 0.1].max()
    assert found <= worst_mean(p, values, 0.1) <= found + 0.01


@pytest.mark.parametrize("arguments", [(1.5, 0.1), (np.nan, 0.1), (0.5, -1), (0.5, np.nan)])
def test_nonsense_is_refused(arguments):
    with pytest.raises(ValueError, match=r"must|cannot"):
        kl_upper(*arguments)
