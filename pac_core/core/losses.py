"""Losses as matrices, indexed [truth, prediction]."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from pac_core.core.arrays import Floats

# Each maps the difference between a truth and a prediction to its loss.
NAMED_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "zero_one": lambda difference: (difference != 0).astype(float),
    "absolute": np.abs,
    "quadratic": np.square,
}

# The nearer a loss is to quadratic, the finer the predictions that it tells apart.
STEPS_FOR_EACH_POWER = 16

# How a cell's odds of a usual rise above the lowest level can differ from the overall odds.
LOG_ODDS_RATIOS = np.array([-6.5, *np.linspace(-4, 4, 15), 6.5])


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


def graded_log_loss(levels: Floats, frequencies: Floats) -> Floats:
    """The log loss, with a column for each of some tilts of `frequencies` towards higher levels.

    Unlike a squared error, it tells a rare outcome from a very rare one.
    """
    rises = (levels - levels[0]) / np.average(levels[1:] - levels[0], weights=frequencies[1:])
    scores = np.log(frequencies + 1e-12)[:, None] + np.outer(rises, LOG_ODDS_RATIOS)
    return -log_softmax(scores, axis=0)
