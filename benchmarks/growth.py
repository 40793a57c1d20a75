"""How time and memory grow with the pairs. Each fit has a process of its own."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pac_core
from benchmarks import inputs
from benchmarks.measuring import clocked
from benchmarks.scale import alone
from pac_core.experiments.timing import peak_megabytes, timed

MILLIONS = (1, 5, 25)

# Two threads are tried at this size, or at the largest below it.
SHARED_MILLIONS = 5

IDS = ["user", "item"]


class Subject(NamedTuple):
    """`answers` are what a fitted model says of some rows, to compare between thread counts."""

    estimator: str
    make: Callable[[int], pd.DataFrame]
    fit: Callable[[Any, pd.DataFrame], Any]
    answers: Callable[[Any, pd.DataFrame], Any]


SUBJECTS = {
    "recommender": Subject(
        "CoClusterRecommender",
        inputs.ratings,
        lambda model, table: model.fit(table[IDS]),
        lambda model, rows: model.recommend(rows.user.unique())[["item", "score"]],
    ),
    "density": Subject(
        "CoClusterDensity",
        inputs.tokens,
        lambda model, table: model.fit_events(table),
        lambda model, rows: model.score_events(rows),
    ),
    "graph": Subject(
        "GraphClustering",
        inputs.edges,
        lambda model, table: model.fit(table),
        lambda model, rows: np.append(model.predict(rows), model.labels_),
    ),
    "ensemble": Subject(
        "CoClusterEnsemble",
        inputs.ratings,
        lambda model, table: model.fit(table[IDS], table.target),
        lambda model, rows: model.predict_distribution(rows[IDS]),
    ),
}


class Run(NamedTuple):
    processor_seconds: float
    wall_seconds: float
    gigabytes: float
    digest: str


def growth(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    sizes = MILLIONS[: 1 if quick else None]
    shared = min(SHARED_MILLIONS, sizes[-1])
    for name in SUBJECTS:
        runs = {size: alone(_fit, name, size, 1) for size in sizes}
        one, two = runs[shared], alone(_fit, name, shared, 2)
        yield (
            {"model": name}
            | {f"{size}M (s a million)": run.processor_seconds / size for size, run in runs.items()}
            | {f"{size}M (GB)": run.gigabytes for size, run in runs.items()}
            | {
                f"two threads at {shared}M": one.wall_seconds / two.wall_seconds,
                "identical": one.digest == two.digest,
            }
        )


def _fit(name: str, millions: int, threads: int) -> Run:
    subject = SUBJECTS[name]
    model = getattr(pac_core, subject.estimator)(n_jobs=threads)
    subject.fit(model, subject.make(3000))  # Loads the compiled code.
    table = subject.make(millions * 10**6)
    (_, processor), wall = clocked(partial(timed, partial(subject.fit, model, table)))
    gigabytes = peak_megabytes() * 2**20 / 1e9
    answers = np.append(subject.answers(model, table[:1000]), model.certificate().bound)
    return Run(processor, wall, gigabytes, hashlib.sha256(answers.tobytes()).hexdigest())
