"""How a model of ratings makes lists: by the chance of a pick, times the chance of liking it."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from pac_core.base.supervised import SupervisedHost
from pac_core.core.arrays import Floats, Integers
from pac_core.core.sample import Sample
from pac_core.models.recommender.lists import Liking, Lister
from pac_core.models.recommender.model import Picks
from pac_core.models.recommender.ranker import Ranker, lowest_liked
from pac_core.models.recommender.serving import RecommenderMixin
from pac_core.runtime.threads import using_threads

# From a batch of users to a row of scores for each.
Scorer = Callable[[Integers], Floats]


class LikingMixin(RecommenderMixin, SupervisedHost):
    """For a `Supervised` model of numbers."""

    ranker_: Ranker | None

    def _remember_picks(self, rated: csr_array | None, sample: Sample) -> None:
        self.rated_, self.ranker_ = rated, None
        if rated is not None:
            self.ranker_ = Ranker(rated, lowest_liked(sample.fitting_y), sample.seed)

    @abstractmethod
    def _scorer(self, axis: int, items: Integers) -> Scorer:
        """The mean predicted ratings of `items`, for users on this axis."""

    @property
    def _orderings(self) -> tuple[str, ...]:
        assert self.ranker_ is not None
        return ("rating", "picked") if self.ranker_.liked is None else ("liked", "picked", "rating")

    def _picks(self, axis: int, history: csr_array, for_new_users: bool = False) -> Picks:
        assert self.ranker_ is not None
        with using_threads(self.get_params().get("n_jobs")):
            return self.ranker_.picks(axis).extended(history)

    def _lister(
        self, by: str, axis: int, history: csr_array, only_new: bool, for_new_users: bool
    ) -> Lister:
        if by != "rating":
            return super()._lister(by, axis, history, only_new, for_new_users)
        items = np.argsort(-np.bincount(history.indices, minlength=history.shape[1]), kind="stable")
        return Lister(items, self._scorer(axis, items))

    def _liking(self, axis: int) -> Liking | None:
        if self.ranker_ is None or (lowest := self.ranker_.liked) is None:
            return None
        levels = self.target_.levels
        is_liked = (levels >= levels[np.abs(levels - lowest).argmin()]).astype(float)

        def liking(users: Integers, items: Integers) -> Floats:
            codes = np.stack([items, users] if axis else [users, items], axis=1)
            parts = (
                self._distribution(codes[rows], "estimate") for rows in self._parts(len(codes))
            )
            return np.concatenate([part @ is_liked for part in parts]).clip(0, 1)

        return liking


def either_way(scorer: Callable[[Integers], Scorer], axis: int, others: Integers) -> Scorer:
    """From the `scorer` of the second axis's ids for the first's, one for users on either axis."""
    if axis == 0:
        return scorer(others)
    return lambda users: scorer(users)(others).T if len(users) else np.empty((0, len(others)))
