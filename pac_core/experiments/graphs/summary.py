"""The table and figure on graphs."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import methods


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows["bound"] = bounds(rows.evidence, delta)
    table = by_dataset(
        rows, ["method"], ["squared_error", "bound", "auc", "nmi", "clusters", "seconds"]
    )
    shown = {
        "squared_error": "Squared error",
        "auc": "Area under the ROC curve",
        "nmi": "NMI with the known groups",
    }
    return {"graphs": table, "graph_methods": methods(table, shown)}
