"""What the ratings given near a moment say about one given at it.

In windows of many widths around the moment, the user's other ratings, the item's and everyone's
each have a mean residual and a mean score. A regression turns those into a shift of the score.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.models.ensemble.links import truncated_moments
from pac_core.models.ensemble.model import Ensemble
from pac_core.runtime.threads import in_batches, in_threads

# For a user, an item and everyone: about how many ratings the narrowest window holds, and the
# ratings' worth by which its means are shrunk.
FEWEST = (1, 4, 64)
SHRINKAGE = (4, 16, 64)

# Each window is this many times as wide as the last, or more if there would be too many.
WIDENING, MOST_WINDOWS = 4, 14

N_ROUNDS = 12

# In spreads. An outcome that the model never saw lies infinitely far out.
LARGEST_RESIDUAL = 5

# The least prior precision of a weight.
LEAST_RIDGE = 1.0


@dataclass(frozen=True)
class History:
    """The fitted ratings that have times, each with its residual and its score as `values`."""

    codes: Integers
    times: Floats
    values: Floats

    @classmethod
    def of(cls, model: Ensemble, codes: Integers, outcomes: Numbers, times: Floats) -> "History":
        known = ~np.isnan(times)
        (users, items), scores = codes[known].T, model.scores(codes[known])
        limits = model.link.limits(users, outcomes[known])
        residuals = truncated_moments(scores, model.spreads(users, items), *limits)[0]
        return cls(codes[known], times[known], np.stack([residuals, scores], 1, dtype=np.float32))

    def joined(self, other: "History") -> "History":
        return History(
            np.concatenate([self.codes, other.codes]),
            np.concatenate([self.times, other.times]),
            np.concatenate([self.values, other.values]),
        )

    def widths(self) -> tuple[Floats, ...]:
        """Each owner's windows: the moment itself, then from a short gap to the whole span."""
        moments, owners = self._index
        span = np.ptp(np.quantile(self.times, [0.01, 0.99])) if len(moments) else 0

        def ladder(keys: Integers, lag: int) -> Floats:
            ids, ranks = np.divmod(keys, len(moments) + 1)
            gaps = (moments[ranks[lag:]] - moments[ranks[:-lag]])[ids[lag:] == ids[:-lag]]
            if not gaps.any():
                return np.zeros(1)
            # A little over, so that rounding cannot decide whether a usual gap is inside.
            first = 1.01 * np.quantile(gaps[gaps > 0], 0.25)
            reach = np.log(max(span / first, 1))
            step = max(np.log(WIDENING), reach / MOST_WINDOWS)
            return np.append(0, first * np.exp(np.arange(0, reach + 1e-6, step)))

        return tuple(ladder(keys, lag) for (keys, _), lag in zip(owners, FEWEST, strict=True))

    def near(
        self, codes: Integers, times: Floats, scores: Floats, widths: tuple[Floats, ...]
    ) -> Floats:
        """By window and row: its fullness, mean residual, and mean score less the row's own.

        Each is shrunk towards 0, which it is for an empty window, an unknown id or a blank time.
        """
        moments, owners = self._index
        means = []
        for owner, (keys, running) in enumerate(owners):
            order = np.lexsort([times, _ids(codes, owner)])  # Searches are quicker in order.
            first, at = _ids(codes[order], owner) * (len(moments) + 1), times[order]
            for width in widths[owner]:
                low = keys.searchsorted(first + moments.searchsorted(at - width))
                high = keys.searchsorted(first + moments.searchsorted(at + width, "right"))
                mean = np.empty((3, len(codes)))
                mean[0, order], mean[1:, order] = high - low, (running[high] - running[low]).T
                mean[2] -= mean[0] * scores
                means.append(mean / (mean[0] + SHRINKAGE[owner]))
        return np.stack(means, axis=1)

    @cached_property
    def _index(self) -> tuple[Floats, list[tuple[Integers, Floats]]]:
        """The distinct times, and each owner's sorted (id, time) keys and running `values`."""
        moments, ranks = np.unique(self.times, return_inverse=True)

        def arranged(owner: int) -> tuple[Integers, Floats]:
            keys = _ids(self.codes, owner) * (len(moments) + 1) + ranks
            order, running = np.argsort(keys), np.zeros((len(keys) + 1, 2))
            np.cumsum(self.values[order], axis=0, dtype=float, out=running[1:])
            return keys[order], running

        return moments, list(in_threads(arranged, range(len(FEWEST))))


@dataclass(frozen=True)
class Timeline:
    """`weights` turn `History.near` into the log of a factor on the spread, and two shifts.

    `kind` is "time" for dates, which are held in seconds, and "number" for times in any other unit.
    """

    history: History
    widths: tuple[Floats, ...]
    weights: Floats
    kind: str

    @classmethod
    def learnt(
        cls,
        model: Ensemble,
        history: History,
        rows: tuple[Integers, Numbers, Floats],
        kind: str,
    ) -> "Timeline":
        """From the codes, outcomes and times of `rows` that neither the model nor its history has.

        A fitted row's residual is too small, and its neighbours' are pushed the other way.
        """
        (codes, outcomes, times), widths = rows, history.widths()
        scores, spreads = model.scores(codes), model.spreads(*codes.T)
        limits = model.link.limits(codes[:, 0], outcomes)
        fullness, *means = history.near(codes, times, scores, widths)
        owners = np.repeat(np.arange(len(widths)), list(map(len, widths)))
        groups = np.append(owners, owners + len(widths))
        weights, factor = _regression(np.vstack(means), groups, scores, spreads, limits)
        factor /= _regression(fullness[:0], groups[:0], scores, spreads, limits)[1]
        weights = weights.reshape(2, -1)
        # The spread narrows only where the windows that matter hold ratings.
        use = np.abs(weights[0])
        narrowing = use * np.log(min(factor, 1)) / ((use @ fullness).mean() + 1e-9)
        return cls(history, widths, np.vstack([narrowing, weights]), kind)

    def applied(
        self, codes: Integers, times: Floats, scores: Floats, spreads: Floats
    ) -> tuple[Floats, Floats]:
        """The rows' scores and spreads, given their times."""

        def effects(rows: slice) -> Floats:
            near = self.history.near(codes[rows], times[rows], scores[rows], self.widths)
            return np.einsum("fwn,fw->fn", near, self.weights)

        narrowing, *shifts = np.hstack(in_batches(effects, len(codes), 4))
        return scores + sum(shifts), spreads * np.exp(narrowing)

    def extended(self, history: History) -> "Timeline":
        return replace(self, history=self.history.joined(history))


def _ids(codes: Integers, owner: int) -> Integers:
    return codes[:, owner].astype(np.int64) if owner < 2 else np.zeros(len(codes), np.int64)


def _regression(
    features: Floats,
    groups: Integers,
    scores: Floats,
    spreads: Floats,
    limits: tuple[Floats, Floats],
) -> tuple[Floats, float]:
    """The weights that move `scores` within the `limits`, and the factor on `spreads` that is left.

    Each group of features learns its own ridge by MacKay's rule, so one that says nothing goes.
    """
    weights, ridges, factor = np.zeros(len(features)), np.full(len(features), 30.0), 1.0
    for _ in range(N_ROUNDS):
        noise = factor * spreads
        residuals, told = truncated_moments(scores + weights @ features, noise, *limits)
        residuals = residuals.clip(-LARGEST_RESIDUAL * spreads, LARGEST_RESIDUAL * spreads)
        covariance = np.linalg.inv(features * (told / noise**2) @ features.T + np.diag(ridges))
        weights += covariance @ (features @ (residuals / noise**2) - ridges * weights)
        used = np.bincount(groups, 1 - ridges * covariance.diagonal()).clip(0)
        ridges = ((used + 1e-3) / (np.bincount(groups, weights**2) + 1e-9))[groups] + LEAST_RIDGE
        squares = factor**2 * ((residuals / noise) ** 2 + 1 - told)
        factor = float(np.sqrt((squares.sum() + 1) / (len(squares) + 1)))
    return weights, factor
