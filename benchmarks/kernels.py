"""Whole fits with the hand-written `sum_rows`, and with the best plain Numba found."""

import inspect
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import pac_core
from pac_core.core.arrays import Floats, Integers
from pac_core.core.losses import loss_matrix
from pac_core.core.settings import Settings
from pac_core.data.datasets import built_in_split
from pac_core.experiments.timing import timed
from pac_core.models.grid.descent import descend
from pac_core.models.grid.starts import random_start

MOST_ROUNDS = 15

# Seconds for each task, after a first round that may compile.
PATIENCE = 10


def sum_rows(
    totals: Floats, x: int, matrix: Floats, rows: Integers, weights: Floats, start: int, stop: int
) -> None:
    """Four rows to a pass. One is slower, and neither eight nor sums in scalars is faster."""
    for column in range(matrix.shape[1]):
        totals[x, column] = 0
    i = np.intp(start)
    while i + 4 <= stop:
        # Numba checks a signed index for being negative.
        a, b, c, d = np.uint64(i), np.uint64(i + 1), np.uint64(i + 2), np.uint64(i + 3)
        p, q, r, s = rows[a], rows[b], rows[c], rows[d]
        t, u, v, w = weights[a], weights[b], weights[c], weights[d]
        for j in range(matrix.shape[1]):
            totals[x, j] += (
                t * matrix[p, j] + u * matrix[q, j] + v * matrix[r, j] + w * matrix[s, j]
            )
        i += 4
    while i < stop:
        p, t = rows[np.uint64(i)], weights[np.uint64(i)]
        for j in range(matrix.shape[1]):
            totals[x, j] += t * matrix[p, j]
        i += 1


def kernels(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """Each version has a process. They take turns, and the least processor time counts."""
    tasks: list[tuple[Any, Any]] = [(_sweep, (13, 6)), (_sweep, (283, 283))]
    if not quick:
        tasks += [(_regressor, "ml-100k"), (_regressor, "ml-1m-pmf"), (_graph, "email-eu-core")]
    with _process() as ours, _process(sum_rows) as plain:
        for task, subject in tasks:
            rounds: list[list[float]] = []
            while len(rounds) < MOST_ROUNDS and np.sum(rounds[1:]) < PATIENCE:
                rounds.append(
                    [side.submit(_seconds, task, data, subject).result() for side in (ours, plain)]
                )
            our_time, plain_time = np.min(rounds, axis=0)
            yield {
                "task": f"{task.__name__.strip('_')}, {subject}",
                "ours (s)": our_time,
                "plain (s)": plain_time,
                "speed-up": plain_time / our_time,
            }


@contextmanager
def _process(*replacements: Callable[..., Any]) -> Iterator[ProcessPoolExecutor]:
    """A process that imports a copy of the package, with these functions in `vectors.py`."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
        copy = shutil.copytree(_package_folder(), Path(folder) / "pac_core")
        with (copy / "runtime/vectors.py").open("a") as file:
            file.writelines(f"@inlined\n{inspect.getsource(plain)}" for plain in replacements)
        with patch.object(sys, "path", [folder, *sys.path]):  # A new process inherits this.
            assert process.submit(_package_folder).result() == copy
        yield process


def _package_folder() -> Path:
    return Path(pac_core.__file__).parent


def _seconds(task: Callable[..., Callable[[], Any]], data: Path, subject: Any) -> float:
    return timed(task(data, subject))[1]


@cache
def _sweep(data: Path, sizes: tuple[int, int]) -> Callable[[], Any]:
    """The thesis's betas, on one split and from one seed."""
    split = built_in_split("ml-100k", data / "ml-100k", 1)
    train, loss = split.train, loss_matrix("absolute", split.levels)
    return lambda: [
        descend(train, random_start(train, sizes, 0), Settings(loss, 2.0**power, complete=False))
        for power in range(-8, 5)
    ]


@cache
def _regressor(data: Path, name: str) -> Callable[[], Any]:
    split = built_in_split(name, data / name, 1)
    return partial(pac_core.CoClusterRegressor(n_jobs=1).fit, *split.frame(split.train))


@cache
def _graph(data: Path, name: str) -> Callable[[], Any]:
    edges = np.loadtxt(data / name / "email-Eu-core.txt", dtype=int)
    return partial(pac_core.GraphClustering().fit, edges)
