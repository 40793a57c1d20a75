"""How often each certificate failed, and whether its broken twins were caught."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from pac_core.experiments.validity.plots import violations
from pac_core.experiments.validity.twins import REAL

# Strict, because there are many rows and an exact bound fails at just the rate delta.
SIGNIFICANCE = 0.001


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    table = verdicts(rows, delta)
    return {"validity": table, "violations": violations(table, delta)}


def verdicts(rows: pd.DataFrame, delta: float) -> pd.DataFrame:
    """`p_value` is for so many failures at the rate delta; an exact rate needs none."""
    withheld = np.isinf(rows.bound)
    table = (
        rows.assign(withheld=withheld, bound=rows.bound.mask(withheld))
        .groupby(["world", "certificate", "breakage", "exact"], sort=False)
        .agg(
            samples=("failure", "size"),
            rate=("failure", "mean"),
            withheld=("withheld", "mean"),
            bound=("bound", "mean"),
            risk=("risk", "mean"),
        )
        .reset_index()
    )
    p_values = binom.sf((table.rate * table.samples).round() - 1, table.samples, delta)
    too_often = np.where(table.exact, table.rate > delta, p_values < SIGNIFICANCE)
    is_twin = table.breakage != REAL
    table.insert(2, "kind", np.where(is_twin, "broken twin", "real"))
    return table.assign(
        samples=table.samples.astype("Int64").mask(table.exact),
        p_value=np.where(table.exact, np.nan, p_values),
        verdict=np.where(
            is_twin, np.where(too_often, "caught", "MISSED"), np.where(too_often, "FAILS", "holds")
        ),
        data="generated",
    )
