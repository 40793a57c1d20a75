"""What the estimators do with a fitted `Grid`: price it, extend it to unseen values, order it."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from pac_core.bounds.costs import label_cost, open_table_cost, unseen_row
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.core.scale import FEW_VALUES
from pac_core.core.targets import Target
from pac_core.models.grid.model import Grid
from pac_core.runtime.threads import in_threads

# The share of a learned prior that is uniform, so that no posterior is ruled out.
PRIOR_SPREAD = 0.002

# How many of an outcome a cell must show before it is believed to have more than its share.
USUAL_PRIOR, FAR_PRIOR = 0.25, 3.0


def with_unseen_rows(grid: Grid, places: Sequence[Integers] | None = None) -> Grid:
    """Append to each table the row for unseen values, which the code -1 then selects.

    With `places`, each table has its rows at those codes instead.
    """
    tables = [np.vstack([table, unseen_row(table)]) for table in grid.tables]
    if places is not None:
        tables = [table.take(rows, 0) for table, rows in zip(tables, places, strict=True)]
    return Grid(tuple(tables), grid.labels)


def grid_costs(grid: Grid, names: Sequence[object]) -> dict[str, float]:
    """The KL divergence of a grid over the values seen in training, term by term."""
    costs = in_threads(open_table_cost, grid.tables)
    tables = {f"table of {name}": cost for name, cost in zip(names, costs, strict=True)}
    return tables | {"labels": label_cost(grid.labels)}


def evidence_from(target: Target, counts: Floats, costs: Mapping[str, float]) -> GibbsEvidence:
    """Evidence from the expected number of observations with each (truth, drawn prediction)."""
    loss = target.scoring_loss
    confusion = np.zeros(loss.shape)
    confusion[: len(counts)] = np.maximum(counts, 0)
    size = round(confusion.sum())
    if size == 0:  # Nothing is left to learn from: score one observation of the worst kind.
        size, confusion = 1, np.zeros(loss.shape)
        confusion.flat[loss.argmax()] = 1
    return GibbsEvidence(
        confusion / confusion.sum(),
        loss,
        target.loss_name,
        dict(costs),
        size,
        target.predictor,
        target.factor,
        target.assumptions,
    )


class SampleEvidence:
    """Evidence from a training sample itself, which pays for the target's levels too."""

    def __init__(self, target: Target, seed: int) -> None:
        self.target, self.seed = target, seed
        # Weak, so that the validation's copy of the sample is freed before the final fit.
        self.prices = WeakKeyDictionary[Observations, tuple[dict[str, float], Integers]]()

    def __call__(
        self, data: Observations, grid: Grid, counts: Floats, costs: Mapping[str, float]
    ) -> GibbsEvidence:
        """`counts` are the grid's `cell_counts` of `data`."""
        if data not in self.prices:
            self.prices[data] = self.target.price(data.outcomes, self.seed)
        price, used_up = self.prices[data]
        confusion = grid.confusion(counts)
        confusion[data.outcomes[used_up].astype(int)] -= grid.distribution(data.codes[used_up])
        return evidence_from(self.target, confusion, {**costs, **price})


def spread_prior(grid: Grid) -> Grid:
    """The grid made positive, as a prior must be."""

    def spread(array: Floats, axis: int) -> Floats:
        return (1 - PRIOR_SPREAD) * array + PRIOR_SPREAD / array.shape[axis]

    return Grid(tuple(spread(table, 1) for table in grid.tables), spread(grid.labels, 0))


def in_order(grid: Grid, counts: Floats) -> Grid:
    """The same predictor with each axis's clusters in order of their mean outcome."""
    outcomes = np.arange(len(counts))
    tables, labels = list(grid.tables), grid.labels
    for axis, m in enumerate(grid.n_clusters):
        totals = np.moveaxis(counts, axis + 1, 1).reshape(len(counts), m, -1).sum(axis=2)
        order = np.argsort(outcomes @ totals / (totals.sum(axis=0) + 1e-12), kind="stable")
        tables[axis], labels = tables[axis].take(order, 1), labels.take(order, axis + 1)
    return Grid(tuple(tables), labels)


def cell_probabilities(counts: Floats) -> Floats:
    """Each cell's outcome frequencies, pulled one observation towards the overall ones."""
    return (counts + _overall(counts)) / (counts.sum(axis=0) + 1)


def cell_rates(counts: Floats, far: np.ndarray | None) -> Floats:
    """Each cell's outcome frequencies, from smoothed ratios to the overall ones.

    So a single rare outcome, or a few that lie `far` out, cannot move a cell's mean by much.
    """
    overall = _overall(counts)
    # The many levels of a continuous target share one prior, or they would swamp a small cell.
    is_continuous = len(counts) > FEW_VALUES and overall.max() < 0.5
    prior = np.full(counts.shape, USUAL_PRIOR / (len(counts) if is_continuous else 1))
    if far is not None:
        prior[far] = np.where(counts[far] < 2 * FAR_PRIOR, FAR_PRIOR, USUAL_PRIOR)
    rates = overall * (counts + prior) / (overall * counts.sum(axis=0) + prior)
    return rates / rates.sum(axis=0)


def _overall(counts: Floats) -> Floats:
    return counts.sum(axis=tuple(range(1, counts.ndim)), keepdims=True) / counts.sum()
