"""From a data set's name to its splits."""

from pathlib import Path

import numpy as np
import pandas as pd

from pac_core.data import generated
from pac_core.data.catalog import GENERATED, MOVIELENS, SOURCES, published_as
from pac_core.data.fetch import verify
from pac_core.data.scale import Scale
from pac_core.data.split import Split
from pac_core.solvers.observations import Observations

TEST_FRACTION = 0.2
MOVIELENS_COLUMNS = ["user", "item", "rating"]


def built_in_split(name: str, folder: Path | None, number: int, numeric: bool) -> Split:
    """Split `number`, counted from 1, of a public data set in `folder` or a generated one."""
    if name in GENERATED:
        function, arguments = GENERATED[name].function, GENERATED[name].arguments
        return random_split(getattr(generated, function)(**arguments), number, numeric)
    assert folder is not None
    source = SOURCES[published_as(name)]
    verify(folder, source)
    if name == MOVIELENS:
        train, test = (_ratings(folder / f"u{number}.{part}") for part in ("base", "test"))
        whole, levels = encode(pd.concat([train, test]), numeric)
        parts = map(whole.take, np.split(np.arange(len(whole)), [len(train)]))
        return Split(next(parts), next(parts), levels, tuple(MOVIELENS_COLUMNS[:-1]))
    if published_as(name) == MOVIELENS:
        return random_split(_ratings(folder / "u.data"), number, numeric)
    table = pd.read_csv(folder / next(iter(source.files)), header=None, keep_default_na=False)
    label = table.pop(table.columns[source.label_column])
    table.columns = pd.RangeIndex(1, table.shape[1] + 1)
    return random_split(table.assign(label=label), number, numeric)


def random_split(table: pd.DataFrame, seed: int, numeric: bool) -> Split:
    """A seeded 80/20 split of a table whose last column is the target."""
    whole, levels = encode(table, numeric)
    return Split(*whole.split(TEST_FRACTION, seed), levels, tuple(map(str, table.columns[:-1])))


def encode(table: pd.DataFrame, numeric: bool) -> tuple[Observations, np.ndarray]:
    """Number each column's values in sorted order. A `numeric` target is put on a scale."""
    coded = [pd.factorize(column, sort=True, use_na_sentinel=False) for _, column in table.items()]
    outcomes, levels = coded[-1][0], np.arange(len(coded[-1][1]), dtype=float)
    if numeric:
        targets = table.iloc[:, -1].to_numpy(float)
        scale = Scale.covering(targets)
        outcomes, levels = scale.positions(targets), scale.levels
    if len(levels) < 2:
        raise ValueError(f"The target {table.columns[-1]!r} has only one value.")
    codes = np.stack([codes for codes, _ in coded[:-1]], axis=1).astype(np.int32)
    shape = tuple(len(values) for _, values in coded[:-1])
    return Observations(codes, outcomes, shape, len(levels)), levels


def _ratings(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", names=MOVIELENS_COLUMNS, usecols=[0, 1, 2])
