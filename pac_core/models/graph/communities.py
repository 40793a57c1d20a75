"""Groups with more links inside than between, by the moves and mergers of the Louvain method.

Modularity at the right resolution is the likelihood of two rates (Newman, 2016), so the data
choose the resolution, and the table's cost joins in as a pull towards large groups.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.models.density.sequential import known_n_log_n
from pac_core.models.graph.network import Grouping, Network, renumbered

MOST_ROUNDS, MOST_RESOLUTIONS = 5, 4

# Visits to each node. From single nodes they are few, as more let one group overrun another.
FIRST_VISITS, MOST_VISITS = 2, 12

# Up to this many nodes are shuffled one by one.
MOST_RUNS = 2**13

# A round that saves less than this share of the table's cost is the last.
TOLERANCE = 0.003


def communities(network: Network, resolution: float, rng: np.random.Generator) -> Grouping:
    """Groups of high modularity, grown from single nodes."""
    n = network.n_nodes
    return network.grouped(
        _louvain(network.both_ways, np.arange(n), np.ones(n), resolution, 0, rng)
    )


def settled(grouping: Grouping, rng: np.random.Generator, merges: bool = True) -> Grouping:
    """Move by the two rates, estimated anew in each round, while `community_saving` rises."""
    network = grouping.network
    for _ in range(MOST_ROUNDS if grouping.community_saving > -math.inf else 0):
        resolution, pull = _prices(grouping)
        step = _louvain if merges else _moved
        sizes = np.ones(network.n_nodes)
        moved = network.grouped(
            step(network.both_ways, grouping.labels, sizes, resolution, pull, rng)
        )
        gain = moved.community_saving - grouping.community_saving
        if gain <= 0 or (not merges and moved.n_groups < grouping.n_groups):
            break
        grouping = moved
        if gain < TOLERANCE * grouping.table_cost:
            break
    return grouping


def at_own_resolution(network: Network, rng: np.random.Generator) -> Iterator[Grouping]:
    """Settled communities, from plain modularity's on, while they show a finer resolution.

    Settling merges groups but splits none, so only a finer start can add anything.
    """
    resolution, is_large = 1.0, network.n_starts == 1
    for _ in range(2 if is_large else MOST_RESOLUTIONS):
        start = communities(network, resolution, rng)
        yield (grouping := settled(start, rng))
        if grouping.community_saving <= 0 or (is_large and _is_resolved(grouping)):
            return
        previous, resolution = resolution, _prices(start)[0]
        if resolution < 1.1 * previous:
            return


def _is_resolved(grouping: Grouping) -> bool:
    """Whether no group looks like several: all are alike, and far above modularity's limit.

    It hides groups with fewer links than about the root of twice the total.
    """
    links, typical = len(grouping.network.pairs), grouping.inside[1]
    return bool(
        typical * links > 10 * math.sqrt(2 * links) and grouping.shares.max() < 1.4 * typical
    )


def _prices(grouping: Grouping) -> tuple[float, float]:
    """The resolution at a grouping's two rates, and what a nat is worth in links inside groups."""
    inside, chance = grouping.inside
    high, low = inside / chance, (1 - inside) / (1 - chance)
    return (high - low) / math.log(high / low), grouping.network.dispersion / math.log(high / low)


def _louvain(
    links: csr_array,
    labels: Integers,
    sizes: Floats,
    resolution: float,
    pull: float,
    rng: np.random.Generator,
) -> Integers:
    """Move nodes, then their groups as if they were nodes, and then the nodes once more."""
    labels = _moved(links, labels, sizes, resolution, pull, rng)
    if (m := int(labels.max()) + 1) == len(labels):
        return labels
    coarse = _between_groups(links, labels, m)
    merged = _louvain(coarse, np.arange(m), totals(labels, sizes), resolution, pull, rng)
    if merged.max() + 1 == m:
        return labels
    return _moved(links, merged.take(labels), sizes, resolution, pull, rng)


def _between_groups(links: csr_array, labels: Integers, m: int) -> csr_array:
    """A product sums each group's rows in one pass, where tallying would sort every link."""
    n = len(labels)
    members = csr_array((np.ones(n), (labels, np.arange(n, dtype=np.int32))), (m, n))
    return members @ csr_array((links.data, labels.take(links.indices), links.indptr), (n, m))


def _in_runs(n: int, rng: np.random.Generator) -> Integers:
    """A random order of runs of nodes, whose links lie together in memory."""
    length = -(-n // MOST_RUNS)
    order = (length * rng.permutation(-(-n // length))[:, None] + np.arange(length)).ravel()
    return np.asarray(order[order < n])


def _moved(
    links: csr_array,
    labels: Integers,
    sizes: Floats,
    resolution: float,
    pull: float,
    rng: np.random.Generator,
) -> Integers:
    from pac_core.models.graph.kernels import join_neighbours  # Numba is slow to import.

    labels, degrees = labels.astype(np.int32), links @ np.ones(len(labels))
    starts, neighbours = links.indptr.astype(np.int64), links.indices.astype(np.int32, copy=False)
    visits = FIRST_VISITS if labels.max() + 1 == len(labels) else MOST_VISITS
    order, prices = _in_runs(len(labels), rng), (resolution / degrees.sum(), float(pull))
    join_neighbours(
        starts,
        neighbours,
        links.data,
        degrees,
        sizes,
        order,
        labels,
        *prices,
        known_n_log_n(),
        visits,
    )
    return renumbered(labels)
