"""The settings of a descent, and the rule for when it stops."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pac_core.core.arrays import Floats

# Clusters need a few sweeps to move apart before they are judged for merging.
SWEEPS_BETWEEN_MERGES = 3

# A gain smaller than this share of the objective is judged as if it were that large.
LEAST_SCALE = 0.02

# Beyond this, beta times a summed loss could overflow single precision.
MAX_NATS_PER_OBSERVATION = 1e20


@dataclass(frozen=True)
class Settings:
    """`beta` multiplies `loss` in its own units. `hard` puts each value in a single cluster.

    `loss` has a row for each outcome and a column for each label, of which there may be more.
    The descent stops when a sweep lowers the objective by less than `tol` of the gain so far.
    """

    loss: Floats
    beta: float
    complete: bool = True
    hard: bool = False
    tol: float = 3e-3
    max_sweeps: int = 300

    def __post_init__(self) -> None:
        if not (self.beta > 0 and self.beta * self.loss.max() < MAX_NATS_PER_OBSERVATION):
            raise ValueError(f"beta must be a positive number of moderate size, not {self.beta}.")


def iterate(
    sweep: Callable[[bool], tuple[float, int]],
    settings: Settings,
    may_merge: bool,
    trivial: float = math.inf,
) -> tuple[tuple[float, ...], bool]:
    """Call `sweep` until the objective that it returns stalls; give those and whether it did.

    Its argument says whether to try merging clusters, and it also returns their total number.
    Where they may merge, the descent ends only after a try that merged none.
    `trivial` is the objective with no clustering; progress is judged against the gain over it.
    """
    history: list[float] = []
    stalled = converged = False
    n_clusters = 0
    while not converged and len(history) < settings.max_sweeps:
        merges = may_merge and (stalled or (len(history) + 1) % SWEEPS_BETWEEN_MERGES == 0)
        before, (objective, n_clusters) = n_clusters, sweep(merges)
        scale = min(abs(objective), abs(trivial - objective) + LEAST_SCALE * abs(objective))
        stalled = bool(history) and history[-1] - objective <= settings.tol * scale + 1e-9
        converged = stalled and ((merges and n_clusters == before) or not may_merge)
        history.append(objective)
    return tuple(history), converged
