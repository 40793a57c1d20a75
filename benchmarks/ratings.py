"""Ratings beside Surprise and implicit: an equally accurate fit, and using a fitted model."""

import pickle
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import inputs, peers
from benchmarks.measuring import (
    OUR_COMMAND,
    PEER_COMMAND,
    clocked,
    race,
    run_python,
    through_each_interface,
)
from pac_core import CoClusterEnsemble, CoClusterRegressor
from pac_core.data.datasets import built_in_split

# A quick fit, with nothing to choose.
QUICK: dict[str, Any] = {"n_clusters": 24, "beta": 0.7, "tol": 0.1}


def surprise(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for name in ["ml-100k"] + ["ml-1m-pmf"] * (not quick):
        split = built_in_split(name, data / name, 1)
        (X, y), (X_test, y_test) = split.frame(split.train), split.frame(split.test)
        model = CoClusterRegressor(**QUICK).fit(X[:100], y[:100])
        (_, our_time), (peer, their_time) = race(
            [partial(model.fit, X, y), peers.surprise_model(pd.DataFrame(X).assign(rating=y))], 15
        )
        predictions = {
            "ours": model.predict(X_test),
            "Surprise": peers.surprise_predict(peer, pd.DataFrame(X_test)),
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
        X = table[["user", "item"]]
        models = [kind().fit(X, table.target) for kind in (CoClusterRegressor, CoClusterEnsemble)]
        # Surprise would rank items one call at a time, so lists are set against implicit's.
        tasks: dict[str, tuple[Any, list[str], Any, Any]] = {
            "predict": (X, ["data.csv"], peers.surprise_model(table)(), peers.surprise_predict),
            "recommend": (None, [], peers.als_model(table), peers.als_recommend),
        }
        with tempfile.TemporaryDirectory() as folder:
            X.to_csv(Path(folder) / "data.csv", index=False)
            files = [f"{type(model).__name__}.pac" for model in models]
            for model, file in zip(models, files, strict=True):
                model.recommend([])  # As `pac-core fit` does, to prepare the model of picks.
                model.save(Path(folder) / file)
            for task, (asked, options, peer, use) in tasks.items():
                (Path(folder) / "peer.pickle").write_bytes(pickle.dumps(peer))
                calls = [partial(getattr(model, task), asked) for model in models]
                programs = [[OUR_COMMAND, task, file, *options] for file in files]
                _, times = through_each_interface(
                    [*calls, partial(use, peer, asked)],
                    [*programs, [PEER_COMMAND, task, "peer.pickle", *options]],
                    folder,
                )
                for model, row in zip(models, times, strict=True):
                    yield {
                        "task": f"{type(model).__name__}.{task}",
                        "generated ratings": f"{size:,}",
                    } | row


def start_up(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    fit = [OUR_COMMAND, "fit", "data.csv", "--target", "target", "--output", "model.pac"]
    with tempfile.TemporaryDirectory() as folder:
        inputs.ratings(1000).to_csv(Path(folder) / "data.csv", index=False)
        for task, program in [
            ("--help", [OUR_COMMAND, "--help"]),
            ("first fit ever, which compiles", fit),
            ("a later fit of 1,000 ratings", fit),
            ("first ensemble ever, which compiles", [*fit, "--model", "ensemble"]),
        ]:
            run = partial(run_python, program, folder, NUMBA_CACHE_DIR=folder)
            yield {"command": task, "seconds": clocked(run).seconds}
