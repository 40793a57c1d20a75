"""Generated data, for the demo and for tests. None of it describes anything real."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from pac_core.data.public import Labelled


def ratings(
    n_users: int = 300, n_items: int = 400, n_ratings: int = 20_000, seed: int = 0
) -> pd.DataFrame:
    """One to five stars from six planted kinds of user and five of item, with uneven popularity."""
    rng = np.random.default_rng(seed)
    means = 3.4 + rng.normal(0, 0.5, (6, 1)) + rng.normal(0, 0.5, 5) + rng.normal(0, 0.5, (6, 5))
    users, items = (
        rng.choice(n, n_ratings, p=(weights := rng.lognormal(0, 0.8, n)) / weights.sum())
        for n in (n_users, n_items)
    )
    stars = means[users % 6, items % 5] + rng.normal(0, 0.7, n_ratings)
    return pd.DataFrame(
        {
            "user": [f"user{user}" for user in users],
            "item": [f"item{item}" for item in items],
            "rating": stars.round().clip(1, 5).astype(int),
        }
    )


def categories(n_rows: int = 2000, n_labels: int = 3, seed: int = 0) -> pd.DataFrame:
    """Features of very different sizes, each tied to the column `label` to its own degree."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_labels, size=n_rows)
    columns = {}
    sizes_and_ties = [(30, 0.3), (n_labels, 0.6), (400, 0.1), (8, 0.45), (2, 0.2), (12, 0.0)]
    for number, (size, tie) in enumerate(sizes_and_ties, 1):
        tied = (labels + n_labels * rng.integers(max(1, size // n_labels), size=n_rows)) % size
        values = np.where(rng.random(n_rows) < tie, tied, rng.integers(size, size=n_rows))
        columns[f"feature{number}"] = [f"v{value}" for value in values]
    return pd.DataFrame(columns | {"label": [f"class{label}" for label in labels]})


def rating_attributes(
    n_users: int = 300, n_items: int = 400, seed: int = 0
) -> dict[str, pd.DataFrame]:
    """For the ids of `ratings`, a hint that names the planted kind four times in five."""
    rng = np.random.default_rng(seed)
    tables = {}
    for name, n, kinds in [("user", n_users, 6), ("item", n_items, 5)]:
        hints = np.where(rng.random(n) < 0.8, np.arange(n) % kinds, rng.integers(kinds, size=n))
        tables[name] = pd.DataFrame({"hint": hints.astype(str)}, [f"{name}{i}" for i in range(n)])
    return tables


def tensor(
    shape: tuple[int, ...] = (60, 50, 40),
    n_clusters: tuple[int, ...] = (4, 3, 2),
    n_observations: int = 20_000,
    seed: int = 0,
) -> pd.DataFrame:
    """Noisy entries of a block tensor in which value x of an axis is in cluster x mod m."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(shape, size=(n_observations, len(shape)))
    means = rng.integers(1, 6, n_clusters)[tuple((codes % n_clusters).T)]
    values = (means + rng.normal(0, 0.7, n_observations)).round().clip(1, 5)
    return pd.DataFrame(codes).add_prefix("axis").assign(value=values)


def words(
    n_documents: int = 240, n_words: int = 300, n_tokens: int = 20_000, seed: int = 0
) -> Labelled:
    """Word counts for documents on three planted topics."""
    rng = np.random.default_rng(seed)
    documents = rng.integers(n_documents, size=n_tokens)
    topics = np.where(rng.random(n_tokens) < 0.6, documents % 3, rng.integers(3, size=n_tokens))
    tokens = 3 * (rng.random(n_tokens) ** 2 * (n_words // 3)).astype(int) + topics
    counts = coo_array((np.ones(n_tokens), (documents, tokens)), shape=(n_documents, n_words))
    names = np.array([f"{'abc'[word % 3]}{word // 3}" for word in range(n_words)])
    return Labelled(counts.tocsr(), np.arange(n_documents) % 3, names)


def network(n_nodes: int = 160, n_blocks: int = 4, seed: int = 0) -> Labelled:
    """An undirected graph whose links are eight times likelier inside a planted block."""
    blocks = np.arange(n_nodes) % n_blocks
    probabilities = np.where(blocks[:, None] == blocks, 0.4, 0.05)
    links = np.triu(np.random.default_rng(seed).random(probabilities.shape) < probabilities, 1)
    return Labelled((links | links.T).astype(float), blocks)


def latencies(n_nodes: int = 120, seed: int = 0) -> Labelled:
    """The closeness, from 0 to 1, of hosts gathered around six sites."""
    rng = np.random.default_rng(seed)
    places = rng.random((6, 2))[np.arange(n_nodes) % 6] + rng.normal(0, 0.02, (n_nodes, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    return Labelled(np.exp(-distances / np.median(distances)))


def expression(n_rows: int = 300, n_columns: int = 16, seed: int = 0) -> Labelled:
    """A complete, non-negative matrix of noisy planted blocks."""
    rng = np.random.default_rng(seed)
    blocks = rng.uniform(100, 400, (8, 4))[np.arange(n_rows)[:, None] % 8, np.arange(n_columns) % 4]
    return Labelled((blocks + rng.normal(0, 20, blocks.shape)).round())


def clicks(n_users: int = 600, n_items: int = 300, seed: int = 0) -> pd.DataFrame:
    """Independent users of six planted tastes, who mostly pick the items of their own."""
    rng = np.random.default_rng(seed)
    sizes = 3 + rng.geometric(1 / 15, n_users)
    tastes = np.repeat(rng.integers(6, size=n_users), sizes)
    kinds = np.where(rng.random(len(tastes)) < 0.7, tastes, rng.integers(6, size=len(tastes)))
    items = 6 * (n_items // 6 * rng.random(len(kinds)) ** 2).astype(int) + kinds
    users = np.repeat(np.arange(n_users), sizes)
    return pd.DataFrame(
        {"user": [f"user{user}" for user in users], "item": [f"item{item}" for item in items]}
    )
