import pandas as pd
import pytest

from pac_core.experiments import validity, validity_fits


@pytest.mark.parametrize(
    ("world", "samples"),
    [
        ("pure-noise", 3),
        ("tiny-sample", 10),
        ("heavy-tailed-ids", 1),
        ("many-unseen", 1),
        ("three-way", 1),
    ],
)
def test_bounds_hold_and_a_broken_one_is_caught(world, samples):
    rows = pd.DataFrame(validity_fits.trial(None, 1, world, samples, delta=0.05))
    table = validity.summary(rows, 0.05)["validity"].set_index("certificate")
    assert table.drop(validity_fits.BROKEN).within_delta.all()
    if world in ("pure-noise", "many-unseen"):
        assert table.rate[validity_fits.BROKEN] == 1
