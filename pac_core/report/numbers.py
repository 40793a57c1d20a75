"""What sets a cluster of ratings or other numbers apart: its level, and beyond that its taste."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pac_core.core import roles
from pac_core.core.arrays import Floats, Integers, totals
from pac_core.report import tastes
from pac_core.report.readings import Account, Reading, partner
from pac_core.report.tables import Line, Table, listing, number

# Shares of the values' spread: a smaller gap goes unmentioned, and a smaller lead is "middling".
LEAST_GAP, LEAST_LEAD = 0.04, 0.25

# An id is named only if its gap is this many standard errors.
CLEAR, N_NAMED = 2.0, 4

# The words for a cluster's level, its gaps up and down, and its favourite.
USER_WORDS = "Harsh", "Middling", "Generous", "Likes more than others do", "Likes less", "likes"
OTHER_WORDS = "Low", "Middling", "High", "Higher with", "Lower with", "up with"


class NumberReading(Reading):
    """Of ratings and other numbers: from the data, or else from the model's predictions."""

    measure = "Mean"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        source = self.entries or tastes.predicted_entries(self.model, self.about.ids)
        self.source = source if len(self.sizes) == 2 else None
        self.users = roles.user_axis(self.about.columns) if len(self.sizes) == 2 else None
        self.note = (
            f"A gap such as +0.2 is beyond what the {' and the '.join(self.about.names[:2])} "
            "average in general, so it shows a taste or an interaction. "
            f"These come from {'the data' if self.entries and self.source else 'the model'}."
        )

    def contrasts(self, axis: int = 0) -> tuple[Floats, Floats]:
        """Each cluster's mean, and its gap with each cluster of the partner axis."""
        if self.source is None:
            weights = self._room
            sums = gaps = self.cells.astype(float) * weights
        else:
            cells = np.ravel_multi_index(self._source_clusters, self.cells.shape)
            weights, sums, gaps = (
                totals(cells, part, self.cells.size).reshape(self.cells.shape)
                for part in (np.ones(len(cells)), self.source.values, self._gaps)
            )
        if len(self.sizes) == 1:
            return self.cells.astype(float), np.zeros((len(self.cells), 0))
        weights, sums, gaps = (self._facing(part, axis) for part in (weights, sums, gaps))
        with np.errstate(invalid="ignore"):
            means, table = sums.sum(axis=1) / weights.sum(axis=1), gaps / weights
        table = tastes.interactions(table, weights)
        if self.source is not None:  # A cell of few entries says little.
            table *= weights / (weights + tastes.DOUBTING_ENTRIES)
        return means, np.where(weights > 0, table, np.nan)

    def overview(self) -> list[Table]:
        """The two sides of the strongest pattern in the gaps."""
        if len(self.sizes) != 2:
            return []
        axis = (self.users or 0) if self.listed is None else partner(self.listed)
        gaps, sizes = np.nan_to_num(self._contrasts[axis][1]), self.sizes[axis]
        if np.abs(gaps).max() <= self._least_gap:
            return []
        has_ids = self.source is not None and self.listed is not None
        scores = (
            self._scores if has_ids else csr_array(gaps * np.sqrt(self._facing(self._room, axis)))
        )
        sides = np.linalg.eigh((scores @ scores.T).toarray())[1][:, -1]
        sides *= np.sign(sides[np.abs(sides).argmax()])
        rows: list[list[str | list[Line]]] = []
        for side in sides, -sides:
            clusters = np.flatnonzero(side > np.abs(side).max() / 4)
            if not len(clusters):
                return []
            if has_ids:
                favoured = listing(self._best_ids(csr_array(side[None] @ scores), 0))
            else:
                means = np.average(gaps[clusters], axis=0, weights=sizes[clusters])
                favoured = self._gap_list(axis, self._partners(axis, means, 0), means)
            rows.append([", ".join(map(str, clusters)), f"{sizes[clusters].sum():,}", favoured])
        is_user, name = axis == self.users, self.about.names[axis]
        header = [
            f"Clusters of “{name}”",
            "Size",
            "Like more than the other side does"
            if is_user
            else "Are higher than the other side with",
        ]
        return [Table("The main divide" + " in taste" * is_user, "", header, rows, (1,), 0)]

    def _account(self, axis: int, cluster: int) -> Account:
        means, table = self._contrasts[axis]
        if np.isnan(means[cluster]):
            return Account("Not in the data", "", [])
        *levels, above, below, verb = USER_WORDS if axis == self.users else OTHER_WORDS
        overall = np.average(np.nan_to_num(means), weights=self.sizes[axis] * ~np.isnan(means))
        lead, lines = means[cluster] - overall, []
        name = levels[1 + int(np.sign(lead) * (abs(lead) > LEAST_LEAD * self._spread))]
        has_ids = self.source is not None and partner(axis) == self.listed
        for sign, label in [(1, above), (-1, below)] if table.size else []:
            ids = self._best_ids(sign * self._scores, cluster, CLEAR)[:N_NAMED] if has_ids else []
            best = self._partners(axis, sign * table[cluster], self._least_gap)
            if ids or len(best):
                lines.append(
                    Line(label, listing(ids) or self._gap_list(axis, best, table[cluster]))
                )
                favourite = ids[0] if ids else self._partner_name(axis, best[0])
                if sign > 0:
                    opening = verb.capitalize() if name == levels[1] else f"{name}, {verb}"
                    name = f"{opening} {favourite}"
        return Account(name, number(means[cluster]), lines)

    def _gap_list(self, axis: int, clusters: Integers, gaps: Floats) -> str:
        return self._partner_list(
            axis, clusters, gaps, "{:+.2f}" if 0.1 < self._spread < 10 else "{:+.3g}"
        )

    @cached_property
    def _spread(self) -> float:
        return float(np.std(self.source.values if self.source else self.cells))

    @property
    def _least_gap(self) -> float:
        """Rounding alone never makes one."""
        return LEAST_GAP * self._spread + 1e-9 * float(np.abs(np.nan_to_num(self.cells)).max())

    @cached_property
    def _contrasts(self) -> list[tuple[Floats, Floats]]:
        return list(map(self.contrasts, range(len(self.sizes))))

    @cached_property
    def _source_clusters(self) -> tuple[Integers, ...]:
        assert self.source is not None
        return tuple(map(np.take, self.clusters, self.source.codes))

    @cached_property
    def _gaps(self) -> Floats:
        assert self.source is not None
        return tastes.residuals(*self.source, np.ones(len(self.source.values)))

    @cached_property
    def _scores(self) -> csr_array:
        """The gap of each listed id in each cluster of the other axis, in standard errors."""
        assert self.source is not None
        assert self.listed is not None
        axis = partner(self.listed)
        others, n_clusters = self.source.codes[self.listed], len(self.sizes[axis])
        return tastes.gap_scores(self._source_clusters[axis], others, self._gaps, n_clusters)
