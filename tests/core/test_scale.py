import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pac_core.core.scale import Scale


@pytest.mark.parametrize(
    ("targets", "levels"),
    [
        ([1, 2, 5], [1, 2, 3, 4, 5]),
        ([0.5, 1.5, 2], [0.5, 1, 1.5, 2]),
        ([-10, 10], [-10, 0, 10]),
        ([2.5], [2.5]),
    ],
)
def test_ratings_lie_on_their_scale(targets, levels):
    assert Scale.covering(np.array(targets, float)).levels.tolist() == levels


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=30), st.booleans())
def test_any_targets_are_spanned_by_few_increasing_levels(targets, fine):
    scale = Scale.covering(np.array(targets), fine)
    slack = 1e-5 * np.ptp(scale.levels) + 1e-14 * np.abs(targets).max()
    assert scale.levels[0] - slack <= min(targets) <= max(targets) <= scale.levels[-1] + slack
    assert (np.diff(scale.levels) > 0).all()
    assert len(scale.levels) <= 26
    assert scale.cost > 0


def test_an_outlier_does_not_flatten_the_rest():
    targets = np.append(np.random.default_rng(0).uniform(1, 5, 500), 1e6)
    assert (Scale.covering(targets).levels < 5).sum() > 10
