"""The commands that learn from a file: fit and rank."""

import json
import warnings
from types import SimpleNamespace
from typing import Any

import pandas as pd

import pac_core
from pac_core.cli import loading
from pac_core.cli.main import MODELS
from pac_core.cli.terminal import show_summary, show_table
from pac_core.data.table_file import InputError, TableFile
from pac_core.data.writing import check_ending
from pac_core.estimators.inputs import matrix_entries
from pac_core.estimators.targets import is_quantity

# With more columns than this, a file is a table of features and not a list of ids.
MOST_AXES = 3

NEEDS_TARGET = ("regressor", "ensemble", "classifier", "tree")


def fit(options: SimpleNamespace) -> None:
    if options.matrix and (
        options.target
        or options.ids
        or options.kind not in (None, "regressor", "ensemble", "density", "graph")
    ):
        raise ValueError(
            "--matrix takes no --target or --ids, and a regressor, ensemble, density or graph."
        )
    if not (options.target or options.matrix) and options.kind in (None, *NEEDS_TARGET):
        raise ValueError("Name the column to predict with --target.")
    titles = loading.read_titles(options)
    file = loading.open_file(options, [options.target, *loading.listed_ids(options)])
    if options.matrix:
        kind, X, y = options.kind or "regressor", loading.read_matrix(file), None
        for name in X if options.scale else ():
            file.numbers(name, options.scale, blanks=True)
    else:
        kind, X, y = _read_rows(file, options)
    model = _estimator(kind, options)

    attributes = _read_attributes(options, file)
    if attributes and kind not in ("regressor", "classifier"):
        raise ValueError("--attributes needs a regressor or a classifier.")
    extra = {"attributes": attributes} if attributes else {}
    try:
        if not options.matrix:
            (model.fit_events if kind.endswith("density") else model.fit)(X, y, **extra)
        elif kind in ("density", "graph"):
            model.fit(X := X.fillna(0) if kind == "density" else X)
        else:
            model.fit(*matrix_entries(X), **extra)
    except ValueError as error:
        raise InputError(f"{file.path}: {error}") from None
    model.save(options.output)
    if options.report:
        from pac_core.report import write_report  # Matplotlib is slow to import.

        y = pd.Series(1.0, X.index) if y is None and not options.matrix else y
        write_report(
            model,
            options.report,
            X,
            y,
            titles=titles,
            heading=options.file.name,
            delta=options.delta,
        )
    show_summary(model, options)


def rank(options: SimpleNamespace) -> None:
    if options.output:
        check_ending(options.output)
    file = loading.open_file(options, [options.target, *loading.listed_ids(options)])
    target = file.find(options.target)
    names = _columns(file, options, target, at_least=len(file.names))
    is_number = options.loss in ("absolute", "quadratic") or (
        options.loss is None
        and file.is_numeric(target)
        and is_quantity(file.numbers(target, blanks=True).dropna().to_numpy())
    )
    y = file.numbers(target) if is_number else file.ids([target])[target]
    ranking = pac_core.rank_features(
        file.features(names), y, delta=options.delta, loss=options.loss
    )
    if options.plot:
        from pac_core.plots.model import feature_ranking  # Matplotlib is slow to import.
        from pac_core.plots.style import save

        save(feature_ranking(ranking), options.plot)
    show_table(ranking.reset_index(), options)


def _columns(
    file: TableFile, options: SimpleNamespace, target: str | None, at_least: int
) -> list[str]:
    taken = [target] if target else []
    names = list(map(file.find, loading.listed_ids(options))) or file.other_columns(
        *taken, at_least=at_least
    )
    if target in names or not names:
        raise InputError(f"{file.path}: there must be columns to use other than the target.")
    return names


def _read_rows(
    file: TableFile, options: SimpleNamespace
) -> tuple[str, pd.DataFrame, pd.Series | None]:
    """The kind of model, with its X and y."""
    target = options.target and file.find(options.target)
    names, kind = _columns(file, options, target, at_least=2), options.kind
    if kind is None:
        is_number = options.loss != "zero_one" and file.is_numeric(target)
        are_ids = len(names) <= MOST_AXES and not any(map(file.is_measurement, names))
        kind = "regressor" if is_number else "classifier" if are_ids else "tree"
    pair = None if options.ids or kind.startswith("tree") else file.users_and_items(names)
    if pair and (unused := [name for name in names if name not in pair]):
        warnings.warn(f"{', '.join(unused)} not used; choose columns with --ids.", stacklevel=1)
    names = pair or names
    most = {"graph": 2, "ensemble": 2}.get(kind, MOST_AXES)
    if len(names) > most and not options.ids and not kind.startswith("tree"):
        raise InputError(
            f"{file.path}: name the id columns with --ids; there are {', '.join(names[:12])}. "
            "To predict a class from many features, use --model tree."
        )
    if (
        not options.ids
        and kind != "tree"
        and (measured := list(filter(file.is_measurement, names)))
    ):
        raise InputError(
            f"{file.path}: column {measured[0]!r} holds measurements, and a {kind} takes ids. "
            "Bin it, or name the id columns with --ids."
        )
    X = file.features(names) if kind == "tree" else file.ids(names, blanks=kind == "tree-density")
    if target is None:
        return kind, X, None
    if kind in ("classifier", "tree"):
        return kind, X, file.ids([target])[target]
    y = file.numbers(target, options.scale)
    if kind.endswith("density"):
        file.refuse(y < 0, target, "is a negative count")
    return kind, X, y


def _estimator(kind: str, options: SimpleNamespace) -> Any:
    model = getattr(pac_core, MODELS[kind])(random_state=options.seed)
    given = {name: getattr(options, name) for name in ("loss", "certify", "scale")}
    given["beta"] = options.beta and _value(options.beta)
    if options.clusters:
        sizes = [
            None if size == "auto" else _value(size) for size in options.clusters.lower().split("x")
        ]
        given["n_clusters"] = sizes[0] if len(sizes) == 1 else tuple(sizes)
    parameters = {name: value for name, value in given.items() if value is not None}
    if "n_jobs" in model.get_params():
        parameters["n_jobs"] = options.threads or -1
    for setting in options.settings:
        name, _, value = setting.partition("=")
        parameters[name] = _value(value)
    if unknown := set(parameters) - set(model.get_params()):
        raise ValueError(
            f"A {kind} has no {unknown.pop()!r}; it has {', '.join(model.get_params())}."
        )
    return model.set_params(**parameters)


def _value(text: str) -> Any:
    """A number, list or truth value if the text spells one, and otherwise the text."""
    spelling = {"inf": "Infinity", "none": "null", "true": "true", "false": "false"}
    try:
        return json.loads(spelling.get(text.lower(), "0" * text.startswith(".") + text))
    except ValueError:
        return text


def _read_attributes(options: SimpleNamespace, data: TableFile) -> dict[Any, pd.DataFrame]:
    """Each file's first column holds the ids, and the rest describe them."""
    attributes: dict[Any, pd.DataFrame] = {}
    for column, path in options.attributes:
        file = loading.open_file(options, path=path)
        ids = file.ids(file.names[:1]).iloc[:, 0]
        file.refuse(ids.duplicated(), file.names[0], "is described twice")
        table = file.features(file.names[1:]).replace("", None)
        # Names, dates and postcodes are nearly all different, and say nothing about a cluster.
        shared = [
            name
            for name, values in table.items()
            if values.dtype == float or values.nunique() <= max(50, len(table) ** 0.5)
        ]
        axis = (
            ("row", "column").index(column)
            if options.matrix and column in ("row", "column")
            else data.find(column)
        )
        attributes[axis] = table[shared].set_axis(pd.Index(ids.to_numpy()))
    return attributes
