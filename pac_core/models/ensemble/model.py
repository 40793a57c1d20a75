"""The ensemble's predictor: co-clusterings add up to a score, which a link turns into ratings."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import stable_order
from pac_core.models.ensemble.links import Link
from pac_core.runtime.threads import in_batches

# The sampler keeps a cluster's number in one byte.
MAX_CLUSTERS = 256


@dataclass(frozen=True)
class Posterior:
    """What is known of each user, or of each item. The last row is for unseen ids.

    `memberships[x, stage, component, c]` is q(c|x), in half precision. A rating's noise variance
    is its user's `noise` times its item's, and `variances` are those of `offsets`.
    `factors[x, stage]` are those of the low-rank term. The rest serves to add ratings later: the
    `counts` so far, and `priors.singular_coordinates` with the `directions` that the id adds to its
    partners'.
    """

    memberships: Floats
    offsets: Floats
    variances: Floats
    noise: Floats
    factors: Floats
    counts: Integers
    coordinates: Floats
    directions: Floats

    def vectors(self, ids: Integers | slice) -> Floats:
        """A row for each id, with all its memberships and then all its factors."""
        return _side_by_side(self.memberships[ids], self.factors[ids])

    def rows(self) -> Floats:
        """All that is linear in a score: each id's `vectors`, and then its offset."""
        return np.column_stack([self.vectors(slice(None)), self.offsets])

    def moved(self, steps: Floats) -> "Posterior":
        """With `steps` added to the `rows`."""
        size = self.memberships[0].size
        memberships, factors = (
            (part + step.reshape(part.shape).astype(np.float32))
            for part, step in [
                (self.memberships, steps[:, :size]),
                (self.factors, steps[:, size:-1]),
            ]
        )
        offsets = (self.offsets + steps[:, -1]).astype(np.float32)
        return replace(self, memberships=memberships, factors=factors, offsets=offsets)

    def with_rows(self, rows: Integers, part: "Posterior") -> "Posterior":
        arrays = {name: array.copy() for name, array in vars(self).items()}
        for name, array in arrays.items():
            array[rows] = getattr(part, name)
        return Posterior(**arrays)

    def take(self, rows: Integers) -> "Posterior":
        return Posterior(*(array[rows] for array in vars(self).values()))


@dataclass(frozen=True)
class Ensemble:
    """The mean over stages of a sum of soft co-clusterings, with `cells[stage, k, c, d]`."""

    users: Posterior
    items: Posterior
    cells: Floats
    link: Link

    def distribution(self, users: Integers, scores: Floats, spreads: Floats) -> Floats:
        """q(y|user, item) for rows with these scores, and these spreads of their noise."""
        below = [np.zeros(len(users)), *self.link.shortfalls(users, scores, spreads)]
        return np.diff(np.stack(below, axis=1), append=1)

    def means(self, users: Integers, scores: Floats, spreads: Floats, levels: Floats) -> Floats:
        """`distribution` times `levels`, for arrays of any shape."""
        total = np.full(scores.shape, levels[-1], float)
        shortfalls = self.link.shortfalls(users, scores, spreads)
        for rise, shortfall in zip(np.diff(levels), shortfalls, strict=True):
            total -= rise * shortfall
        return np.maximum(total, levels[0])

    def scores(self, codes: Integers) -> Floats:
        scores, by_item = np.empty(len(codes)), stable_order(codes[:, 1])

        def fill(rows: slice) -> None:
            batch = by_item[rows]
            items, places = np.unique(codes[batch, 1], return_inverse=True)
            users = self.users.vectors(codes[batch, 0])
            # Doubles, so that rounding never lets a prediction depend on the rest of its batch.
            scores[batch] = np.einsum("nd,nd->n", users, self.effects(items)[places])

        in_batches(fill, len(codes), self.users.memberships[0].size)
        users, items = codes.T
        return scores + self.users.offsets[users] + self.items.offsets[items]

    def spreads(self, users: Integers, items: Integers) -> Floats:
        noise = self.users.noise[users] * self.items.noise[items]
        return np.sqrt(noise + self.users.variances[users] + self.items.variances[items])

    def mean_ratings(self, items: Integers, levels: Floats) -> Callable[[Integers], Floats]:
        """A function from users to the table of their mean predictions for `items`."""
        effects = self.effects(items, np.float32)

        def means(users: Integers) -> Floats:
            scores = self.users.vectors(users) @ effects.T
            scores += self.users.offsets[users, None] + self.items.offsets[items]
            return self.means(users[:, None], scores, self.spreads(users[:, None], items), levels)

        return means

    def take(self, users: Integers, items: Integers) -> "Ensemble":
        """The ensemble with these rows for its users and its items."""
        parts = self.users.take(users), self.items.take(items)
        return Ensemble(*parts, self.cells, self.link.take(users))

    def swapped(self) -> "Ensemble":
        """With the same scores for (item, user), though its link is still the users'."""
        return Ensemble(self.items, self.users, self.cells.mT, self.link)

    def design(self, items: Integers, basis: Floats) -> Floats:
        """How each item's score changes as a user's `rows` move along each column of `basis`."""
        basis = basis.astype(np.float32)
        return self.effects(items, np.float32) @ basis[:-1] + basis[-1]

    def tables(self, component: int) -> list[Floats]:
        """The users' and the items' memberships in a component of the last stage."""
        # Moves after the fit are linear, and may overshoot.
        halves = (axis.memberships[:, -1, component].clip(0) for axis in (self.users, self.items))
        return [table / table.sum(axis=1, keepdims=True, dtype=float) for table in halves]

    def effects(self, items: Integers, dtype: type = float) -> Floats:
        """For each item, the row whose product with a user's `vectors` is their interaction."""
        memberships: Floats = np.moveaxis(self.items.memberships[items], 0, 2).astype(dtype)
        by_cluster = np.moveaxis(memberships @ self.cells.mT, 2, 0)
        return _side_by_side(by_cluster, self.items.factors[items]) / len(self.cells)


def _side_by_side(*parts: Floats) -> Floats:
    return np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])
