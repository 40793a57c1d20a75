"""Section 8.2.1: D = L^T M R beside its peers, and clusterings shared with attributes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.data.rows import Rows
from pac_core.experiments import completion
from pac_core.experiments.completion import hide, squared_error, tuned
from pac_core.experiments.timing import timed
from pac_core.models.grid.estimator import CoClusterRegressor

RANKS = [1, 2, 3, 4, 6, 8]

# A fifth of the viewers with this many ratings are made new. Their ratings past the 20th test.
FEWEST_RATINGS = 30
KNOWN_RATINGS = (0, 2, 5, 20)


def hidden_entries(data: Labelled | Divided, split: int) -> Iterator[dict[str, Any]]:
    if isinstance(data, Divided):
        train, test = data.train, data.test
    else:
        train, test = hide(data.matrix, 0.2, split, symmetric=False)
    ranks = [rank for rank in RANKS if rank <= min(train.shape)]
    CoClusterRegressor().fit_matrix(np.eye(9))  # Loads the compiled code before the clock starts.
    model, seconds = timed(
        partial(CoClusterRegressor(loss="quadratic", random_state=split).fit, train)
    )
    left, middle, right = model.factors()
    full = (left.T @ middle @ right).reindex(index=range(len(train)), columns=range(train.shape[1]))
    results = {"pac-core": (full.fillna(np.nanmean(train)).to_numpy(), seconds)}
    for name, complete in [("truncated SVD", completion.truncated_svd), ("NMF", completion.nmf)]:
        results[name] = tuned(complete, ranks, train, split, symmetric=False)[::2]
    for method, (estimate, seconds) in results.items():
        yield {
            "kind": "hidden",
            "method": method,
            "rmse": squared_error(estimate, test) ** 0.5,
            "seconds": seconds,
        }


def new_viewers(data: Rows, split: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(split)
    ratings = data.table.sample(frac=1, random_state=rng)
    counts = ratings.user.value_counts().sort_index()
    eligible = counts.index[counts >= FEWEST_RATINGS]
    if len(eligible) < 5:
        raise ValueError(
            f"New viewers are drawn from 5 or more users with {FEWEST_RATINGS} ratings."
        )
    is_new = ratings.user.isin(rng.choice(eligible, len(eligible) // 5, replace=False))
    place = ratings.groupby("user").cumcount()
    test = ratings[is_new & (place >= max(KNOWN_RATINGS))]
    for known in KNOWN_RATINGS:
        train = ratings[~is_new | (place < known)]
        for method, given in [
            ("Ratings alone", None),
            ("With attributes and genres", data.attributes),
        ]:
            model = CoClusterRegressor(random_state=split).fit(
                train[["user", "item"]], train.rating, given
            )
            error = model.expected_loss(test[["user", "item"]], test.rating)
            yield {"kind": "viewers", "method": method, "known_ratings": known, "mae": error}
