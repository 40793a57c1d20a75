"""Clusters from which pairs a list has, for weights that are counts and say little themselves.

The predictions stay those of a listed pair's weight, so the certificate means what it did.
"""

from collections.abc import Callable

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.core.model_selection import validation_fraction
from pac_core.core.observations import Observations
from pac_core.models.grid.descent import Fit
from pac_core.models.grid.model import Grid

# The links' clusters may predict the weights worse by this share of their variance.
TOLERANCE = 0.03

# A list with more of all the pairs than this says little by which it has.
MOST_LISTED = 0.5


def are_counts(data: Observations, weights: Floats) -> bool:
    n_listed = len(np.unique(np.sort(data.codes, axis=1).astype(np.int64) @ [data.shape[0], 1]))
    is_sparse = n_listed < MOST_LISTED * data.shape[0] * (data.shape[0] - 1) / 2
    return bool(is_sparse and weights.min() >= 1 and not (weights % 1).any())


def counts_if_no_worse(
    table: Floats,
    data: Observations,
    count: Callable[[Observations, tuple[Floats, ...]], Floats],
    loss: Callable[[Fit, Observations], float],
    most_loss: float,
    seed: int,
) -> Floats | None:
    """The weights in each cell of `table`, or None if they validate worse than `most_loss`.

    Where the cells' weights differ only by chance, each gets the overall frequencies.
    """
    fitting, checking = data.split(validation_fraction(len(data)), seed + 1)  # As beta's was.

    def counts(sample: Observations, pooled: bool) -> Floats:
        own = count(sample, (table, table))
        return sample.outcome_frequencies()[:, None, None] * own.sum(axis=0) if pooled else own

    def validated(pooled: bool) -> float:
        cells = counts(fitting, pooled)
        return loss(Fit(Grid((table, table), cells), cells, 1.0, (), True), checking)

    least, pooled = min((validated(pooled), pooled) for pooled in (False, True))
    return counts(data, pooled) if least <= most_loss else None
