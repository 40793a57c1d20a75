"""One self-contained HTML page about a fit."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from pac_core.base.description import Description
from pac_core.bounds.certificate import PREDICTORS
from pac_core.core import roles
from pac_core.io.files import atomic
from pac_core.plots import model as pictures
from pac_core.plots.style import render
from pac_core.report.summary import facts, summarise, typical_members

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
    drawn, about = {}, model.describe()
    if about.structure == "ranking":
        drawn["ranking"] = pictures.feature_ranking(model.ranking_)
    elif about.structure == "tree":
        from pac_core.plots.diagrams import tree_figure

        drawn["tree"] = tree_figure(model)
    else:
        if X is not None and len(about.ids) > 1:
            drawn["matrix"] = pictures.reordered_matrix(model, X, y)
        drawn["cells"] = pictures.cell_table(model)
        if len(about.path) > 1:
            drawn["selection"] = pictures.selection_path(model)
    return drawn


def write_report(
    model: Any,
    path: str | Path,
    X: Any = None,
    y: Any = None,
    *,
    titles: Mapping[Any, str] | None = None,
    members: int | str | None = None,
    heading: str = "Co-clustering report",
    delta: float = 0.05,
) -> str | None:
    """Write a model's guarantee and pictures as one self-contained HTML page.

    By default the page has no id on it. It lists each cluster's typical ids for the column
    `members`, or else for the one that `titles` describes.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of pac_core.
    path : str or Path
        The file to write.
    X : table or matrix, default=None
        The model's data, for a picture of them sorted by cluster: id columns, or without `y` a
        matrix. Trees and the selector ignore it.
    y : array-like of shape (n_rows,), default=None
        The targets or counts of the rows of X.
    titles : mapping of id to str, default=None
        What to show in place of each listed id.
    members : int, str or None, default=None
        The column whose ids are listed, by position or name.
    heading : str, default="Co-clustering report"
        The page's heading.
    delta : float, default=0.05
        The delta of the certificates shown.

    Returns
    -------
    str or None
        The name of any column whose ids the page lists.

    Raises
    ------
    ValueError
        If ids are asked of a tree or the selector, or if without `members` the titles fit no column
        or several.
    """
    summary, about = summarise(model, delta), model.describe()
    names = {str(key): title for key, title in (titles or {}).items()}
    listed, column = {}, None
    if members is not None or names:
        if about.structure != "clusters":
            raise ValueError(f"A {type(model).__name__} has no clusters of ids to list.")
        axis = _titled_axis(about, names) if members is None else about.axis(members)
        sizes, column = model.clusters(axis).value_counts(), about.names[axis]
        listed = {
            cluster: (sizes[cluster], [names.get(str(member), member) for member in typical])
            for cluster, typical in typical_members(model, axis).items()
        }
    largest = sorted(listed, key=lambda cluster: -listed[cluster][0])[:MOST_CLUSTERS_LISTED]
    environment = Environment(loader=PackageLoader("pac_core.report"), autoescape=True)
    page = environment.get_template("report.html").render(
        heading=heading,
        facts=facts(summary),
        certificate=summary["certificate"],
        predictors=PREDICTORS,
        row_certificate=summary.get("row_certificate"),
        pictures=[
            (CAPTIONS[name], _data_address(figure)) for name, figure in figures(model, X, y).items()
        ],
        members={cluster: listed[cluster] for cluster in sorted(largest)},
        n_clusters=len(listed),
        n_components=summary.get("components", 1),
        member_kind=column,
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return column


def _titled_axis(about: Description, titles: Mapping[str, str]) -> int:
    """The column that the titles describe. Numbered users can match items' titles by chance."""
    shares = [ids.astype(str).isin(list(titles)).mean() for ids in about.ids]
    axes = [axis for axis, share in enumerate(shares) if share > 0]
    if len(axes) > 1 and (item := roles.named_like(roles.ITEMS, about.columns)) in axes:
        axes = [item]
    elif len(axes) > 1:
        axes = [axis for axis in axes if axis != roles.named_like(roles.USERS, about.columns)]
    if not axes:
        raise ValueError("The titles are for none of the model's ids, which must come first.")
    if len(axes) > 1 and not about.is_graph:
        choices = " or ".join(repr(about.names[axis]) for axis in axes)
        raise ValueError(f"The titles fit several columns; set members (--members) to {choices}.")
    return axes[0]


def _data_address(figure: Figure) -> str:
    image = io.BytesIO()
    render(figure, image, "png")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
