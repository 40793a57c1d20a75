"""The commands that learn from a file: fit, evaluate and rank."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from sklearn.utils.validation import has_fit_parameter

import pac_core
from pac_core.cli import loading
from pac_core.cli.describing import save_report
from pac_core.cli.kinds import MODELS
from pac_core.cli.terminal import note, show_summary, show_table
from pac_core.cli.training_data import (
    TrainingData,
    chosen_columns,
    read_attributes,
    read_training_data,
)
from pac_core.core import roles
from pac_core.core.inputs import matrix_entries
from pac_core.core.targets import is_quantity
from pac_core.io.table_file import InputError, TableFile
from pac_core.io.writing import check_ending

SPLITS = {"random": "on random rows", "group": "on whole groups", "time": "on later periods"}

MATRIX_KINDS = (None, "regressor", "ensemble", "recommender", "density", "graph")

# Beyond this many pairs, a model of ratings prepares its lists only once they are asked for.
MOST_PREPARED_PAIRS = 30_000_000


def fit(options: SimpleNamespace) -> None:
    titles = loading.read_titles(options)
    file, (kind, X, y, is_matrix), model, extra = _prepared(options)
    pairs, values = matrix_entries(X) if is_matrix else (X, y)
    extra |= loading.read_groups(file, options, pairs, kind == "recommender")
    if options.time and "time" not in extra:
        raise ValueError("Only an ensemble takes times; add --model ensemble.")
    path = file.path
    del file  # Its cells may fill much of the memory.
    pyarrow.default_memory_pool().release_unused()
    with _naming(path):
        if is_matrix and kind in ("density", "graph"):
            model.fit(X.fillna(0) if kind == "density" else X)
        else:
            (model.fit_events if kind.endswith("density") else model.fit)(pairs, values, **extra)
    if model.describe().lowest_liked is not None and len(pairs) < MOST_PREPARED_PAIRS:
        model.recommend([], user_column=roles.user_axis_or_first(list(pairs.columns)))
    model.save(options.output)
    if options.report:
        values = np.ones(len(pairs)) if values is None else values
        save_report(model, options.report, pairs, values, titles, options)
    show_summary(model, options)


def evaluate(options: SimpleNamespace) -> None:
    if options.output:
        check_ending(options.output)
    by = options.by or ("group" if options.groups else "time" if options.time else "random")
    file, (kind, X, y, is_matrix), model, extra = _prepared(options)
    pairs, values = matrix_entries(X) if is_matrix else (X, y)
    if by == "group" and not options.groups:
        raise ValueError("Name the column of groups with --groups.")
    if by == "time" and "time" not in extra:
        if (time := loading.read_times(file, options, _used(pairs, y))) is None:
            raise ValueError("Name the column of times with --time.")
        extra["time"] = time
    extra |= loading.read_groups(file, options, pairs, is_recommender=False)
    settings = {"by": by, "n_folds": options.folds, "n": options.top, "random_state": options.seed}
    if is_matrix and kind == "graph":  # Only the whole matrix shows its direction and its zeros.
        pairs, values = X, None
    with _naming(file.path):
        table = pac_core.evaluate(model, pairs, values, **settings, **extra)
    note(f"the {kind} was tested {SPLITS[by]}.")
    show_table(table.reset_index(), options)


def _prepared(options: SimpleNamespace) -> tuple[TableFile, TrainingData, Any, dict[str, Any]]:
    """The file, its data, the estimator, and what else its fit takes but for groups."""
    if options.matrix and (
        options.target or options.ids or options.groups or options.kind not in MATRIX_KINDS
    ):
        raise ValueError(
            "--matrix takes no --target, --ids or --groups, and a regressor, ensemble, "
            "recommender, density or graph. Leave columns out with --exclude."
        )
    named = [options.target, options.groups, options.time, *options.ids, *options.exclude]
    file = loading.open_file(options, named)
    data = read_training_data(file, options)
    model = _estimator(data.kind, options, file.implied)
    extra: dict[str, Any] = {}
    if options.attributes:
        if not has_fit_parameter(model, "attributes"):
            raise ValueError("--attributes needs a regressor, an ensemble or a classifier.")
        pairs = matrix_entries(data.X)[0] if data.is_matrix else data.X
        extra["attributes"] = read_attributes(options, file, pairs)
    takes_times = has_fit_parameter(model, "time") and not data.is_matrix
    if (
        takes_times
        and (time := loading.read_times(file, options, _used(data.X, data.y))) is not None
    ):
        note(f"column {time.name!r} gives the times; --exclude leaves it out.")
        extra["time"] = time
    return file, data, model, extra


def _used(X: pd.DataFrame, y: pd.Series | None) -> list[object]:
    return [*X.columns, *([] if y is None else [y.name])]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def rank(options: SimpleNamespace) -> None:
    if options.output:
        check_ending(options.output)
    file = loading.open_file(options, [options.target, *options.ids, *options.exclude])
    target = file.find(options.target)
    file.refuse_totals(target)
    names = chosen_columns(file, options, target, at_least=len(file.names))
    is_number = options.loss in ("absolute", "quadratic") or (
        options.loss is None
        and file.kind(target, 0.5) == "number"
        and is_quantity(file.numbers(target, blanks=True).dropna().to_numpy())
    )
    y = file.numbers(target) if is_number else file.ids([target])[target]
    ranking = pac_core.rank_features(
        file.features(names, compact=True),
        y,
        delta=options.delta,
        loss=options.loss,
        n_jobs=options.threads or -1,
    )
    if options.plot:
        from pac_core.plots.model import feature_ranking  # Matplotlib is slow to import.
        from pac_core.plots.style import save

        save(feature_ranking(ranking), options.plot)
    show_table(ranking.reset_index(), options)


def _estimator(kind: str, options: SimpleNamespace, implied: dict[str, Any]) -> Any:
    model = getattr(pac_core, MODELS[kind])(random_state=options.seed)
    given = {name: getattr(options, name) for name in ("loss", "certify", "scale")}
    given["beta"] = options.beta and _value(options.beta)
    if options.clusters:
        sizes = [
            None if size == "auto" else _value(size) for size in options.clusters.lower().split("x")
        ]
        given["n_clusters"] = sizes[0] if len(sizes) == 1 else tuple(sizes)
    parameters = {name: value for name, value in given.items() if value is not None}
    if kind == "graph":
        parameters |= {name: implied[name] for name in ("directed", "absent") if name in implied}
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
