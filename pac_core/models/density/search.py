"""Restarts of Algorithm 6.2, and the choice of its cluster counts and beta."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pac_core.core.arrays import Integers, totals
from pac_core.core.events import Events
from pac_core.models.density.sequential import Partition, Sequential
from pac_core.models.density.topics import Topics
from pac_core.models.grid.starts import MAX_TENSOR_CELLS
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_threads

LADDER = (1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256, 512)
BETAS = (math.inf, 1.0, 0.25)

# The climb ends after this many sizes in a row that are no better.
PATIENCE = 3

# The partition that gives the assignments stops at this share of the others' tolerance.
POLISH_TOLERANCE = 0.03
SHAKES, SCATTERED, FEW_CLUSTERS = 5, 0.15, 10

# More column clusters than this add little to what a few row clusters predict.
COLUMN_CLUSTERS_EACH, FEWEST_COLUMN_CLUSTERS = 5, 16

Trial = dict[str, Any]


@dataclass(frozen=True)
class Restarts:
    algorithm: Sequential
    tol: float
    max_sweeps: int

    def run(self, sizes: Sequence[int], beta: float, seeds: Sequence[int]) -> list[Partition]:
        """A partition for each seed's random start, the lowest objective first."""

        def restart(seed: int) -> Partition:
            rng = np.random.default_rng(seed)
            shape = self.algorithm.events.shape
            start: list[Integers] = [
                rng.integers(m, size=n) for m, n in zip(sizes, shape, strict=True)
            ]
            # A random start holds so little information that a finite beta would collapse it.
            for stage in dict.fromkeys([math.inf, beta]):
                result = self.algorithm.improve(
                    start, sizes, stage, rng, self.tol, self.max_sweeps
                )[0]
                start = list(result.clusters)
            return result

        results = in_threads(restart, tracked(seeds, "Fitting"))
        return sorted(results, key=lambda result: result.objective(beta))

    def polish(self, partition: Partition, beta: float, seed: int) -> tuple[Partition, list[float]]:
        """Descend further, then scatter some values and descend again while that is cheap.

        Rare values hold one another in the wrong cluster, which no single move undoes.
        """
        rng, sizes = np.random.default_rng(seed), partition.counts.shape
        options = sizes, beta, rng, self.tol * POLISH_TOLERANCE, self.max_sweeps
        best = self.algorithm.improve(partition.clusters, *options)
        for _ in range(SHAKES if min(sizes) <= FEW_CLUSTERS else 0):
            start = [
                np.where(
                    rng.random(len(assignments)) < SCATTERED,
                    rng.integers(m, size=len(assignments)),
                    assignments,
                )
                for assignments, m in zip(best[0].clusters, sizes, strict=True)
            ]
            best = min(
                best, self.algorithm.improve(start, *options), key=lambda result: result[1][-1]
            )
        return best


def topic_partitions(
    events: Events, k: int, seeds: Sequence[int], restarts_on: Callable[[Events], Restarts]
) -> list[Partition]:
    """Each restart of `Topics`, the best first, with the columns clustered to suit its rows."""
    topics, (n_rows, n_columns) = Topics.of(events.matrix()), events.shape
    m = min(n_columns, max(FEWEST_COLUMN_CLUSTERS, COLUMN_CLUSTERS_EACH * k))

    def with_columns(task: tuple[Integers, int]) -> Partition:
        rows, rng = topics.widened(task[0], n_rows), np.random.default_rng(task[1])
        # Each row cluster is pooled into one row, so a sweep does not grow with the rows.
        n_pooled, (of_row, of_column) = int(rows.max()) + 1, events.codes.T
        cells = rows[of_row] * np.int64(n_columns) + of_column
        counts = totals(cells, events.counts, n_pooled * n_columns).reshape(n_pooled, n_columns)
        pooled = restarts_on(
            Events(np.argwhere(counts).astype(np.int32), counts[counts > 0], counts.shape)
        )
        start = [np.arange(n_pooled), rng.integers(m, size=n_columns)]
        found = pooled.algorithm.improve(
            start, (n_pooled, m), math.inf, rng, pooled.tol, pooled.max_sweeps
        )[0]
        return Partition((found.clusters[0][rows], found.clusters[1]), found.counts)

    return list(in_threads(with_columns, list(zip(topics.restarts(k, seeds), seeds, strict=True))))


def size_ladder(shape: tuple[int, ...], fixed: Sequence[int | None]) -> list[tuple[int, ...]]:
    """Growing cluster counts for the axes whose count is not `fixed`."""
    rungs = [
        tuple(min(n, given or rung) for n, given in zip(shape, fixed, strict=True))
        for rung in LADDER
    ]
    most = LADDER[-1] ** 2 if len(shape) <= 2 else MAX_TENSOR_CELLS
    # The first two stay even if too large, so that the refusal comes and names the trees.
    return list(dict.fromkeys(rungs[:2] + [rung for rung in rungs if math.prod(rung) <= most]))


def search(
    ladder: Sequence[tuple[int, ...]],
    betas: Sequence[float],
    measure: Callable[[tuple[int, ...], float], Trial],
    criterion: str,
    margin: float,
) -> tuple[Trial, list[Trial]]:
    """Climb the sizes at the first beta, then try the others; give the best trial and all.

    Of those within `margin` of the best, the first tried wins.
    """
    trials: list[Trial] = []

    def attempt(sizes: tuple[int, ...], beta: float) -> Trial:
        trials.append({"n_clusters": sizes, "beta": beta} | measure(sizes, beta))
        least = min(trial[criterion] for trial in trials)
        return next(trial for trial in trials if trial[criterion] <= least + margin)

    for sizes in tracked(ladder, "Choosing cluster counts"):
        best = attempt(sizes, betas[0])
        if len(trials) - trials.index(best) > PATIENCE:
            break
    for beta in betas[1:]:
        best = attempt(best["n_clusters"], beta)
    return best, trials
