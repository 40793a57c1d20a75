"""From a data set's name to its splits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.observations import Observations
from pac_core.core.scale import Scale
from pac_core.core.vocabulary import Vocabulary
from pac_core.data import generated, public
from pac_core.data.catalog import DESCRIBED, GENERATED, KINDS, MOVIELENS, SOURCES, published_as
from pac_core.data.fetch import verify
from pac_core.data.own import OwnData
from pac_core.data.rows import Rows
from pac_core.data.split import Split


def split_of(name: str, source: Path | None, number: int) -> Split:
    """`built_in_split`, or a split of the user's data set that is saved at `source`."""
    if name in KINDS:
        return built_in_split(name, source, number)
    assert source is not None
    own = OwnData.load(source)
    return split_rows(own.rows, number, numeric=own.kind != "table")


def whole(name: str, source: Path | None, number: int) -> Any:
    """What a trial gets: a `Labelled` or `Divided` for counts, graphs and matrices, else `Rows`."""
    if name not in KINDS:
        assert source is not None
        return OwnData.load(source).for_split(number)
    data = load(name, source)
    if not isinstance(data, pd.DataFrame):
        return data
    times = attributes = None
    if source and published_as(name) in (MOVIELENS, "ml-latest-small"):
        times = public.movielens_history(source).time.to_numpy()
    if KINDS[name] == DESCRIBED:
        attributes = (
            public.movielens_attributes(source) if source else generated.rating_attributes()
        )
    return Rows(data.rename(columns={"plays": "count"}), times=times, attributes=attributes)


def built_in_split(name: str, folder: Path | None, number: int) -> Split:
    """Split `number`, counted from 1, of a public data set in `folder` or a generated one."""
    table = load(name, folder)
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{name} is not a table of ratings or features.")
    if name != MOVIELENS:
        return random_split(table, number, numeric=KINDS[name] != "table")
    assert folder is not None
    train, test = (
        public.movielens_ratings(folder / f"u{number}.{part}") for part in ("base", "test")
    )
    both, levels = encode(pd.concat([train, test]), numeric=True)
    parts = map(both.take, np.split(np.arange(len(both)), [len(train)]))
    return Split(next(parts), next(parts), levels, tuple(train.columns[:-1]))


def load(name: str, folder: Path | None) -> Any:
    """A built-in data set, whole: a DataFrame with its target last, or a `public.Labelled`."""
    if name in GENERATED:
        return getattr(generated, GENERATED[name].function)(**GENERATED[name].arguments)
    assert folder is not None
    name = published_as(name)
    verify(folder, SOURCES[name])
    return public.READERS[name](folder)


def random_split(table: pd.DataFrame, seed: int, numeric: bool) -> Split:
    """A seeded 80/20 split of a table whose last column is the target."""
    return split_rows(Rows(table), seed, numeric)


def split_rows(rows: Rows, number: int, numeric: bool) -> Split:
    both, levels = encode(rows.table, numeric)
    train, test = rows.positions(number)
    groups = None if rows.groups is None else Vocabulary.learn(rows.groups[train])[0]
    columns = tuple(map(str, rows.table.columns[:-1]))
    return Split(both.take(train), both.take(test), levels, columns, groups)


def encode(table: pd.DataFrame, numeric: bool) -> tuple[Observations, np.ndarray]:
    """Number each column's values in sorted order. A `numeric` target is put on a scale."""
    coded = [Vocabulary.learn(column, sort=True) for _, column in table.items()]
    outcomes: np.ndarray = coded[-1][0]
    levels = np.arange(len(coded[-1][1]), dtype=float)
    if numeric:
        targets = table.iloc[:, -1].to_numpy(float)
        scale = Scale.covering(targets)
        outcomes, levels = scale.positions(targets), scale.levels
    if len(levels) < 2:
        raise ValueError(f"The target {table.columns[-1]!r} has only one value.")
    codes = np.stack([codes for codes, _ in coded[:-1]], axis=1)
    shape = tuple(len(values) for _, values in coded[:-1])
    return Observations(codes, outcomes, shape, len(levels)), levels
