"""Measuring a fit's time and memory fairly on a shared machine."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def timed(
    action: Callable[[], Result], warm_up: Callable[[], object] | None = None
) -> tuple[Result, float]:
    """The result, and the processor seconds that it took on one thread.

    `warm_up` imports and compiles untimed. It may fail, as on too few rows for its settings.
    """
    if warm_up:
        with suppress(Exception):
            warm_up()
    with threadpool_limits(1):
        start = time.process_time()
        result = action()
        return result, time.process_time() - start


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    if sys.platform == "linux":  # There `getrusage` also counts the parent's memory.
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 2**10
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
