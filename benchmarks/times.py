"""The ensemble beside myFM, with times, attributes and continuous targets; and adding new rows."""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pac_core import CoClusterEnsemble, CoClusterRegressor
from pac_core.data import public
from pac_core.data.datasets import load
from pac_core.experiments.timing import timed

IDS = ["user", "item"]
SWEEPS = 200
HOUR, DAY = 3600, 86400

# A user's session ends after so many seconds without a rating.
PAUSES = (60, HOUR)

# From test rows to their predictive medians and means.
Predictor = Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]]


def times(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    splits = [_movielens(data, number) for number in range(1, 2 if quick else 6)]
    whole = pd.concat(splits[0], ignore_index=True)
    latest = whole.groupby("user").time.rank(method="first", pct=True) > 0.8
    for name, parts in [("at random", splits), ("each user's latest", [_split(whole, latest)])]:
        for timely in False, True:
            methods = {"ensemble": _ours, "myFM": _ordered_fm}
            for method, fit in methods.items():
                row = {"test rows": name, "times": "yes" if timely else "no", "method": method}
                yield row | _measured(partial(fit, timely=timely), parts)


def attributes(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """A fifth of the users, or of the films, keep only their first few training ratings."""
    tables = public.movielens_attributes(data / "ml-100k")
    for column in IDS:
        for kept in 0, 3:
            parts = []
            for number in range(3, 4 if quick else 6):
                train, test = _movielens(data, number)
                train = train.sample(frac=1, random_state=number)
                is_kept = (train[column] % 5 != number % 5) | (
                    train.groupby(column).cumcount() < kept
                )
                parts.append((train[is_kept], test[test[column] % 5 == number % 5]))
            without, given = (
                _measured(partial(_ours, attributes=own), parts) for own in (None, tables)
            )
            yield {"id": column, "ratings": kept} | {
                f"{measure} {how}": found[measure]
                for measure in ("MAE", "RMSE")
                for how, found in [("without", without), ("with", given)]
            }


def continuous(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for name in "yeast", "planetlab", "seattle":
        path = data / name
        matrix = load(name, path).matrix if name == "yeast" else np.loadtxt(min(path.glob("*_1")))
        if np.array_equal(matrix, matrix.T):  # Or a test entry's twin would be trained on.
            matrix[np.tril_indices(len(matrix))] = np.nan
        rows, columns = np.nonzero(~np.isnan(matrix))
        table = pd.DataFrame({"user": rows, "item": columns, "rating": matrix[rows, columns]})
        draws = (
            np.random.default_rng(seed).random(len(table)) for seed in range(2, 3 if quick else 5)
        )
        parts = [_split(table, draw < 0.2) for draw in draws]
        ranks = {f"myFM, rank {rank}": partial(_gaussian_fm, rank=rank) for rank in (8, 16)}
        for method, fit in ({"ensemble": partial(_ours, certify="none")} | ranks).items():
            yield {"data": name, "method": method} | _measured(fit, parts)


def new_rows(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """A tenth of the training rows arrive after the fit."""
    for kind in CoClusterEnsemble, CoClusterRegressor:
        rows = []
        for number in range(3, 4 if quick else 6):
            train, test = _movielens(data, number)
            refit, seconds = timed(partial(kind().fit, train[IDS], train.rating))
            for name, is_new in {
                "at random": np.random.default_rng(number).random(len(train)) < 0.1,
                "the latest": train.time > train.time.quantile(0.9),
                "new users": train.user % 10 == number,
                "new films": train.item % 10 == number,
            }.items():
                old, new = _split(train, is_new)
                before = kind().fit(old[IDS], old.rating)
                after, taken = timed(partial(before.fold_in, new[IDS], new.rating))
                models = {"MAE before": before, "after": after, "refitted": refit}
                errors = {
                    key: own.expected_loss(test[IDS], test.rating) for key, own in models.items()
                }
                rows.append({"new rows": name, **errors, "share of the time": taken / seconds})
        means = pd.DataFrame(rows).groupby("new rows", sort=False, as_index=False).mean()
        yield from ({"model": kind.__name__, **dict(row)} for _, row in means.iterrows())


def _movielens(data: Path, number: int) -> tuple[pd.DataFrame, ...]:
    paths = (data / f"ml-100k/u{number}.{part}" for part in ("base", "test"))
    return tuple(pd.read_csv(path, sep="\t", names=[*IDS, "rating", "time"]) for path in paths)


def _split(table: pd.DataFrame, is_second: Any) -> tuple[pd.DataFrame, ...]:
    return table[~is_second], table[is_second]


def _measured(fit: Callable[[pd.DataFrame], Predictor], splits: list[Any]) -> dict[str, float]:
    rows = []
    for train, test in splits:
        predict, seconds = timed(partial(fit, train))
        median, mean = (found - test.rating.to_numpy() for found in predict(test))
        rows.append([np.abs(median).mean(), np.square(mean).mean() ** 0.5, seconds])
    return dict(zip(["MAE", "RMSE", "seconds"], np.mean(rows, axis=0), strict=True))


def _ours(
    train: pd.DataFrame, timely: bool = False, attributes: Any = None, **settings: Any
) -> Predictor:
    model = CoClusterEnsemble(**settings)
    model.fit(train[IDS], train.rating, attributes, time=train.time if timely else None)

    def predict(test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        time = test.time if timely else None
        probabilities = model.predict_distribution(test[IDS], time=time)
        return model.predict(
            test[IDS], time=time
        ), probabilities.to_numpy() @ probabilities.columns.to_numpy()

    return predict


def _indicators(known: pd.Series, values: pd.Series) -> sparse.csr_matrix:
    """A column for each known value."""
    distinct = pd.Index(known.unique())
    table = sparse.eye(len(distinct) + 1, len(distinct), format="csr")
    return table[distinct.get_indexer(values)]


def _ordered_fm(train: pd.DataFrame, timely: bool) -> Predictor:
    """Ordered probit with who rated what on both sides, and with times the day and the sessions."""
    import myfm

    ones = [_indicators(train[column], train[column]) for column in IDS]
    features, shapes = [], []
    for pairs in ones[0].T @ ones[1], ones[1].T @ ones[0]:
        scaled = sparse.diags(np.asarray(pairs.sum(axis=1)).ravel() ** -0.5) @ pairs
        rows = sparse.hstack([sparse.eye(pairs.shape[0]), scaled])
        features.append(sparse.vstack([rows, np.zeros(rows.shape[1])], format="csr"))
        shapes += pairs.shape

    history = train.sort_values("time")
    gaps = history.groupby("user").time.diff().fillna(np.inf)
    sessions = {
        str(pause): 1000 * history.user + (gaps > pause).groupby(history.user).cumsum()
        for pause in PAUSES
    }
    history = history[["user", "time"]].assign(nearest=history.time, **sessions)

    def moments(table: pd.DataFrame) -> list[pd.Series]:
        asked = table.assign(row=np.arange(len(table))).sort_values("time")
        near = pd.merge_asof(asked, history, on="time", by="user", direction="nearest")
        near = near.sort_values("row")
        gap = (near.time - near.nearest).abs()
        return [near.time // DAY, *(near[str(pause)].where(gap <= pause, -1) for pause in PAUSES)]

    known = moments(train) if timely else []

    def design(table: pd.DataFrame) -> dict[str, Any]:
        blocks = [
            myfm.RelationBlock(
                pd.Index(train[c].unique()).get_indexer(table[c]) % own.shape[0], own
            )
            for c, own in zip(IDS, features, strict=True)
        ]
        when = (
            sparse.hstack(list(map(_indicators, known, moments(table))), "csr") if timely else None
        )
        return {"X": when, "X_rel": blocks}

    model, levels = myfm.MyFMOrderedProbit(10, random_seed=0), np.unique(train.rating)
    outcomes, shapes = levels.searchsorted(train.rating), [*(k.nunique() for k in known), *shapes]
    with contextlib.redirect_stderr(io.StringIO()):
        model.fit(**design(train), y=outcomes, n_iter=SWEEPS, group_shapes=shapes)

    def predict(test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        probabilities = model.predict_proba(**design(test))
        return levels[(probabilities.cumsum(axis=1) < 0.5).sum(axis=1)], probabilities @ levels

    return predict


def _gaussian_fm(train: pd.DataFrame, rank: int) -> Predictor:
    import myfm

    def design(table: pd.DataFrame) -> sparse.csr_matrix:
        return sparse.hstack([_indicators(train[column], table[column]) for column in IDS], "csr")

    y, model = train.rating.to_numpy(), myfm.MyFMRegressor(rank, random_seed=0)
    with contextlib.redirect_stderr(io.StringIO()):
        shapes = train[IDS].nunique().tolist()
        model.fit(design(train), (y - y.mean()) / y.std(), n_iter=SWEEPS, group_shapes=shapes)
    return lambda test: (y.mean() + y.std() * model.predict(design(test)),) * 2
