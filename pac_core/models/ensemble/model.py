"""The ensemble's predictor: co-clusterings add up to a score, which thresholds cut into ratings."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import ndtr, ndtri

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.grouping import stable_order
from pac_core.runtime.threads import BATCH_ELEMENTS

# A user's thresholds weigh everyone's use of the scale like this many ratings of their own.
POOLED_RATINGS = 12

# Or like so many times more, where users differ little. Of equals, the first is taken.
POOLING_FACTORS = np.array([64.0, 16.0, 4.0, 1.0])

# The sampler keeps a cluster's number in one byte.
MAX_CLUSTERS = 256


@dataclass(frozen=True)
class Posterior:
    """What is known of each user, or of each item. The last row is for unseen ids.

    `memberships[x, stage, component, c]` is q(c|x), in half precision. A rating's noise variance
    is its user's `noise` times its item's, and `variances` are those of `offsets`.
    """

    memberships: Floats
    offsets: Floats
    variances: Floats
    noise: Floats


@dataclass(frozen=True)
class Ensemble:
    """The mean over stages of a sum of soft co-clusterings, with `cells[stage, component, c, d]`.

    `thresholds[user]` holds the scores at which that user moves to each next outcome.
    """

    users: Posterior
    items: Posterior
    cells: Floats
    thresholds: Floats

    def distribution(self, codes: Integers) -> Floats:
        """q(y|user, item) for each row of `codes`."""
        return np.diff(self.cumulative(codes, self.scores(codes)), prepend=0, append=1)

    def scores(self, codes: Integers) -> Floats:
        scores = np.empty(len(codes))
        step = max(1, BATCH_ELEMENTS // self.users.memberships[0].size)
        by_item = stable_order(codes[:, 1])
        for first in range(0, len(codes), step):
            batch = by_item[first : first + step]
            items, places = np.unique(codes[batch, 1], return_inverse=True)
            memberships = self.users.memberships[codes[batch, 0]]
            # Doubles, so that rounding never lets a prediction depend on the rest of its batch.
            scores[batch] = np.einsum("nskc,nskc->n", memberships, self.effects(items)[places])
        users, items = codes.T
        return scores / len(self.cells) + self.users.offsets[users] + self.items.offsets[items]

    def cumulative(self, codes: Integers, scores: Floats) -> Floats:
        """Given its score, each row's chance of falling short of each threshold."""
        users, items = codes.T
        return ndtr((self.thresholds[users].T - scores) / self._spread(users, items)).T

    def mean_ratings(self, items: Integers, levels: Floats) -> Callable[[Integers], Floats]:
        """A function from users to the table of their mean predictions for `items`."""
        effects = self.effects(items, np.float32).reshape(len(items), -1)

        def means(users: Integers) -> Floats:
            memberships = self.users.memberships[users].reshape(len(users), effects.shape[1])
            scores = memberships.astype(np.float32) @ effects.T / len(self.cells)
            scores += self.users.offsets[users, None] + self.items.offsets[items]
            spread = self._spread(users[:, None], items)
            total = np.full(scores.shape, levels[0], float)
            for rise, threshold in zip(np.diff(levels), self.thresholds[users].T, strict=True):
                total += rise * ndtr((scores - threshold[:, None]) / spread)
            return np.minimum(total, levels[-1])

        return means

    def take(self, users: Integers, items: Integers) -> "Ensemble":
        """The ensemble with these rows for its users and its items."""
        posterior = [
            Posterior(*(getattr(part, field.name)[rows] for field in fields(part)))
            for part, rows in [(self.users, users), (self.items, items)]
        ]
        return Ensemble(posterior[0], posterior[1], self.cells, self.thresholds[users])

    def tables(self, component: int) -> list[Floats]:
        """The users' and the items' memberships in a component of the last stage."""
        halves = (axis.memberships[:, -1, component] for axis in (self.users, self.items))
        return [table / table.sum(axis=1, keepdims=True, dtype=float) for table in halves]

    def effects(self, items: Integers, dtype: type = float) -> Floats:
        """What each item adds to a user's score: [item, stage, component, the user's cluster]."""
        memberships: Floats = np.moveaxis(self.items.memberships[items], 0, 2).astype(dtype)
        return np.moveaxis(memberships @ self.cells.swapaxes(2, 3), 2, 0).copy()

    def _spread(self, users: Integers, items: Integers) -> Floats:
        noise = self.users.noise[users] * self.items.noise[items]
        return np.sqrt(noise + self.users.variances[users] + self.items.variances[items])


def whole_outcomes(outcomes: Numbers, rng: np.random.Generator) -> Integers:
    """Each outcome rounded up or down at random, keeping its mean."""
    below = outcomes.astype(np.int32)
    return below + (rng.random(len(below)) < outcomes - below)


def pooled_ratings(users: Integers, outcomes: Integers, pooled: Floats) -> float:
    """The weight of `pooled` that best predicts each rating from its user's others."""
    pairs = users * len(pooled) + outcomes
    alike, others = (np.bincount(keys)[keys] - 1 for keys in (pairs, users))
    probabilities = pooled[outcomes]

    def fit(weight: float) -> float:
        return float(np.log((alike / probabilities + weight) / (others + weight)).sum())

    return max(POOLED_RATINGS * POOLING_FACTORS, key=fit)


def user_thresholds(
    users: Integers,
    outcomes: Integers,
    n_users: int,
    pooled: Floats,
    weight: float = POOLED_RATINGS,
) -> Floats:
    """Cuts of a standard normal score that give each user's own, smoothed, outcome frequencies."""
    counts = np.tile(weight * pooled, (n_users, 1))
    np.add.at(counts, (users, outcomes), 1)
    running = counts.cumsum(axis=1)
    return ndtri(running[:, :-1] / running[:, -1:]).astype(np.float32)


def score_limits(thresholds: Floats, users: Integers, outcomes: Integers) -> tuple[Floats, Floats]:
    """The range of noisy scores that would have produced each rating."""
    edges = np.pad(thresholds, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    return edges[users, outcomes], edges[users, outcomes + 1]
