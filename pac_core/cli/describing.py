"""The commands that describe a saved model: summary, clusters and report."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from pac_core.cli import loading
from pac_core.cli.terminal import note, show_summary, show_table
from pac_core.cli.training_data import read_matrix
from pac_core.io.storage import load


def summary(options: SimpleNamespace) -> None:
    show_summary(load(options.model), options)


def clusters(options: SimpleNamespace) -> None:
    model = _at_level(load(options.model), options)
    if (about := model.describe()).structure != "clusters":
        raise ValueError(
            f"A {type(model).__name__} has no one clustering to list; see `pac-core report`."
        )
    names = ["node"] if about.is_graph else about.names
    if options.column not in (None, *names):
        raise ValueError(f"There is no id column {options.column!r}, only {', '.join(names)}.")
    parts = []
    for axis, name in enumerate(names):
        if options.column in (None, name):
            assignments = model.clusters(axis)
            part = pd.DataFrame(
                {"column": name, "id": assignments.index, "cluster": assignments.to_numpy()}
            )
            if about.is_recommender or about.facts.get("degree_corrected"):
                part["membership"] = 1.0  # The whole table could hold nodes times groups.
            elif not about.is_density:
                part["membership"] = model.memberships(axis).max(axis=1).to_numpy()
            parts.append(part)
    show_table(pd.concat(parts), options)


def _at_level(model: Any, options: SimpleNamespace) -> Any:
    """A density with the numbers of clusters in `--clusters`, such as 5, 5x20 or autox20."""
    if (text := options.clusters) is None:
        return model
    if (about := model.describe()).structure != "clusters" or not about.is_density:
        raise ValueError(f"A {type(model).__name__} has one level of clusters; refit for another.")
    parts = text.lower().split("x")
    if not all(part.isdecimal() or part == "auto" for part in parts):
        raise ValueError(f"--clusters takes numbers such as 5 or 5x20, not {text!r}.")
    sizes = [None if part == "auto" else int(part) for part in parts]
    if len(sizes) == 1:  # For the column asked for, or else the first.
        axis = about.axis(vars(options).get("column") or 0)
        sizes = [sizes[0] if place == axis else None for place in range(len(about.ids))]
    return model.at_level(tuple(sizes))


def save_report(
    model: Any, path: Path, X: Any, y: Any, titles: dict[str, str] | None, options: SimpleNamespace
) -> None:
    """Write the page, and say whose ids are on it."""
    from pac_core.report.page import write_report  # Matplotlib is slow to import.

    heading, members = (options.file or options.model).name, options.members
    listed = write_report(
        model, path, X, y, titles=titles, members=members, heading=heading, delta=options.delta
    )
    if listed is not None:
        note(f"{path} lists typical ids of {listed!r}; check them before you share it.")
    elif model.describe().structure == "clusters":
        note(f"{path} lists no id; --members COLUMN or --titles FILE shows each cluster's.")


def report(options: SimpleNamespace) -> None:
    from pac_core.plots.style import save  # Matplotlib is slow to import.
    from pac_core.report.page import figures

    model, X, y = _at_level(load(options.model), options), None, None
    file = loading.open_file(options, options.exclude) if options.file and options.matrix else None
    if file and "ids" not in file.implied:
        X = read_matrix(file, options)
    elif options.file:
        file, names = loading.open_for(model, options, options.target)
        X, y = (
            loading.model_table(model, file, names),
            loading.read_targets(model, file, options.target),
        )
    titles = loading.read_titles(options)
    save_report(model, options.output, X, y, titles, options)
    drawn = figures(model, X, y, titles=titles, members=options.members) if options.figures else {}
    for name, figure in drawn.items():
        save(figure, options.figures / f"{name}.png", options.figures / f"{name}.pdf")
