"""The table and figure on recommendations."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import methods


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows["new_user_bound"] = 1 - bounds(rows.evidence, delta)
    measures = ["ndcg", "hit_rate", "recall", "new_user_bound", "seconds"]
    table = by_dataset(rows, ["task", "method"], measures)
    panels = table.assign(dataset=table.dataset + ", " + table.task)
    shown = {"ndcg": "NDCG", "seconds": "Seconds to tune and fit"}
    return {"recommendations": table, "recommendation_methods": methods(panels, shown)}
