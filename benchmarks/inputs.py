"""Generated inputs of any size, none of which the models were tuned on."""

import numpy as np
import pandas as pd


def ratings(size: int, seed: int = 0) -> pd.DataFrame:
    """Low-rank tastes with heavy-tailed ids, and 150 ratings for each user at any size."""
    rng = np.random.default_rng(seed)
    counts = max(size // 150, 50), max(size // 400, 50)
    tastes = [rng.normal(0, 0.55, (n, 4)).astype(np.float32) for n in counts]
    parts = []
    for length in np.diff(np.linspace(0, size, size // 10**6 + 2, dtype=int)):
        users, items = ((n * rng.random(length) ** 3).astype(np.int32) for n in counts)
        user, item = tastes[0][users], tastes[1][items]
        stars = 3.5 + 0.7 * (user[:, 0] + item[:, 0]) + (user * item)[:, 1:].sum(axis=1)
        stars = (stars + rng.normal(0, 0.6, length)).round().clip(1, 5).astype(np.int8)
        parts.append(pd.DataFrame({"user": users, "item": items, "target": stars}))
    return pd.concat(parts, ignore_index=True)


def features(size: int, n_features: int = 50) -> pd.DataFrame:
    """Categories of 2 to 200 values, of which three together decide the label nine times in ten."""
    rng = np.random.default_rng(0)
    sizes = np.geomspace(2, 200, n_features).astype(int)
    table = pd.DataFrame({f"f{i}": rng.integers(n, size=size) for i, n in enumerate(sizes)})
    votes = (table.iloc[:, :3] % 2).sum(axis=1) >= 2
    return table.assign(target=np.where(votes ^ (rng.random(size) < 0.1), "yes", "no"))


def survey(size: int) -> pd.DataFrame:
    """Twelve answers of four values, each often copied from the one before."""
    rng = np.random.default_rng(0)
    answers = rng.integers(4, size=(size, 12))
    for column in range(1, 12):
        copied = rng.random(size) < 0.6
        answers[copied, column] = answers[copied, column - 1]
    return pd.DataFrame(answers).add_prefix("q")


def tokens(size: int) -> pd.DataFrame:
    """(document, word) events on 12 overlapping topics."""
    rng = np.random.default_rng(0)
    documents = rng.integers(size // 100, size=size)
    topics = (documents + rng.geometric(0.6, size) - 1) % 12
    words = 12 * (size**0.5 * rng.random(size) ** 3).astype(int) + topics
    return pd.DataFrame({"document": documents, "word": words})


def edges(size: int) -> pd.DataFrame:
    """An unweighted graph of mean degree 40 on ten planted blocks; node i is in block i mod 10."""
    rng, n = np.random.default_rng(0), size // 20
    sources = rng.integers(n, size=size)
    inside = 10 * rng.integers(n // 10, size=size) + sources % 10
    targets = np.where(rng.random(size) < 0.7, inside, rng.integers(n, size=size))
    return pd.DataFrame({"source": sources, "destination": targets})


def uneven_edges(size: int, n_blocks: int) -> pd.DataFrame:
    """A graph of mean degree 10 with hubs; node i is in block i mod `n_blocks`."""
    rng, n = np.random.default_rng(0), size // 5

    def nodes(count: int) -> np.ndarray:
        return (count * rng.random(size) ** 2).astype(int)

    sources = nodes(n)
    inside = n_blocks * nodes(n // n_blocks) + sources % n_blocks
    targets = np.where(rng.random(size) < 0.7, inside, nodes(n))
    return pd.DataFrame({"source": sources, "destination": targets})
