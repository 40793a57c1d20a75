"""A Gibbs sampler for a sum of co-clusterings behind an ordered probit link.

A rating reveals which two of its user's thresholds enclose

    user's offset + item's offset + sum over k of cells[k, user's cluster, item's cluster] + noise.
"""

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from pac_core.arrays import Floats, Integers
from pac_core.progress import tracked
from pac_core.solvers.ensemble_kernels import subtract_by_cluster, sum_by_cluster
from pac_core.solvers.ensemble_model import (
    Ensemble,
    Profiles,
    score_limits,
    user_thresholds,
    whole_outcomes,
)
from pac_core.solvers.ensemble_priors import ClusterPrior, OffsetPrior, habits
from pac_core.solvers.observations import Observations
from pac_core.solvers.threads import single_threaded

# The prior standard deviation of all the components' sum, where a score's is about 1.
INTERACTION_SCALE = 0.45

# An id's noise level is shrunk towards the common one as if by this many ratings.
NOISE_PRIOR_RATINGS = 30

BURN_IN_SHARE = 0.2

# Clusters drift as the chain runs, so sweeps are averaged only within each of these stages.
N_STAGES = 4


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
        self.order = np.argsort(ids, kind="stable")
        self.counts = np.bincount(ids, minlength=shape[0])
        self.starts = np.append(0, self.counts.cumsum())
        self.partners = partners[self.order].astype(np.uint32)
        features = habits(ids, partners, shape, rng)
        self.cluster_prior = ClusterPrior(features, *sizes)
        self.offset_prior = OffsetPrior(features)
        self.labels = rng.integers(sizes[1], size=(sizes[0], shape[0]), dtype=np.uint8)
        self.memberships = softmax(self.cluster_prior.logits, axis=1)
        self.offsets = np.zeros(shape[0], np.float32)
        self.precisions = np.ones(shape[0], np.float32)

    def draw_component(
        self,
        k: int,
        cells: Floats,
        cell_precision: float,
        partner_labels: Integers,
        weights: Floats,
        residuals: Floats,
    ) -> None:
        """Redraw every id's cluster and offset together, and then component k's `cells[c, d]`.

        `weights` and `residuals` are in this axis's order; `cells` and `residuals` are updated.
        """
        grouping = self.starts, self.partners, partner_labels
        mass, sums = sum_by_cluster(*grouping, weights, residuals, cells.shape[1])
        prior, rng, n = self.offset_prior, self.rng, len(self.offsets)
        before = cells.T.take(self.labels[k], axis=1) + (self.offsets - prior.means)
        sums += mass * before

        # Integrating the offset out lets an id move to a cluster whose level differs.
        precision = mass.sum(axis=0) + prior.precision
        unexplained = sums.sum(axis=0) - cells @ mass
        fit = cells @ sums + (unexplained**2 / precision - cells**2 @ mass) / 2
        chances = self.memberships[k] = softmax(self.cluster_prior.logits[k] + fit, axis=0)
        labels = self.labels[k] = _draw_rows(chances, rng)
        chosen = (labels == np.arange(len(cells), dtype=np.uint8)[:, None]).astype(np.float32)
        noise = rng.standard_normal(n, np.float32) * np.sqrt(precision)
        deviations = ((unexplained * chosen).sum(axis=0) + noise) / precision
        self.offsets = prior.means + deviations

        certainty = chosen @ mass.T + cell_precision
        noise = rng.standard_normal(cells.shape) * np.sqrt(certainty)
        cells[:] = (chosen @ (sums - mass * deviations).T + noise) / certainty
        subtract_by_cluster(*grouping, cells.T @ chosen + deviations - before, residuals)

    def draw_precisions(self, squared_errors: Floats) -> None:
        """From each rating's squared residual times its other factors of precision."""
        totals = np.bincount(self.ids, squared_errors, len(self.counts))
        draws = self.rng.chisquare(NOISE_PRIOR_RATINGS + self.counts)
        self.precisions = (draws / (NOISE_PRIOR_RATINGS + totals)).astype(np.float32)


class Chain:
    """Each axis has one extra id with no ratings, whose posterior serves unseen ids."""

    def __init__(
        self, data: Observations, n_components: int, n_clusters: tuple[int, int], seed: int
    ) -> None:
        rng = self.rng = np.random.default_rng(seed)
        order = np.argsort(data.codes[:, 0], kind="stable")
        users, items = data.codes[order].T.astype(np.intp, order="C")
        outcomes = whole_outcomes(data.outcomes[order], rng)
        n_users, n_items = data.shape[0] + 1, data.shape[1] + 1
        pooled = np.bincount(outcomes, minlength=data.n_outcomes) / len(data)
        self.thresholds = user_thresholds(users, outcomes, n_users, pooled)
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
        weights = self.precision * users.precisions[users.ids] * items.precisions[items.ids]
        noisy = truncated_normal(self.scores, 1 / np.sqrt(weights), *self.limits, rng)
        residuals = noisy - self.scores
        for axis, other, cells in (
            (users, items, self.cells),
            (items, users, self.cells.swapaxes(1, 2)),
        ):
            grouped = weights[axis.order], residuals[axis.order]
            for k, precision in enumerate(self.cell_precisions):
                axis.draw_component(k, cells[k], precision, other.labels[k], *grouped)
            residuals[axis.order] = grouped[1]
            axis.cluster_prior.update(axis.labels, rng)
            axis.offset_prior.update(axis.offsets, rng)
        self.scores = noisy - residuals

        errors = self.precision * residuals**2
        users.draw_precisions(errors * items.precisions[items.ids])
        errors *= users.precisions[users.ids]
        items.draw_precisions(errors)
        total = float(errors @ items.precisions[items.ids]) / self.precision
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
        # A shift of all offsets is undone by the other axis or the cells, so it is no doubt.
        centred = offsets - offsets.mean()
        moments = np.stack([offsets, centred, centred**2, 1 / (precision * self.axis.precisions)])
        self.moments += moments / (len(self.stage_lengths) * self.stage_lengths[stage])

    def profiles(self) -> Profiles:
        self.memberships /= self.stage_lengths[:, None, None, None]
        offsets, centred, squares, noise = self.moments.astype(np.float32)
        memberships = np.moveaxis(self.memberships, -1, 0).astype(np.float16, order="C")
        return Profiles(memberships, offsets, np.maximum(squares - centred**2, 0), noise)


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
    return Ensemble(users.profiles(), items.profiles(), cells, chain.thresholds)


def truncated_normal(
    means: Floats, spreads: Floats, lows: Floats, highs: Floats, rng: np.random.Generator
) -> Floats:
    """Draws between the limits. Beyond five spreads from its mean, a draw is the nearer limit."""
    first, last = ndtr((lows - means) / spreads), ndtr((highs - means) / spreads)
    quantiles = first + (last - first) * rng.random(len(means), np.float32)
    return np.clip(means + spreads * ndtri(np.clip(quantiles, 1e-7, 1 - 1e-7)), lows, highs)


def _draw_rows(chances: Floats, rng: np.random.Generator) -> Integers:
    """A row for each column, by that column's chances."""
    remaining = rng.random(chances.shape[1], np.float32)
    rows = np.zeros(chances.shape[1], np.uint8)
    for chance in chances[:-1]:
        remaining -= chance
        rows += remaining >= 0
    return rows
