"""The tables and figures on trees of clusterings."""

from typing import Any

import pandas as pd

from pac_core.bounds.tree import tree_bound
from pac_core.data.catalog import title_of
from pac_core.experiments.summaries import bounds, by_dataset
from pac_core.plots.comparison import methods
from pac_core.plots.diagrams import nodes_figure


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows["bound"] = bounds(rows.evidence, delta)
    rows["bound_5_7"] = rows.printed.dropna().map(lambda parts: tree_bound(**parts, delta=delta))
    measures = ["test_loss", "bound", "bound_5_7", "features", "seconds"]
    classes = by_dataset(rows[rows.task == "classes"], ["method"], measures)
    density = by_dataset(
        rows[rows.task == "density"], ["method"], ["test_loss", "bound", "seconds"]
    )
    shown = {"test_loss": "Test error", "bound": "Bound", "seconds": "Seconds to tune and fit"}
    results = {
        "trees": classes,
        "tree_densities": density,
        "tree_methods": methods(classes, shown),
        "tree_density_methods": methods(density, shown | {"test_loss": "Test nats per row"}),
    }
    for row in rows[rows.nodes.notna() & (rows.split == rows.split.min())].to_dict("records"):
        nodes, predicts = pd.DataFrame(row["nodes"]).set_index("node"), row["task"] == "classes"
        title = f"{title_of(row['dataset'])}: {'classifier' if predicts else 'density'}"
        results[f"tree_of_{row['task']}_{row['dataset']}"] = nodes_figure(nodes, predicts, title)
    return results
