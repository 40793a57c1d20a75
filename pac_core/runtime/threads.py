"""Threads that change the speed and never the result."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from numbers import Integral
from operator import length_hint
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# A batch of rows has at most about this many numbers, so that they stay in the processor's cache.
BATCH_ELEMENTS = 2**17


class _Helpers(ThreadPoolExecutor):
    """The threads beside the caller's. They can offer work to one another too."""

    def __init__(self, count: int) -> None:
        super().__init__(max(count, 1), initializer=_helpers.set, initargs=(self,))
        self.count = count


_helpers: ContextVar[_Helpers | None] = ContextVar("helpers", default=None)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS sums in an order that depends on its threads, and a descent magnifies the rounding."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


# As a decorator, it sets the limit afresh at each call.
single_threaded = _one_blas_thread()


@contextmanager
def using_threads(n_jobs: Any) -> Iterator[None]:
    """Give `in_threads` this many threads: None is one, and -1 is every core."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    count = int(n_jobs or 1)
    count = max(1, _usable_cores() + 1 + count) if count < 0 else count
    with _one_blas_thread(), _Helpers(count - 1) as helpers:
        token = _helpers.set(helpers if count > 1 else None)
        try:
            yield
        finally:
            _helpers.reset(token)


def in_background(task: Callable[[], Result]) -> Callable[[], Result]:
    """Offer `task` to another thread. The function returned runs it if none has, or else waits."""
    helpers = _helpers.get()
    if helpers is None:
        return task
    offer = helpers.submit(task)
    return lambda: task() if offer.cancel() else offer.result()


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterable[Result]:
    """`map`, in order. The caller works too and waits only for work in hand, so calls may nest."""
    helpers = _helpers.get()
    if helpers is None or length_hint(items, 2) < 2:
        return map(function, items)
    pending, lock, results = enumerate(items), Lock(), {}

    def take() -> tuple[int, Item] | None:
        with lock:
            return next(pending, None)

    def work() -> None:
        nonlocal pending
        try:
            for place, item in iter(take, None):
                results[place] = function(item)
        finally:  # After an error or Ctrl-C, the others start nothing more.
            pending = enumerate(())

    offers = [in_background(work) for _ in range(min(helpers.count, length_hint(items, 2) - 1))]
    for finish in work, *offers:
        finish()
    return [results[place] for place in range(len(results))]


def in_batches(function: Callable[[slice], Result], n_rows: int, width: int) -> list[Result]:
    """`function` of even ranges of rows, whose number is a power of two so that it shares out."""
    n_batches = min(2 ** (n_rows * width // BATCH_ELEMENTS).bit_length(), max(n_rows, 1))
    edges = (n_rows * batch // n_batches for batch in range(n_batches + 1))
    return list(in_threads(function, [slice(*ends) for ends in pairwise(edges)]))


def _usable_cores() -> int:
    """On a cluster's node, only those that this job was given."""
    is_limited = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_limited else os.cpu_count() or 1


@cache
def _controller() -> ThreadpoolController:
    # The compiled kernels call SciPy's BLAS, which the controller sees only once it is loaded.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
