"""The table and figure on the planted tensor."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import lines


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows = rows.assign(dataset="Generated tensor", bound=bounds(rows.evidence, delta))
    measures = {
        "recovery": "Agreement with the planted (ARI)",
        "test_loss": "Test MAE",
        "bound": "Bound",
    }
    table = by_dataset(rows, ["observations"], [*measures, "right_counts"])
    return {
        "tensors": table,
        "tensor_recovery": lines(table, ("observations", "Observations"), measures),
    }
