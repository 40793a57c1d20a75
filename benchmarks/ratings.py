"""Ratings beside Surprise's CoClustering: an equally accurate fit, and using a fitted model."""

import heapq
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.models import OUR_COMMAND, command_seconds
from pac_core import CoClusterEnsemble, CoClusterRegressor
from pac_core.data.datasets import built_in_split
from pac_core.experiments.timing import timed

# A quick fit, with nothing to choose.
QUICK: dict[str, Any] = {"n_clusters": 24, "beta": 0.7, "tol": 0.1}

# Surprise ranks a user's items one call at a time, so it is timed on this many users and scaled.
SAMPLED_USERS = 20


def surprise(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for name in ["ml-100k"] + ["ml-1m-pmf"] * (not quick):
        split = built_in_split(name, data / name, 1)
        (X, y), (X_test, y_test) = split.frame(split.train), split.frame(split.test)
        model = CoClusterRegressor(**QUICK).fit(X[:100], y[:100])
        our_time = min(timed(partial(model.fit, X, y))[1] for _ in range(3))
        fit = peers.surprise_model(pd.DataFrame(X).assign(rating=y))
        peer, their_time = min((timed(fit) for _ in range(3)), key=lambda result: result[1])
        predictions = {
            "ours": model.predict(X_test),
            "Surprise": peers.surprise_predictions(peer, pd.DataFrame(X_test)),
        }
        yield {
            "data": name,
            "ours (s)": our_time,
            "Surprise (s)": their_time,
            "speed-up": their_time / our_time,
        } | {
            f"MAE{how}, {who}": np.abs(found.round(digits) - y_test).mean()
            for how, digits in [("", 12), (" rounded", 0)]
            for who, found in predictions.items()
        }


def using(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for size in [10**5] + [10**6] * (not quick):
        table = inputs.ratings(size)
        X, peer = table[["user", "item"]], peers.surprise_model(table)()
        users, items = X.user.unique(), X.item.unique().tolist()
        their_times = {
            "predict": timed(partial(peers.surprise_predictions, peer, X))[1],
            "recommend": timed(partial(_top_ten, peer, users[:SAMPLED_USERS].tolist(), items))[1]
            * len(users)
            / SAMPLED_USERS,
        }
        for estimator in CoClusterRegressor, CoClusterEnsemble:
            model = estimator().fit(X, table.target)
            model.predict(X[:5]), model.recommend(users[:1])  # Loads any compiled code.
            with tempfile.TemporaryDirectory() as folder:
                model.save(Path(folder) / "model.pac")
                X.to_csv(Path(folder) / "data.csv", index=False)
                for task, files in ("predict", ["data.csv"]), ("recommend", []):
                    seconds = timed(partial(getattr(model, task), *[X for _ in files]))[1]
                    yield {
                        "task": f"{estimator.__name__}.{task}",
                        "generated ratings": f"{size:,}",
                        "library (s)": seconds,
                        "speed-up": their_times[task] / seconds,
                        "command (s)": command_seconds(
                            [*OUR_COMMAND, task, "model.pac", *files], folder
                        ),
                    }


def start_up(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    fit = [*OUR_COMMAND, "fit", "data.csv", "--target", "target", "--output", "model.pac"]
    with tempfile.TemporaryDirectory() as folder:
        inputs.ratings(1000).to_csv(Path(folder) / "data.csv", index=False)
        for task, command in [
            ("--help", [*OUR_COMMAND, "--help"]),
            ("first fit ever, which compiles", fit),
            ("a later fit of 1,000 ratings", fit),
        ]:
            yield {
                "command": task,
                "seconds": command_seconds(command, folder, NUMBA_CACHE_DIR=folder),
            }


def _top_ten(model: Any, users: list[int], items: list[int]) -> list[Any]:
    return [
        heapq.nlargest(10, ((model.predict(user, item).est, item) for item in items))
        for user in users
    ]
