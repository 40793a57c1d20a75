"""The tables and figures on factorisations and shared clusterings."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import by_dataset
from pac_core.plots.comparison import lines, methods


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    parts = {"hidden": _hidden, "viewers": _viewers}
    return {
        name: result
        for kind, part in rows.groupby("kind")
        for name, result in parts[str(kind)](part).items()
    }


def _hidden(rows: pd.DataFrame) -> dict[str, Any]:
    table = by_dataset(rows, ["method"], ["rmse", "seconds"])
    measures = {"rmse": "RMSE on hidden entries", "seconds": "Fit time (s)"}
    return {"factorisation": table, "factorisation_methods": methods(table, measures)}


def _viewers(rows: pd.DataFrame) -> dict[str, Any]:
    rows = rows.astype({"known_ratings": int})
    # The two fits of a split share their viewers, so the gain's spread is the one to judge by.
    rows["gain"] = rows.groupby(["split", "known_ratings"]).mae.transform("first") - rows.mae
    table = by_dataset(rows, ["known_ratings", "method"], ["mae", "gain"])
    measures = {"mae": "Mean absolute error", "gain": "Gain over ratings alone"}
    x = "known_ratings", "A new viewer's training ratings"
    return {"shared_clusterings": table, "new_viewers": lines(table, x, measures, "method")}
