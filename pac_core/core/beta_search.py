"""Restarts, and the choice of beta along a warm-started path, for any model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_background

# A stretch of the path divides beta by 16, in half octaves.
STRETCH = 2.0 ** (-np.arange(9) / 2)
MAX_EXTENSIONS = 3

# A validation loss must fall by this many observations' worth to be more than chance.
CHANCE_GAIN = 4.0


class Fitted(Protocol):
    @property
    def beta(self) -> float: ...

    @property
    def objective(self) -> float: ...


FitT = TypeVar("FitT", bound=Fitted)

# Fits at a beta: from an earlier fit, or from a cold start with the given seed.
Solver = Callable[[float, FitT | int], FitT]


@dataclass(frozen=True)
class Search(Generic[FitT]):
    """The fit chosen, and every beta tried with what was measured there."""

    best: FitT
    path: list[dict[str, float]]


def best_fit(solve: Solver[FitT], beta: float, starts: Sequence[FitT | int]) -> FitT:
    """The lowest objective from any of the starts."""
    fits = (solve(beta, start) for start in tracked(starts, "Fitting"))
    return min(fits, key=attrgetter("objective"))


def follow_path(solve: Solver[FitT], betas: Floats, start: FitT | int) -> Iterator[FitT]:
    """Fit each beta from the one before. Clusters merge but never split, so betas should fall."""
    for beta in tracked(betas.tolist(), "Choosing beta"):
        start = solve(beta, start)
        yield start


def _measured(
    fits: Iterator[FitT], measure: Callable[[FitT], dict[str, float]]
) -> Iterator[tuple[FitT, dict[str, float]]]:
    """Each fit is measured while the next is made."""
    fit: FitT | None = next(fits)
    while fit is not None:
        measures, following = in_background(partial(measure, fit)), next(fits, None)
        yield fit, measures()
        fit = following


def natural_beta(frequencies: Floats, loss: Floats, sample_size: int) -> float:
    """The beta at which the best constant prediction costs one nat for each observation."""
    return 1 / (max(float((frequencies @ loss).min()), loss.max() / sample_size) or 1)


def choose_beta(
    solve: Solver[FitT],
    top: float,
    seed: int,
    measure: Callable[[FitT], dict[str, float]],
    criterion: str,
    n_validation: int | None = None,
) -> Search[FitT]:
    """The fit whose `measure` has the lowest `criterion`; of equals, the one of smallest beta.

    The path falls from `top`, and is extended while the best lies at one of its ends. If the
    criterion is a loss on `n_validation` observations, chance differences are ties, and the path
    also rises to the beta at which the least loss costs about a nat.
    """
    path: list[dict[str, float]] = []
    best: FitT | None = None
    least = np.inf

    def explore(betas: Floats, start: FitT | int) -> None:
        nonlocal best, least
        for fit, measures in _measured(follow_path(solve, betas, start), measure):
            path.append({"beta": fit.beta} | measures)
            score = path[-1][criterion]
            margin = abs(score) * (min(0.05, CHANCE_GAIN / n_validation) if n_validation else 1e-6)
            if best is None or score <= least + (margin if fit.beta < best.beta else -margin):
                best, least = fit, min(least, score)

    explore(top * STRETCH, seed)
    assert best is not None
    for _ in range(MAX_EXTENSIONS):
        betas = [point["beta"] for point in path]
        if best.beta == max(betas) or (n_validation and 0 < least * max(betas) < 1 / 3):
            explore(max(betas) / STRETCH[-1] * STRETCH[:-1], seed)
        elif best.beta == min(betas):
            explore(best.beta * STRETCH[1:], best)
        else:
            break
    return Search(best, sorted(path, key=lambda point: point["beta"]))
