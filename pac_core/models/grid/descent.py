"""Algorithm 6.1: alternating minimisation of beta N L + the tables' information, equation (6.3).

The complete model is a setting of the same descent. Its labels are distributions that pay their
KL from uniform, each cluster pays a price, and clusters merge when that lowers the total.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import occupied
from pac_core.core.observations import Observations
from pac_core.core.settings import Settings, iterate
from pac_core.models.grid import merging
from pac_core.models.grid.labels import (
    best_labels,
    facing,
    posterior_labels,
    unfacing,
    weigh,
    weigher,
)
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.tables import mean_row_penalties, row_losses, table_price, update_table
from pac_core.runtime.threads import single_threaded


class Side(NamedTuple):
    """A further matrix, whose rows are the values of `axis` and share their table (8.2.1).

    Its columns stay unclustered. One of its observations costs `loss` nats, whatever beta is.
    """

    data: Observations
    axis: int
    loss: Floats

    def tables(self, shared: Floats) -> tuple[Floats, Floats]:
        return shared, np.eye(self.data.shape[1], dtype=np.float32)

    def costs(self, shared: Floats) -> Floats:
        return weigh(self.loss.T, facing(cell_counts(self.data, self.tables(shared)), 0))

    def penalties(self, shared: Floats) -> Floats:
        """What each value's observations cost in each cluster, under the best labels."""
        labels = posterior_labels(self.costs(shared), 1 / self.loss.shape[1])[0]
        return row_losses(self.data, 0, self.tables(shared), weigh(self.loss, labels))


@dataclass(frozen=True)
class Fit:
    """A model, its `cell_counts` to single precision, and the objective after each sweep."""

    grid: Grid
    counts: Floats
    beta: float
    history: tuple[float, ...]
    converged: bool

    @property
    def objective(self) -> float:
        return self.history[-1]


@single_threaded
def descend(
    data: Observations,
    start: Grid,
    settings: Settings,
    prior: Grid | None = None,
    sides: Sequence[Side] = (),
) -> Fit:
    """Improve `start` one table at a time, with new labels after each.

    With a `prior`, which must be positive and shaped like `start`, every row and label pays its
    KL from the prior's instead, and the clusters are kept as they are.
    """
    shapes = [table.shape for table in start.tables]
    if shapes != list(zip(data.shape, start.n_clusters, strict=True)) or (
        settings.loss.shape != (data.n_outcomes, len(start.labels))
    ):
        raise ValueError("The start, the loss and the observations differ in shape.")
    if sides and not settings.complete:
        raise ValueError("Only the complete model takes further matrices.")
    data.arrange()
    state = _Descent(data, start, settings, prior, sides)
    trivial = settings.beta * len(data) * float((data.outcome_frequencies() @ settings.loss).min())
    history, converged = iterate(
        state.sweep, settings, settings.complete and prior is None, trivial
    )
    grid = Grid(tuple(state.tables), state.labels).normalised()
    return Fit(grid, state.counts, settings.beta, history, converged)


class _Descent:
    def __init__(
        self,
        data: Observations,
        start: Grid,
        settings: Settings,
        prior: Grid | None,
        sides: Sequence[Side],
    ) -> None:
        self.data, self.settings, self.prior, self.sides = data, settings, prior, sides
        loss = (settings.beta * settings.loss).astype(np.float32)
        self.outcome_costs, self.label_costs = weigher(loss), weigher(loss.T)
        self.tables: list[Floats] = [table.astype(np.float32, order="C") for table in start.tables]
        self.masses = list(map(merging.column_sums, self.tables))
        self.labels = start.labels

    def sweep(self, merges: bool) -> tuple[float, int]:
        prices = []
        for axis in range(len(self.tables)):
            counts, price = self._update_table(axis, merges)
            labelling = self._update_labels(axis, self.label_costs(counts))
            prices.append(price)
        self.counts = counts.reshape(-1, *self.labels.shape[1:])
        return labelling + math.fsum(prices), sum(self.labels.shape[1:])

    def _update_table(self, axis: int, merges: bool) -> tuple[Floats, float]:
        """Return the counts in each cell, and the table's own part of the objective."""
        labels = np.ascontiguousarray(facing(self.labels, axis), np.float32)
        if not self.settings.complete and self.prior is None:
            groups = merging.copies(labels)
            if self._regroup(axis, groups, []):
                labels = labels.take(np.unique(groups, return_index=True)[1], 2)

        table = self.tables[axis]
        sides = [side for side in self.sides if side.axis == axis]
        prior = (
            mean_row_penalties(self.masses[axis])
            if self.prior is None
            else -np.log(self.prior.tables[axis])
        )
        anyway = sum((side.penalties(table) for side in sides), prior)
        counts, self.masses[axis], entropy = update_table(
            self.data, axis, self.tables, self.outcome_costs(labels), anyway, self.settings.hard
        )
        cells = [counts, *(side.costs(table) for side in sides)]
        if self.prior is None:
            price = self._shrink(axis, cells, entropy, merges)
        else:
            price = float((table * prior).sum()) - entropy
        counts, *side_costs = cells
        return counts, price + sum(
            posterior_labels(part, 1 / len(part))[1].sum() for part in side_costs
        )

    def _shrink(self, axis: int, cells: list[Floats], entropy: float, merges: bool) -> float:
        """Drop empty clusters and, if `merges`, merge those not worth keeping; price the rest."""
        self._regroup(axis, occupied(self.masses[axis]), cells)
        if merges and len(self.masses[axis]) > 1:
            costs = [self.label_costs(cells[0]), *cells[1:]]
            groups = merging.worthwhile_pairs(self.tables[axis], self.masses[axis], costs)
            if self._regroup(axis, groups, cells):
                entropy = merging.entropy(self.tables[axis])
        n_values = len(self.tables[axis])
        return table_price(self.masses[axis], entropy, n_values, self.settings.complete)

    def _regroup(self, axis: int, groups: Integers, cells: list[Floats]) -> bool:
        """Merge an axis's clusters, here and in the list `cells`; False if that changes nothing."""
        if groups.max() + 1 == len(groups):
            return False
        self.tables[axis], self.masses[axis], *cells[:] = (
            merging.merge(part, groups) for part in (self.tables[axis], self.masses[axis], *cells)
        )
        return True

    def _update_labels(self, axis: int, costs: Floats) -> float:
        if self.settings.complete:
            prior = 1 / len(costs) if self.prior is None else facing(self.prior.labels, axis)
            labels, minima = posterior_labels(costs, prior)
            total = float(minima.sum())
        else:
            labels, total = best_labels(costs)
        self.labels = unfacing(labels, axis, self.labels.shape[1:])
        return total
