"""Where a descent begins."""

import math

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.core.observations import Observations
from pac_core.models.grid.labels import posterior_labels, weigher
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.profiles import k_means, profiles
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import single_threaded

DEFAULT_CLUSTERS = 64
DEFAULT_CELLS = 4096

# Among many clusters a value starts in several, or the first labels would memorise the sample.
MOST_SPREAD = 5

MAX_CLUSTERS = 2000
MAX_CELLS = 1_000_000
# With more than two axes, the work for each observation grows with the number of cells.
MAX_TENSOR_CELLS = 50_000


def usable_sizes(shape: tuple[int, ...], n_clusters: tuple[int, ...]) -> tuple[int, ...]:
    """`n_clusters`, checked, with no more clusters than values on any axis."""
    if len(n_clusters) != len(shape) or min(n_clusters) < 1:
        raise ValueError(f"n_clusters needs {len(shape)} positive numbers, not {n_clusters}.")
    sizes = tuple(int(min(pair)) for pair in zip(n_clusters, shape, strict=True))
    most_cells = MAX_CELLS if len(sizes) <= 2 else MAX_TENSOR_CELLS
    if max(sizes) > MAX_CLUSTERS or math.prod(sizes) > most_cells:
        raise ValueError(
            f"{' x '.join(map(str, sizes))} clusters are too many: the limits are "
            f"{MAX_CLUSTERS:,} on an axis and {most_cells:,} cells in all. For many columns, use "
            "a tree: ClusterTreeClassifier or ClusterTreeDensity."
        )
    return sizes


def default_sizes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Ample clusters to start from, shared out so that the cells stay few."""
    sizes, cells = [0] * len(shape), float(DEFAULT_CELLS)
    for done, axis in enumerate(np.argsort(shape, kind="stable")):
        share = int(cells ** (1 / (len(shape) - done)) + 1e-9)
        sizes[axis] = min(shape[axis], DEFAULT_CLUSTERS, max(2, share))
        cells /= sizes[axis]
    return tuple(sizes)


def random_start(data: Observations, n_clusters: tuple[int, ...], seed: int) -> Grid:
    """The thesis's start: random tables and labels, blind to the data.

    Each value is spread over two random clusters and a ninth more. Flatter rows carry less signal
    and stall more often; rows with a single cluster let the free labels memorise the sample.
    """
    rng = np.random.default_rng(seed)
    sizes = usable_sizes(data.shape, n_clusters)
    tables = []
    for n, m in zip(data.shape, sizes, strict=True):
        draws = 2 + m // 9
        places = np.arange(n)[:, None] * m + rng.integers(m, size=(n, draws))
        counts = np.bincount(places.ravel(), minlength=n * m).reshape(n, m)
        tables.append(counts.astype(np.float32) / draws)
    labels = np.equal.outer(np.arange(data.n_outcomes), rng.integers(data.n_outcomes, size=sizes))
    return Grid(tuple(tables), labels.astype(np.float32))


@single_threaded
def informed_start(
    data: Observations, n_clusters: tuple[int, ...], loss: Floats, beta: float, seed: int
) -> Grid:
    """Group values whose outcomes look alike, and label the cells from their data."""
    rng = np.random.default_rng(seed)
    sizes = usable_sizes(data.shape, n_clusters)
    tables = tuple(
        k_means(points, m, rng, int(np.clip(m // 12, 1, MOST_SPREAD)))
        for m, points in zip(tracked(sizes, "Grouping ids"), profiles(data, loss, rng), strict=True)
    )
    data.arrange()
    costs = weigher(beta * loss.T)(cell_counts(data, tables))
    return Grid(tables, posterior_labels(costs, 1 / len(costs))[0])
