"""Timing rivals side by side, as library calls, as commands and as workflow jobs."""

import json
import os
import runpy
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

CHECKOUT = Path(__file__).parents[1]
OUR_COMMAND = str(Path(sys.executable).with_name("pac-core"))
PEER_COMMAND = str(Path(__file__).with_name("peers.py"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")

MOST_ROUNDS = 7


class Timing(NamedTuple):
    result: Any
    seconds: float


def race(actions: Sequence[Callable[[], Any]], patience: float = 5.0) -> list[Timing]:
    """Each action's median wall time. They take turns until `patience` seconds have passed."""
    rounds: list[list[Timing]] = []
    began = time.perf_counter()
    with threadpool_limits(1):
        while not rounds or (len(rounds) < MOST_ROUNDS and time.perf_counter() - began < patience):
            rounds.append(list(map(clocked, actions)))
    return [
        Timing(runs[0].result, median(run.seconds for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def clocked(action: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    return Timing(action(), time.perf_counter() - start)


def through_each_interface(
    calls: Sequence[Callable[[], Any]], programs: Sequence[list[str]], folder: str
) -> tuple[list[Any], list[dict[str, float]]]:
    """The calls' results, and the times of all but the last, the peer, with their speed-ups."""
    timings = {
        "library": race(calls),
        "command": race([partial(run_python, program, folder) for program in programs]),
        "workflow": race([partial(run_as_job, program, folder) for program in programs]),
    }
    rows: list[dict[str, float]] = [{} for _ in calls[:-1]]
    for interface, (*ours, peer) in timings.items():
        for row, timing in zip(rows, ours, strict=True):
            row[f"{interface} (s)"] = timing.seconds
            row[f"{interface} speed-up"] = peer.seconds / timing.seconds
    return [timing.result for timing in timings["library"]], rows


def run_python(arguments: list[str], folder: str, **variables: str) -> None:
    environment = os.environ | ONE_THREAD | variables
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def run_as_job(program: list[str], folder: str) -> None:
    """Run the workflow with one experiment added, whose only `trial` is this program."""
    options = ["--cores", "1", "--scheduler", "greedy", "--forceall", "program/1.rows"]
    run_python(
        ["-m", "snakemake", "--snakefile", str(CHECKOUT / "benchmarks/Snakefile"), *options],
        folder,
        PYTHONPATH=str(CHECKOUT),
        PROGRAM=json.dumps(program),
    )


def trial(data: None, split: int, program: str) -> Iterator[dict[str, Any]]:
    sys.argv = json.loads(program)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    yield {"program": program}
