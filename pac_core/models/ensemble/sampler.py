"""A Gibbs sampler for a sum of co-clusterings behind an ordered probit link.

A rating reveals which two of its user's thresholds enclose

    user's offset + item's offset + sum over k of cells[k, user's cluster, item's cluster] + noise.
"""

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import stable_order
from pac_core.core.observations import Observations
from pac_core.models.ensemble.kernels import draw_component, interpolate, subtract_and_tally
from pac_core.models.ensemble.model import (
    Ensemble,
    Posterior,
    pooled_ratings,
    score_limits,
    user_thresholds,
    whole_outcomes,
)
from pac_core.models.ensemble.newcomers import with_unbiased_strangers
from pac_core.models.ensemble.priors import ClusterPrior, OffsetPrior, implicit_features
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import single_threaded

# The prior standard deviation of all the components' sum, where a score's is about 1.
INTERACTION_SCALE = 0.45

# An id's noise level is shrunk towards the common one as if by this many ratings.
NOISE_PRIOR_RATINGS = 30

BURN_IN_SHARE = 0.2

# Clusters drift as the chain runs, so sweeps are averaged only within each of these stages.
N_STAGES = 4

# Two components share a pass over the ratings if their partners have no more joint assignments.
MAX_JOINT_CLUSTERS = 36

# Tables, good to single precision, of two functions that would take a fifth of a sweep.
SPREAD_LIMIT, LOGIT_LIMIT = 6.0, 17.0
NORMAL_CDF = ndtr(SPREAD_LIMIT * np.linspace(-1, 1, 4097)).astype(np.float32)
PROBIT_OF_LOGIT = ndtri(expit(LOGIT_LIMIT * np.linspace(-1, 1, 4097))).astype(np.float32)


class Axis:
    """The chain's state for the users or the items, with the ratings grouped by those ids."""

    def __init__(
        self,
        ids: Integers,
        partners: Integers,
        shape: tuple[int, int],
        sizes: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:
        """`shape` counts the ids and the partners, and `sizes` the components and the clusters."""
        self.ids, self.rng = ids, rng
        self.order = stable_order(ids)
        self.counts = np.bincount(ids, minlength=shape[0])
        self.starts = np.append(0, self.counts.cumsum())
        self.partners = partners[self.order].astype(np.uint32)
        features = implicit_features(ids, partners, shape, rng)
        self.cluster_prior = ClusterPrior(features, *sizes)
        self.offset_prior = OffsetPrior(features, self.counts > 1)
        self.assignments = rng.integers(sizes[1], size=(sizes[0], shape[0]), dtype=np.uint8)
        self.memberships = softmax(self.cluster_prior.logits, axis=1)
        self.deviations = np.zeros(shape[0], np.float32)
        self.precisions = np.ones(shape[0], np.float32)

    @property
    def offsets(self) -> Floats:
        return self.offset_prior.means + self.deviations

    def draw_components(
        self,
        cells: Floats,
        cell_precisions: Floats,
        partner_assignments: Integers,
        weights: Floats,
        residuals: Floats,
    ) -> None:
        """In each component k, redraw every id's cluster and offset together, then `cells[k]`.

        `weights` and `residuals` are in this axis's order; `cells` and `residuals` are updated.
        One pass over the ratings serves several components, through their joint assignments.
        """
        rng, width = self.rng, cells.shape[2]
        together = 2 if width**2 <= MAX_JOINT_CLUSTERS else 1
        own_clusters = np.indices([width] * together).reshape(together, -1)[::-1].copy()
        mass, sums, changes = np.zeros((3, width**together, len(self.counts)), np.float32)
        uniforms = rng.random(self.assignments.shape, np.float32)
        normals = rng.standard_normal(self.assignments.shape, np.float32)
        cell_normals = rng.standard_normal(cells.shape)
        ratings, joint = (self.starts, self.partners, weights, residuals), partner_assignments[0]
        for k, cell_precision in enumerate(cell_precisions):
            if k % together == 0:
                earlier, joint = joint, partner_assignments[k]
                if together == 2 and k + 1 < len(cells):
                    joint = joint + np.uint8(width) * partner_assignments[k + 1]
                subtract_and_tally(*ratings, earlier, changes, joint, mass, sums)
                changes.fill(0)
            draw_component(
                *(mass, sums, changes, own_clusters[k % together]),
                *(cells[k], cell_precision, cell_normals[k]),
                *(
                    self.cluster_prior.logits[k],
                    self.memberships[k],
                    self.assignments[k],
                    uniforms[k],
                ),
                *(self.deviations, self.offset_prior.precision, normals[k]),
            )
        subtract_and_tally(*ratings, joint, changes, joint, mass, sums)

    def draw_priors(self) -> None:
        offsets = self.offsets
        self.cluster_prior.update(self.assignments, self.rng)
        self.offset_prior.update(offsets, self.rng)
        self.deviations = offsets - self.offset_prior.means

    def draw_precisions(self, squared_errors: Floats) -> None:
        """From the squared residuals in this axis's order, times their other precisions."""
        totals, rated = np.zeros(len(self.counts)), self.counts > 0
        totals[rated] = np.add.reduceat(squared_errors, self.starts[:-1][rated])
        draws = self.rng.chisquare(NOISE_PRIOR_RATINGS + self.counts)
        self.precisions = (draws / (NOISE_PRIOR_RATINGS + totals)).astype(np.float32)


class Chain:
    """Each axis has one extra id with no ratings, whose posterior serves unseen ids."""

    def __init__(
        self, data: Observations, n_components: int, n_clusters: tuple[int, int], seed: int
    ) -> None:
        rng = self.rng = np.random.default_rng(seed)
        order = stable_order(data.codes[:, 0])
        users, items = data.codes[order].T.astype(np.intp, order="C")
        outcomes = whole_outcomes(data.outcomes[order], rng)
        n_users, n_items = data.shape[0] + 1, data.shape[1] + 1
        pooled = np.bincount(outcomes, minlength=data.n_outcomes) / len(data)
        weight = pooled_ratings(users, outcomes, pooled)
        self.thresholds = user_thresholds(users, outcomes, n_users, pooled, weight)
        self.limits = score_limits(self.thresholds, users, outcomes)
        self.users = Axis(users, items, (n_users, n_items), (n_components, n_clusters[0]), rng)
        self.items = Axis(items, users, (n_items, n_users), (n_components, n_clusters[1]), rng)
        self.cells = np.zeros((n_components, *n_clusters), np.float32)
        # Unequal shares of the variance gather the main pattern into few components.
        shares = 1 / np.arange(1, n_components + 1)
        self.cell_precisions = shares.sum() / shares / INTERACTION_SCALE**2
        self.scores = np.zeros(len(data), np.float32)
        self.precision = 1.0

    def sweep(self) -> None:
        users, items, rng = self.users, self.items, self.rng
        of_items = items.precisions.take(items.ids)
        weights = self.precision * users.precisions.repeat(users.counts) * of_items
        noisy = truncated_normal(self.scores, 1 / np.sqrt(weights), *self.limits, rng)
        residuals = noisy - self.scores
        users.draw_components(
            self.cells, self.cell_precisions, items.assignments, weights, residuals
        )
        users.draw_priors()

        cells, by_item = self.cells.mT.copy(), residuals.take(items.order)
        items.draw_components(
            cells, self.cell_precisions, users.assignments, weights.take(items.order), by_item
        )
        items.draw_priors()
        self.cells, residuals[items.order] = cells.mT.copy(), by_item
        self.scores = noisy - residuals

        users.draw_precisions(self.precision * residuals**2 * of_items)
        errors = by_item**2 * users.precisions.take(items.partners)
        items.draw_precisions(self.precision * errors)
        total = float(errors @ items.precisions.repeat(items.counts))
        self.precision = rng.gamma(1 + len(errors) / 2) / (1 + total / 2)


class Tally:
    """One axis's running means over the kept sweeps."""

    def __init__(self, axis: Axis, stage_lengths: Integers) -> None:
        self.axis, self.stage_lengths = axis, stage_lengths
        self.memberships = np.zeros((len(stage_lengths), *axis.memberships.shape), np.float32)
        self.moments = np.zeros((4, len(axis.offsets)))

    def add(self, stage: int, precision: float) -> None:
        self.memberships[stage] += self.axis.memberships
        offsets = self.axis.offsets
        # A shift of all offsets is undone by the other axis or the cells, so it adds no variance.
        centred = offsets - offsets.mean()
        moments = np.stack([offsets, centred, centred**2, 1 / (precision * self.axis.precisions)])
        self.moments += moments / (len(self.stage_lengths) * self.stage_lengths[stage])

    def posterior(self) -> Posterior:
        self.memberships /= self.stage_lengths[:, None, None, None]
        offsets, centred, squares, noise = self.moments.astype(np.float32)
        memberships = np.moveaxis(self.memberships, -1, 0).astype(np.float16, order="C")
        return Posterior(memberships, offsets, np.maximum(squares - centred**2, 0), noise)


@single_threaded
def sample_ensemble(
    data: Observations, n_components: int, n_clusters: tuple[int, int], n_sweeps: int, seed: int
) -> Ensemble:
    """The posterior mean of a chain of `n_sweeps`, each linear in the ratings and the ids."""
    chain = Chain(data, n_components, n_clusters, seed)
    burn_in = int(BURN_IN_SHARE * n_sweeps)
    kept = n_sweeps - burn_in
    stages = np.arange(kept) * min(N_STAGES, kept) // kept
    lengths = np.bincount(stages)
    users, items = Tally(chain.users, lengths), Tally(chain.items, lengths)
    cells = np.zeros((len(lengths), *chain.cells.shape), np.float32)
    for sweep in tracked(range(n_sweeps), "Sampling"):
        chain.sweep()
        if sweep >= burn_in:
            stage = stages[sweep - burn_in]
            users.add(stage, chain.precision)
            items.add(stage, 1.0)
            cells[stage] += chain.cells / lengths[stage]
    model = Ensemble(users.posterior(), items.posterior(), cells, chain.thresholds)
    return with_unbiased_strangers(model, data, chain.rng)


def truncated_normal(
    means: Floats, spreads: Floats, lows: Floats, highs: Floats, rng: np.random.Generator
) -> Floats:
    """Draws between the limits. Beyond five spreads from its mean, a draw is the nearer limit."""
    first, last = (
        interpolate(NORMAL_CDF, SPREAD_LIMIT, ((limits - means) / spreads).astype(np.float32))
        for limits in (lows, highs)
    )
    quantiles = (first + (last - first) * rng.random(len(means), np.float32)).clip(1e-7, 1 - 1e-7)
    draws = interpolate(PROBIT_OF_LOGIT, LOGIT_LIMIT, np.log(quantiles / (1 - quantiles)))
    return np.minimum(np.maximum(means + spreads * draws, lows), highs)
