"""The commands that learn from a file: fit and rank."""

import json
from types import SimpleNamespace
from typing import Any

import numpy as np

import pac_core
from pac_core.cli import loading
from pac_core.cli.describing import save_report
from pac_core.cli.kinds import MODELS
from pac_core.cli.terminal import show_summary, show_table
from pac_core.cli.training_data import chosen_columns, read_attributes, read_training_data
from pac_core.core.inputs import matrix_entries
from pac_core.core.targets import is_quantity
from pac_core.io.table_file import InputError
from pac_core.io.writing import check_ending


def fit(options: SimpleNamespace) -> None:
    if options.matrix and (
        options.target
        or options.ids
        or options.groups
        or options.kind not in (None, "regressor", "ensemble", "density", "graph")
    ):
        raise ValueError(
            "--matrix takes no --target, --ids or --groups, and a regressor, ensemble, density or "
            "graph. Leave columns out with --exclude."
        )
    titles = loading.read_titles(options)
    named = [options.target, options.groups, *options.ids, *options.exclude]
    file = loading.open_file(options, named)
    kind, X, y, is_matrix = read_training_data(file, options)
    model = _estimator(kind, options, file.implied)
    pairs, values = matrix_entries(X) if is_matrix else (X, y)

    attributes = read_attributes(options, file, pairs)
    if attributes and kind not in ("regressor", "classifier"):
        raise ValueError("--attributes needs a regressor or a classifier.")
    extra: dict[str, Any] = {"attributes": attributes} if attributes else {}
    if options.groups:
        extra["groups"] = file.ids([options.groups]).iloc[:, 0]
    try:
        if is_matrix and kind in ("density", "graph"):
            model.fit(X.fillna(0) if kind == "density" else X)
        else:
            (model.fit_events if kind.endswith("density") else model.fit)(pairs, values, **extra)
    except ValueError as error:
        raise InputError(f"{file.path}: {error}") from None
    model.save(options.output)
    if options.report:
        values = np.ones(len(pairs)) if values is None else values
        save_report(model, options.report, pairs, values, titles, options)
    show_summary(model, options)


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
        file.features(names), y, delta=options.delta, loss=options.loss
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
