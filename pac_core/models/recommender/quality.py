"""How good any recommender's lists are, and the trivial lists to set them beside."""

from typing import Any

import numpy as np
import pandas as pd

from pac_core.core.ranking import list_measures
from pac_core.core.vocabulary import UNKNOWN, Vocabulary, occurring_pairs
from pac_core.models.recommender.lists import Lister
from pac_core.models.recommender.serving import as_frame


def score_lists(lists: pd.DataFrame, wanted: pd.DataFrame, n: int = 10) -> pd.DataFrame:
    """Measure each user's list against the items that they turned out to want.

    Parameters
    ----------
    lists : DataFrame
        Its first three columns are the user, the rank from 1 and the item, as from `recommend`.
    wanted : DataFrame
        Its first two columns are a user and an item.
    n : int, default=10
        The length of the lists. Later ranks are ignored.

    Returns
    -------
    DataFrame
        A row for each user who wants anything, with the columns `ndcg`, `hit_rate`, `precision`
        and `recall`. A user with no list scores 0.

    Examples
    --------
    >>> lists = pd.DataFrame({"user": "ann", "rank": [1, 2], "item": ["tea", "jam"]})
    >>> score_lists(lists, pd.DataFrame([("ann", "jam")]), n=2).round(2).to_dict("records")
    [{'ndcg': 0.63, 'hit_rate': 1.0, 'precision': 0.5, 'recall': 1.0}]
    """
    (users, user_ids), (items, item_ids) = (Vocabulary.learn(wanted.iloc[:, i]) for i in (0, 1))
    pairs = np.unique(users.astype(np.int64) * len(item_ids) + items)
    lists = lists[lists.iloc[:, 1].to_numpy() <= n]
    users = Vocabulary(user_ids).encode(lists.iloc[:, 0])
    items = Vocabulary(item_ids).encode(lists.iloc[:, 2])
    listed = np.where(items == UNKNOWN, -1, users.astype(np.int64) * len(item_ids) + items)
    hits = np.isin(listed, pairs) & ~pd.Index(listed).duplicated()
    n_wanted = np.bincount(pairs // max(len(item_ids), 1))
    places = lists.iloc[:, 1].to_numpy(int)[hits] - 1
    return pd.DataFrame(list_measures(users[hits], places, n_wanted, n), user_ids)


def popular_lists(known: pd.DataFrame, users: Any, n: int) -> pd.DataFrame:
    """The most often picked of the items that each user lacks, from pairs of user and item."""
    codes, ids = zip(*(Vocabulary.learn(column) for _, column in known.items()), strict=True)
    history, users = occurring_pairs(list(ids), np.stack(codes, axis=1)), pd.Series(users)
    lister = Lister.popular(np.arange(len(ids[1])), history.sum(axis=0))
    lists = lister.best(Vocabulary(ids[0]).encode(users), n, history)
    return as_frame(lists, users, ids[1], "user", "item")
