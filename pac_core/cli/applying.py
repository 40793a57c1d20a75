"""The commands that use a saved model: predict and score."""

import json
import math
from types import SimpleNamespace

import click
import pandas as pd

from pac_core.base.mixins import NumberMixin
from pac_core.bounds.drift import Check
from pac_core.cli import loading
from pac_core.cli.terminal import show_table
from pac_core.core import roles
from pac_core.core.vocabulary import UNKNOWN, encode_table
from pac_core.io.storage import load
from pac_core.io.values import as_text

# A table with more columns than this is not repeated beside its predictions.
MOST_COLUMNS_SHOWN = 4


def predict(options: SimpleNamespace) -> None:
    model = load(options.model)
    about = model.describe()
    if about.is_recommender:
        raise ValueError("A recommender has no target; score pairs with recommend --candidates.")
    file, names = loading.open_for(model, options, options.time)
    X = loading.model_table(model, file, names, coded=about.structure == "clusters")
    is_narrow = len(names) <= MOST_COLUMNS_SHOWN
    parts = [file.cells[names].apply(as_text) if is_narrow else X.index.to_frame(name="row")]
    wants_interval = options.interval or options.coverage
    if wants_interval and not isinstance(model, NumberMixin):
        raise ValueError(f"A {type(model).__name__} predicts no numbers, so it has no intervals.")
    timing = loading.timing(about, file, options, names)
    if about.is_density:
        parts.append(pd.DataFrame({"log_probability": model.score_events(X)}, X.index))
    else:
        known = model.known(X).all(axis=1).to_numpy()
        parts.append(
            pd.DataFrame({"prediction": model.predict(X, **timing), "known": known}, X.index)
        )
        if wants_interval:
            parts.append(model.predict_interval(X, options.coverage or 0.9, **timing))
        if options.distribution:
            parts.append(model.predict_distribution(X, **timing).rename(columns=_chance_of))
    taken = {name for part in parts[1:] for name in part}
    parts[0] = parts[0].rename(columns=lambda name: f"{name} (input)" if name in taken else name)
    show_table(pd.concat(parts, axis=1), options)


def _chance_of(value: object) -> str:
    return f"chance of {value:g}" if isinstance(value, float) else f"chance of {value}"


def score(options: SimpleNamespace) -> None:
    model = load(options.model)
    file, names = loading.open_for(model, options, options.target, options.time)
    X = loading.model_table(model, file, names)
    about = model.describe()
    target = options.target or (
        loading.counts_column(file, names) if about.is_recommender else None
    )
    y = loading.read_targets(model, file, target)
    if (
        about.is_recommender
        and X.iloc[:, axis := roles.user_axis_or_first(about.columns)].isin(about.ids[axis]).any()
    ):
        # The certificate is about users whom the model has never seen.
        unknown = float((encode_table(about.ids, X) == UNKNOWN).any(axis=1).mean())
        check = Check(1 - model.score(X, y), math.inf, unknown, False)
    else:
        timing = loading.timing(about, file, options, [*names, y.name])
        check = model.check(
            X,
            y,
            delta=options.delta,
            **timing,
            **loading.read_groups(file, options, X, about.is_recommender),
        )
    if options.as_json:
        bound = check.bound if math.isfinite(check.bound) else None
        result = {"loss": about.loss, "mean": check.loss, "rows": len(X), "bound": bound}
        result |= {"unknown_share": check.unknown_share, "breached": check.breached}
        click.echo(json.dumps(result))
    else:
        click.echo(f"Mean {about.loss} loss on {len(X):,} rows: {check.loss:.4g}\n{check.verdict}")
