"""The thesis's grid of fits, and the whole workflow, beside a plain NumPy implementation."""

import os
import runpy
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.measuring import CHECKOUT, clocked, run_python
from pac_core.core.losses import loss_matrix
from pac_core.core.settings import Settings
from pac_core.data.datasets import built_in_split
from pac_core.data.split import Split
from pac_core.experiments.timing import timed
from pac_core.models.grid.descent import descend
from pac_core.models.grid.starts import random_start
from pac_core.workflow.settings import parse_size

CORES = 2


def thesis(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """The baseline is `baseline/plain_fit.py` beside the data folder, or `$PAC_CORE_BASELINE`."""
    baseline = Path(os.environ.get("PAC_CORE_BASELINE", data.parent / "baseline/plain_fit.py"))
    config = yaml.safe_load((CHECKOUT / "config/config.yaml").read_text())
    sweep, splits = config["sweep"], range(1, 2 if quick else config["splits"] + 1)
    points = product([data], [baseline], splits, sweep["sizes"], sweep["betas"], [sweep["seeds"]])
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        fits = pd.DataFrame(pool.map(_both, points))
    for name, rows in [*fits.groupby("size", sort=False), ("whole grid", fits)]:
        yield _row(f"fits, {name}", rows.ours.sum(), rows.theirs.sum()) | {
            "mean objective, ours / baseline's": rows.our_objective.mean()
            / rows.their_objective.mean(),
            "mean of that ratio": (rows.our_objective / rows.their_objective).mean(),
        }
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "snakemake", "--snakefile", str(CHECKOUT / "Snakefile")]
        command += ["--cores", str(CORES), "--config", f"splits={len(splits)}"]
        variables = {"PAC_CORE_DATA": str(data), "NUMBA_CACHE_DIR": folder}
        seconds = clocked(lambda: run_python(command, folder, **variables)).seconds
    yield _row(
        "clean workflow with compilation, against the baseline's fits alone, wall time",
        seconds,
        fits.theirs.sum() / CORES,
    )


def _row(task: str, ours: float, theirs: float) -> dict[str, Any]:
    return {"task": task, "ours (s)": ours, "baseline (s)": theirs, "speed-up": theirs / ours}


@cache
def _prepared(data: Path, baseline: Path, number: int) -> tuple[Split, Any]:
    split = built_in_split("ml-100k", data / "ml-100k", number)
    descend(split.test, random_start(split.test, (2, 2), 0), Settings(np.eye(5), 1))  # Compiles.
    return split, runpy.run_path(str(baseline))["fit"]


def _both(point: tuple[Path, Path, int, str, float, int]) -> dict[str, Any]:
    data, baseline, number, size, beta, n_seeds = point
    (split, plain_fit), sizes, seeds = (
        _prepared(data, baseline, number),
        parse_size(size),
        range(n_seeds),
    )
    # A fresh copy, so that arranging the observations is timed too.
    train = split.train.take(np.arange(len(split.train)))
    triples = np.column_stack([train.codes, train.outcomes]).astype(int)
    settings = Settings(loss_matrix("absolute", split.levels), beta, complete=False)
    ours = timed(
        lambda: min(
            descend(train, random_start(train, sizes, seed), settings).objective for seed in seeds
        )
    )
    theirs = timed(
        lambda: min(plain_fit(triples, train.shape, sizes, beta, seed)[0] for seed in seeds)
    )
    return {
        "size": size,
        "our_objective": ours[0],
        "ours": ours[1],
        "their_objective": theirs[0],
        "theirs": theirs[1],
    }
