"""How a model of ratings makes lists: by the chance of a pick, times the chance of liking it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from pac_core.base.description import Description
from pac_core.base.supervised import SupervisedHost
from pac_core.core.arrays import Floats, Integers
from pac_core.core.sample import Sample
from pac_core.core.vocabulary import occurring_pairs
from pac_core.models.recommender.lists import Liking, Lister, Scorer
from pac_core.models.recommender.model import Picks
from pac_core.models.recommender.ranker import Ranker, lowest_liked, marks
from pac_core.models.recommender.serving import RecommenderMixin
from pac_core.runtime.threads import using_threads

# In a list of liked items, a liked pick says about twice as much of its user as another.
LIKED_EMPHASIS = 0.9


class LikingMixin(RecommenderMixin, SupervisedHost):
    """For a `Supervised` model of numbers."""

    ranker_: Ranker | None

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted model of ratings in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the `lowest_liked` rating, unless most pairs of ids have a target.
        """
        description, rated = super().describe(delta), self.rated_
        # In a matrix of readings nobody chose which cells to fill.
        if rated is None or rated.nnz > (rated.shape[0] - 1) * rated.shape[1] / 2:
            return description
        return replace(description, lowest_liked=self._lowest_liked)

    @property
    def _lowest_liked(self) -> float | None:
        return None if self.ranker_ is None else self.ranker_.liked

    @staticmethod
    def _ranker_of(sample: Sample) -> Ranker | None:
        if len(sample.ids) != 2:
            return None
        lowest = lowest_liked(sample.fitting_y)
        rated = occurring_pairs(sample.ids, sample.codes, marks(sample.y, lowest))
        return Ranker(rated, lowest, sample.seed)

    def _keep_ranker(self, ranker: Ranker | None) -> None:
        self.ranker_, self.rated_ = ranker, None
        if ranker is not None:  # Attributes may have added ids.
            ranker.rated.resize(len(self.ids_[0]) + 1, len(self.ids_[1]))
            self.rated_ = ranker.rated

    def _add_pairs(self, codes: Integers, y: Floats) -> None:
        if self.rated_ is not None:
            added = occurring_pairs(self.ids_, codes[:, :2], marks(y, self._lowest_liked))
            self.rated_ = self.rated_.copy()
            self.rated_.resize(added.shape)
            self.rated_ += added

    @abstractmethod
    def _scorer(self, axis: int, items: Integers) -> Scorer:
        """The mean predicted ratings of `items`, for users on this axis."""

    @property
    def _orderings(self) -> tuple[str, ...]:
        is_old = self._lowest_liked is None
        return ("rating", "picked") if is_old else ("liked", "picked", "rating")

    def _picks(self, axis: int, history: csr_array, for_new_users: bool = False) -> Picks:
        assert self.ranker_ is not None
        if axis not in self.ranker_.fits:  # Finding the thread pools would slow a short command.
            with using_threads(self.get_params().get("n_jobs")):
                self.ranker_.picks(axis)
        return self.ranker_.picks(axis).extended(history)

    def _lister(
        self, by: str, axis: int, history: csr_array, only_new: bool, for_new_users: bool
    ) -> Lister:
        if by == "picked":
            return super()._lister(by, axis, history, only_new, for_new_users)
        if by == "liked":
            model = replace(self._picks(axis, history), emphasis=LIKED_EMPHASIS)
            return Lister.of(model, history, only_new, self._liking(axis))
        items = np.argsort(-np.bincount(history.indices, minlength=history.shape[1]), kind="stable")
        return Lister(items, self._scorer(axis, items))

    def _liking(self, axis: int) -> Liking | None:
        if (lowest := self._lowest_liked) is None:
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
