"""The tables and figures on co-occurrence counts."""

from typing import Any

import pandas as pd

from pac_core.data.catalog import title_of
from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import lines, methods


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows["bound"] = bounds(rows.evidence, delta)
    measures = {
        "log_loss": "Held-out log loss (nats)",
        "bound": "Our bound, smoothed for it",
        "printed_bound": "Bound (4.41), δ = 0.05",
    }
    curves = by_dataset(rows[rows.kind == "curve"], ["beta", "size"], list(measures))
    named = curves.assign(beta=curves.beta.map(lambda beta: f"β = {beta:g}".replace("inf", "∞")))
    densities = by_dataset(
        rows[rows.kind == "density"], ["method"], ["log_loss", "bound", "seconds"]
    )
    clusterings = rows[rows.kind == "clusters"].reindex(
        columns=["dataset", "method", "nmi", "seconds"]
    )
    clusters = by_dataset(clusterings, ["method"], ["nmi", "seconds"])
    clusters["lowest_nmi"] = (
        clusterings.groupby(["dataset", "method"], sort=False).nmi.min().to_numpy()
    )
    words = rows[rows.kind == "words"].reindex(columns=["dataset", "cluster", "members", "words"])
    return {
        "density": densities.sort_values("dataset", kind="stable"),
        "density_curves": curves,
        "density_clusters": clusters.sort_values("dataset", kind="stable"),
        "density_words": words.assign(dataset=words.dataset.map(title_of)).astype({"members": int}),
        "density_against_size": lines(named, ("size", "Clusters on each axis"), measures, "beta"),
        "density_methods": methods(
            densities, {"log_loss": measures["log_loss"], "seconds": "Fit time (s)"}
        ),
    }
