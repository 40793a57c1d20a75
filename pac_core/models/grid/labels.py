"""The update of the cells' labels.

Arrays are indexed [outcome, joint cluster of the other axes, cluster of the axis being updated].
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from pac_core.core.arrays import Floats

# Small enough to settle only ties.
TIE_WEIGHT = 1e-9

# Up to this many, a product with the whole loss matrix is as quick as any short cut.
FEW_OUTCOMES = 64


def facing(cells: Floats, axis: int) -> Floats:
    """An array shaped like `Grid.labels`, in this module's layout for `axis`."""
    order = *range(axis + 1), *range(axis + 2, cells.ndim), axis + 1  # `moveaxis` is slow.
    return cells.transpose(order).reshape(len(cells), -1, cells.shape[axis + 1])


def unfacing(cells: Floats, axis: int, n_clusters: tuple[int, ...]) -> Floats:
    """The inverse of `facing`."""
    others = n_clusters[:axis] + n_clusters[axis + 1 :]
    order = *range(axis + 1), len(n_clusters), *range(axis + 1, len(n_clusters))
    return cells.reshape(len(cells), *others, -1).transpose(order)


def weigh(loss: Floats, cells: Floats) -> Floats:
    """`loss` applied along the first axis of `cells`."""
    return (loss @ cells.reshape(len(cells), -1)).reshape(-1, *cells.shape[1:])


def weigher(loss: Floats) -> Callable[[Floats], Floats]:
    """`weigh` with this loss; in time linear in the outcomes, if all mistakes cost the same."""
    k, cost = len(loss), loss[0, -1]
    if k <= FEW_OUTCOMES or not np.array_equal(loss, cost * ~np.eye(k, dtype=bool)):
        return partial(weigh, loss)
    return lambda cells: np.subtract(cells.sum(axis=0), cells, order="C") * cost


def best_labels(costs: Floats) -> tuple[Floats, float]:
    """Equation (6.11): each cell's cheapest label, and their total cost.

    A tie, as in a cell without data, goes to the label that suits the cell's row and column.
    """
    nudge = np.float32(TIE_WEIGHT)
    nudged = costs + nudge * np.einsum("yab->yb", costs)[:, None]
    nudged += nudge * np.einsum("yab->ya", costs)[:, :, None]
    least, open_cells = nudged.min(axis=0), np.ones(costs.shape[1:], bool)
    labels = np.empty(costs.shape, np.float32)
    for label, layer in zip(labels, nudged, strict=True):  # Far quicker than argmin on axis 0.
        label[:] = chosen = (layer == least) & open_cells
        open_cells ^= chosen
    return labels, float(costs.min(axis=0).sum(dtype=float))


def posterior_labels(costs: Floats, prior: Floats | float) -> tuple[Floats, Floats]:
    """The labels that minimise expected cost plus KL from `prior`, and each cell's minimum."""
    cheapest = costs.min(axis=0).astype(float)
    weights = prior * np.exp(cheapest - costs)
    totals = weights.sum(axis=0)
    return weights / totals, cheapest - np.log(totals)
