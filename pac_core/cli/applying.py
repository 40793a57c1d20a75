"""The commands that use a saved model: predict, score and recommend."""

import json
import math
from types import SimpleNamespace

import click
import pandas as pd

from pac_core.base.folding import FoldInMixin
from pac_core.base.mixins import NumberMixin
from pac_core.cli import loading
from pac_core.cli.terminal import show_table
from pac_core.io.storage import load
from pac_core.io.table_file import InputError
from pac_core.io.values import as_text
from pac_core.models.recommender.serving import RecommenderMixin

# A table with more columns than this is not repeated beside its predictions.
MOST_COLUMNS_SHOWN = 4


def predict(options: SimpleNamespace) -> None:
    model = load(options.model)
    file, names = loading.open_for(model, options)
    X = loading.model_table(model, file, names)
    shown = file.cells[names].apply(as_text)
    parts = [shown if len(names) <= MOST_COLUMNS_SHOWN else X.index.to_frame(name="row")]
    wants_interval = options.interval or options.coverage
    if wants_interval and not isinstance(model, NumberMixin):
        raise ValueError(f"A {type(model).__name__} predicts no numbers, so it has no intervals.")
    if model.describe().is_density:
        parts.append(pd.DataFrame({"log_probability": model.score_events(X)}, X.index))
    else:
        known = model.known(X).all(axis=1).to_numpy()
        parts.append(pd.DataFrame({"prediction": model.predict(X), "known": known}, X.index))
        if wants_interval:
            parts.append(model.predict_interval(X, options.coverage or 0.9))
        if options.distribution:
            parts.append(model.predict_distribution(X).rename(columns=_chance_of))
    taken = {name for part in parts[1:] for name in part}
    parts[0] = parts[0].rename(columns=lambda name: f"{name} (input)" if name in taken else name)
    show_table(pd.concat(parts, axis=1), options)


def _chance_of(value: object) -> str:
    return f"chance of {value:g}" if isinstance(value, float) else f"chance of {value}"


def score(options: SimpleNamespace) -> None:
    model = load(options.model)
    file, names = loading.open_for(model, options, options.target)
    X = loading.model_table(model, file, names)
    y = loading.read_targets(model, file, options.target)
    if (about := model.describe()).is_density:
        file.refuse(y < 0, str(y.name), "is a negative count")
        if not y.any():
            raise InputError(f"{file.path}: every count is zero.")
    groups = file.ids([options.groups]).iloc[:, 0] if options.groups else None
    check = model.check(X, y, groups=groups, delta=options.delta)
    if options.as_json:
        bound = check.bound if math.isfinite(check.bound) else None
        result = {"loss": about.loss, "mean": check.loss, "rows": len(X), "bound": bound}
        result |= {"unknown_share": check.unknown_share, "breached": check.breached}
        click.echo(json.dumps(result))
    else:
        click.echo(f"Mean {about.loss} loss on {len(X):,} rows: {check.loss:.4g}\n{check.verdict}")


def recommend(options: SimpleNamespace) -> None:
    model = load(options.model)
    if not isinstance(model, RecommenderMixin):
        raise ValueError(f"{options.model} is a {type(model).__name__}, which does not recommend.")
    users, titles = None, loading.read_titles(options)
    if options.file:
        if not isinstance(model, FoldInMixin):
            raise ValueError("A density takes no --new-ratings; add them to the data and refit.")
        if options.user_column and model.describe().axis(options.user_column) == 1:
            raise ValueError("New users can join only the first column; refit with theirs first.")
        file, names = loading.open_for(model, options)
        if len(rest := file.other_columns(*names, at_least=1)) != 1:
            raise InputError(f"{file.path}: it needs the model's id columns and one of ratings.")
        X = loading.model_table(model, file, names)
        file.refuse(model.known(X).iloc[:, 0], names[0], "is not a new user; refit to update them")
        model = model.fold_in(X, loading.read_targets(model, file, rest[0]))
        users = X.iloc[:, 0].unique()
    if options.users:
        users = loading.typed(pd.Series(options.users), model.ids_[0].append(model.ids_[-1]))
    user_column = 0 if options.file else options.user_column
    table = model.recommend(users, options.top, user_column=user_column)
    if titles is not None:
        table.insert(3, "title", as_text(table.iloc[:, 2]).map(titles), allow_duplicates=True)
    show_table(table, options)
