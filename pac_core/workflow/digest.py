"""A fingerprint of the library code that a script runs, since Snakemake does not track it."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def function_digest(function: str) -> str:
    """`code_digest` for the module of a function named as in "package.module:function"."""
    module = function.partition(":")[0]
    if module.startswith(f"{PACKAGE.name}."):
        return code_digest(_file_of(module))
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ValueError(f"There is no module {module!r} to import.")
    return code_digest(spec.origin)


def code_digest(script: str | Path) -> str:
    """Hash `script` and the `pac_core` modules it imports, directly or not, ignoring comments."""
    modules, pending = {Path(script)}, [Path(script)]
    while pending:
        found = set(_parse(pending.pop())[1]) - modules
        modules |= found
        pending += found
    code = "".join(sorted(_parse(module)[0] for module in modules))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


@cache
def _parse(path: Path) -> tuple[str, tuple[Path, ...]]:
    tree = ast.parse(path.read_bytes())
    files = (
        _file_of(name) for name in _imported_names(tree) if name.startswith(f"{PACKAGE.name}.")
    )
    return ast.unparse(tree), tuple(file for file in files if file.is_file())


def _file_of(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
