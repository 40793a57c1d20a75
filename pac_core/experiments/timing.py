"""Timing a fit fairly on a shared machine."""

import time
from collections.abc import Callable
from typing import TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def timed(action: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the processor seconds that it took on one thread."""
    with threadpool_limits(1):
        start = time.process_time()
        result = action()
        return result, time.process_time() - start
