"""How kernels are compiled, and cached so that a bad cache costs time and nothing else.

Give each `compiled` function one signature: Numba's cache index is not safe against jobs that
add different ones at the same moment.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit
from numba.core.caching import FunctionCache

# Not the full fast-math set: infinities must keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
UNCOUNTED: dict[str, Any] = {"_nrt": False}

# Numba notices a change to a kernel's own file, but not to these, which are compiled into it.
SHARED_CODE = [
    Path(__file__).with_name(name).read_bytes() for name in ("compiling.py", "vectors.py")
]


class ForgivingCache(FunctionCache):
    def _index_key(self, *arguments: Any) -> Any:
        return super()._index_key(*arguments), *map(crc32, SHARED_CODE)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # A damaged file fails in any of pickle's ways.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # A full disk, or an index that could not be cleared.
            super().save_overload(*arguments)


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls, and that lets other threads run meanwhile."""
    dispatcher: Any = njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder is writable.
        dispatcher._cache = ForgivingCache(function)
    return dispatcher


def inlined(function: Callable[..., Any]) -> Any:
    """A kernel's helper. It may not allocate, as counting references would double its time."""
    return njit(forceinline=True, **OPTIONS, **UNCOUNTED)(function)
