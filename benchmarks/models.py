"""Every model at its defaults beside a peer, as a library and a command, small and large."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import pac_core
from benchmarks import inputs, peers
from pac_core.experiments.timing import timed

OUR_COMMAND = [str(Path(sys.executable).with_name("pac-core"))]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


class Case(NamedTuple):
    name: str
    make: Callable[[int], pd.DataFrame]
    sizes: tuple[int, int]
    ours: Callable[[pd.DataFrame], peers.Predictor]
    options: str
    peer: Callable[[pd.DataFrame], peers.Predictor]
    measure: str


def _supervised(name: str) -> Callable[[pd.DataFrame], peers.Predictor]:
    return lambda table: (
        getattr(pac_core, name)().fit(table.drop(columns="target"), table.target).predict
    )


def _ranking(table: pd.DataFrame) -> peers.Predictor:
    ranking = pac_core.rank_features(table.drop(columns="target"), table.target)
    return lambda _: ranking.index


def _density(name: str) -> Callable[[pd.DataFrame], peers.Predictor]:
    return lambda table: getattr(pac_core, name)().fit_events(table).score_events


def _graph(table: pd.DataFrame) -> peers.Predictor:
    labels = pac_core.GraphClustering().fit(table).clusters()
    return lambda _: labels


MEASURES: dict[str, Callable[[Any, pd.DataFrame], float]] = {
    "MAE": lambda found, test: np.abs(found.round() - test.target).mean(),
    "error rate": lambda found, test: (found != test.target).mean(),
    "share of the true top 3 missed": lambda found, test: (
        1 - found[:3].isin(["f0", "f1", "f2"]).mean()
    ),
    "log loss": lambda found, test: -np.mean(found),
    "1 - NMI": lambda found, test: 1 - normalized_mutual_info_score(found.index % 10, found),
}

FIT = "fit --threads 1 --output model.pac"
CASES = [
    Case(
        "regressor",
        inputs.ratings,
        (10**5, 10**6),
        _supervised("CoClusterRegressor"),
        f"{FIT} --target target",
        peers.coclustering,
        "MAE",
    ),
    Case(
        "ensemble",
        inputs.ratings,
        (10**5, 10**6),
        _supervised("CoClusterEnsemble"),
        f"{FIT} --target target --model ensemble",
        peers.svd,
        "MAE",
    ),
    Case(
        "classifier",
        inputs.likes,
        (10**5, 10**6),
        _supervised("CoClusterClassifier"),
        f"{FIT} --target target",
        peers.logistic_regression,
        "error rate",
    ),
    Case(
        "ranking",
        inputs.features,
        (10**4, 10**6),
        _ranking,
        "rank --target target",
        peers.mutual_information,
        "share of the true top 3 missed",
    ),
    Case(
        "tree",
        partial(inputs.features, n_features=20),
        (10**4, 10**5),
        _supervised("ClusterTreeClassifier"),
        f"{FIT} --target target",
        peers.boosting,
        "error rate",
    ),
    Case(
        "density",
        inputs.tokens,
        (10**5, 10**6),
        _density("CoClusterDensity"),
        f"{FIT} --model density",
        peers.kl_nmf,
        "log loss",
    ),
    Case(
        "tree density",
        inputs.survey,
        (10**4, 10**5),
        _density("ClusterTreeDensity"),
        f"{FIT} --model tree-density",
        peers.chow_liu,
        "log loss",
    ),
    Case(
        "graph",
        inputs.edges,
        (10**4, 10**6),
        _graph,
        f"{FIT} --model graph",
        peers.louvain,
        "1 - NMI",
    ),
]


def models(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for case in CASES:
        for fit in case.ours, case.peer:
            fit(case.make(2000))  # Imports and compiles; the command's times include the imports.
        for size in case.sizes[: 1 if quick else 2]:
            table = case.make(size + size // 10)
            train, test = table[:size], table[size:]
            (ours, our_time), (theirs, their_time) = (
                timed(partial(fit, train)) for fit in (case.ours, case.peer)
            )
            X = test.drop(columns="target", errors="ignore")
            with tempfile.TemporaryDirectory() as folder:
                train.to_csv(Path(folder) / "data.csv", index=False)
                our_command = command_seconds(
                    [*OUR_COMMAND, *case.options.split(), "data.csv"], folder
                )
                their_command = command_seconds(
                    [sys.executable, peers.__file__, case.peer.__name__, "data.csv"], folder
                )
            yield {
                "model": case.name,
                "generated rows": f"{size:,}",
                "peer": case.peer.__name__.replace("_", " "),
                "measure (lower is better)": case.measure,
                "ours": MEASURES[case.measure](ours(X), test),
                "peer's": MEASURES[case.measure](theirs(X), test),
                "library (s)": our_time,
                "library speed-up": their_time / our_time,
                "command (s)": our_command,
                "command speed-up": their_command / our_command,
            }


def command_seconds(command: list[str], folder: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        command,
        cwd=folder,
        env=os.environ | ONE_THREAD | variables,
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start
