"""How kernels are compiled, and cached so that a bad cache costs time and nothing else.

Give each `compiled` function one signature: Numba's cache index is not safe against jobs that
add different ones at the same moment.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from pathlib import Path
from traceback import walk_tb
from typing import Any
from zlib import crc32

from numba import njit

# Not the full fast-math set: infinities must keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}

# Numba notices a change to a kernel's own file, but not to these, which are compiled into it.
SHARED_CHECKSUM = crc32(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("compiling.py", "vectors.py"))
)


class Kernel:
    """Numba's `cache=True`, but for its errors when the cache is unwritable, full or damaged."""

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        function.__qualname__ += f"_{SHARED_CHECKSUM:08x}"  # Cache files are named after this.
        self._new_dispatcher: Any = partial(njit, function, nogil=True, **OPTIONS)
        try:
            self.dispatcher = self._new_dispatcher(cache=True)
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            self._do_without_cache()

    def __call__(self, *arguments: Any) -> Any:
        for remedy in self._clear_cache, self._do_without_cache:
            try:
                return self.dispatcher(*arguments)
            except Exception as error:  # A damaged file fails in any of pickle's ways.
                callers = [frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__)]
                if "compile" not in callers:  # The kernel ran, and may have changed its arguments.
                    raise
            remedy()
        return self.dispatcher(*arguments)

    def _clear_cache(self) -> None:
        # On a spare dispatcher, as `recompile` also frees code that other threads may be running.
        with suppress(OSError, RuntimeError):
            self._new_dispatcher(cache=True).recompile()

    def _do_without_cache(self) -> None:
        self.dispatcher = self._new_dispatcher()


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that only Python calls, and that lets other threads run meanwhile."""
    return Kernel(function)


def inlined(function: Callable[..., Any]) -> Any:
    """A kernel's helper."""
    return njit(forceinline=True, **OPTIONS)(function)
