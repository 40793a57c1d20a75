"""Where a tree's descent starts, and the search for its shape."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from scipy.special import rel_entr

from pac_core.core.arrays import Floats, Integers
from pac_core.core.settings import Settings
from pac_core.models.tree.descent import (
    MAX_CELLS,
    MAX_DEPTH,
    Descent,
    descend_tree,
    grouped,
    improved,
    reclustered,
    regrouped,
    tidied,
)
from pac_core.models.tree.kernels import dependences, tally
from pac_core.models.tree.messages import (
    PARAMETER_PRICE,
    Branch,
    Message,
    Problem,
    code_length,
)
from pac_core.models.tree.model import Shape, even_groups
from pac_core.runtime.progress import tracked

# The newcomers tried in full at each node, after a quick screening of them all.
SHORTLIST = 2

# Roughly what it costs to treat one cell differently, in nats.
CELL_PRICE = 1.5

# A newcomer's first clustering pays this share of its price, as its final table will be smaller.
FIRST_THRIFT = 0.3

# Pairs of columns screened for an effect that neither has alone, and the number kept.
MAX_PAIRS = 5000
BEST_PAIRS = 4

# A density's new node is first clustered to inform on this many columns outside it.
N_WITNESSES = 4

MAX_LEAVES = 40

# A number that says nothing alone may matter beside another, so it starts with this many bins.
EVEN_BINS = 4


class Partners:
    """The clusters of many branches, side by side, so that another meets them all in one call."""

    def __init__(self, problem: Problem, branches: Sequence[Branch]) -> None:
        self.problem = problem
        self.clusters = np.empty((len(branches), len(problem.codes)), np.uint8)
        self.sizes = np.empty(len(branches), np.intp)
        for place, branch in enumerate(branches):
            self[place] = branch

    def __setitem__(self, place: int, branch: Branch) -> None:
        self.clusters[place], self.sizes[place] = branch.clusters, branch.n_clusters

    def links(self, branch: Branch, places: Sequence[int] | Integers) -> Floats:
        """What a density would gain by joining the branch with each of these."""
        places, stakes = np.array(places, np.intp), self.problem.stakes
        saved = dependences(
            branch.clusters, branch.n_clusters, self.clusters, self.sizes, places, stakes
        )
        return saved - PARAMETER_PRICE * (branch.n_used - 1) * (self.sizes[places] - 1)


class Builder:
    """Builds trees from the leaves up, clustering each node by what it says about the rest."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def leaves(self) -> list[Branch]:
        return [self.problem.leaf(column) for column in range(len(self.problem.names))]

    @cached_property
    def witnesses(self) -> Partners:
        return Partners(self.problem, list(map(self._commonest, self.leaves)))

    def shaped(self, shape: tuple[Shape, ...], most: int, thrift: float) -> Branch:
        """A start of the given shape, with each node `summarised`."""

        def joined(part: Shape) -> Branch:
            if isinstance(part, int):
                return self.leaves[part]
            fits = min(most, self.problem.max_clusters, int(MAX_CELLS ** (1 / len(part)) + 1e-9))
            return self.problem.join([self.summarised(joined(one), fits, thrift) for one in part])

        return _as_root(self.problem, joined(shape).children)

    def paired(self) -> Branch:
        """A density's start: join the two most dependent subtrees until two are left."""
        most = self.problem.max_clusters
        forest = {j: self.summarised(leaf, most, 0.0) for j, leaf in enumerate(self.leaves)}
        partners = Partners(self.problem, list(forest.values()))
        links = np.full((len(forest), len(forest)), -np.inf)
        for a, branch in forest.items():
            links[a, a + 1 :] = partners.links(branch, np.arange(a + 1, len(forest)))
        for _ in tracked(range(len(forest) - 2), "Joining columns"):
            # Deep subtrees wait, which leaves room to join whatever remains.
            room = MAX_DEPTH - 2 - math.log2(len(forest))
            room = max(room, sorted(branch.depth for branch in forest.values())[1])
            ready = [j for j, branch in forest.items() if branch.depth <= room]
            a, b = (ready[j] for j in divmod(links[ready][:, ready].argmax(), len(ready)))
            joined = self.problem.join([forest.pop(a), forest.pop(b)])
            joined = self.summarised(joined, most, FIRST_THRIFT)
            links[:, a], links[a, list(forest)] = -np.inf, partners.links(joined, list(forest))
            forest[a] = partners[a] = joined
        return _as_root(self.problem, list(forest.values()))

    def summarised(self, branch: Branch, most: int, thrift: float) -> Branch:
        """The branch with up to `most` clusters. With no `thrift` it merges only as it must."""
        problem, n = self.problem, len(branch.table)
        if branch.column in problem.cut_prices and not thrift:
            return self._evenly_cut(branch, most)
        if n <= most and not thrift:
            return branch
        if problem.is_density:
            outside = np.delete(np.arange(len(self.leaves)), list(branch.columns))
            closest = np.argsort(-self.witnesses.links(branch, outside), kind="stable")
            counts: Floats = np.zeros((n, N_WITNESSES, problem.max_clusters))
            for slot, column in enumerate(outside[closest[:N_WITNESSES]]):
                keys = branch.inputs * problem.max_clusters + self.witnesses.clusters[column]
                counts[:, slot] = problem.count(keys, n * problem.max_clusters).reshape(n, -1)
        else:
            counts = problem.count(branch.inputs, n)[:, None]
        table = grouped(problem, branch, np.zeros((n, 0, 0)), counts, np.zeros(0), most, thrift)
        return problem.with_table(branch, table, int(table.max()) + 1)

    def _evenly_cut(self, leaf: Branch, most: int) -> Branch:
        """An ordered leaf with the cuts that pay by themselves, and even ones if there is room."""
        masses = np.bincount(leaf.inputs, self.problem.weights, len(leaf.table))
        table = self.summarised(leaf, most, 1.0).table
        has_blank = masses[-1] > 0
        n_bins = min(EVEN_BINS, most - has_blank - table[:-1].max())
        if n_bins > 0:
            even = even_groups(masses[:-1], n_bins)
            table = np.unique(table[:-1] + even, return_inverse=True)[1]
            table = np.append(table, table[-1] + has_blank)
        return self.problem.with_table(leaf, table, int(table.max()) + 1)

    def _commonest(self, leaf: Branch) -> Branch:
        masses = np.bincount(leaf.inputs, self.problem.weights, leaf.n_clusters)
        m = min(leaf.n_clusters, self.problem.max_clusters)
        return self.problem.with_table(leaf, np.argsort(np.argsort(-masses)).clip(0, m - 1), m)


class Grower:
    """Searches for a predictor's shape by attaching columns anywhere, and cutting them off."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        builder, most = Builder(problem), problem.max_clusters
        leaves = [
            builder.summarised(leaf, most, float(self._needs_fitting(leaf)))
            for leaf in builder.leaves
        ]
        leaves = [leaf for leaf in leaves if leaf.n_clusters > 1]
        self.newcomers = leaves + [
            builder.summarised(pair, most, 1.0) for pair in self._interactions(leaves)
        ]

    def search(self, root: Branch | None, n_rounds: int, seed: int) -> Descent:
        """Grow `root`. Then in each round cut off a random subtree, regrow, and keep the better."""
        rng = np.random.default_rng(seed)
        best = self._grown(root or _as_root(self.problem, []))
        tried: set[tuple[int, ...]] = set()  # The same cut of the same tree would grow back alike.
        for _ in tracked(range(n_rounds), "Searching shapes"):
            places = list(_subtrees(best.root))
            if len(tried) == len(places):
                break
            path, cut = places[rng.integers(len(places))]
            if path in tried:
                continue
            tried.add(path)
            commonest = np.full_like(cut.table, np.bincount(cut.clusters).argmax())
            stump = self.problem.with_table(cut, commonest, cut.n_clusters)
            rival = self._grown(self._replaced(best.root, path, stump), barred=cut.columns)
            if rival.objective < best.objective - 1e-6:
                best, tried = rival, set()
        return best

    def _needs_fitting(self, branch: Branch) -> bool:
        """Whether a newcomer has too many inputs, in no order, to be screened as it is."""
        return (
            branch.column not in self.problem.cut_prices
            and len(branch.table) > self.problem.max_clusters
        )

    def _grown(self, root: Branch, barred: frozenset[int] = frozenset()) -> Descent:
        """Attach the best newcomer while that pays. The `barred` columns miss the first turn."""
        problem = self.problem
        best = descend_tree(
            problem, tidied(problem, root), problem.top, self.settings, reshapes=True
        )
        while len(best.root.columns) < MAX_LEAVES:
            taken = best.root.columns | barred
            free = [newcomer for newcomer in self.newcomers if not newcomer.columns & taken]
            offers = (
                (problem.value(offer, message) - problem.value(branch, message), path, offer)
                for path, branch, message in self._places(best.root)
                if branch.column is None
                for newcomer in self._shortlist(branch, message, free)
                for offer in self._attachments(branch, message, newcomer)
                if len(path) + offer.depth <= MAX_DEPTH
            )
            grew = False
            if choice := min(offers, key=lambda offer: offer[0], default=None):
                root = self._replaced(best.root, *choice[1:])
                rival = descend_tree(problem, root, problem.top, self.settings, reshapes=True)
                if grew := rival.objective < best.objective - CELL_PRICE:
                    best = rival
            if not (grew or barred):
                break
            barred = frozenset()
        return best

    def _places(
        self, branch: Branch, message: Message | None = None, path: tuple[int, ...] = ()
    ) -> Iterator[tuple[tuple[int, ...], Branch, Message]]:
        message = message or self.problem.top
        yield path, branch, message
        for position, child in enumerate(branch.children):
            below = self.problem.down(branch, position, message)
            yield from self._places(child, below, (*path, position))

    def _replaced(self, branch: Branch, path: Sequence[int], new: Branch) -> Branch:
        if not path:
            return new
        child = self._replaced(branch.children[path[0]], path[1:], new)
        return self.problem.with_child(branch, path[0], child)

    def _shortlist(self, branch: Branch, message: Message, free: list[Branch]) -> list[Branch]:
        """The newcomers that would save most if the node could see them beside its own input."""
        problem, n = self.problem, len(branch.table)
        if message.predicts:
            before = problem.count(branch.inputs, n) + problem.smoothing
            before = (before / before.sum(axis=1, keepdims=True))[:, None]

        def promise(newcomer: Branch) -> float:
            m = newcomer.n_clusters
            keys = branch.inputs * m + newcomer.clusters
            if message.predicts:
                counts = problem.count(keys, n * m).reshape(n, m, -1)
                expected = before * counts.sum(axis=2, keepdims=True)
                savings = rel_entr(counts, expected).sum(axis=2) - (problem.n_outcomes - 2) / 2
            else:
                costs = tally(keys, message.costs, n * m).reshape(n, m, -1)
                savings = costs[np.arange(n), :, branch.table] - costs.min(axis=2)
            # A table that was already fitted to the outcomes must not get that for nothing.
            is_fitted = m < len(newcomer.table) and newcomer.column not in problem.cut_prices
            fitted = newcomer.cost if is_fitted else 0.0
            return float((savings - CELL_PRICE).clip(0).sum()) - fitted

        return sorted(free, key=promise, reverse=True)[:SHORTLIST]

    def _attachments(self, branch: Branch, message: Message, newcomer: Branch) -> Iterator[Branch]:
        """The branch with the newcomer beside each child, and for the root, beside them both."""
        problem, children = self.problem, branch.children
        position = len(children)
        flat = reclustered(problem, (*children, newcomer), position, message, branch, FIRST_THRIFT)
        if position < 2:
            yield improved(problem, flat, message, levels=0)
        elif (newcomer := flat.children[-1]).n_clusters > 1:
            a, b = children
            options = [((a, newcomer), b), ((b, newcomer), a), ((a, b), newcomer)]
            for pair, other in options[: 3 if message.predicts else 2]:
                offer = regrouped(problem, pair, other, message, branch)
                below = problem.down(offer, 0, message)
                yield problem.with_child(offer, 0, improved(problem, offer.children[0], below, 0))

    def _interactions(self, leaves: list[Branch]) -> list[Branch]:
        """The pairs that say most beyond what their two columns say apart, as in XOR."""
        problem = self.problem

        def length(branch: Branch) -> float:
            counts = problem.count(branch.clusters, branch.n_clusters)
            return code_length(counts) + PARAMETER_PRICE * (counts.size - len(counts))

        constant = length(problem.join([]))
        alone = sorted(((length(leaf), leaf) for leaf in leaves), key=lambda item: item[0])
        scored = [
            (length(problem.join([a, b])) + constant - first - second, a, b)
            for (first, a), (second, b) in islice(combinations(alone, 2), MAX_PAIRS)
        ]
        scored.sort(key=lambda item: item[0])
        return [problem.join(pair) for score, *pair in scored[:BEST_PAIRS] if score < -CELL_PRICE]


def _subtrees(branch: Branch) -> Iterator[tuple[tuple[int, ...], Branch]]:
    """Every branch below this one, with the positions that lead to it."""
    for position, child in enumerate(branch.children):
        yield (position,), child
        yield from (((position, *path), below) for path, below in _subtrees(child))


def _as_root(problem: Problem, children: Sequence[Branch]) -> Branch:
    return problem.join(children, np.zeros(math.prod(c.n_clusters for c in children), np.intp))
