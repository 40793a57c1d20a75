"""From partitions to densities, by three ways of smoothing, and on to their bounds."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from pac_core.bounds.costs import log_normaliser
from pac_core.bounds.density import DensityEvidence, NodeTerm, node_term
from pac_core.bounds.general import radius, smoothed
from pac_core.bounds.printed_density import Radii, grid_density_bound, grid_radii
from pac_core.core.arrays import Floats
from pac_core.core.events import Events
from pac_core.core.information import total_entropy
from pac_core.core.model_selection import SELECTION_DELTA
from pac_core.models.density.factor_form import FactorForm, mixture_log_density
from pac_core.models.density.sequential import Partition

# Made-up events for each value, and for each cell, among which validation chooses.
VALUE_PRIORS = (0.1, 0.3, 1.0, 3.0, 10.0)
CELL_PRIORS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
USUAL_PRIORS = (0.3, 0.3)

# No more distinct events than this are needed to choose two numbers.
SMOOTHING_SAMPLE = 50_000


def with_priors(
    events: Events, partitions: Sequence[Partition], priors: tuple[float, float]
) -> list[FactorForm]:
    return _with_priors(events, partitions, priors, events.shape)[0]


def _with_priors(
    events: Events,
    partitions: Sequence[Partition],
    priors: tuple[float, float],
    domain: tuple[int, ...],
) -> tuple[list[FactorForm], float]:
    """The densities within `events.shape`, and its probability as part of a larger `domain`."""
    # Weights such as tf-idf can be in any unit.
    unit = 1.0 if events.are_counts else float(np.median(events.counts))
    once = max(unit, float(events.counts.min()))
    shares = [
        _shares(events.marginal(axis), n, priors[0] * unit, once) for axis, n in enumerate(domain)
    ]
    marginals = tuple(part / part.sum() for part in shares)
    members = [
        FactorForm(
            partition, marginals, priors[1] * unit * partition.counts.size / events.total, False
        )
        for partition in partitions
    ]
    return members, math.prod(float(part.sum()) for part in shares)


def best_priors(
    events: Events, partitions: Sequence[Partition], checking: Events, domain: tuple[int, ...]
) -> tuple[tuple[float, float], float]:
    """The priors that suit the mixture of `partitions` on `checking`, and its loss there.

    `domain` also counts any empty values that these two samples leave out.
    """
    step = max(1, len(checking.counts) // SMOOTHING_SAMPLE)
    codes, counts = checking.codes[::step], checking.counts[::step]

    @cache
    def loss(priors: tuple[float, float]) -> float:
        members, share = _with_priors(events, partitions, priors, domain)
        scores = mixture_log_density(members, codes) + math.log(share)
        return -float(np.average(scores, weights=counts))

    priors = min(((USUAL_PRIORS[0], prior) for prior in CELL_PRIORS), key=loss)
    priors = min(((prior, priors[1]) for prior in VALUE_PRIORS), key=loss)
    return priors, loss(priors)


def for_bound(events: Events, partition: Partition, printed: bool) -> FactorForm:
    """The estimator (4.34)-(4.40), smoothed for Theorem 4.4 as `printed`, or else for our bound."""
    radii = _printed_radii(events, partition) if printed else _tight_radii(events, partition)
    marginals = tuple(
        smoothed(events.marginal(axis) / events.total, epsilon)
        for axis, epsilon in enumerate(radii.marginals)
    )
    return FactorForm(partition, marginals, math.sqrt(radii.cells / 2), True)


def printed_bound(events: Events, partition: Partition) -> float:
    """Theorem 4.4 for `for_bound(events, partition, printed=True)`, at `SELECTION_DELTA`."""
    axes, size = range(len(events.shape)), events.total
    return grid_density_bound(
        partition.multi_information() / size,
        [total_entropy(events.marginal(axis)) / size for axis in axes],
        events.shape,
        partition.counts.shape,
        _printed_radii(events, partition),
    )


def evidence(
    events: Events, members: Sequence[FactorForm], names: Sequence[str]
) -> DensityEvidence:
    frequencies = [events.marginal(axis) / events.total for axis in range(len(names))]

    def nodes(member: FactorForm) -> tuple[NodeTerm, ...]:
        partition = member.partition
        cells = partition.counts.ravel() / events.total
        root = node_term("the cells", cells, member.cells().ravel(), cost=_table_costs(partition))
        return root, *(
            # A hard table's term is -ln q(x | c), which needs no n by m array.
            node_term(name, seen, marginal / shares[clusters])
            for name, seen, marginal, shares, clusters in zip(
                names,
                frequencies,
                member.marginals,
                member.cluster_shares(),
                partition.clusters,
                strict=True,
            )
        )

    uniform = float(np.log(events.shape).sum())
    return DensityEvidence(tuple(map(nodes, members)), _size(events), uniform)


def _shares(counts: Floats, n_values: int, prior: float, once: float) -> Floats:
    """The frequencies of `counts` with `prior` added to each, among `n_values` in all.

    However many the empty values are, together they get no more than Good and Turing's estimate:
    the share of the events whose values were seen just `once`.
    """
    seen = counts[counts > 0]
    rare = seen[seen <= once].sum()
    odds = (rare + once) / (seen.sum() - rare + once)
    mass, n_empty = (seen + prior).sum(), n_values - len(seen)
    each = min(prior, odds * mass / max(n_empty, 1))
    return np.where(counts > 0, counts + prior, each) / (mass + each * n_empty)


def _size(events: Events) -> int:
    return max(1, round(events.total))


def _information(partition: Partition) -> float:
    return sum(total_entropy(np.bincount(clusters)) for clusters in partition.clusters)


def _table_costs(partition: Partition) -> float:
    """`costs.type_cost` of each table, and ln n for its number of clusters."""
    sizes = zip(map(len, partition.clusters), partition.counts.shape, strict=True)
    return _information(partition) + sum(log_normaliser(n, m) + math.log(n) for n, m in sizes)


def _printed_radii(events: Events, partition: Partition) -> Radii:
    sizes = partition.counts.shape
    return grid_radii(_information(partition), events.shape, sizes, _size(events), SELECTION_DELTA)


def _tight_radii(events: Events, partition: Partition) -> Radii:
    size, share = _size(events), SELECTION_DELTA / (len(events.shape) + 1)
    cost = _table_costs(partition) + log_normaliser(size, partition.counts.size)
    marginals = (radius(log_normaliser(size, n), size, share) for n in events.shape)
    return Radii(radius(cost, size, share), tuple(marginals))
