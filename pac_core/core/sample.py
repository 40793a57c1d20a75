"""A training sample as a fit sees it: coded, and divided into rows to fit and rows to score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core import holdout
from pac_core.core.arrays import Integers
from pac_core.core.holdout import RowSplit
from pac_core.core.vocabulary import UNKNOWN, Vocabulary

# A learned prior is updated on the rows set aside, so they are not lost to the fit.
LEARNED_PRIOR_SHARE = 0.2


@dataclass(frozen=True)
class Sample:
    """`codes` number each column's `ids`, and `fitted` lists the codes in the fitting rows.

    A fit numbers the ids by their places in `fitted`, which no held-out row affects.
    """

    y: np.ndarray
    codes: Integers
    ids: list[pd.Index]
    fitted: list[Integers]
    split: RowSplit
    certify: str
    seed: int
    table: pd.DataFrame = field(default_factory=pd.DataFrame)

    @staticmethod
    def of(
        table: pd.DataFrame,
        y: np.ndarray,
        groups: Any,
        certify: str,
        fraction: float | None,
        seed: int,
    ) -> "Sample":
        columns, ids = zip(*(Vocabulary.learn(part) for _, part in table.items()), strict=True)
        codes, split = np.stack(columns, axis=1), RowSplit(slice(None))
        if certify == "learned_prior" and fraction is None:
            fraction = LEARNED_PRIOR_SHARE
        if certify == "none":
            split = holdout.without_copies(split, codes, y)
        elif groups is not None:
            numbers = holdout.group_numbers(groups, len(y))
            split = holdout.split_groups(numbers, fraction, seed, "groups")
            split = holdout.without_copies(split, codes, y)
        elif certify != "sample":
            split = holdout.split_rows(codes, y, fraction, seed)
        fitted = [pd.unique(column[split.fitting]) for column in columns]
        return Sample(y, codes, list(ids), fitted, split, certify, seed, table)

    @property
    def is_direct(self) -> bool:
        """Whether the predictor is free of the Gibbs predictor's bound, which limits it."""
        return self.certify in ("holdout", "none")

    @property
    def independent_share(self) -> float:
        """What the rows of a PAC-Bayesian bound are worth, for any copies among them."""
        return 1.0 if self.split.held else holdout.independent_share(self.codes, self.y)

    @property
    def fitting_y(self) -> np.ndarray:
        return self.y[self.split.fitting]

    @property
    def fitting_codes(self) -> Integers:
        places = self.places(list(map(len, self.ids)))
        columns = (column[self.split.fitting] for column in self.codes.T)
        return np.stack(list(map(np.take, places, columns)), axis=1)

    def places(self, sizes: Sequence[int]) -> list[Integers]:
        """For each axis, the fit's number for each of that many ids, and then for an unseen id.

        An id that the fit never saw is `UNKNOWN`, which selects a table's row for unseen ids.
        """
        places: list[Integers] = [np.full(size + 1, UNKNOWN, np.int32) for size in sizes]
        for numbers, codes in zip(places, self.fitted, strict=True):
            numbers[codes] = np.arange(len(codes))
        return places
