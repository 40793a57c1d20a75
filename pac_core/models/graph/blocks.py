"""Groups of nodes that link alike, whether or not to one another, by the density's solver.

Its random starts find nothing in a sparse graph, so these come from singular vectors or from
merging communities.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from pac_core.core.arrays import Floats, Integers
from pac_core.core.events import Events
from pac_core.core.linear_algebra import randomised_svd
from pac_core.models.density.merging import merge_rows
from pac_core.models.density.sequential import Sequential
from pac_core.models.graph.network import Grouping, Network
from pac_core.models.grid.profiles import k_means

# The density's tables are dense, so it takes no more groups than this.
MOST_GROUPS = 256
MOST_DIRECTIONS = 32

TOLERANCE, MOST_SWEEPS = 3e-3, 20

# Power iteration, shifted so that the most negative eigenvalue outgrows the most positive.
SIDE_STEPS, SHIFT = 20, 0.3


class Blocks:
    """A network as a matrix of counts, with a row for each node.

    If it is directed, incoming links have columns of their own, after the outgoing.
    """

    def __init__(self, network: Network, rng: np.random.Generator) -> None:
        self.network, self.rng = network, rng
        self.matrix = _profiles(network.outgoing) if network.directed else network.both_ways

    @cached_property
    def solver(self) -> Sequential:
        return solver_of(self.matrix)

    def positions(self, n_directions: int) -> Floats:
        """Each node's place on the leading singular vectors, the strongest first."""
        left, right = (_scales(self.matrix.sum(axis=axis))[:, None] for axis in (1, 0))
        matrix, n = self.matrix.astype(np.float32), self.network.n_nodes
        vectors: Floats = self.rng.standard_normal((n, min(n_directions + 3, n)), np.float32)
        for _ in range(min(self.network.n_starts, 3)):
            vectors, strengths = randomised_svd(
                lambda basis: left * (matrix @ (right * basis)),
                lambda basis: right * (matrix.T @ (left * basis)),
                vectors.astype(np.float32),
            )
        return (vectors * strengths)[:, ::-1][:, :n_directions]

    def from_positions(self, positions: Floats, n_groups: int) -> Grouping:
        points = positions[:, :n_groups]
        points = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-30)
        return self.network.grouped(k_means(points, n_groups, self.rng).argmax(axis=1))

    def sides(self) -> Integers:
        """The two sides of the direction along which linked nodes differ most."""
        links = self.network.both_ways.astype(np.float32)
        scales = _scales(links.sum(axis=1))
        vector = self.rng.standard_normal(len(scales), np.float32)
        for _ in range(SIDE_STEPS * min(self.network.n_starts, 3)):
            vector = SHIFT * vector - scales * (links @ (scales * vector))
            vector /= np.abs(vector).max()
        return (vector > 0).astype(np.int32)

    def refined(self, grouping: Grouping) -> Grouping:
        """Algorithm 6.2 from a grouping of rows and columns alike; the rows' result is kept."""
        labels, m = grouping.labels, grouping.n_groups
        if m > MOST_GROUPS:
            return grouping
        columns = np.append(labels, labels + m) if self.network.directed else labels
        sizes, beta = (m, int(columns.max()) + 1), 1 / self.network.dispersion
        partition, _ = self.solver.improve(
            [labels, columns], sizes, beta, self.rng, TOLERANCE, MOST_SWEEPS
        )
        return self.network.grouped(partition.clusters[0])


def merged(grouping: Grouping, n_groups: int) -> Grouping:
    """Merge groups down to this many, losing as little information as each step can."""
    network, most = grouping.network, max(n_groups, MOST_GROUPS)
    if grouping.n_groups > most:
        grouping = network.grouped(_into_largest(grouping, most)[grouping.labels])
    if grouping.n_groups == n_groups:
        return grouping
    cells = _profiles(grouping.cells) if network.directed else grouping.cells
    return network.grouped(merge_rows(cells.toarray()).cut(n_groups)[grouping.labels])


def solver_of(matrix: sparse.csr_array) -> Sequential:
    entries = matrix.tocoo()
    codes = np.stack(entries.coords, axis=1).astype(np.int32)
    return Sequential(Events(codes, entries.data, matrix.shape))


def _scales(degrees: Floats) -> Floats:
    """The mean degree is added so that twigs and small components take no leading vectors."""
    return ((degrees + degrees.mean()) ** -0.5).astype(np.float32)


def _profiles(outgoing: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([outgoing, outgoing.T], format="csr")


def _into_largest(grouping: Grouping, n_groups: int) -> Integers:
    """Each group's home among the largest: the one it links to most, or else the least of them."""
    largest = np.argsort(grouping.shares, kind="stable")[-n_groups:]
    homes = (grouping.cells + grouping.cells.T)[:, largest].argmax(axis=1)
    homes[largest] = np.arange(n_groups)
    return np.asarray(homes)
