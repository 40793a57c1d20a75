"""Restarts, and the choice of beta along a warm-started path, for any model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Protocol, TypeVar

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
    n_validation: int | None = None,
) -> tuple[FitT, list[dict[str, float]]]:
    """The fit of lowest "bound" in its `measure`, and every beta tried with its measures.

    Of equals, the smallest beta wins. The path falls from `top`, and is extended while the best
    lies at one of its ends. With `n_validation` observations, "validation_loss" decides instead:
    chance differences are ties, and the path also rises until the least loss costs about a nat.
    """
    path: list[dict[str, float]] = []
    best: FitT | None = None
    least = np.inf

    def explore(betas: Floats, start: FitT | int) -> None:
        nonlocal best, least
        for fit, measures in _measured(follow_path(solve, betas, start), measure):
            path.append({"beta": fit.beta} | measures)
            score = measures["validation_loss" if n_validation else "bound"]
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
    return best, sorted(path, key=lambda point: point["beta"])
