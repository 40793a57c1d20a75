"""One self-contained HTML page about a fit."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from pac_core.bounds.certificate import PREDICTORS, round_up
from pac_core.files import atomic
from pac_core.plots import model as pictures
from pac_core.plots.style import render
from pac_core.summary import facts, summarise, typical_members

MOST_CLUSTERS_LISTED = 100

CAPTIONS = {
    "tree": "The fitted tree, with the information that each edge carries.",
    "matrix": "The data sorted by cluster. Blocks of one colour are what the model found.",
    "cells": "The model's value for each combination of clusters.",
    "selection": "The candidates tried, all on training data.",
    "ranking": "Each feature's bound on the loss of predicting from it alone.",
}


def figures(model: Any, X: Any = None, y: Any = None) -> dict[str, Figure]:
    """Every picture that suits the model. With its data X and y, the sorted matrix too."""
    drawn = {}
    if hasattr(model, "ranking_"):
        drawn["ranking"] = pictures.feature_ranking(model.ranking_)
    elif hasattr(model, "shape_"):
        from pac_core.plots.diagrams import tree_figure

        drawn["tree"] = tree_figure(model)
    else:
        if X is not None and len(model.ids_) > 1:
            drawn["matrix"] = pictures.reordered_matrix(model, X, y)
        drawn["cells"] = pictures.cell_table(model)
        if len(getattr(model, "path_", ())) > 1:
            drawn["selection"] = pictures.selection_path(model)
    return drawn


def write_report(
    model: Any,
    path: str | Path,
    X: Any = None,
    y: Any = None,
    *,
    titles: Mapping[Any, str] | None = None,
    heading: str = "Co-clustering report",
    delta: float = 0.05,
) -> None:
    """Write the guarantee, the pictures and each cluster's typical members.

    Members are listed for the second id column, under their `titles` if given. The first column
    is usually people, and none of its ids appears on the page unless the model is a graph's.
    """
    summary = summarise(model, delta)
    members = {}
    if hasattr(model, "clusters") and len(model.ids_) > 1:
        sizes, names = (
            model.clusters(1).value_counts(),
            {str(k): v for k, v in (titles or {}).items()},
        )
        members = {
            cluster: (sizes[cluster], [names.get(str(member), member) for member in typical])
            for cluster, typical in typical_members(model).items()
        }
    largest = sorted(members, key=lambda cluster: -members[cluster][0])[:MOST_CLUSTERS_LISTED]
    environment = Environment(loader=PackageLoader("pac_core"), autoescape=True)
    page = environment.get_template("report.html").render(
        heading=heading,
        facts=facts(summary),
        certificate=summary["certificate"],
        predictors=PREDICTORS,
        round_up=round_up,
        pictures=[
            (CAPTIONS[name], _data_address(figure)) for name, figure in figures(model, X, y).items()
        ],
        members={cluster: members[cluster] for cluster in sorted(largest)},
        n_clusters=len(members),
        n_components=summary.get("components", 1),
        member_kind=model._names()[1] if members else "",
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _data_address(figure: Figure) -> str:
    image = io.BytesIO()
    render(figure, image, "png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
