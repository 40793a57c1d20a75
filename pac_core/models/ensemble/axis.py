"""The sampler's state for the users or the items, in blocks of ids that threads share out."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import stable_order
from pac_core.models.ensemble import kernels
from pac_core.models.ensemble.priors import ClusterPrior, LinearPrior
from pac_core.runtime.threads import in_threads

# An id's noise level is shrunk towards the common one as if by this many ratings.
NOISE_PRIOR_RATINGS = 30

# Two components share a pass over the ratings if their partners have no more joint assignments.
MAX_JOINT_CLUSTERS = 36

# Where the chain starts. Larger factors would take the first component's pattern from it.
OFFSET_PRECISION, FACTOR_PRECISION = 5.0, 15.0

# A block has at most about this much work, in ratings, of which an id is worth several.
BLOCK_WORK, ID_WORK = 2**18, 32

# The component last drawn, the change in its cells, and the partners' labels then and now.
News = tuple[int, Floats, Integers, Integers]


class Axis:
    """The ratings' `partners`, `weights` and `residuals` are grouped by id, in this `order`."""

    def __init__(
        self,
        ids: Integers,
        partners: Integers,
        features: Floats,
        cell_shape: tuple[int, ...],
        rank: int,
        rng: np.random.Generator,
    ) -> None:
        """`cell_shape` counts the components, this axis's clusters and the partners'."""
        n_components, n_clusters, self.width = cell_shape
        self.rng, n_ids = rng, features.shape[1]
        self.order = stable_order(ids).astype(np.int32)
        self.counts = np.bincount(ids, minlength=n_ids)
        self.starts = np.append(0, self.counts.cumsum())
        self.partners = partners.take(self.order).astype(np.uint32)
        self.weights, self.residuals = np.zeros((2, len(ids)), np.float32)
        self.cluster_prior = ClusterPrior(features, n_components, n_clusters)
        self.offset_prior = LinearPrior(features, self.counts > 1, 1, OFFSET_PRECISION)
        self.factor_prior = LinearPrior(features, self.counts > 1, rank, FACTOR_PRECISION)
        self.factors = np.zeros((n_ids, rank), np.float32)
        self.assignments = rng.integers(n_clusters, size=(n_components, n_ids), dtype=np.uint8)
        self.deviations = np.zeros(n_ids, np.float32)
        self.precisions = np.ones(n_ids, np.float32)
        self.together = 2 if self.width**2 <= MAX_JOINT_CLUSTERS else 1
        # The edges depend on the data alone, and each block has its own random numbers.
        work = self.starts + ID_WORK * np.arange(n_ids + 1)
        n_blocks = 2 ** int(work[-1] // BLOCK_WORK).bit_length()
        edges = np.unique(np.searchsorted(work, np.arange(n_blocks + 1) * work[-1] // n_blocks))
        self.blocks = [Block(self, slice(*ends), features) for ends in pairwise(edges)]

    @property
    def offsets(self) -> Floats:
        return self.offset_prior.means[:, 0] + self.deviations

    def draw_components(
        self, cells: Floats, cell_precisions: Floats, partner_assignments: Integers, order: Integers
    ) -> None:
        """Redraw every id's cluster in each component, in this `order`, and its offset.

        One pass over the ratings serves a group of components, through the partners' joint labels.
        Given the cells the ids are independent, so a group's last cells are redrawn between passes.
        """
        change, last = np.zeros_like(cells[0]), 0
        labels = partner_assignments[0]
        normals = self.rng.standard_normal(cells.shape)
        for first in range(0, len(order), self.together):
            group, earlier = order[first : first + self.together], labels
            labels = partner_assignments[group[-1]]
            if len(group) == 2:
                labels = labels + np.uint8(self.width) * partner_assignments[group[0]]
            news = last, change, earlier, labels
            mass, sums = self._total(partial(Block.draw, group=group, cells=cells, news=news))
            last = group[-1]
            certainty = mass + cell_precisions[last]
            drawn = ((sums + normals[last] * np.sqrt(certainty)) / certainty).astype(np.float32)
            change, cells[last] = drawn - cells[last], drawn
        list(in_threads(lambda block: block.finish((last, change, labels, labels)), self.blocks))

    def draw_factors(self, partner_factors: Floats) -> None:
        """Redraw the low-rank term's factors, and then their prior."""
        prior = self.factor_prior

        def draw(block: Block) -> None:
            factors = self.factors[block.ids]
            kernels.draw_factors(
                *(*block.ratings, partner_factors, prior.means[block.ids], prior.precisions),
                *(block.rng.standard_normal(factors.shape, np.float32), factors),
            )

        if self.factors.size:
            list(in_threads(draw, self.blocks))
            prior.update(self.factors, self.rng)

    def draw_priors(self) -> None:
        offsets, prior = self.offsets, self.cluster_prior

        def gradient(block: Block) -> Floats:
            return prior.gradient(block.features, block.logits, block.assignments)

        def refresh(block: Block) -> None:
            block.logits = prior.logits(block.features)

        prior.update(self._total(gradient), self.rng)
        list(in_threads(refresh, self.blocks))
        self.offset_prior.update(offsets[:, None], self.rng)
        self.deviations[:] = offsets - self.offset_prior.means[:, 0]

    def _total(self, function: Callable[["Block"], Floats]) -> Floats:
        return reduce(np.add, in_threads(function, self.blocks))


class Block:
    """A range of an axis's `ids`, which own a range of its ratings, the `rows`."""

    def __init__(self, axis: Axis, ids: slice, features: Floats) -> None:
        self.ids, (self.rng,) = ids, axis.rng.spawn(1)
        starts = axis.starts[ids.start : ids.stop + 1]
        rows = self.rows = slice(starts[0], starts[-1])
        self.weights, self.residuals = axis.weights[rows], axis.residuals[rows]
        self.ratings = starts - starts[0], axis.partners[rows], self.weights, self.residuals
        self.features = features[:, ids].copy()
        self.logits = axis.cluster_prior.logits(self.features)
        self.memberships = np.full_like(self.logits, 1 / self.logits.shape[1])
        self.shared, self.assignments = axis.assignments[:, ids], axis.assignments[:, ids].copy()
        self.deviations, self.precisions = axis.deviations[ids], axis.precisions[ids]
        self.degrees = NOISE_PRIOR_RATINGS + axis.counts[ids]
        self.offset_prior = axis.offset_prior
        self.tallies = np.zeros((3, axis.width**axis.together, len(self.degrees)), np.float32)

    def draw_precisions(self, partner_precisions: Floats) -> None:
        self.precisions[:] = self.rng.chisquare(self.degrees)
        kernels.draw_precisions(
            *self.ratings, partner_precisions, float(NOISE_PRIOR_RATINGS), self.precisions
        )

    def draw(self, group: Integers, cells: Floats, news: News) -> Floats:
        """Redraw the ids in a `group` of components, and return the evidence on its last cells."""
        n, rng = len(self.degrees), self.rng
        self._catch_up(*news)
        evidence: Floats = kernels.draw_clusters(
            *(self.tallies, group, cells, self.logits, self.memberships, self.assignments),
            rng.random((len(group), n), np.float32),
            *(self.deviations, self.offset_prior.precisions[0], rng.standard_normal(n, np.float32)),
        )
        return evidence

    def finish(self, news: News) -> None:
        """Leave the residuals and the assignments ready for the other axis."""
        self._catch_up(*news)
        self.shared[:] = self.assignments

    def _catch_up(self, last: int, change: Floats, *labels: Integers) -> None:
        own = self.assignments[last]
        kernels.subtract_and_tally(*self.ratings, self.tallies, own, change, *labels)
