"""Putting an ensemble's components in the order that a reader wants."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.models.ensemble.model import Ensemble
from pac_core.models.grid.model import cell_counts


def arrange_components(
    model: Ensemble, data: Observations, levels: Floats
) -> tuple[Ensemble, Floats]:
    """The same predictor, and the mean rating in each cell of each component of its last stage.

    Those components run from the strongest, and their clusters from the lowest mean rating.
    """
    users, items = model.users.memberships.copy(), model.items.memberships.copy()
    cells = model.cells.copy()
    tables = [[table[:-1] for table in model.tables(k)] for k in range(cells.shape[1])]
    activity = [np.bincount(data.codes[:, axis], minlength=n) for axis, n in enumerate(data.shape)]
    strengths = [_strength(*pair, activity) for pair in zip(tables, cells[-1], strict=True)]
    overall = data.outcome_frequencies()[:, None, None]
    means = []
    for place, k in enumerate(np.argsort(np.negative(strengths), kind="stable")):
        # A trace of the overall frequencies gives an empty cell a mean.
        counts = cell_counts(data, tables[k]) + 1e-9 * overall
        totals, sizes = np.tensordot(levels, counts, 1), counts.sum(axis=0)
        rows, columns = (np.argsort(totals.sum(axis) / sizes.sum(axis)) for axis in (1, 0))
        users[:, -1, place] = model.users.memberships[:, -1, k, rows]
        items[:, -1, place] = model.items.memberships[:, -1, k, columns]
        cells[-1, place] = model.cells[-1, k][np.ix_(rows, columns)]
        means.append((totals / sizes)[np.ix_(rows, columns)])
    posterior = replace(model.users, memberships=users), replace(model.items, memberships=items)
    return Ensemble(*posterior, cells, model.link), np.stack(means)


def _strength(tables: list[Floats], cells: Floats, activity: Sequence[Integers]) -> float:
    """The variance of the part of a component that no offsets could stand in for."""
    users, items = (
        np.atleast_2d(np.cov(table.T, aweights=weights, ddof=0))
        for table, weights in zip(tables, activity, strict=True)
    )
    return float(np.trace(cells.T @ users @ cells @ items))
