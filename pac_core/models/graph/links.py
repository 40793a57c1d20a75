"""When a graph is corrected for degree, and its groups, predictor and ranking bound if so.

The predictor sees only the fitting rows. The groups see every link, and no prediction uses them.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from pac_core.bounds.evidence import HoldoutEvidence
from pac_core.core import holdout, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.targets import NumericTarget
from pac_core.models.graph.edges import Edges, in_order
from pac_core.models.graph.groups import Groups
from pac_core.models.graph.mixture import fit_predictor
from pac_core.models.graph.network import Grouping, Network, strengths_of, tally
from pac_core.models.graph.predictor import LinkPredictor
from pac_core.models.graph.sample import PairSample
from pac_core.models.graph.search import carried_over, find_groups, in_components

# A held-out link is ranked against this many pairs of its own, or fewer if the links are many.
MOST_RIVALS, RIVALS_IN_ALL = 50, 100_000

BOTH_WAYS = "The two directions of a mutual link are lost together."


def has_links(edges: Edges, forced: bool) -> bool:
    weights = edges.weights[edges.weights != 0]
    return _is_census(edges) and _are_links(weights, edges.n_observed, forced)


def fit_links(
    sample: PairSample, target: NumericTarget, n_groups: int | None, n_init: int, forced: bool
) -> tuple[LinkPredictor, Integers] | None:
    """The predictor and its groups, if the fitting rows are links and zeros."""
    edges, pairs, y = sample.edges, sample.codes[sample.split.fitting], sample.fitting_y
    is_link = y != 0
    weights, zeros = y[is_link], pairs[~is_link]
    n_zeros = len(zeros) * (sample.zero_weight or 1)
    if len(target.levels) == 1 or target.levels[0] < 0 or edges.groups is not None:
        return None
    if not (_is_census(edges) and _are_links(weights, len(weights) + n_zeros, forced)):
        return None
    return fit_predictor(
        *(pairs[is_link], strengths_of(weights), target.scale.positions(weights), zeros, n_zeros),
        n_levels=len(target.levels),
        n_nodes=len(edges.nodes),
        directed=edges.directed,
        n_groups=n_groups,
        n_init=n_init,
        rng=np.random.default_rng(sample.seed),
    )


def groups_of(
    edges: Edges, n_groups: int | None, n_init: int, seed: int, start: Integers | None = None
) -> tuple[Groups, bool]:
    """The groups, and whether chance could not explain them. A large graph's begin at `start`."""
    links, rng = edges.links(), np.random.default_rng(seed)
    strengths = strengths_of(links.weights)
    network, numbers = Network.of(links.pairs, strengths, len(edges.nodes), edges.directed)
    if start is None or network.n_starts > 1 or n_groups not in (None, start.max() + 1):
        grouping = find_groups(network, n_groups, n_init * network.n_starts, rng)
    else:
        grouping = carried_over(network, start[numbers >= 0].clip(0), rng)
    is_real = grouping.n_groups > 1 and grouping.beats_chance
    labels = _every_label(grouping if n_groups else in_components(grouping), numbers, n_groups)
    return Groups(labels, _cell_means(edges, links, labels)), is_real


def ranking_evidence(
    predict: Callable[[Integers], Floats], sample: PairSample
) -> HoldoutEvidence | None:
    """For each link held out, the share of random pairs, other than fitted links, that outrank it.

    A tie counts as half. Each link has pairs of its own, so that the shares are independent.
    """
    edges, held, fitting = sample.edges, sample.held_links, sample.split.fitting
    rng = np.random.default_rng(inputs.holdout_seed(sample.seed) + 2**43)
    links = sample.codes[fitting][sample.fitting_y != 0]
    fitted = np.sort(edges.keys(links))
    if edges.directed and np.isin(edges.keys(links[:, ::-1]), fitted).any():
        # Two directions are one unit, so a mutual link would weigh half as much as another.
        pairs = np.unique(edges.keys(in_order(held)), return_inverse=True)[1]
        held = held[(rng.random(len(held)) < 0.5)[pairs] == (held[:, 0] < held[:, 1])]
    if len(held) == 0:
        return None
    n_rivals = min(max(RIVALS_IN_ALL // len(held), 1), MOST_RIVALS)
    rivals = np.empty((len(held) * n_rivals, 2), np.int32)
    open_places = np.arange(len(rivals))
    while len(open_places):
        rivals[open_places] = edges.random_pairs(len(open_places), rng)
        keys = edges.keys(rivals[open_places])
        open_places = open_places[fitted.take(np.searchsorted(fitted, keys), mode="clip") == keys]
    own, theirs = predict(held), predict(rivals)
    losses = (1 + np.sign(theirs.reshape(len(held), -1) - own[:, None]).mean(axis=1)) / 2
    units = holdout.units_of("links", np.arange(len(held)), edges.keys(in_order(held)))
    assumptions = (BOTH_WAYS,) if edges.directed else ()
    return HoldoutEvidence(
        np.sort(units.means(losses)), 1.0, "ranking", "ranking", 0.5, assumptions, "links"
    )


def _is_census(edges: Edges) -> bool:
    """Whether a node's total weight says how much it links, and not how often it was measured."""
    if edges.n_observed < edges.n_pairs / 2:
        return False
    return edges.zeros or bool(np.diff(np.sort(edges.keys(edges.pairs))).all())


def _are_links(weights: Floats, n_observed: float, forced: bool) -> bool:
    """`weights` are those of the `n_observed` pairs that are not 0."""
    if len(weights) == 0 or weights.min() < 0:
        return False
    return bool(forced or weights.min() == weights.max() or len(weights) <= n_observed / 2)


def _every_label(grouping: Grouping, numbers: Integers, n_groups: int | None) -> Integers:
    """Labels by size. Nodes without links are a last group, or join the first if none is spare."""
    order = np.argsort(-np.bincount(grouping.labels), kind="stable")
    labels = np.argsort(order).astype(np.int32)[grouping.labels][numbers]
    found, n_lone = grouping.n_groups, int((numbers < 0).sum())
    n_spare = 1 if n_groups is None else n_groups - found
    labels[numbers < 0] = found + np.arange(n_lone) % n_spare if n_spare else 0
    return labels


def _cell_means(edges: Edges, links: Edges, labels: Integers) -> csr_array:
    """Over all pairs, or if the list tells zeros from missing pairs then over those that it has."""
    sizes = np.bincount(labels).astype(float)

    def summed(pairs: Integers, weights: Floats) -> csr_array:
        cells = tally(
            labels.take(pairs[:, 0]), labels.take(pairs[:, 1]), weights, (len(sizes),) * 2
        )
        return cells if edges.directed else csr_array(cells + cells.T)

    lists_zeros = not edges.weights.all()
    source = edges if lists_zeros else links
    cells = summed(source.pairs, source.weights).tocoo()
    if lists_zeros:
        cells.data /= summed(edges.pairs, np.ones(len(edges.pairs)))[cells.row, cells.col]
    else:
        cells.data /= sizes[cells.row] * (sizes[cells.col] - (cells.row == cells.col))
    return cells.tocsr()
