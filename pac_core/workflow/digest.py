"""A fingerprint of the code that a job runs, since Snakemake tracks only its script."""

import hashlib
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pac_core.workflow.imports import ANYTHING, Source, read_source

LIBRARY = "pac_core"
# Every estimator imports this to save itself, but only its `load` runs the code of other ones.
STORAGE, ALL_ESTIMATORS = f"{LIBRARY}.io.storage", f"{LIBRARY}.{ANYTHING}"
# `from .fast import fast` leads to ever longer names if that module is compiled or missing.
LONGEST_NAME = 20


@dataclass(frozen=True)
class Module:
    """A package has `folders`. A namespace package and a compiled module have no `file`."""

    name: str
    file: Path | None
    folders: tuple[Path, ...] = ()

    @property
    def source(self) -> Source:
        if self.file is None:
            return Source("", set(), {})
        return read_source(self.file, self.name if self.folders else self.name.rpartition(".")[0])


def function_digest(function: str) -> str:
    """Hash the module of "package.module:function", and all that it imports, directly or not.

    Comments are ignored, and so are installed packages other than `pac_core` and this one.
    """
    name = function.partition(":")[0]
    top, *parts = name.split(".")
    module = root = _importable(top)
    for part in parts:
        module = module and _within(module.folders, f"{module.name}.{part}")
    if root is None or module is None:
        raise ValueError(f"There is no module {name!r} to import.")
    return _digest(root, function.replace(":", "."), ())


def estimator_digest(estimator: str, must_exist: bool) -> str | None:
    """Likewise for "module.Class" or "module:Class", unless an installed package has it."""
    module, _, name = estimator.replace(":", ".").rpartition(".")
    top = module.partition(".")[0]
    if _tracked(top):
        return function_digest(f"{module}:{name}")
    if must_exist and not _importable(top):
        raise ValueError(f"There is no module {top!r} to import.")
    return None


def code_digest(script: str | Path) -> str:
    """Likewise for a script, which can also import the modules beside it."""
    return _digest(Module("__main__", Path(script)), "__main__", (Path(script).parent,))


@cache
def _digest(root: Module, start: str, beside: tuple[Path, ...]) -> str:
    code: dict[str, str] = {}
    seen, pending = {start}, [start]
    while pending:
        top, *attributes = pending.pop().split(".")
        module = root if top == root.name else _within(beside, top) or _tracked(top)
        found: set[str] = set()
        while module:
            if module.name not in code:
                code[module.name] = module.source.code
                found |= module.source.needs - (
                    {ALL_ESTIMATORS} if module.name == STORAGE else set()
                )
            if not attributes:
                break
            name, *attributes = attributes
            inner = _within(module.folders, f"{module.name}.{name}")
            found.update(_forwarded(module, name, attributes, is_submodule=bool(inner)))
            module = inner
        pending += (name for name in found - seen if name.count(".") < LONGEST_NAME)
        seen |= found
    return hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()[:16]


def _forwarded(module: Module, name: str, rest: list[str], is_submodule: bool) -> Iterator[str]:
    """Where else a use of `module.name.rest` leads: to what the module imported as `name`."""
    exports = module.source.exports
    if module.name == STORAGE and name in ("load", ANYTHING):
        yield ALL_ESTIMATORS
    elif name == ANYTHING:
        # The library declares all its public names; another package may offer any of its modules.
        folders = () if module.name == LIBRARY else module.folders
        inner = (f"{module.name}.{found.name}" for found in pkgutil.iter_modules(folders))
        targets: Iterable[str] = set(inner).union(*exports.values())
        yield from (f"{target.removesuffix('.*')}.{ANYTHING}" for target in targets)
    elif not is_submodule:
        yield from (".".join([target, *rest]) for target in exports.get(name, ()))


@cache
def _tracked(name: str) -> Module | None:
    """A top-level module, unless it is Python's or another package that an installer put there."""
    module = None if name in sys.stdlib_module_names else _importable(name)
    if module is None or name == LIBRARY:
        return module
    places = module.folders or filter(None, [module.file])
    return None if any(any(place.parent.glob("*.dist-info")) for place in places) else module


def _importable(name: str) -> Module | None:
    try:
        spec = find_spec(name)
    except ValueError:  # No name, or a module made at run time.
        return None
    if spec is None:
        return None
    file = Path(spec.origin) if spec.origin and spec.origin.endswith(".py") else None
    return Module(name, file, tuple(map(Path, spec.submodule_search_locations or ())))


@cache
def _within(folders: tuple[Path, ...], name: str) -> Module | None:
    """The module `name` in these folders. `find_spec` would run the packages above it."""
    paths = [folder / name.rpartition(".")[2] for folder in folders]
    for path in paths:
        if (file := path / "__init__.py").is_file():
            return Module(name, file, (path,))
        if (file := path.with_suffix(".py")).is_file():
            return Module(name, file)
    namespace = tuple(filter(Path.is_dir, paths))
    return Module(name, None, namespace) if namespace else None
