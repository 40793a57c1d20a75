"""Settings for a process that is ours alone: a command or a workflow job."""

import atexit
import gc
import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import Lock
from types import ModuleType
from typing import Any

# Slow modules that the libraries import and most commands never use, with the functions that
# scikit-learn takes from them by name.
SELDOM_USED = {
    "numpy.f2py": (),
    "numpy.testing": (),
    "scipy.stats": ("gmean", "rankdata"),
    "sklearn.neighbors": (),
}


def collect_garbage_rarely() -> None:
    """Searching the libraries' objects for cycles would take a sixth of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def defer_imports() -> None:
    """Put a stand-in for each `SELDOM_USED` module, which imports it when it is first used.

    That saves a third of a short command. `importlib.util.LazyLoader` would not, as any `import`
    statement counts as a use of its modules.
    """
    for name, functions in SELDOM_USED.items():
        if name not in sys.modules and (spec := find_spec(name)):
            package, _, own = name.rpartition(".")
            sys.modules[name] = _standing_in(module_from_spec(spec), functions)
            setattr(sys.modules[package], own, sys.modules[name])


def _standing_in(module: ModuleType, functions: tuple[str, ...]) -> ModuleType:
    name, lock = module.__name__, Lock()

    def find(attribute: str) -> Any:
        with lock:
            if sys.modules.get(name) is module:
                del sys.modules[name]
        return getattr(import_module(name), attribute)

    def call(function: str, /, *arguments: Any, **options: Any) -> Any:
        return find(function)(*arguments, **options)

    vars(module).update({function: partial(call, function) for function in functions})
    vars(module)["__getattr__"] = find
    return module
