"""The commands that describe a saved model: summary, clusters and report."""

from types import SimpleNamespace

import pandas as pd

from pac_core.cli import loading
from pac_core.cli.terminal import show_summary, show_table
from pac_core.storage import load


def summary(options: SimpleNamespace) -> None:
    show_summary(load(options.model), options)


def clusters(options: SimpleNamespace) -> None:
    model = load(options.model)
    if not hasattr(model, "clusters"):
        raise ValueError(
            f"A {type(model).__name__} has no one clustering to list; see `pac-core report`."
        )
    names = ["node"] if hasattr(model, "nodes_") else model._names()
    if options.column not in (None, *names):
        raise ValueError(f"There is no id column {options.column!r}, only {', '.join(names)}.")
    parts = []
    for axis, name in enumerate(names):
        if options.column in (None, name):
            labels = model.clusters(axis)
            part = pd.DataFrame({"column": name, "id": labels.index, "cluster": labels.to_numpy()})
            if hasattr(model, "memberships"):
                part["membership"] = model.memberships(axis).max(axis=1).to_numpy()
            parts.append(part)
    show_table(pd.concat(parts), options)


def report(options: SimpleNamespace) -> None:
    from pac_core.plots.style import save  # Matplotlib is slow to import.
    from pac_core.report import figures, write_report

    model, X, y = load(options.model), None, None
    if options.file and options.matrix:
        X = loading.read_matrix(loading.open_file(options))
    elif options.file:
        file, names = loading.open_for(model, options, options.target)
        X, y = (
            loading.model_table(model, file, names),
            loading.read_targets(model, file, options.target),
        )
    heading, titles = (options.file or options.model).name, loading.read_titles(options)
    write_report(model, options.output, X, y, titles=titles, heading=heading, delta=options.delta)
    for name, figure in figures(model, X, y).items() if options.figures else ():
        save(figure, options.figures / f"{name}.png", options.figures / f"{name}.pdf")
