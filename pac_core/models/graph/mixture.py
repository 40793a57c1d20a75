"""Fitting the degree-corrected predictor. Some links are kept back to weigh its parts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from operator import itemgetter

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.sparse import diags_array
from scipy.special import expit

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.models.graph.blocks import MOST_DIRECTIONS, Blocks, solver_of
from pac_core.models.graph.communities import communities
from pac_core.models.graph.network import Network, tally
from pac_core.models.graph.predictor import LinkDensity, LinkPredictor, LinkTable
from pac_core.models.graph.search import find_groups

VALIDATION_SHARE, MOST_VALIDATED = 0.08, 10_000

# Beside the groups found, the mixture has further members until they have read this many links.
LINKS_READ, MOST_MEMBERS = 600_000, 28

# By turns, the clusters of a run of the density's solver, and a resolution of communities.
PLANS = ((64, 0), (0, 4), (128, 0), (32, 0), (0, 2), (16, 0), (0, 8))
TOLERANCE, MOST_SWEEPS = 1e-2, 20

# Made-up links for each node.
DEGREE_PRIORS = (0.5, 2.0, 8.0, 32.0)
WEIGHING_ROUNDS = 30

# No more links, and no more pairs without one, are needed to fit a few numbers.
MOST_CALIBRATING = 30_000


def fit_predictor(
    links: Integers,
    strengths: Floats,
    outcomes: Floats,
    zeros: Integers,
    n_zeros: float,
    *,
    n_levels: int,
    n_nodes: int,
    directed: bool,
    n_groups: int | None,
    n_init: int,
    rng: np.random.Generator,
) -> tuple[LinkPredictor, Integers]:
    """The predictor, and the groups that it found, with -1 for a node that they did not reach.

    `zeros` are a sample of the `n_zeros` pairs without a link, whose level is 0. `outcomes` are the
    links' places among the levels.
    """
    is_checked = np.zeros(len(links), bool)
    n_checked = min(int(VALIDATION_SHARE * len(links)), MOST_VALIDATED)
    is_checked[rng.choice(len(links), n_checked, replace=False)] = True
    fitting, checking = (links[~is_checked], strengths[~is_checked]), links[is_checked]

    network, numbers = Network.of(*fitting, n_nodes, directed)
    groups = find_groups(network, n_groups, n_init, rng).labels
    n_members = n_init * min(LINKS_READ // len(links), MOST_MEMBERS)
    members = [
        [_for_every_node(labels, numbers) for labels in member]
        for member in [[groups], *_members(network, n_members, rng)]
    ]
    members.insert(0, [np.zeros(n_nodes + 1, np.uint8)])

    counts = _Counts(members, *fitting, directed)
    trials = ((*counts.weighed(prior, checking), prior) for prior in DEGREE_PRIORS)
    trial, _, prior = max(trials, key=itemgetter(1))
    zeros = zeros[_some(len(zeros), rng)]
    slope = _slope(trial.log_density(checking), trial.log_density(zeros), n_zeros / len(links))

    density = _Counts(members, links, strengths, directed).density(prior)
    density = replace(density, proportions=trial.proportions)
    some = _some(len(links), rng)
    scores = slope * density.log_density(np.vstack([links[some], zeros]))
    stands_for = [len(links) / len(some), n_zeros / max(len(zeros), 1)]
    weights = np.repeat(stands_for, [len(some), len(zeros)])
    passing = (np.clip(outcomes - level, 0, 1).sum() for level in range(n_levels - 1))
    offsets = np.array([_offset(scores, weights, count) for count in passing])
    loss = -float(scores[: len(some)].mean()) / slope
    predictor = LinkPredictor(density, slope, np.minimum.accumulate(offsets), loss)
    return predictor, np.append(groups, -1)[numbers]


def _members(network: Network, count: int, rng: np.random.Generator) -> Iterator[list[Integers]]:
    """Clusters of the links' sources and of their targets, or one set for both."""
    if count == 0:
        return
    blocks = Blocks(network, rng)
    positions = blocks.positions(MOST_DIRECTIONS)
    solver = solver_of(network.outgoing) if network.directed else blocks.solver
    for n_clusters, resolution in islice(cycle(PLANS), count):
        if resolution:
            yield [communities(network, resolution, rng).labels]
            continue
        m = max(1, min(n_clusters, network.n_nodes // 4))
        start = [blocks.from_positions(positions, m).labels for _ in range(2)]
        yield list(solver.improve(start, (m, m), np.inf, rng, TOLERANCE, MOST_SWEEPS)[0].clusters)


def _for_every_node(labels: Integers, numbers: Integers) -> Integers:
    """Nodes that were not clustered, and lastly unseen ones, make a cluster of their own."""
    extra = int(labels.max()) + 1
    return np.append(labels, extra)[np.append(numbers, -1)].astype(np.min_scalar_type(extra))


class _Counts:
    """Some links, counted for each node and for each member's cells."""

    def __init__(
        self, members: list[list[Integers]], links: Integers, strengths: Floats, directed: bool
    ) -> None:
        self.members, self.directed = members, directed
        sources, targets = np.ascontiguousarray(links.T, np.intp)
        sent, received = (
            totals(ends, strengths, len(members[0][0])) for ends in (sources, targets)
        )
        self.degrees = (sent, received) if directed else (sent + received,) * 2
        self.cells = []
        for member in members:
            rows, columns = member[0].astype(np.int32), member[-1].astype(np.int32)
            shape = int(rows.max()) + 1, int(columns.max()) + 1
            cells = tally(rows.take(sources), columns.take(targets), strengths, shape)
            if not directed and len(member) == 1:
                cells = cells + cells.T
            elif not directed:
                cells = cells + tally(rows.take(targets), columns.take(sources), strengths, shape)
            self.cells.append(cells / cells.sum())

    def density(self, prior: float) -> LinkDensity:
        """With the members in equal parts. Nodes without links leave the others' shares alone."""
        is_linked = sum(self.degrees) > 0
        shares = [(own + prior) / (own + prior)[is_linked].sum() for own in self.degrees]

        def inverse(labels: Integers, own: Floats) -> diags_array:
            masses = totals(labels, own * is_linked)
            return diags_array(1 / np.where(masses > 0, masses, 1))

        tables = tuple(
            LinkTable(
                member[0],
                member[1] if len(member) == 2 else None,
                (inverse(member[0], shares[0]) @ cells @ inverse(member[-1], shares[1])).tocsr(),
            )
            for member, cells in zip(self.members, self.cells, strict=True)
        )
        equal = np.full(len(tables), 1 / len(tables))
        return LinkDensity(shares[0], shares[1], tables, equal, self.directed)

    def weighed(self, prior: float, checking: Integers) -> tuple[LinkDensity, float]:
        """The density whose proportions best explain other links, and their log likelihood."""
        density = self.density(prior)
        if len(checking) == 0:
            return density, 0.0
        lifts = np.array([density.lifts(table, checking) for table in density.tables])
        proportions = density.proportions
        for _ in range(WEIGHING_ROUNDS):
            # One made-up link for each keeps them all in, so that no link is impossible.
            explained = proportions * (lifts @ (1 / (proportions @ lifts))) + 1
            proportions = explained / explained.sum()
        density = replace(density, proportions=proportions)
        return density, float(density.log_density(checking).sum())


def _slope(linked: Floats, unlinked: Floats, odds: float) -> float:
    """A logistic regression's, where zeros are `odds` times as common as links; it leans to 1."""
    if len(linked) == 0 or len(unlinked) == 0:
        return 1.0
    scores, sizes = np.append(linked, unlinked), [len(linked), len(unlinked)]
    weights = np.repeat([1, odds * len(linked) / len(unlinked)], sizes)

    def loss(log_slope: float) -> float:
        sloped = np.exp(log_slope) * scores
        logits = sloped + _offset(sloped, weights, len(linked))
        return float(weights @ np.logaddexp(0, logits) - logits[: len(linked)].sum() + log_slope**2)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 0.02}).x))


def _offset(scores: Floats, weights: Floats, count: float) -> float:
    """What to add to log odds so that `count` events are expected."""
    share = np.clip(count / weights.sum(), 1e-15, 1 - 1e-9)
    centre = np.log(share / (1 - share))
    ends = centre - scores.max() - 1, centre - scores.min() + 1

    def excess(offset: float) -> float:
        return float(np.log(np.average(expit(scores + offset), weights=weights) / share))

    return float(brentq(excess, *ends, xtol=1e-3))


def _some(count: int, rng: np.random.Generator) -> Integers:
    return np.sort(rng.choice(count, min(count, MOST_CALIBRATING), replace=False))
