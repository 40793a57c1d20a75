"""The tables and figures on factorisations and shared clusterings."""

from typing import Any

import pandas as pd

from pac_core.experiments.summaries import by_dataset
from pac_core.plots.comparison import lines, methods


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    hidden = by_dataset(rows[rows.kind == "hidden"], ["method"], ["rmse", "seconds"])
    viewers = rows[rows.kind == "viewers"].astype({"known_ratings": int})
    # The two fits of a split share their viewers, so the gain's spread is the one to judge by.
    viewers["gain"] = (
        viewers.groupby(["split", "known_ratings"]).mae.transform("first") - viewers.mae
    )
    shared = by_dataset(viewers, ["known_ratings", "method"], ["mae", "gain"])
    measures = {"mae": "Mean absolute error", "gain": "Gain over ratings alone"}
    return {
        "factorisation": hidden,
        "shared_clusterings": shared,
        "factorisation_methods": methods(
            hidden, {"rmse": "RMSE on hidden entries", "seconds": "Fit time (s)"}
        ),
        "new_viewers": lines(
            shared, ("known_ratings", "A new viewer's training ratings"), measures, "method"
        ),
    }
