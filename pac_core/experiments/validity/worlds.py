"""Generated distributions small enough to list, so that any predictor's risk is known exactly."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pac_core.core.arrays import Floats

STARS = np.arange(1.0, 6)
EXTREMES = STARS[[0, -1]]

# Rows of ids and their targets. The index says which independent draw each row came from.
Rows = tuple[pd.DataFrame, Floats]

# What happens to independent draws on their way into a file.
Export = Callable[[pd.DataFrame, Floats, np.random.Generator], Rows]


@dataclass(frozen=True)
class World:
    """`probabilities[i, j]` is that of the ids `ids.iloc[i]` with the target `values[j]`."""

    ids: pd.DataFrame
    probabilities: Floats
    sample_size: int
    values: Floats = field(default_factory=STARS.copy)
    export: Export | None = None

    def sample(self, rng: np.random.Generator) -> Rows:
        draws = rng.choice(self.probabilities.size, self.sample_size, p=self.probabilities.ravel())
        rows, columns = np.divmod(draws, len(self.values))
        X, y = self.ids.iloc[rows].reset_index(drop=True), self.values[columns]
        return (X, y) if self.export is None else self.export(X, y, rng)

    def mean(self, losses: Floats) -> float:
        """The expectation of `losses`, which broadcast against `probabilities`."""
        return float((self.probabilities * losses).sum())

    def exported(self, export: Export) -> "World":
        return replace(self, export=export)

    def recoded(self, recode: Callable[[pd.DataFrame], pd.DataFrame]) -> "World":
        """The same world, with its ids seen only through `recode`."""
        if (export := self.export) is None:
            return replace(self, ids=recode(self.ids))

        def recoding(X: pd.DataFrame, y: Floats, rng: np.random.Generator) -> Rows:
            X, y = export(X.astype(int), y, rng)
            return recode(X), y

        return replace(self, ids=recode(self.ids), export=recoding)

    def without_loops(self) -> "World":
        kept = (self.ids.iloc[:, 0] != self.ids.iloc[:, 1]).to_numpy()
        probabilities = self.probabilities[kept]
        return replace(self, ids=self.ids[kept], probabilities=probabilities / probabilities.sum())


def blocks(shape: tuple[int, ...], size: int, contrast: float, tail: float = 0.0) -> World:
    """Ratings around block means that are `contrast` apart; id r has weight r^-tail."""
    ids = _all_ids(shape)
    codes = ids.to_numpy()
    means = (
        3 + contrast * ((codes % 3).sum(axis=1) % 3 - 1) + contrast * (codes[:, 0] % 2 - 0.5) / 2
    )
    probabilities = np.exp(-(((STARS - means[:, None]) / (1.0 if contrast else np.inf)) ** 2))
    probabilities *= (np.prod((codes + 1.0) ** -tail, axis=1) / probabilities.sum(axis=1))[:, None]
    return World(ids, probabilities / probabilities.sum(), size)


def noise(shape: tuple[int, ...], size: int, values: ArrayLike, weights: ArrayLike = 1) -> World:
    """Targets that have nothing to do with the ids."""
    ids, values = _all_ids(shape), np.asarray(values, float)
    probabilities = np.ones((len(ids), len(values))) * np.asarray(weights)
    return World(ids, probabilities / probabilities.sum(), size, values)


def bell(size: int, transform: Callable[[Floats], Floats]) -> World:
    """Targets that are a `transform` of a standard normal variable, on a fine grid."""
    normal = np.linspace(-9, 9, 1801)
    return noise((4, 4), size, transform(normal), np.exp(-(normal**2) / 2))


def two_tastes(n_users: int, size: int, tail: float) -> World:
    """Even users give 1 star and odd users 5; user r has weight r^-tail."""
    ids = _all_ids((n_users, 2))
    users = ids.id0.to_numpy()
    probabilities = np.eye(2)[users % 2] * (users[:, None] + 1.0) ** -tail
    return World(ids, probabilities / probabilities.sum(), size, EXTREMES)


def communities(n_nodes: int, within: float) -> World:
    """Each pair of nodes once, with the chance `within` of a link if both are odd or both even."""
    ids = _all_ids((n_nodes, n_nodes)).query("id0 < id1")
    linked = within * ((ids.id0 - ids.id1) % 2 == 0).to_numpy()
    return World(ids, np.stack([1 - linked, linked], axis=1) / len(ids), len(ids), np.arange(2.0))


def documents(n_documents: int, n_words: int, length: int, size: int) -> World:
    """The ids are a document's counts of each word. Some documents dwell on rare words."""
    rng, usual = np.random.default_rng(0), 1 / np.arange(1, n_words + 1)
    counts = rng.multinomial(length, rng.dirichlet(usual, n_documents))
    return World(pd.DataFrame(counts), np.full((n_documents, 1), 1 / n_documents), size, STARS[:1])


def with_regulars(world: World) -> World:
    """A tenth of the draws go to the first two rows of ids, each with a target of its own."""
    probabilities = 0.9 * world.probabilities
    probabilities[[0, 1], [0, -1]] += 0.05
    return replace(world, probabilities=probabilities)


def with_genres(world: World) -> World:
    """The export is joined with a table that gives each item from one to three genres."""
    n_genres = 1 + world.ids.id1.to_numpy() % 3
    rows = np.repeat(np.arange(len(n_genres)), n_genres)
    ids = world.ids.iloc[rows]
    ids = ids.assign(genre=ids.groupby(level=0).cumcount().to_numpy())

    def joined(X: pd.DataFrame, y: Floats, rng: np.random.Generator) -> Rows:
        X, y = _repeat(X, y, 1 + X.id1.to_numpy() % 3)
        return X.assign(genre=X.groupby(level=0).cumcount().to_numpy()), y

    probabilities = (world.probabilities / n_genres[:, None])[rows]
    return replace(world, ids=ids, probabilities=probabilities, export=joined)


def repeated(times: int) -> Export:
    return lambda X, y, rng: _repeat(X, y, times)


def overlapping(share: float) -> Export:
    return lambda X, y, rng: _repeat(X, y, 1 + (rng.random(len(y)) < share))


def in_bursts(mean: float) -> Export:
    return lambda X, y, rng: _repeat(X, y, rng.geometric(1 / mean, len(y)))


def in_visits(length: int, n_items: int) -> Export:
    """Each draw becomes a visit, in which its user gives random items the same rating."""

    def export(X: pd.DataFrame, y: Floats, rng: np.random.Generator) -> Rows:
        X, y = _repeat(X, y, length)
        return X.assign(id1=rng.integers(n_items, size=len(y))), y

    return export


def mirrored(share: float, error: float = 0.0) -> Export:
    """A `share` of the edges is listed the other way too, measured again with this `error`."""

    def export(X: pd.DataFrame, y: Floats, rng: np.random.Generator) -> Rows:
        again = rng.random(len(y)) < share
        mirrors = X[again].iloc[:, ::-1].set_axis(X.columns, axis=1)
        weights = rng.normal(y[again], error).clip(*EXTREMES)
        return pd.concat([X, mirrors]), np.append(y, weights)

    return export


def _repeat(X: pd.DataFrame, y: Floats, times: int | np.ndarray) -> Rows:
    rows = np.repeat(np.arange(len(y)), times)
    return X.iloc[rows], y[rows]


def _all_ids(shape: tuple[int, ...]) -> pd.DataFrame:
    return pd.DataFrame(np.indices(shape).reshape(len(shape), -1).T).add_prefix("id")
