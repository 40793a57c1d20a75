"""What a model of ratings keeps in order to make lists."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats
from pac_core.models.recommender.fitting import N_COMPONENTS, fit_tuned, refitted
from pac_core.models.recommender.model import Picks


@dataclass(frozen=True)
class Ranker:
    """The `marks` of the fit's pairs, and the lowest rating that counts as liked, if that is known.

    Many ratings are never ranked, so the model of picks is fitted on first use, for the axis that
    then holds the users. A model's copies share their original's.
    """

    rated: csr_array
    liked: float | None = None
    seed: int = 0
    fits: dict[int, Picks] = field(default_factory=dict)

    def picks(self, axis: int) -> Picks:
        if axis not in self.fits:
            history = by_user(self.rated, axis)[:-1].astype(bool)
            tuned = fit_tuned(history, N_COMPONENTS, self.seed)
            self.fits[axis] = refitted(tuned, history, N_COMPONENTS, self.seed)
        return self.fits[axis]


def marks(ratings: Floats, lowest: float | None) -> Floats:
    """What a history holds for each rating: 2 if it is liked, and otherwise 1."""
    return np.add(ratings >= (np.inf if lowest is None else lowest), 1, dtype=np.float32)


def lowest_liked(ratings: Floats) -> float:
    """The rating that splits them most evenly into liked and not: 4 of MovieLens's 5 stars."""
    values, counts = np.unique(ratings[:: len(ratings) // 10**5 + 1], return_counts=True)
    below = (counts.cumsum() - counts) / counts.sum()
    return float(values[np.abs(below - 0.5).argmin()])


def by_user(rated: csr_array, axis: int) -> csr_array:
    """A row for each id of this axis, and a last one for an unseen id."""
    if axis == 0:
        return rated
    turned = rated[:-1].T.tocsr()
    turned.resize(turned.shape[0] + 1, turned.shape[1])
    return turned
