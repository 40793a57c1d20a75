"""Time and memory against size, and on one and two threads. Each fit has a process of its own."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import pac_core
from benchmarks import inputs
from benchmarks.measuring import clocked, race
from pac_core.cli.main import main
from pac_core.core.losses import loss_matrix
from pac_core.core.settings import Settings
from pac_core.data.datasets import encode
from pac_core.experiments.timing import peak_megabytes
from pac_core.models.grid.descent import descend
from pac_core.models.grid.starts import informed_start
from pac_core.runtime.threads import using_threads

SWEEPS = 10


def scale(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for size in [10**5, 10**6] + [10**7, 25 * 10**6] * (not quick):
        fit = alone(_default_fit, size)
        yield {
            "generated input": f"{size:,} ratings",
            "fit (s)": fit["seconds"],
            "peak memory (GB)": fit["memory"],
        } | alone(_on_two_threads, size)
    for size in [10**5, 3 * 10**5] + [10**6] * (not quick):
        fit = alone(_graph_fit, size)
        yield {
            "generated input": f"{size:,} edges",
            "fit (s)": fit["seconds"],
            "peak memory (GB)": fit["memory"],
        }


def largest(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """100 million ratings through the command. It needs 12 GB, so it runs only if it is named."""
    size = 10**6 if quick else 10**8
    with tempfile.TemporaryDirectory() as folder:
        file, model = Path(folder) / "ratings.parquet", Path(folder) / "ratings.pac"
        alone(_write_ratings, size, file)
        fit = alone(_command, ["fit", str(file), "--target=target", f"--output={model}"])
        yield {
            "generated ratings": f"{size:,}",
            "command (s)": fit["seconds"],
            "processor (s)": fit["processor"],
            "peak memory (GB)": fit["memory"],
            "model file (GB)": model.stat().st_size / 1e9,
        }


def _write_ratings(size: int, file: Path) -> None:
    inputs.ratings(size).astype("int64").to_parquet(file)


def _command(arguments: list[str]) -> dict[str, Any]:
    def run() -> None:
        with redirect_stdout(sys.stderr):
            if main(arguments):
                raise RuntimeError("The command failed.")

    return _measured(run) | {"processor": time.process_time()}


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _measured(fit: Callable[[], Any]) -> dict[str, Any]:
    return {"seconds": clocked(fit).seconds, "memory": peak_megabytes() * 2**20 / 1e9}


def _default_fit(size: int) -> dict[str, Any]:
    """Two threads need the most memory."""
    table, model = inputs.ratings(size), pac_core.CoClusterRegressor(n_jobs=2)
    X, y = table[["user", "item"]], table.target
    model.fit(X[:100], y[:100])
    return _measured(lambda: model.fit(X, y))


def _on_two_threads(size: int) -> dict[str, Any]:
    table = inputs.ratings(size)
    data, levels = encode(table, numeric=True)
    loss = loss_matrix("absolute", levels)
    start = informed_start(data, (32, 32), loss, 1, seed=0)
    descend(data, start, Settings(loss, 1, max_sweeps=1))

    def sweeps(threads: int) -> int:
        with using_threads(threads):
            return len(descend(data, start, Settings(loss, 1, tol=0, max_sweeps=SWEEPS)).history)

    def fit(threads: int) -> list[Any]:
        model = pac_core.CoClusterRegressor(n_jobs=threads)
        grid = model.fit(table[["user", "item"]], table.target).grid_
        return [*grid.tables, grid.labels]

    sweep_one, sweep_two = race([partial(sweeps, 1), partial(sweeps, 2)], 10)
    one, two = race([partial(fit, 1), partial(fit, 2)], 10)
    return {
        "sweep at 32x32 (ns a rating)": 1e9 * sweep_one.seconds / sweep_one.result / size,
        "two threads, sweep": sweep_one.seconds / sweep_two.seconds,
        "two threads, fit": one.seconds / two.seconds,
        "identical": all(map(np.array_equal, one.result, two.result)),
    }


def _graph_fit(size: int) -> dict[str, Any]:
    edges = inputs.edges(size)
    pac_core.GraphClustering().fit(edges[:50])
    return _measured(lambda: pac_core.GraphClustering().fit(edges))
