"""A Gibbs sampler for a sum of co-clusterings and a low-rank term, behind a link.

An outcome reveals two limits that enclose

    user's offset + item's offset + sum over k of cells[k, user's cluster, item's cluster]
    + user's factors . item's factors + noise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import stable_order, tallied
from pac_core.core.observations import Observations
from pac_core.models.ensemble.axis import ID_WORK, Axis, Block
from pac_core.models.ensemble.kernels import draw_noise, exchange
from pac_core.models.ensemble.links import Link
from pac_core.models.ensemble.model import Ensemble, Posterior
from pac_core.models.ensemble.newcomers import with_unbiased_strangers
from pac_core.models.ensemble.priors import prior_features, singular_coordinates
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_threads, single_threaded

# The prior standard deviation of all the components' sum, where a score's is about 1.
INTERACTION_SCALE = 0.45

# The rate of the noise precision's gamma prior. It is small, as a target may have no noise.
NOISE_RATE = 1e-3

BURN_IN_SHARE = 0.2

# Clusters drift as the chain runs, so sweeps are averaged only within each of these stages.
N_STAGES = 4

# The first component has up to so many cheap sweeps to itself, so that it shows the main pattern.
HEAD_START = 15

# Unless told how long to run, a chain is this short from this much work on, and longer below it.
FEWEST_SWEEPS, MOST_SWEEPS, LARGE_WORK = 60, 250, 1.1e6


class Chain:
    """Each axis has one extra id with no ratings, whose posterior serves unseen ids."""

    def __init__(
        self,
        data: Observations,
        link: Link,
        features: Sequence[Floats],
        cell_shape: tuple[int, int, int],
        rank: int,
        rng: np.random.Generator,
    ) -> None:
        self.rng, self.cells = rng, np.zeros(cell_shape, np.float32)
        users, items = data.codes.T
        self.users = Axis(users, items, features[0], cell_shape, rank, rng)
        order = self.users.order
        self.lows, self.highs = (limit.take(order) for limit in link.limits(users, data.outcomes))
        users, items = users.take(order), items.take(order)
        self.items = Axis(items, users, features[1], self.cells.mT.shape, rank, rng)
        self.noisy = rng.standard_normal(len(data), np.float32).clip(self.lows, self.highs)
        # The axes hand over the residuals grouped by block of items, and within that by user. So
        # neither side's memory accesses are scattered, however many ratings there are.
        ends = [block.ids.stop for block in self.items.blocks]
        block_of = np.searchsorted(ends, np.arange(ends[-1]), "right")
        handed, slots = stable_order(block_of[items]), np.empty(len(data), np.uint32)
        slots[handed] = np.arange(len(data))
        self.shared, self.slots = self.noisy[handed], (slots, slots[self.items.order])
        # Unequal shares of the variance gather the main pattern into few components.
        shares = 1 / np.arange(1, len(self.cells) + 1)
        self.cell_precisions = shares.sum() / shares / INTERACTION_SCALE**2
        self.precision = 1.0

    def sweep(self, is_whole: bool = True) -> None:
        """Unless it `is_whole`, a sweep leaves all but the offsets and the first component."""
        order = np.arange(len(self.cells) if is_whole else 1)
        self._half_sweep(0, self.cells, order, is_whole)
        # With each pair of components swapped, the cells that the users left are redrawn.
        cells = self.cells.mT.copy()
        self._half_sweep(1, cells, np.argsort(order ^ 1), is_whole)
        self.cells = cells.mT.copy()

        def misfit(block: Block) -> float:
            return float(block.weights @ np.square(block.residuals))

        total = sum(in_threads(misfit, self.items.blocks)) / self.precision
        self.precision = self.rng.gamma(1 + len(self.noisy) / 2) / (NOISE_RATE + total / 2)

    def levels(self) -> list[Floats]:
        """Each user's and each item's mean score, over the partners of all the ratings."""
        levels: list[Floats] = []
        for own, other, cells in (
            (self.users, self.items, self.cells),
            (self.items, self.users, self.cells.mT),
        ):
            shares = other.counts / len(self.noisy)
            level = own.offsets + shares @ other.offsets
            level += own.factors @ (shares.astype(np.float32) @ other.factors)
            for values, ours, theirs in zip(cells, own.assignments, other.assignments, strict=True):
                level += (values @ np.bincount(theirs, shares, values.shape[1]))[ours]
            levels.append(level)
        return levels

    def _half_sweep(self, axis: int, cells: Floats, order: Integers, is_whole: bool) -> None:
        own, other = (self.items, self.users) if axis else (self.users, self.items)
        partner_precisions, slots = np.float32(self.precision) * other.precisions, self.slots[axis]

        def start(block: Block) -> None:
            rows = block.rows
            exchange(block.residuals, self.shared, slots[rows], False)
            block.draw_precisions(partner_precisions)
            if axis == 0:
                draw_noise(
                    *(self.noisy[rows], block.residuals, block.weights),
                    *(self.lows[rows], self.highs[rows]),
                    block.rng.random(len(block.weights), np.float32),
                )

        def end(block: Block) -> None:
            exchange(block.residuals, self.shared, slots[block.rows], True)

        list(in_threads(start, own.blocks))
        own.draw_components(cells, self.cell_precisions, other.assignments, order)
        own.draw_priors()
        if is_whole:
            own.draw_factors(other.factors)
        list(in_threads(end, own.blocks))


class Tally:
    """One axis's running means over the kept sweeps."""

    def __init__(self, axis: Axis, stage_lengths: Integers) -> None:
        self.axis, self.stage_lengths = axis, stage_lengths
        self.sums = [np.zeros_like(block.memberships) for block in axis.blocks]
        shape = len(axis.counts), len(stage_lengths), *self.sums[0].shape[:2]
        self.memberships = np.empty(shape, np.float16)
        self.factors = np.zeros((*shape[:2], axis.factors.shape[1]), np.float32)
        self.moments = np.zeros((3, len(axis.counts)))

    def add(self, stage: int, is_last: bool, levels: Floats, precision: float) -> None:
        def add_block(pair: tuple[Block, Floats]) -> None:
            block, total = pair
            total += block.memberships
            if is_last:
                means = total / self.stage_lengths[stage].astype(np.float32)
                self.memberships[block.ids, stage] = np.moveaxis(means, -1, 0)
                total.fill(0)

        list(in_threads(add_block, list(zip(self.axis.blocks, self.sums, strict=True))))
        self.factors[:, stage] += self.axis.factors / int(self.stage_lengths[stage])
        moments = np.stack([levels, levels**2, 1 / (precision * self.axis.precisions)])
        self.moments += moments / (len(self.stage_lengths) * self.stage_lengths[stage])

    def posterior(self, coordinates: Floats, directions: Floats) -> Posterior:
        """With the mean levels in place of the offsets."""
        levels, squares, noise = self.moments
        variances = np.maximum(squares - levels**2, 0)
        levels, variances, noise = np.array([levels, variances, noise], np.float32)
        return Posterior(
            *(self.memberships, levels, variances, noise, self.factors),
            *(self.axis.counts, coordinates, directions),
        )


def usual_sweeps(data: Observations) -> int:
    """A further sweep gains about as little on any data, so it pays only where it is cheap."""
    work = len(data) + ID_WORK * sum(data.shape)
    return int(np.clip(FEWEST_SWEEPS * (LARGE_WORK / work) ** (2 / 3), FEWEST_SWEEPS, MOST_SWEEPS))


@single_threaded
def sample_ensemble(
    data: Observations,
    link: Link,
    cell_shape: tuple[int, int, int],
    rank: int,
    n_sweeps: int,
    seed: int,
    attributes: Mapping[int, Floats] | None = None,
) -> Ensemble:
    """The posterior mean of a chain of `n_sweeps`, each linear in the ratings and the ids."""
    rng = np.random.default_rng(seed)
    coordinates, directions, features = zip(*_described(data, attributes or {}, rng), strict=True)
    chain = Chain(data, link, features, cell_shape, rank, rng)
    burn_in = int(BURN_IN_SHARE * n_sweeps)
    kept = n_sweeps - burn_in
    stages = np.arange(kept + 1) * min(N_STAGES, kept) // kept
    lengths = np.bincount(stages[:-1])
    users, items = Tally(chain.users, lengths), Tally(chain.items, lengths)
    cells = np.zeros((len(lengths), *cell_shape), np.float32)
    for _ in range(min(HEAD_START, n_sweeps // 4)):
        chain.sweep(is_whole=False)
    for sweep in tracked(range(n_sweeps), "Sampling"):
        chain.sweep()
        if sweep >= burn_in:
            stage, following = stages[sweep - burn_in :][:2]
            levels = chain.levels()
            users.add(stage, following > stage, levels[0], chain.precision)
            items.add(stage, following > stage, levels[1], 1.0)
            cells[stage] += chain.cells / lengths[stage]
    model = Ensemble(
        users.posterior(coordinates[0], directions[1]),
        items.posterior(coordinates[1], directions[0]),
        cells,
        link,
    )
    return with_unbiased_strangers(_with_offsets(model), data, rng)


def _with_offsets(model: Ensemble) -> Ensemble:
    """From each id's mean level, the offset that keeps it.

    An offset trades off against the other terms, so its own mean would not fit their averages.
    """
    offsets = []
    for side in model, model.swapped():
        counts = side.items.counts.astype(np.float32)
        effects = counts @ side.effects(np.arange(len(counts)), np.float32) / counts.sum()
        offsets.append(side.users.offsets - side.users.vectors(slice(None)) @ effects)
    # Both sides' levels include the overall mean.
    offsets[1] -= np.average(offsets[1], weights=model.items.counts)
    users, items = (
        replace(model.users, offsets=offsets[0]),
        replace(model.items, offsets=offsets[1]),
    )
    return replace(model, users=users, items=items)


def _described(
    data: Observations, attributes: Mapping[int, Floats], rng: np.random.Generator
) -> list[tuple[Floats, Floats, Floats]]:
    """For each axis, its `singular_coordinates` with their directions, and its `prior_features`."""
    shape, rngs = (data.shape[0] + 1, data.shape[1] + 1), rng.spawn(2)
    pairs = tallied(data.codes[:, 0], data.codes[:, 1], np.ones(len(data), np.float32), shape)

    def describe(axis: int) -> tuple[Floats, Floats, Floats]:
        own = pairs.T if axis else pairs
        coordinates, directions = singular_coordinates(own, rngs[axis])
        given = attributes.get(axis, np.empty((shape[axis], 0)))
        counts = np.bincount(data.codes[:, axis], minlength=shape[axis])
        return coordinates, directions, prior_features(counts, coordinates, given)

    return list(in_threads(describe, range(2)))
