"""Threads that change the speed and never the result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def single_threaded(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` on one BLAS thread.

    BLAS sums in an order that depends on its thread count, and a descent magnifies the rounding.
    """

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _controller().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited


@contextmanager
def using_threads(n_jobs: Any) -> Iterator[None]:
    """Give `in_threads` this many threads: None is one, and -1 is every core."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    count = int(n_jobs or 1)
    count = max(1, (os.cpu_count() or 1) + 1 + count) if count < 0 else count
    with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(count) as pool:
        token = _pool.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
    """`map`, in order. Calls from inside one of its threads run on that thread."""
    pool = _pool.get()
    return pool.map(function, items) if pool and len(items) > 1 else map(function, items)


@cache
def _controller() -> ThreadpoolController:
    # The compiled kernels call SciPy's BLAS, which the controller sees only once it is loaded.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
