"""The certificate on new users' lists, in a world of users who each have five picks."""

import numpy as np
import pandas as pd

from pac_core.bounds.lists import ListEvidence
from pac_core.core.arrays import Floats, Integers
from pac_core.experiments.validity.checks import ROUNDING, Outcome, Outcomes
from pac_core.experiments.validity.twins import REAL
from pac_core.experiments.validity.worlds import STARS, World
from pac_core.models.recommender.estimator import CoClusterRecommender
from pac_core.models.recommender.lists import new_users_ndcg

# So a fifth of a user's picks is one, and each way to hide it can be listed.
N_PICKS = 5


def shoppers(n_users: int, n_items: int, size: int, tail: float) -> World:
    """The ids are a user's picks. They have four tastes, and item r has weight r^-tail."""
    rng, items = np.random.default_rng(0), np.arange(n_items)
    weights = (items + 1.0) ** -tail * (1 + 9 * (items % 4 == np.arange(n_users)[:, None] % 4))
    picks = np.argsort(rng.exponential(size=weights.shape) / weights)[:, :N_PICKS]
    return World(pd.DataFrame(picks), np.full((n_users, 1), 1 / n_users), size, STARS[:1])


def new_users(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
    """It fails if either the NDCG or the hit rate is below its bound."""
    model = CoClusterRecommender().fit(_pairs(world.sample(rng)[0].to_numpy(), first_user=0))
    gains = _gains(model, world.ids.to_numpy())
    ndcg, hit_rate = (world.mean(part.mean(axis=1)[:, None]) for part in (gains, gains > 0))
    assert model.rated_ is not None
    seen = new_users_ndcg(model.picks_, model.rated_[:-1], model.list_length, seed=0)[0]
    certificates = {
        REAL: model.certificate(delta),
        "scored on the users of the fit": ListEvidence(seen, 0, 10).certificate(delta),
    }
    return {
        name: Outcome(
            each.bound, 1 - ndcg, float(max(each.ndcg - ndcg, each.hit_rate - hit_rate) > ROUNDING)
        )
        for name, each in certificates.items()
    }


def _gains(model: CoClusterRecommender, picks: Integers) -> Floats:
    """The NDCG of each user's list, for each of their picks as the hidden one."""
    shown = np.stack([np.delete(picks, place, axis=1) for place in range(N_PICKS)], axis=1)
    first = len(model.ids_[0])
    pairs = _pairs(shown.reshape(-1, N_PICKS - 1), first)
    lists = model.fold_in(pairs).recommend(pairs.user.unique(), model.list_length)
    hits = lists[lists["item"].to_numpy() == picks.ravel()[lists.user - first]]
    return (
        np.bincount(hits.user - first, 1 / np.log2(1 + hits["rank"]), picks.size)
        .reshape(picks.shape)
        .astype(float)
    )


def _pairs(picks: Integers, first_user: int) -> pd.DataFrame:
    users = np.arange(len(picks)).repeat(picks.shape[1]) + first_user
    return pd.DataFrame({"user": users, "item": picks.ravel()})
