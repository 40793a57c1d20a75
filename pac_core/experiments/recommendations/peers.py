"""EASE and implicit's ALS, tuned by validation. Their lists are made and scored as ours are."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import inv
from scipy.sparse import csr_array, csr_matrix

from pac_core.core.arrays import Floats
from pac_core.core.grouping import tallied
from pac_core.core.vocabulary import Vocabulary, occurring_pairs
from pac_core.models.recommender.fitting import TUNING_USERS
from pac_core.models.recommender.lists import Lister, Scorer
from pac_core.models.recommender.quality import score_lists
from pac_core.models.recommender.serving import as_frame

VALIDATION_SHARE = 0.2

# EASE inverts a dense matrix of the users or of the items, whichever are fewer.
LARGEST_INVERSE = 30_000


class Ease:
    """Steck (2019). With fewer users than items it solves the dual, in the users."""

    def __init__(self, matrix: csr_array) -> None:
        if min(matrix.shape) > LARGEST_INVERSE:
            raise ValueError(f"EASE cannot hold {matrix.shape}; leave it out of `peers`.")
        self.matrix, self.is_dual = matrix, matrix.shape[0] < matrix.shape[1]
        self.gram = (matrix @ matrix.T if self.is_dual else matrix.T @ matrix).toarray()

    def __call__(self, penalty: float) -> Scorer:
        matrix, ridge = self.matrix, penalty * np.eye(len(self.gram), dtype=np.float32)
        inverse = np.ascontiguousarray(inv(self.gram + ridge, assume_a="pos", overwrite_a=True))
        if self.is_dual:
            solved = np.ascontiguousarray((matrix.T @ inverse).T)
            solved /= matrix.multiply(solved).sum(axis=0) - 1
            return lambda users: solved[users]
        weights = inverse / -np.diag(inverse)
        return lambda users: matrix[users] @ weights


@dataclass(frozen=True)
class Als:
    matrix: csr_array

    def __call__(self, factors: int, alpha: float, penalty: float) -> Scorer:
        """The best regularisation grows as the root of alpha, of which `penalty` is a multiple."""
        from implicit.als import AlternatingLeastSquares  # Part of the optional `peers` extra.

        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # About threads.
            model = AlternatingLeastSquares(
                factors, penalty * alpha**0.5, alpha, num_threads=1, random_state=0
            )
            model.fit(csr_matrix(self.matrix), show_progress=False)
        return lambda users: model.user_factors[users] @ model.item_factors.T


# Each setting's values. A search starts in the middle, and moves while a neighbour is better.
PEERS: dict[str, tuple[Any, dict[str, list[Any]]]] = {
    "EASE": (Ease, {"penalty": [250 * 2.0**power for power in range(-8, 9)]}),
    "ALS": (
        Als,
        {
            "penalty": [14 * 1.25**power for power in range(-12, 13)],
            "alpha": [2 * 2.0**power for power in range(-7, 8)],
            "factors": [8, 16, 32, 64, 128, 256, 512],
        },
    ),
}


@dataclass(frozen=True)
class Fitted:
    ids: list[pd.Index]
    history: csr_array
    scorer: Scorer

    def recommend(self, users: Any, n: int) -> pd.DataFrame:
        """An unknown user's scores are all 0, and the items are in order of popularity."""
        items, users = np.argsort(-self.history.sum(axis=0), kind="stable"), pd.Series(users)
        lister = Lister(items, lambda codes: self.scorer(codes).take(items, axis=1))
        lists = lister.best(Vocabulary(self.ids[0]).encode(users), n, self.history)
        return as_frame(lists, users, self.ids[1], "user", "item")


def tuned(
    peer: str, pairs: pd.DataFrame, weights: Sequence[Floats], is_wanted: np.ndarray, n: int
) -> tuple[Fitted, dict[str, Any]]:
    """The peer, with the settings and the `weights` of the pairs that best find wanted ones."""
    kind, ladders = PEERS[peer]
    (users, user_ids), (items, item_ids) = (Vocabulary.learn(part) for _, part in pairs.items())
    ids, codes, rng = [user_ids, item_ids], np.stack([users, items], 1), np.random.default_rng(0)
    is_hidden = rng.random(len(pairs)) < VALIDATION_SHARE
    wanted = pairs[is_hidden & is_wanted & (rng.permutation(len(user_ids)) < TUNING_USERS)[users]]

    @cache
    def prepared(weighting: int, is_final: bool) -> tuple[csr_array, Any]:
        rows = ~is_hidden | is_final
        history = occurring_pairs(ids, codes[rows])
        values = weights[weighting][rows].astype(np.float32)
        matrix = tallied(users[rows], items[rows], values, history.shape)
        matrix.eliminate_zeros()
        return history, kind(matrix)

    def fitted(is_final: bool, weighting: int, **settings: Any) -> Fitted:
        history, solver = prepared(weighting, is_final)
        return Fitted(ids, history, solver(**settings))

    def quality(settings: dict[str, Any]) -> float:
        lists = fitted(False, **settings).recommend(wanted.iloc[:, 0].unique(), n)
        return float(score_lists(lists, wanted, n).ndcg.mean())

    best = climbed(quality, ladders | {"weighting": list(range(len(weights)))})
    return fitted(True, **best), best


def climbed(
    quality: Callable[[dict[str, Any]], float], ladders: Mapping[str, Sequence[Any]]
) -> dict[str, Any]:
    """Settings that no step along one ladder improves."""

    def settings(rungs: tuple[int, ...]) -> dict[str, Any]:
        return {name: ladders[name][rung] for name, rung in zip(ladders, rungs, strict=True)}

    height = cache(lambda rungs: quality(settings(rungs)))
    last, best = None, tuple((len(ladder) - 1) // 2 for ladder in ladders.values())
    while best != last:
        last = best
        for axis, ladder in enumerate(ladders.values()):
            for step in 1, -1:
                while 0 <= best[axis] + step < len(ladder):
                    rungs = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                    if not height(rungs) > height(best):
                        break
                    best = rungs
    return settings(best)
