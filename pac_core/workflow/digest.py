"""A fingerprint of the library code that a script runs, since Snakemake does not track it."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def code_digest(script: str | Path) -> str:
    """Hash the `pac_core` modules that `script` imports, directly or not, ignoring comments."""
    modules: set[Path] = set()
    pending = [Path(script)]
    while pending:
        found = set(_parse(pending.pop())[1]) - modules
        modules |= found
        pending += found
    code = "".join(_parse(module)[0] for module in sorted(modules))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


@cache
def _parse(path: Path) -> tuple[str, tuple[Path, ...]]:
    tree = ast.parse(path.read_bytes())
    files = (
        PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
        for name in _imported_names(tree)
        if name.startswith(f"{PACKAGE.name}.")
    )
    return ast.unparse(tree), tuple(file for file in files if file.is_file())


def _imported_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
