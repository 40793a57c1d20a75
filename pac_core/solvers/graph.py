"""Algorithm 6.1 for a graph, where both ends of an edge share one table.

The loss is linear in each row only while the others stay put, so nodes move one at a time.
Self-loops would break that too, and must be left out.
"""

from dataclasses import dataclass

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers import merging
from pac_core.solvers.descent import Fit
from pac_core.solvers.labels import paid_labels, weigh
from pac_core.solvers.model import Grid, cell_counts
from pac_core.solvers.observations import Observations
from pac_core.solvers.profiles import directions, k_means
from pac_core.solvers.settings import Settings, iterate
from pac_core.solvers.tables import mean_row_penalties, table_price, update_table
from pac_core.solvers.threads import single_threaded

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
            np.concatenate([edges.outcomes, edges.outcomes + offset]),
            edges.shape,
            edges.n_outcomes + offset,
        )
        return cls(edges, ends, directed)

    def labelling(self, costs: Floats) -> tuple[Floats, float]:
        """The best labels for `costs[y, from, to]` and their total. Undirected cells pair up."""
        if self.directed:
            labels, minima = paid_labels(costs, 1 / len(costs))
            return labels, float(minima.sum())
        paired = costs + costs.mT * ~np.eye(costs.shape[1], dtype=bool)
        labels, minima = paid_labels(paired, 1 / len(costs))
        return labels, float(np.triu(minima).sum())


@single_threaded
def graph_start(graph: Graph, n_clusters: int, seed: int) -> Floats:
    """A table that groups nodes with like weights and like neighbours."""
    rng, ends, k = np.random.default_rng(seed), graph.ends, graph.edges.n_outcomes
    sources, targets = ends.codes.T
    incoming = ends.outcomes >= k
    signal = ends.outcomes - k * incoming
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

    def cell_costs() -> Floats:
        return weigh(loss.T, cell_counts(graph.edges, (table, table)))

    labels, _ = graph.labelling(cell_costs())

    def sweep(merges: bool) -> tuple[float, int]:
        nonlocal table, labels
        expected = weigh(loss, labels)
        penalties = np.concatenate([expected.mT, expected]) if graph.directed else expected
        update_table(
            graph.ends, 0, (table, table), penalties, mean_row_penalties(table), settings.hard
        )
        table = np.ascontiguousarray(table[:, merging.column_sums(table) > 0])
        costs = cell_costs()
        if merges and table.shape[1] > 1:
            groups = _worthwhile_groups(graph, table, costs)
            table, costs = merging.merge(table, groups), _merge_cells(costs, groups)
        labels, total = graph.labelling(costs)
        entropy = -float(merging.negative_entropies(table).sum())
        return total + table_price(
            merging.column_sums(table), entropy, len(table), True
        ), table.shape[1]

    history, converged = iterate(sweep, settings, may_merge=True)
    grid = Grid((table,), labels).normalised()
    return Fit(Grid(grid.tables * 2, grid.labels), settings.beta, history, converged)


def _worthwhile_groups(graph: Graph, table: Floats, costs: Floats) -> Integers:
    """Merge pairs one by one, each only if the exact objective falls.

    A merger changes a row and a column of cells, so savings do not simply add as in a matrix.
    """
    m = table.shape[1]
    by_end = np.concatenate([costs.mT, costs], axis=1) if graph.directed else costs + costs.mT
    partner = merging.nearest_clusters([by_end])[0]
    shares = merging.information_shares(table)
    savings = shares + shares[partner] - merging.information_shares(table, partner)
    savings += merging.cluster_price(len(table))

    groups, taken = np.arange(m), np.zeros(m, bool)
    total = graph.labelling(costs)[1]
    for cluster in np.argsort(-savings, kind="stable"):
        pair = [cluster, partner[cluster]]
        if taken[pair].any():
            continue
        joined = np.where(groups == groups[cluster], groups[partner[cluster]], groups)
        joined = np.unique(joined, return_inverse=True)[1]
        merged_total = graph.labelling(_merge_cells(costs, joined))[1]
        if merged_total - total < savings[cluster]:
            groups, total, taken[pair] = joined, merged_total, True
    return groups


def _merge_cells(costs: Floats, groups: Integers) -> Floats:
    return merging.merge(merging.merge(costs, groups).mT, groups).mT
