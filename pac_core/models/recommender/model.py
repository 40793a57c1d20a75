"""The fitted model of who picks what: a shrunk sum of soft 2 x 2 co-clusterings (thesis 8.2.1).

Each component splits the items in two, and a user's place in it is a sum over their own items. So a
new user needs no fit, and every score is a sum of one term for each of the user's picks
and one for the item's popularity.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers, totals

# A pick counts for less in the fit by this power of its user's picks, and of its item's.
DAMPING = 0.25
ITEM_PRIOR = 5

# Components are shrunk as by a ridge, in which this share of them keep half their strength or more.
STRONG_SHARE = 0.1

# An item's similarity to others is halved at this many picks, as it rests on few users.
SIMILARITY_PRIOR = 5


@dataclass(frozen=True)
class Picks:
    """`factors` and `counts` have a row for each code in `items`, the most often picked first.

    A history is a matrix of counts, with a row for each user and a column for each item's code.
    The last five are what `tuning` learns: a multiple of each component, the power of an item's
    count in its score, how much repeats count, the power of a score to which the chance of a pick
    is proportional, and the multiple of an item's share of all picks that every score starts from.
    """

    items: Integers
    counts: Floats
    factors: Floats
    strengths: Floats
    gains: Floats
    popularity: float = 0.0
    emphasis: float = 0.0
    sharpness: float = 1.0
    base: float = 1.0

    @cached_property
    def places(self) -> Integers:
        """Where each item's code is in `items`."""
        return np.argsort(self.items).astype(np.int32)

    @cached_property
    def weights(self) -> Floats:
        return (self.gains * self._kept).astype(np.float32)

    @cached_property
    def item_scales(self) -> Floats:
        # Dividing by 1 - leverage gives the score that a fit without the item's own column would.
        leverage = np.einsum("ik,ik,k->i", self.factors, self.factors, self._kept)
        scales = log_popularity(self.counts) * self.popularity - np.log1p(-leverage.clip(0, 0.95))
        return (np.exp(scales) / item_weights(self.counts)).astype(np.float32)

    @cached_property
    def base_scores(self) -> Floats:
        """What a user with no picks scores."""
        powers = np.exp(log_popularity(self.counts) * self.popularity)
        return (self.base * powers * self.counts / self.counts.sum()).astype(np.float32)

    @cached_property
    def directions(self) -> Floats:
        """Each item's place among the components, at length 1 or 0."""
        return unit_rows(self.factors * np.sqrt(self.weights))

    def inputs(self, history: csr_array) -> csr_array:
        """What each pick weighs in its user's profile, with the columns in the order of `items`."""
        places = self.places[history.indices]
        weights = item_weights(self.counts[places])
        if self.emphasis:
            weights *= 1 + self.emphasis * prominence(history)
        return csr_array((weights, places, history.indptr), (history.shape[0], len(self.items)))

    def profiles(self, history: csr_array) -> Floats:
        profiles: Floats = (self.inputs(history) @ self.factors) * self.weights
        return profiles

    def scores(self, history: csr_array, n_items: int | None = None) -> Floats:
        """For each user, the score of each of `items`, or of only the first so many."""
        scores = self.profiles(history) @ self.factors[:n_items].T
        scores *= self.item_scales[:n_items]
        np.maximum(scores, 0, out=scores)
        scores += self.base_scores[:n_items]
        return scores

    def chances(self, history: csr_array, only_new: bool = True) -> Floats:
        """For each user, the chance of each of `items` to be their next pick."""
        scores = self.scores(history)
        if only_new:
            scores[owners(history), self.places[history.indices]] = 0
        scores **= np.float32(self.sharpness)
        scores /= scores.sum(axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)
        return scores

    def contributions(self, history: csr_array, items: Integers) -> Floats:
        """For one user, the term of each of their picks (a column) in the score of each item."""
        own, places = self.inputs(history), self.places[items]
        outputs = self.factors[places] * self.weights * self.item_scales[places, None]
        terms: Floats = outputs @ self.factors[own.indices].T * own.data
        return terms

    def similarities(self, items: Integers) -> Floats:
        """Each item's cosine with each of `items`, shrunk for the rarely picked."""
        trust = (self.counts / (self.counts + SIMILARITY_PRIOR)).astype(np.float32)
        similarities: Floats = self.directions[self.places[items]] @ self.directions.T * trust
        return similarities

    def padded(self, n_items: int) -> "Picks":
        """With a row of zeros for each further item, of which it then knows nothing."""
        if not (n_more := n_items - len(self.items)):
            return self
        others = np.setdiff1d(np.arange(n_items), self.items, assume_unique=True)
        return replace(
            self,
            items=np.append(self.items, others),
            counts=np.pad(self.counts, (0, n_more)),
            factors=np.pad(self.factors, [(0, n_more), (0, 0)]),
        )

    def extended(self, history: csr_array) -> "Picks":
        """With the history's further items, each placed by the users who picked it."""
        n_old, model = len(self.items), self.padded(history.shape[1])
        if model is self:
            return self
        pickers = history[np.unique(owners(history)[history.indices >= n_old])]
        new = (pickers[:, n_old:] > 0).astype(np.float32).T
        counts = np.append(self.counts, new.sum(axis=1))
        profiles = replace(model, emphasis=0.0).inputs(pickers) @ model.factors
        profiles *= user_weights(np.diff(pickers.indptr))[:, None] ** 2 / self.strengths
        model.factors[n_old:] = item_weights(counts[n_old:])[:, None] * (new @ profiles)
        return replace(model, counts=counts)

    @cached_property
    def _kept(self) -> Floats:
        ridge = max(
            self.strengths[int(STRONG_SHARE * len(self.strengths))], self.strengths[0] / 1e3
        )
        return (self.strengths / (self.strengths + ridge)).astype(np.float32)


def item_weights(counts: Floats) -> Floats:
    return ((counts + ITEM_PRIOR) ** -DAMPING).astype(np.float32)


def user_weights(sizes: Integers) -> Floats:
    return (np.maximum(sizes, 1) ** -DAMPING).astype(np.float32)


def log_popularity(counts: Floats) -> Floats:
    return np.log(counts + 2)


def owners(history: csr_array) -> Integers:
    """The row of each stored entry."""
    return np.repeat(np.arange(history.shape[0], dtype=np.int32), np.diff(history.indptr))


def prominence(history: csr_array) -> Floats:
    """How far each pick's count is above its user's usual one, from -1 to 1."""
    users, logs = owners(history), np.log(history.data.astype(float))
    usual = totals(users, logs, history.shape[0]) / np.maximum(np.diff(history.indptr), 1)
    return np.tanh(logs - usual[users]).astype(np.float32)


def unit_rows(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units: Floats = vectors / np.where(lengths > 1e-6, lengths, np.inf).astype(vectors.dtype)
    return units
