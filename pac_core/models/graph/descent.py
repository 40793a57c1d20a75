"""Algorithm 6.1 for a graph, where both ends of an edge share one table.

The loss is linear in each row only while the others stay put, so nodes move one at a time.
Self-loops would break that too, and must be left out.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.grouping import occupied
from pac_core.core.observations import Observations, values_at
from pac_core.core.settings import Settings, iterate
from pac_core.models.grid import merging
from pac_core.models.grid.descent import Fit
from pac_core.models.grid.labels import posterior_labels, weigh
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.profiles import directions, k_means
from pac_core.models.grid.tables import mean_row_penalties, table_price, update_table
from pac_core.runtime.threads import single_threaded

N_DIRECTIONS = 16


@dataclass(frozen=True)
class Graph:
    """`edges` has each observation once, and `ends` has it once from each end.

    In a directed graph's `ends`, incoming edges have outcomes of their own, after the outgoing.
    """

    edges: Observations
    ends: Observations
    directed: bool

    @classmethod
    def of(cls, edges: Observations, directed: bool) -> "Graph":
        if (edges.codes[:, 0] == edges.codes[:, 1]).any():
            raise ValueError("Self-loops must be left out.")
        offset = edges.n_outcomes * directed
        ends = Observations(
            np.vstack([edges.codes, edges.codes[:, ::-1]]),
            cast(Numbers, np.append(edges.outcomes, edges.outcomes + offset)),
            edges.shape,
            edges.n_outcomes + offset,
        )
        return cls(edges, ends, directed)

    def labelling(self, costs: Floats) -> tuple[Floats, float]:
        """The best labels for `costs[y, from, to]` and their total. Undirected cells pair up."""
        if self.directed:
            labels, minima = posterior_labels(costs, 1 / len(costs))
            return labels, float(minima.sum())
        paired = costs + costs.mT * ~np.eye(costs.shape[1], dtype=bool)
        labels, minima = posterior_labels(paired, 1 / len(costs))
        return labels, float(np.triu(minima).sum())


@single_threaded
def graph_start(graph: Graph, n_clusters: int, seed: int, levels: Floats) -> Floats:
    """A table that groups nodes with like neighbours and weights, whose values are `levels`."""
    rng, ends, k = np.random.default_rng(seed), graph.ends, graph.edges.n_outcomes
    sources, targets = ends.codes.T
    incoming = ends.outcomes >= k
    signal = values_at(levels - levels[0], ends.outcomes - k * incoming) / (np.ptp(levels) or 1)
    signal = (signal - signal.mean())[:, None]
    partners = 2 * targets + incoming if graph.directed else targets
    points = directions(
        sources, ends.shape[0], partners, signal, rng, min(n_clusters, N_DIRECTIONS)
    )
    return k_means(points, n_clusters, rng)


@single_threaded
def descend_graph(graph: Graph, start: Floats, settings: Settings) -> Fit:
    """Improve the table `start`. The fit's grid has the one table on both axes."""
    loss = settings.beta * settings.loss
    table = start[:, start.any(axis=0)].astype(np.float32, order="C")

    masses, counts = merging.column_sums(table), cell_counts(graph.edges, (table, table))
    labels, _ = graph.labelling(weigh(loss.T, counts))

    def regroup(groups: Integers) -> None:
        nonlocal table, masses, counts
        if groups.max() + 1 < len(groups):
            table, masses = merging.merge(table, groups), merging.merge(masses, groups)
            counts = _merge_cells(counts, groups)

    def sweep(merges: bool) -> tuple[float, int]:
        nonlocal masses, counts, labels
        expected = weigh(loss, labels)
        penalties = np.concatenate([expected.mT, expected]) if graph.directed else expected
        masses = update_table(
            graph.ends, 0, (table, table), penalties, mean_row_penalties(masses), settings.hard
        ).masses
        counts = cell_counts(graph.edges, (table, table))
        regroup(occupied(masses))
        if merges and len(masses) > 1:
            regroup(_worthwhile_groups(graph, table, masses, weigh(loss.T, counts)))
        labels, total = graph.labelling(weigh(loss.T, counts))
        return total + table_price(masses, merging.entropy(table), len(table), True), len(masses)

    history, converged = iterate(sweep, settings, may_merge=True)
    grid = Grid((table,), labels).normalised()
    return Fit(Grid(grid.tables * 2, grid.labels), counts, settings.beta, history, converged)


def _worthwhile_groups(graph: Graph, table: Floats, masses: Floats, costs: Floats) -> Integers:
    """Merge pairs one by one, each only if the exact objective falls.

    A merger changes a row and a column of cells, so savings do not simply add as in a matrix.
    """
    m = table.shape[1]
    by_end = np.concatenate([costs.mT, costs], axis=1) if graph.directed else costs + costs.mT
    partner = merging.nearest_clusters([by_end])[0]
    savings = merging.most_information_saved(masses, partner) + merging.cluster_price(len(table))
    savings -= merging.overlaps(table, np.arange(m), partner)

    groups, taken, costs = np.arange(m), np.zeros(m, bool), costs.copy()
    for cluster in np.argsort(-savings, kind="stable"):
        pair = [cluster, partner[cluster]]
        if taken[pair].any():
            continue
        others = np.flatnonzero(groups == np.arange(m))
        others = others[(others != pair[0]) & (others != pair[1])]
        rows, columns = costs[:, pair], costs[:, :, pair].mT
        inside, outgoing, incoming = rows[:, :, pair], rows[:, :, others], columns[:, :, others]
        across = np.dstack([outgoing, incoming]) if graph.directed else outgoing + incoming
        merged = np.hstack([across.sum(axis=1), inside.sum(axis=(1, 2))[:, None]])
        apart = graph.labelling(inside)[1] + posterior_labels(across, 1 / len(costs))[1].sum()
        if posterior_labels(merged, 1 / len(costs))[1].sum() - apart < savings[cluster]:
            groups[cluster], taken[pair] = partner[cluster], True
            costs[:, pair[1]] += costs[:, cluster]
            costs[:, :, pair[1]] += costs[:, :, cluster]
    return np.unique(groups, return_inverse=True)[1]


def _merge_cells(costs: Floats, groups: Integers) -> Floats:
    return merging.merge(merging.merge(costs, groups).mT, groups).mT
