"""Generated distributions small enough to list, so that any predictor's risk is known exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.arrays import Floats

STARS = np.arange(1, 6)


@dataclass(frozen=True)
class World:
    """`chances[i, j]` is the probability of the ids `ids.iloc[i]` with the rating `STARS[j]`."""

    ids: pd.DataFrame
    chances: Floats
    sample_size: int

    def sample(self, rng: np.random.Generator) -> tuple[pd.DataFrame, Floats]:
        draws = rng.choice(self.chances.size, self.sample_size, p=self.chances.ravel())
        return self.ids.iloc[draws // len(STARS)].reset_index(drop=True), STARS[draws % len(STARS)]

    def without_loops(self) -> "World":
        kept = (self.ids.iloc[:, 0] != self.ids.iloc[:, 1]).to_numpy()
        return World(
            self.ids[kept], self.chances[kept] / self.chances[kept].sum(), self.sample_size
        )


def _world(shape: tuple[int, ...], size: int, contrast: float, tail: float = 0.0) -> World:
    """Ratings around block means that are `contrast` apart; id r has weight r^-tail."""
    codes = np.indices(shape).reshape(len(shape), -1).T
    means = (
        3 + contrast * ((codes % 3).sum(axis=1) % 3 - 1) + contrast * (codes[:, 0] % 2 - 0.5) / 2
    )
    chances = np.exp(-(((STARS - means[:, None]) / (1.0 if contrast else np.inf)) ** 2))
    chances *= (np.prod((codes + 1.0) ** -tail, axis=1) / chances.sum(axis=1))[:, None]
    return World(pd.DataFrame(codes).add_prefix("id"), chances / chances.sum(), size)


WORLDS: dict[str, Callable[[], World]] = {
    "planted-blocks": lambda: _world((24, 24), 2000, 1.5),
    "pure-noise": lambda: _world((30, 30), 500, 0),
    "heavy-tailed-ids": lambda: _world((80, 80), 1500, 1.5, tail=1.2),
    "tiny-sample": lambda: _world((5, 5), 8, 1.5),
    "many-unseen": lambda: _world((150, 150), 120, 1.5),
    "three-way": lambda: _world((9, 9, 6), 1500, 1.5),
}
