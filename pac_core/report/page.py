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
from pac_core.plots.entries import entries_of
from pac_core.plots.model import candidates
from pac_core.plots.style import render
from pac_core.report.clusters import cluster_findings
from pac_core.report.features import branch_findings, ranking_findings, rule_findings
from pac_core.report.summary import facts, summary_of
from pac_core.report.tables import Findings

CAPTIONS = {
    "groups": "Each disc is a group, and each dot a node. Lines are a sample of the links if the "
    "data are given, and otherwise join the groups with the most weight between them.",
    "matrix": "The data sorted by cluster. Blocks of one colour are what the model found.",
    "contrasts": "Red pairs of clusters occur together more often than their sizes explain.",
    "tastes": "Red pairs of clusters are higher than their two averages explain, and blue lower.",
    "cells": "The model's value for each combination of clusters.",
    "tree": "The fitted tree, with the information that each edge carries.",
    "ranking": "Each feature's bound on the loss of predicting from it alone.",
    "selection": "The candidates tried, all on training data.",
}

# These say how the model works, and not what it found, unless there is no other picture.
WORKINGS = ("cells", "tree", "selection")


def figures(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    titles: Mapping[Any, str] | None = None,
    members: int | str | None = None,
) -> dict[str, Figure]:
    """The pictures of `write_report`, by name."""
    about = model.describe()
    return _findings(
        model, about, X, y, _listed_axis(model, about, titles, members), titles
    ).figures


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
    """Write what a model found, its guarantee and its pictures as one self-contained HTML page.

    By default the page has no id on it. It names clusters by the ids of the column `members`, or
    else of the one that `titles` describes. A tree's rules quote the values of its columns, but
    not of one with over 50 categories, unless that is `members`.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of pac_core.
    path : str or Path
        The file to write.
    X : table or matrix, default=None
        The model's data, for a picture of them sorted by cluster: id columns, or without `y` a
        matrix or a networkx graph. Trees and the selector ignore it.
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
        If ids are asked of a tree density or the selector, if without `members` the titles fit no
        column or several, or if X has none of the model's ids.
    """
    about = model.describe(delta)
    listed = _listed_axis(model, about, titles, members)
    found = _findings(model, about, X, y, listed, titles)
    pictures = {name: (CAPTIONS[name], _data_address(part)) for name, part in found.figures.items()}
    workings = [pictures.pop(name) for name in WORKINGS if name in pictures]
    if not pictures and (about.structure == "clusters" or about.is_density):
        pictures["first"] = workings.pop(0)
    environment = Environment(loader=PackageLoader("pac_core.report"), autoescape=True)
    page = environment.get_template("report.html").render(
        heading=heading,
        found=found,
        hides_ids=listed is None and about.structure == "clusters",
        pictures=list(pictures.values()),
        workings=workings,
        facts=facts(summary_of(model, about)),
        certificates=about.certificates,
        why_uncertified=about.why_uncertified,
        predictors=PREDICTORS,
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return None if listed is None else about.names[listed]


def _findings(
    model: Any,
    about: Description,
    X: Any,
    y: Any,
    listed: int | None,
    titles: Mapping[Any, str] | None,
) -> Findings:
    if about.structure == "ranking":
        return ranking_findings(model.ranking_)
    if about.structure == "tree":
        return branch_findings(model) if about.is_density else rule_findings(model, about, listed)
    entries = entries_of(about, X, y) if X is not None and len(about.ids) > 1 else None
    names = {str(key): title for key, title in (titles or {}).items()}
    found = cluster_findings(model, about, entries, listed, names)
    if len(about.path) > 1:
        found.figures["selection"] = candidates(about)
    return found


def _listed_axis(
    model: Any, about: Description, titles: Mapping[Any, str] | None, members: int | str | None
) -> int | None:
    if members is None and not titles:
        return None
    if about.structure != "clusters" and (titles or about.classes is None):
        raise ValueError(f"A {type(model).__name__} has no clusters of ids to list.")
    return _titled_axis(about, titles or {}) if members is None else about.axis(members)


def _titled_axis(about: Description, titles: Mapping[Any, str]) -> int:
    """The column that the titles describe. Numbered users can match items' titles by chance."""
    shares = [ids.astype(str).isin(list(map(str, titles))).mean() for ids in about.ids]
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
