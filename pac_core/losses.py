"""Losses as matrices, indexed [truth, prediction]."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pac_core.arrays import Floats

# Each maps the difference between a truth and a prediction to its loss.
NAMED_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "zero_one": lambda difference: (difference != 0).astype(float),
    "absolute": np.abs,
    "quadratic": np.square,
}

# The nearer a loss is to quadratic, the finer the predictions that it tells apart.
STEPS_FOR_EACH_POWER = 16

# The odds that a cell can be given, as multiples of the overall odds.
ODDS_RATIOS = np.exp([-6.5, *np.linspace(-4, 4, 15), 6.5])


def loss_matrix(loss: str | ArrayLike, levels: ArrayLike) -> Floats:
    """The loss of predicting each of `levels` (columns) when the truth is each of them (rows).

    `loss` is a key of `NAMED_LOSSES`, or a square matrix of finite, non-negative numbers.
    """
    values = np.asarray(levels, dtype=float)
    if isinstance(loss, str):
        if loss not in NAMED_LOSSES:
            raise ValueError(f"Unknown loss {loss!r}; use {', '.join(NAMED_LOSSES)} or a matrix.")
        return NAMED_LOSSES[loss](values[:, None] - values)
    matrix = np.asarray(loss, dtype=float)
    if matrix.shape != (len(values), len(values)):
        raise ValueError(
            f"The loss matrix has shape {matrix.shape}, but there are {len(values)} labels."
        )
    if not np.isfinite(matrix).all() or matrix.min() < 0 or matrix.max() == 0:
        raise ValueError("A loss matrix must be finite, non-negative and not all zero.")
    return matrix


def graded_loss(levels: Floats, power: float) -> Floats:
    """A power of the error, with columns for predictions between the `levels` if they are few."""
    k, n_steps = len(levels), round(STEPS_FOR_EACH_POWER * (power - 1))
    places = np.linspace(0, k - 1, (k - 1) * max(1, n_steps // max(k - 1, 1)) + 1)
    return np.abs(levels[:, None] - np.interp(places, np.arange(k), levels)) ** power


def graded_log_loss(rate: float) -> Floats:
    """The log loss of two outcomes, with columns for chances of the second around its `rate`.

    Unlike a squared error, it tells a rare outcome from a very rare one.
    """
    odds = rate / (1 - rate) * ODDS_RATIOS
    return np.log1p([odds, 1 / odds])
