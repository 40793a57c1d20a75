"""Attributes of the ids, such as viewers' ages, and how they share a grid's clustering."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.models.grid.descent import Side
from pac_core.models.grid.labels import posterior_labels
from pac_core.models.grid.model import Grid
from pac_core.models.grid.profiles import profiles

# A cell's label is the probability that an indicator is on, and its loss is the log loss.
PROBABILITIES = np.array(
    [0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995]
)
LOG_LOSS = -np.log([1 - PROBABILITIES, PROBABILITIES])

NUMERIC_BINS = 5
MAX_INDICATORS = 500

# The probability that any of an axis's attributes is kept when none has to do with the target.
FALSE_SIGNAL = 0.01

# A table with this many more ids than the sample is taken to have been drawn up without it.
UNSAMPLED_SHARE = 0.5
LISTED = "Which ids have attributes must not depend on which are in the sample."


@dataclass(frozen=True)
class Attributes:
    """Each axis's `ids`, with those added that have only attributes.

    An axis's `indicators` have a row for each of its ids. A fit sees only those of the ids
    `fitted`, and the rest are placed afterwards.
    """

    ids: list[pd.Index]
    fitted: list[Integers]
    indicators: dict[int, Floats]

    @classmethod
    def of(
        cls,
        tables: Mapping[int, Any],
        sample: Sample,
        data: Observations,
        loss: Floats,
    ) -> "Attributes":
        """`data` is the sample's fitting rows. Attributes with no bearing on them are dropped."""
        result = cls(list(sample.ids), sample.fitted, {})
        positions = profiles(data, loss, np.random.default_rng(0)) if tables else []
        for axis, table in tables.items():
            _check(table, sample.ids[axis], axis)
            ids = result.ids[axis] = Vocabulary(sample.ids[axis]).extended(table.index)
            fitted = sample.fitted[axis]
            parts = _indicators(table, Vocabulary(ids).encode(table.index), fitted, len(ids))
            if parts := _telling(parts, fitted, positions[axis]):
                result.indicators[axis] = np.hstack(parts)
        return result

    def sides(self, weight: Any) -> list[Side]:
        """The fitted ids' indicators, as matrices that share a grid's clustering."""
        if not (isinstance(weight, Real) and 0 < float(weight) < 1e6):
            raise ValueError(f"attribute_weight must be a positive number, not {weight!r}.")
        sides = []
        for axis, indicators in self.indicators.items():
            seen = indicators[self.fitted[axis]]
            codes = np.argwhere(~np.isnan(seen))
            own = Observations(codes, seen[*codes.T], seen.shape, 2)
            sides.append(Side(own, axis, float(weight) * LOG_LOSS))
        return sides

    def features(self) -> dict[int, Floats]:
        """The indicators less their fitted means: 0 if blank, as in a last row for unseen ids."""
        features = {}
        for axis, indicators in self.indicators.items():
            centred = indicators - np.nanmean(indicators[self.fitted[axis]], axis=0)
            features[axis] = np.pad(np.nan_to_num(centred), ((0, 1), (0, 0)))
        return features

    def codings(self, sample: Sample) -> Callable[[Integers], list[Integers]]:
        """A new id may lack the attributes that a held-out one has, so both ways are scored."""
        axes, places = self._axes_from_the_sample(sample), sample.places(list(map(len, self.ids)))

        def codings(rows: Integers) -> list[Integers]:
            codes = sample.codes[rows]
            options = product(
                *([False, True] if i in axes else [False] for i in range(len(places)))
            )
            is_new = np.stack(list(map(np.take, places, codes.T)), axis=1) == UNKNOWN
            return [np.where(is_new & bare, UNKNOWN, codes) for bare in options]

        return codings

    def assumptions(self, sample: Sample) -> tuple[str, ...]:
        is_listed = len(self._axes_from_the_sample(sample)) < len(self.indicators)
        return (LISTED,) * (is_listed and sample.certify == "holdout")

    def _axes_from_the_sample(self, sample: Sample) -> list[int]:
        """Those whose table may list an id only because it was sampled, as it has few others."""
        return [
            axis
            for axis in self.indicators
            if len(self.ids[axis]) < (1 + UNSAMPLED_SHARE) * len(sample.ids[axis])
        ]

    def placed(self, grid: Grid, sides: list[Side], hard: bool) -> Grid:
        """The grid with the row for unseen ids, which the other ids have, moved by (6.8)."""
        tables = list(grid.tables)
        for side, indicators in zip(sides, self.indicators.values(), strict=True):
            table, fitted = tables[side.axis].copy(), self.fitted[side.axis]
            labels = posterior_labels(side.costs(table[fitted]), 1 / len(PROBABILITIES))[0]
            penalties = np.tensordot(side.loss, labels, 1)
            others = np.setdiff1d(np.flatnonzero(~np.isnan(indicators).all(axis=1)), fitted)
            losses = sum((indicators[others] == on) @ penalties[on] for on in (0, 1))
            rows = softmax(np.log(table[-1]) - losses, axis=1)
            table[others] = np.eye(table.shape[1])[rows.argmax(axis=1)] if hard else rows
            tables[side.axis] = table
        return Grid(tuple(tables), grid.labels)


def _check(table: Any, ids: pd.Index, axis: int) -> None:
    if not isinstance(table, pd.DataFrame) or not table.index.is_unique or table.index.hasnans:
        raise ValueError("Attributes must be a DataFrame with one row for each id, indexed by it.")
    if (Vocabulary(ids).encode(table.index) == UNKNOWN).all():
        Vocabulary(ids).encode(table.index, warn=True, column=table.index.name)
        raise ValueError(f"The attributes for axis {axis} describe none of its ids.")
    if (table.nunique() < 2).all():
        raise ValueError("Every attribute is constant or blank.")


def _indicators(table: pd.DataFrame, codes: Integers, fitted: Integers, n_ids: int) -> list[Floats]:
    """For each attribute, a row for each id and a column of 0, 1 or NaN for each of its values.

    Numbers are cut at quantiles. Only the fitted ids decide the values and the cuts.
    """
    parts, total = [], 0
    rows = pd.Index(codes).get_indexer(pd.Index(fitted))
    rows = rows[rows >= 0]
    for name, column in table.items():
        seen = column.iloc[rows].dropna()
        if pd.api.types.is_numeric_dtype(column) and seen.nunique() > NUMERIC_BINS:
            cuts = np.unique(seen.quantile(np.arange(1, NUMERIC_BINS) / NUMERIC_BINS))
            numbers = column.to_numpy(float, na_value=np.nan)
            column = pd.Series(np.searchsorted(cuts, numbers)).mask(np.isnan(numbers))
        values = pd.Index(pd.unique(column.iloc[rows].dropna()))
        # Of two values, the second is simply not the first.
        width = len(values) if len(values) > 2 else max(0, len(values) - 1)
        if (total := total + width) > MAX_INDICATORS:
            raise ValueError(
                f"With {name!r} the attributes have over {MAX_INDICATORS} values; "
                "drop names and titles."
            )
        part, is_given = np.full((n_ids, width), np.nan, np.float32), column.notna().to_numpy()
        part[codes[is_given]] = Vocabulary(values).encode(column[is_given])[:, None] == np.arange(
            width
        )
        parts.append(part)
    return parts


def _telling(parts: list[Floats], fitted: Integers, positions: Floats) -> list[Floats]:
    """The attributes that go, beyond chance, with `positions`: a summary of each id's targets."""
    # Ranks keep a rare value from looking telling through one extreme id.
    ranks = pd.DataFrame(positions).rank().to_numpy()
    ranks = (ranks - ranks.mean(axis=0)) / (ranks.std(axis=0) + 1e-12)
    n_tests = max(1, sum(part.shape[1] for part in parts)) * ranks.shape[1]

    def strength(part: Floats) -> float:
        is_given = ~np.isnan(part[fitted]).any(axis=1)
        if not (given := part[fitted[is_given]]).size:
            return 0.0
        centred = given - given.mean(axis=0)
        norms = np.linalg.norm(centred, axis=0)[:, None] + 1e-12
        return float(np.abs(centred.T @ ranks[is_given] / norms).max())

    return [part for part in parts if strength(part) > -ndtri(FALSE_SIGNAL / 2 / n_tests)]
