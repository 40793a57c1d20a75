"""Section 8.1.1: the mixture stays unstable while it learns to predict."""

from typing import Any

import pandas as pd

from pac_core.experiments.chapter7.sweep import over_splits
from pac_core.plots.comparison import lines


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    measures = {
        "instability": "Disagreement of two fits (1 - ARI)",
        "excess_log_loss": "Log loss above the truth's (nats)",
    }
    table = over_splits(rows, ["components"], list(measures)).assign(dataset="Generated ring")
    return {"ring": table, "ring_stability": lines(table, ("components", "Gaussians"), measures)}
