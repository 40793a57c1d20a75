"""One train and test split of a data set, as the workflow's jobs pass it on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations, values_at
from pac_core.io.files import naming_damage


@dataclass(frozen=True)
class Split:
    """Both parts share their codes, so each column's domain is that of the whole data set.

    `levels` gives each outcome's numeric value; for classes it is 0, 1, 2 and so on.
    `groups` numbers the training rows that belong together, if the data have such a column.
    """

    train: Observations
    test: Observations
    levels: Floats
    columns: tuple[str, ...]
    groups: Integers | None = None

    def frame(self, part: Observations) -> tuple[Integers, Floats]:
        """`train` or `test` as an estimator's X and y."""
        return part.codes, values_at(self.levels, part.outcomes)

    def save(self, path: str | Path) -> None:
        np.savez(
            path,
            train_codes=self.train.codes,
            train_outcomes=self.train.outcomes,
            test_codes=self.test.codes,
            test_outcomes=self.test.outcomes,
            shape=self.train.shape,
            levels=self.levels,
            columns=self.columns,
            groups=np.arange(0) if self.groups is None else self.groups,
        )

    @classmethod
    def load(cls, path: str | Path) -> "Split":
        with naming_damage(path), np.load(path) as arrays:
            shape, levels = tuple(arrays["shape"].tolist()), arrays["levels"]
            train, test = (
                Observations(
                    arrays[f"{part}_codes"], arrays[f"{part}_outcomes"], shape, len(levels)
                )
                for part in ("train", "test")
            )
            groups = arrays["groups"] if arrays["groups"].size else None
            return cls(train, test, levels, tuple(arrays["columns"].tolist()), groups)
