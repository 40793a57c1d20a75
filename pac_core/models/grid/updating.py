"""Adding observations to a fitted grid, which keeps no record of the old ones."""

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.observations import Observations
from pac_core.models.grid.labels import facing, posterior_labels, weigh
from pac_core.models.grid.model import cell_counts
from pac_core.models.grid.tables import row_losses

N_ROUNDS = 4

# A fit rounds weights under about this to 0, and new observations must be able to revive them.
LEAST_WEIGHT = 1e-6


def with_observations(
    tables: list[Floats],
    counts: Floats,
    codes: Integers,
    outcomes: Numbers,
    loss: Floats,
    hard: bool,
) -> Floats:
    """Move the rows of `tables` that the observations touch, and return the new cell `counts`.

    By (6.8) a row already holds its old observations' loss, so it is the prior for the new ones'.
    `loss` is the fit's, times beta.
    """
    touched, places = zip(*(np.unique(ids, return_inverse=True) for ids in codes.T), strict=True)
    data = Observations(np.stack(places, axis=1), outcomes, tuple(map(len, touched)), len(loss))
    rows = [table[ids].astype(np.float32) for table, ids in zip(tables, touched, strict=True)]
    priors = [own + LEAST_WEIGHT * table[-1] for own, table in zip(rows, tables, strict=True)]
    labels = posterior_labels(weigh(loss.T, counts), 1 / loss.shape[1])[0]
    penalties = weigh(loss, labels).astype(np.float32)
    for _ in range(N_ROUNDS):
        for axis, prior in enumerate(priors):
            losses = row_losses(data, axis, rows, facing(penalties, axis))
            rows[axis] = posterior_labels(losses.T, prior.T)[0].T.astype(np.float32, order="C")
    if hard:
        rows = [np.eye(own.shape[1], dtype=np.float32)[own.argmax(axis=1)] for own in rows]
    for table, ids, own in zip(tables, touched, rows, strict=True):
        table[ids] = own / own.sum(axis=1, keepdims=True, dtype=float)
    return counts + cell_counts(data, rows)
