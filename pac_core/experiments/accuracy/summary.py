"""The table and the figure of the comparison of rating predictors."""

from typing import Any

import pandas as pd

from pac_core.experiments.accuracy.plots import error_against_time
from pac_core.experiments.summaries import bounds, by_dataset

MEASURES = ["mae", "rmse", "certificate", "seconds", "memory_mb"]


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows = rows.assign(certificate=bounds(rows.evidence, delta))
    chosen = rows.groupby(["dataset", "method"]).settings
    rows["settings"] = chosen.transform(lambda each: "; ".join(each.unique()))
    table = by_dataset(rows, ["method", "settings"], MEASURES)
    spreads = [name for measure in MEASURES for name in (measure, f"{measure}_sd")]
    table = table[["dataset", "method", *spreads, "settings"]]
    return {"accuracy": table, "error_against_time": error_against_time(table)}
