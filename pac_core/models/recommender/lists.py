"""Each user's best items, in batches, so that memory never grows as the users times the items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers
from pac_core.core.ranking import list_measures, places_in_lists, top_n
from pac_core.models.recommender.fitting import with_entries
from pac_core.models.recommender.model import Picks, owners

# Scores held at once.
BATCH_SCORES = 2**21

# Liking is first asked of this many items for each place in a list.
FIRST_LOOK = 3

# The share of a new user's picks that their list is scored on.
HIDDEN_SHARE = 0.2

# From a batch of users to a row of scores for each.
Scorer = Callable[[Integers], Floats]

# From users and items, pair by pair, to the chance that the user likes the item.
Liking = Callable[[Integers, Integers], Floats]


class Lists(NamedTuple):
    """Each entry's place among those asked for, its item's code and its score, in order."""

    rows: Integers
    items: Integers
    scores: Floats

    @staticmethod
    def joined(parts: list["Lists"]) -> "Lists":
        rows, items, scores = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return Lists(rows[order], items[order], scores[order])


@dataclass(frozen=True)
class Lister:
    """`score` gives a batch of codes a row each, over `items`, in whose order ties are settled."""

    items: Integers
    score: Scorer
    liking: Liking | None = None

    @staticmethod
    def of(
        model: Picks, history: csr_array, only_new: bool = True, liking: Liking | None = None
    ) -> "Lister":
        return Lister(model.items, lambda users: model.chances(history[users], only_new), liking)

    @staticmethod
    def popular(items: Integers, counts: Floats) -> "Lister":
        return Lister(items, lambda users: np.tile(counts.astype(np.float32), (len(users), 1)))

    def best(
        self, codes: Integers, n: int, taken: csr_array | None, offered: csr_array | None = None
    ) -> Lists:
        """Without a code's row of `taken`, and within `offered`: one row, or one for each code."""
        places, step = np.argsort(self.items), max(1, BATCH_SCORES // len(self.items))
        parts = []
        for first in range(0, max(len(codes), 1), step):
            batch = codes[first : first + step]
            scores = self.score(batch)
            if taken is not None:
                own = taken[batch]
                scores[owners(own), places[own.indices]] = -np.inf
            if offered is not None:
                offers = offered if offered.shape[0] == 1 else offered[first : first + step]
                scores = np.where(offers.toarray()[:, self.items], scores, -np.inf)
            if self.liking is not None and len(batch):
                scores = self._times_liking(scores, batch, n, self.liking)
            rows, columns = top_n(scores, n)
            parts.append(Lists(first + rows, self.items[columns], scores[rows, columns]))
        return Lists.joined(parts)

    def _times_liking(self, chances: Floats, users: Integers, n: int, liking: Liking) -> Floats:
        """Liking only lowers a chance, so it is asked only of the items that could still win."""
        products = np.full_like(chances, -np.inf)

        def look_at(rows: Integers, columns: Integers) -> None:
            if len(rows):
                likes = liking(users[rows], self.items[columns])
                products[rows, columns] = chances[rows, columns] * likes
                chances[rows, columns] = -np.inf

        look_at(*top_n(chances, FIRST_LOOK * n))
        rows, columns = top_n(products, n)
        lowest = np.full(len(users), np.inf, chances.dtype)
        np.minimum.at(lowest, rows, products[rows, columns])
        look_at(*np.nonzero(chances >= lowest[:, None]))
        return products


def new_users_ndcg(model: Picks, history: csr_array, n: int, seed: int) -> tuple[Floats, Floats]:
    """Each user's NDCG for a random fifth of their picks, and that of the most popular items.

    A list depends on the model and that user's other picks alone. An item that the model knows
    nothing of counts as a miss, since only such users' picks have made it known.
    """
    users, sizes = owners(history), np.diff(history.indptr)
    n_hidden = np.maximum(np.round(HIDDEN_SHARE * sizes), 1).astype(int)
    shuffled = np.lexsort((np.random.default_rng(seed).random(history.nnz), users))
    is_hidden = np.empty(history.nnz, bool)
    is_hidden[shuffled] = places_in_lists(users) < n_hidden[users]
    shown = with_entries(history, ~is_hidden)
    wanted = with_entries(history, is_hidden & (model.counts[model.places[history.indices]] > 0))

    def ndcg(lister: Lister) -> Floats:
        rows, items, _ = lister.best(np.arange(len(sizes)), n, shown)
        hits = wanted[rows, items] > 0 if len(rows) else np.zeros(0, bool)
        return list_measures(rows[hits], places_in_lists(rows)[hits], n_hidden, n)["ndcg"]

    return ndcg(Lister.of(model, shown)), ndcg(Lister.popular(model.items, model.counts))
