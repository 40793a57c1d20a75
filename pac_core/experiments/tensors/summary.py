"""The table and figure on the planted tensor."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import lines


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows = rows.assign(bound=bounds(rows.evidence, delta))
    if "is_whole" in rows:  # Splits by group or by time differ in size, and share one point.
        whole = rows[rows.is_whole.eq(True)].groupby("dataset").observations
        rows.update(whole.transform("mean").round().astype(int))
    measures = {
        "recovery": "Agreement with known groups (ARI)",
        "test_loss": "Test MAE",
        "bound": "Bound",
    }
    table = by_dataset(rows, ["observations"], [*measures, "constant_loss", "right_counts"])
    return {
        "tensors": table,
        "tensor_recovery": lines(table, ("observations", "Observations"), measures),
    }
