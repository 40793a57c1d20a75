from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import binom

from pac_core.experiments.validity import exact as validity_exact
from pac_core.experiments.validity import summary as validity
from pac_core.experiments.validity import trial as validity_fits
from pac_core.experiments.validity.twins import REAL

# The fewest samples with which the binomial test can reject.
SAMPLES = 3

# These are slow, have no twins, and repeat the checks of four other worlds.
LEFT_TO_THE_EXPERIMENT = {"planted-blocks", "heavy-tailed-ids"}


@pytest.mark.parametrize("world", sorted(validity_fits.PLANS.keys() - LEFT_TO_THE_EXPERIMENT))
def test_real_certificates_hold_and_every_twin_is_caught(world):
    rows = pd.DataFrame(validity_fits.trial(None, 1, world, SAMPLES, delta=0.05))
    table = validity.verdicts(rows, 0.05)
    expected = np.where(table.breakage == REAL, "holds", "caught")
    assert (table.verdict == expected).all(), table.to_string()
    if world not in ("lognormal-targets", "rare-clicks"):
        assert not table.withheld.any()


def test_the_config_runs_every_world():
    declared = yaml.safe_load(Path(validity.__file__).with_name("experiment.yaml").read_text())
    assert declared["settings"]["worlds"]["default"] == list(validity_fits.PLANS)


def outcomes(world, failures, breakage=REAL, exact=False):
    columns = {"certificate": "c", "breakage": breakage, "bound": 1.0, "risk": 1.0, "exact": exact}
    return pd.DataFrame({"world": world, "failure": failures, **columns})


def test_a_rate_is_judged_by_a_binomial_test_and_the_figure_says_so():
    some, many = (1.0 * (np.arange(100) < count) for count in (8, 20))
    rows = pd.concat(
        [
            outcomes("unlucky", some),
            outcomes("unlucky", some, "slight"),
            outcomes("false", many),
            outcomes("false", many, "gross"),
            outcomes("exact", [0.051], exact=True),
        ]
    )
    results = validity.summary(rows, 0.05)
    assert results["validity"].verdict.tolist() == ["holds", "MISSED", "FAILS", "caught", "FAILS"]
    assert results["validity"].p_value[0] == pytest.approx(binom.sf(7, 100, 0.05))
    assert [[text.get_text() for text in axes.texts] for axes in results["violations"].axes] == [
        ["holds", "1 of 1 FAIL", "1 of 1 FAIL"],
        ["MISSED", "caught"],
    ]


def test_the_worst_coin_is_the_one_worked_by_hand():
    # The mean of two flips is below a bias just over 1/2 unless both are heads.
    worst = validity_exact.worst_coin(lambda losses, delta: max(losses.mean(), 0.5), 2, 0.05)
    assert (worst.risk, worst.failure) == pytest.approx((0.5, 0.75))
