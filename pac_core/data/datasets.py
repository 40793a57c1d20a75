"""From a data set's name to its splits."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.observations import Observations
from pac_core.core.scale import Scale
from pac_core.data import generated, public
from pac_core.data.catalog import GENERATED, MOVIELENS, RATINGS, SOURCES, published_as
from pac_core.data.fetch import verify
from pac_core.data.split import Split

TEST_FRACTION = 0.2


def built_in_split(name: str, folder: Path | None, number: int) -> Split:
    """Split `number`, counted from 1, of a public data set in `folder` or a generated one."""
    table = load(name, folder)
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"{name} is not a table of ratings or features.")
    if name != MOVIELENS:
        return random_split(table, number, numeric=name in RATINGS)
    assert folder is not None
    train, test = (
        public.movielens_ratings(folder / f"u{number}.{part}") for part in ("base", "test")
    )
    whole, levels = encode(pd.concat([train, test]), numeric=True)
    parts = map(whole.take, np.split(np.arange(len(whole)), [len(train)]))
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
    whole, levels = encode(table, numeric)
    return Split(*whole.split(TEST_FRACTION, seed), levels, tuple(map(str, table.columns[:-1])))


def encode(table: pd.DataFrame, numeric: bool) -> tuple[Observations, np.ndarray]:
    """Number each column's values in sorted order. A `numeric` target is put on a scale."""
    coded = [pd.factorize(column, sort=True, use_na_sentinel=False) for _, column in table.items()]
    outcomes: np.ndarray = coded[-1][0]
    levels = np.arange(len(coded[-1][1]), dtype=float)
    if numeric:
        targets = table.iloc[:, -1].to_numpy(float)
        scale = Scale.covering(targets)
        outcomes, levels = scale.positions(targets), scale.levels
    if len(levels) < 2:
        raise ValueError(f"The target {table.columns[-1]!r} has only one value.")
    codes = np.stack([codes for codes, _ in coded[:-1]], axis=1).astype(np.int32)
    shape = tuple(len(values) for _, values in coded[:-1])
    return Observations(codes, outcomes, shape, len(levels)), levels
