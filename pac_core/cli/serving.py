"""The commands that serve a saved model's users: recommend, similar and update."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from pac_core.cli import loading
from pac_core.cli.terminal import show_summary, show_table
from pac_core.core import roles
from pac_core.io.storage import load
from pac_core.io.table_file import InputError
from pac_core.io.values import as_text
from pac_core.models.recommender.serving import RecommenderMixin

NEW_USER = "(new user)"


def recommend(options: SimpleNamespace) -> None:
    model, users, column = _recommender(options), None, options.user_column
    titles = loading.read_titles(options)
    if options.file or options.likes:
        about = model.describe()
        column = about.axis(column) if column else roles.user_axis_or_first(about.columns)
        X, y, timing = (
            _new_rows(model, options) if options.file else (*_fan(model, options.likes, column), {})
        )
        model, users = model.fold_in(X, y, **timing), X.iloc[:, column].unique()
    if options.users:
        users = _typed(model, options.users)
    candidates = options.candidates and _candidates(model, options)
    table = model.recommend(
        users,
        options.top,
        user_column=column,
        candidates=candidates,
        reasons=options.reasons,
        by=options.by,
    )
    if options.reasons:
        reasons = table.because.explode().dropna()
        names = as_text(reasons.infer_objects())
        names = names.map(titles or {}).fillna(names).astype(object)
        table["because"] = names.groupby(level=0).agg("; ".join).reindex(table.index, fill_value="")
    _show_titled(table, titles, options)


def similar(options: SimpleNamespace) -> None:
    model = _recommender(options)
    items = _typed(model, options.items) if options.items else None
    table = model.similar_items(items, options.top, user_column=options.user_column)
    _show_titled(table, loading.read_titles(options), options)


def update(options: SimpleNamespace) -> None:
    model = _recommender(options)
    X, y, timing = _new_rows(model, options)
    model = model.fold_in(X, y, **timing)
    model.save(options.output)
    show_summary(model, options)


def _recommender(options: SimpleNamespace) -> Any:
    model = load(options.model)
    if not isinstance(model, RecommenderMixin):
        raise ValueError(f"{options.model} is a {type(model).__name__}, which does not recommend.")
    return model


def _typed(model: Any, ids: tuple[str, ...]) -> pd.Series:
    return loading.typed(pd.Series(ids), model.ids_[0].append(model.ids_[-1]))


def _new_rows(model: Any, options: SimpleNamespace) -> tuple[pd.DataFrame, Any, dict[str, Any]]:
    """FILE's ids, its ratings or counts, and the keyword for any times."""
    file, names = loading.open_for(model, options, target := options.target, options.time)
    timing = loading.timing(about := model.describe(), file, options, names)
    if about.is_recommender:
        target = target or loading.counts_column(file, names)
    elif target is None:
        times = [str(time.name) for time in timing.values()]
        if len(rest := file.other_columns(*names, *times, at_least=1)) != 1:
            raise InputError(f"{file.path}: name its column of ratings with --target.")
        target = rest[0]
    X = loading.model_table(model, file, names)
    return X, loading.read_targets(model, file, target), timing


def _fan(model: Any, likes: tuple[str, ...], axis: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A new user who picked these items, and gave each the highest rating."""
    about = model.describe()
    items = loading.typed(pd.Series(likes), about.ids[1 - axis])
    if len(unknown := items[~items.isin(about.ids[1 - axis])]):
        raise ValueError(f"The model knows no {about.names[1 - axis]} {unknown.iloc[0]!r}.")
    X = pd.DataFrame({about.columns[axis]: NEW_USER, about.columns[1 - axis]: items})
    highest = 1 if about.is_recommender else model.target_.levels[-1]
    return X[about.columns], np.full(len(X), highest)


def _candidates(model: Any, options: SimpleNamespace) -> pd.Series | pd.DataFrame:
    """Pairs if the file has both of the model's columns, and otherwise items."""
    about = model.describe()
    ids = about.ids[0].append(about.ids[-1]).unique()
    spellings = as_text(pd.Series(ids))
    file = loading.open_other(
        options.candidates,
        options,
        lambda top: not (spellings.isin(top).any() or top[0].isdigit()),
        spaces=not spellings.str.contains(" ").any(),
    )
    named = [file.find(name) for name in about.columns if isinstance(name, str) and file.has(name)]
    if file.has_header and len(named) == 2:
        return loading.model_table(model, file, named)
    if not file.has_header and len(file.names) == 2:
        pairs = [
            loading.spelt_as(own, file, name)
            for own, name in zip(about.ids, file.names, strict=True)
        ]
        if all(part.isin(own).any() for part, own in zip(pairs, about.ids, strict=True)):
            return pd.DataFrame(dict(zip(about.columns, pairs, strict=True)))
    return loading.spelt_as(ids, file, named[0] if file.has_header and named else file.names[0])


def _show_titled(
    table: pd.DataFrame, titles: dict[str, str] | None, options: SimpleNamespace
) -> None:
    if titles is not None:
        table.insert(3, "title", as_text(table.iloc[:, 2]).map(titles), allow_duplicates=True)
    show_table(table, options)
