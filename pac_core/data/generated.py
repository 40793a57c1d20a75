"""Generated data, for the demo and for tests. None of it describes anything real."""

import numpy as np
import pandas as pd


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
