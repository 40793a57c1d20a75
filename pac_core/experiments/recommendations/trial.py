"""Every method's lists for one split: of picked items, liked ones, and each user's latest."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.vocabulary import UnknownIdWarning
from pac_core.data.rows import TEST_FRACTION, Rows
from pac_core.experiments.recommendations import peers as rivals
from pac_core.experiments.timing import timed
from pac_core.models.ensemble.estimator import CoClusterEnsemble
from pac_core.models.grid.estimator import CoClusterRegressor
from pac_core.models.recommender.estimator import CoClusterRecommender
from pac_core.models.recommender.quality import popular_lists, score_lists
from pac_core.models.recommender.ranker import lowest_liked

PAIR = ["user", "item"]

# An untimed fit of this many rows imports and compiles.
WARM_UP = 500


def trial(data: Rows, split: int, peers: list[str], n: int) -> Iterator[dict[str, Any]]:
    train, test = data.frames(split)
    with warnings.catch_warnings(action="ignore", category=UnknownIdWarning):
        yield from _compared("picked", train, test, peers, n)
        if "rating" in train:
            yield from _compared("liked", train, test, peers, n)
        if "time" in train and split == 1:  # This split is not random, so there is only one.
            rows = pd.concat([train, test]).sample(frac=1, random_state=0)  # Settles ties.
            is_late = rows.groupby("user").time.rank(method="first", pct=True) > 1 - TEST_FRACTION
            yield from _compared("latest", rows[~is_late], rows[is_late], peers, n)


def _compared(
    task: str, train: pd.DataFrame, test: pd.DataFrame, peers: list[str], n: int
) -> Iterator[dict[str, Any]]:
    if "count" in train:
        train, test = (rows[rows["count"] > 0] for rows in (train, test))
    lowest = lowest_liked(train.rating.to_numpy()) if task == "liked" else None
    is_new = ~pd.MultiIndex.from_frame(test[PAIR]).isin(pd.MultiIndex.from_frame(train[PAIR]))
    wanted = test[is_new if lowest is None else is_new & (test.rating >= lowest)][PAIR]
    users = wanted.user.unique()

    def row(method: str, lists: pd.DataFrame, seconds: float) -> dict[str, Any]:
        measures = {str(name): mean for name, mean in score_lists(lists, wanted, n).mean().items()}
        return {"task": task, "method": method, **measures, "seconds": seconds}

    if lowest is None:
        fit = partial(_recommender, n=n)
        model, seconds = timed(partial(fit, train), partial(fit, train.head(WARM_UP)))
        yield row("pac-core", model.recommend(users, n), seconds) | {"evidence": model.evidence_}
    else:
        for name, kind in {"ensemble": CoClusterEnsemble, "regressor": CoClusterRegressor}.items():
            fit = partial(_rating_model, kind)
            rated, seconds = timed(partial(fit, train), partial(fit, train.head(WARM_UP)))
            yield row(f"pac-core, {name}", rated.recommend(users, n), seconds)
    for peer in peers:
        tune = partial(_peer, peer, lowest=lowest, n=n)
        (rival, chosen), seconds = timed(partial(tune, train), partial(tune, train.head(WARM_UP)))
        yield row(peer, rival.recommend(users, n), seconds) | {"settings": chosen}
    yield row("most popular", popular_lists(train[PAIR], users, n), np.nan)


def _recommender(train: pd.DataFrame, n: int) -> CoClusterRecommender:
    return CoClusterRecommender(list_length=n).fit(train[PAIR], train.get("count"))


def _rating_model(kind: Any, train: pd.DataFrame) -> Any:
    model = kind().fit(train[PAIR], train.rating)
    model.recommend([])  # Fits the model of picks, which is then part of the time.
    return model


def _peer(
    peer: str, train: pd.DataFrame, lowest: float | None, n: int
) -> tuple[rivals.Fitted, dict[str, Any]]:
    """It may learn from the picks alone, or from what else our models are given."""
    rows = train.drop_duplicates(PAIR)
    weights, is_wanted = [np.ones(len(rows))], np.ones(len(rows), bool)
    if lowest is not None:
        is_wanted = (rows.rating >= lowest).to_numpy()
        weights = [np.ones(len(rows)), 0.5 + 0.5 * is_wanted, 1.0 * is_wanted]
    elif "count" in train or len(rows) < len(train):
        counts = train.assign(count=train.get("count", 1)).groupby(PAIR, sort=False)["count"].sum()
        logs = np.log1p(counts.to_numpy(float))
        weights.append(logs / logs.mean())
    return rivals.tuned(peer, rows[PAIR], weights, is_wanted, n)
