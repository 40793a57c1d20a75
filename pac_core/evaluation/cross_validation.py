"""`evaluate`: folds, fits and measures put together."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from pac_core.base.density import Density
from pac_core.core import holdout, inputs, repeats, roles
from pac_core.core.arrays import Integers
from pac_core.core.columns import read_times
from pac_core.core.events import Events
from pac_core.core.grouping import row_keys, tallied
from pac_core.core.vocabulary import UnknownIdWarning, Vocabulary
from pac_core.evaluation import folds, listing, measures
from pac_core.evaluation.folds import Folds, Rows
from pac_core.models.graph.estimator import GraphClustering
from pac_core.models.recommender.estimator import CoClusterRecommender
from pac_core.models.recommender.lists import HIDDEN_SHARE
from pac_core.models.recommender.pairs import first_users
from pac_core.runtime.progress import tracked

SPLITS = ("random", "group", "time")


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    by: str | None = None,
    groups: Any = None,
    time: Any = None,
    n_folds: int = 5,
    n: int = 10,
    random_state: Any = 0,
    **fit_options: Any,
) -> pd.DataFrame:
    """Cross-validate one of pac_core's predictors, densities or recommenders.

    Parameters
    ----------
    model : estimator
        A copy of it is fitted for each fold.
    X : table of shape (n_rows, n_columns), matrix or networkx graph
        A row for each observation, event, pick or edge. A matrix's entries or a graph's edges are
        split at random. For `CoClusterDensity`, four or more columns of numbers are a matrix.
    y : array-like of shape (n_rows,), default=None
        The targets, or any counts or weights.
    by : "random", "group", "time" or None, default=None
        "random" keeps a row with its copies, and a pair with its repeats. "time" tests each period
        of the later half after training on all before it. None is "group" with `groups`, else
        "time" with `time`, and else "random".
    groups : array-like of shape (n_rows,), default=None
        Rows with the same value stay together.
    time : array-like of shape (n_rows,), default=None
        Numbers or dates. A model that takes times is given them under any split.
    n_folds : int, default=5
        The number of fits. A split by time has fewer if there are too few distinct times.
    n : int, default=10
        The length of the lists that are measured.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the folds.
    **fit_options : object
        Passed whole to each `fit`, such as `attributes`.

    Returns
    -------
    DataFrame
        A row for each measure. `model` is its mean over the folds and `spread` their standard
        deviation, `trivial` is the mean for the `trivial_answer`, and `better` says which way is.

    Examples
    --------
    >>> from pac_core import CoClusterClassifier
    >>> X = [(a, b) for a in range(10) for b in range(20)]
    >>> table = evaluate(CoClusterClassifier(), X, [b < 5 for _, b in X])
    >>> table.loc["error rate", ["model", "trivial"]].tolist()
    [0.0, 0.25]
    """
    by = by or ("group" if groups is not None else "random" if time is None else "time")
    inputs.check_choice("by", by, SPLITS)
    if inputs.check_count("n_folds", n_folds) < 2:
        raise ValueError("n_folds must be 2 or more.")
    if not hasattr(model, "check"):
        raise ValueError(f"A {type(model).__name__} is none of pac_core's models that predict.")
    if y is None and (listed := listing.as_rows(model, X)):
        if groups is not None or time is not None:
            raise ValueError("groups and time need a table, with a row for each entry or edge.")
        model, X, y = listed
    table, seed = inputs.as_table(X), inputs.seed_from(random_state)
    data = Rows(
        table,
        None if y is None else inputs.as_targets(y, len(table)),
        None if groups is None else holdout.group_numbers(groups, len(table)),
        None if time is None else read_times(time, len(table))[0],
    )
    parts, rows = _folds(model, data, by, n_folds, seed), list[measures.Measure]()
    with warnings.catch_warnings(action="ignore", category=UnknownIdWarning):
        for _, (train, test) in zip(tracked(range(n_folds), "Folds"), parts, strict=False):
            fitted = _fitted(model, train, fit_options)
            rows += _measures(fitted, train, test, by, inputs.check_count("n", n), seed)
    if not rows:
        raise ValueError("No fold has anything new to test on.")
    each = pd.DataFrame(rows).groupby("measure", sort=False)
    return each.agg(
        model=("model", "mean"),
        spread=("model", "std"),
        trivial=("trivial", "mean"),
        trivial_answer=("trivial_answer", "first"),
        better=("better", "first"),
    )


def _folds(model: Any, data: Rows, by: str, n_folds: int, seed: int) -> Folds:
    if by == "time":
        if data.time is None or np.isnan(data.time).any():
            raise ValueError("A split by time needs times, for every row.")
        return folds.by_time(data, data.time, n_folds)
    if by == "group":
        if data.groups is None:
            raise ValueError("A split by group needs groups.")
        return folds.by_unit(data, data.groups, n_folds, seed)
    if isinstance(model, GraphClustering):
        ends = Vocabulary.learn(pd.concat([column for _, column in data.X.items()]))[0]
        pairs = np.sort(ends.reshape(-1, len(data.X)).T, axis=1)
        return folds.by_unit(data, row_keys(pairs), n_folds, seed)
    codes = np.stack([Vocabulary.learn(column)[0] for _, column in data.X.items()], axis=1)
    units: Integers = np.arange(len(codes))
    if isinstance(model, CoClusterRecommender):
        units = _picks_with_copies(codes, roles.user_axis_or_first(list(data.X.columns)))
    elif isinstance(model, Density) and data.y is not None:
        events = Events(codes, data.y.astype(float), tuple(codes.max(axis=0) + 1))
        if events.are_counts:
            counts = data.y.astype(np.int64) // repeats.common_factor(events)
            return folds.by_event(data, counts, n_folds, seed)
    elif data.y is not None and (copies := repeats.find_copies(codes, data.y)):
        units = row_keys(codes[:, copies.columns])
    return folds.by_unit(data, units, n_folds, seed)


def _picks_with_copies(codes: Integers, axis: int) -> Integers:
    """A pick is one with its repeats, and with the same pick of a user's copy."""
    users, items = codes[:, axis], codes[:, 1 - axis]
    history = tallied(users, items, np.ones(len(codes)), (users.max() + 1, items.max() + 1))
    return row_keys(np.stack([first_users(history)[users], items], axis=1))


def _fitted(model: Any, train: Rows, options: dict[str, Any]) -> Any:
    model = clone(model)
    has_links = isinstance(model, GraphClustering) and (train.y is None or model.absent == "zero")
    if train.groups is not None and not (has_links or isinstance(model, CoClusterRecommender)):
        options = options | {"groups": train.groups}
    fit = model.fit_events if isinstance(model, Density) else model.fit
    return fit(train.X, train.y, **options, **_timing(model, train))


def _timing(model: Any, rows: Rows) -> dict[str, Any]:
    return {"time": rows.time} if rows.time is not None and has_fit_parameter(model, "time") else {}


def _measures(
    model: Any, train: Rows, test: Rows, by: str, n: int, seed: int
) -> Iterator[measures.Measure]:
    about = model.describe()
    axis = roles.user_axis_or_first(about.columns)
    if about.is_density:
        yield from measures.of_events(model, train, test)
    elif about.is_recommender:
        train, test = (part if part.y is None else part[part.y > 0] for part in (train, test))
        known = train.X
        if by == "group":  # A new user's list rests on some of their own picks.
            pairs = pd.MultiIndex.from_frame(test.X).factorize()[0]
            is_shown = np.random.default_rng(seed).random(len(test.X))[pairs] >= HIDDEN_SHARE
            is_shown &= ~test.X.iloc[:, axis].isin(known.iloc[:, axis]).to_numpy()
            if is_shown.any():
                shown, test = test[is_shown], test[~is_shown]
                model, known = model.fold_in(shown.X, shown.y), pd.concat([known, shown.X])
        yield from measures.of_lists(model, known, test.X, axis, n)
    elif about.classes is not None:
        yield from measures.of_classes(model, train, test)
    elif about.is_graph and about.unlisted_are_zero:
        yield from measures.of_links(
            model, train, test if test.y is None else test[test.y != 0], seed
        )
    else:
        yield from measures.of_numbers(model, train, test, _timing(model, test))
        if about.lowest_liked is not None:
            liked = test.X[np.asarray(test.y) >= about.lowest_liked]
            yield from measures.of_lists(model, train.X, liked, axis, n, " of liked items")
