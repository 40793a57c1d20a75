"""The memory and time that a job asks a cluster for. Each retry doubles both."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Resource = Callable[..., int]


def growing(base: float, per_megabyte: float) -> Resource:
    """A resource of `base`, and more for each megabyte of the job's input."""

    def resource(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        size = sum(map(_bytes, map(Path, input))) / 2**20
        return math.ceil((base + per_megabyte * size) * 2 ** (attempt - 1))

    return resource


def _bytes(path: Path) -> int:
    """Snakemake's own `input.size_mb` does not look into folders."""
    return sum(map(_bytes, path.iterdir())) if path.is_dir() else path.stat().st_size
