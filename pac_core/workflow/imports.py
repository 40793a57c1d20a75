"""What a Python file imports, found without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

IMPORTING_FUNCTIONS = ("import_module", "resolve_name", "__import__")
# Ends a dotted name whose every attribute may be used, as by `import *` or `getattr`.
ANYTHING = "*"


@dataclass(frozen=True)
class Source:
    """A file's `code` without comments, and the dotted names that it `needs` in order to run.

    `exports` has the dotted names behind each name that an import statement binds.
    """

    code: str
    needs: set[str]
    exports: dict[str, set[str]]


@cache
def read_source(path: Path, package: str) -> Source:
    """Read a file whose relative imports start from `package`."""
    tree = ast.parse(path.read_bytes(), path)
    nodes = list(ast.walk(tree))
    deferred = _deferred(tree)
    needs, exports = set(), defaultdict(set)
    for node in nodes:
        for imported, name, target in _imports(node, package):
            exports[name].add(target)
            if node not in deferred:
                needs.add(imported)
        if isinstance(node, ast.Call) and node not in deferred:
            needs.update(_imported_by_call(node, package))
    inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node not in inner:
            name, *attributes = _dotted(node)
            needs.update(".".join([to, *attributes, ANYTHING]) for to in exports.get(name, ()))
    return Source(ast.unparse(tree), needs, dict(exports))


def _deferred(tree: ast.Module) -> set[ast.AST]:
    """What a module such as `pac_core` imports only when one of its names is asked for.

    That is its `__getattr__`, if it declares those names under `if TYPE_CHECKING`.
    """
    getters = [
        node
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and node.name == "__getattr__"
    ]
    declarations = [
        statement
        for node in tree.body
        if isinstance(node, ast.If) and _dotted(node.test)[-1] == "TYPE_CHECKING"
        for statement in node.body
    ]
    parts = getters + declarations if getters and declarations else []
    return {node for part in parts for node in ast.walk(part)}


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, str, str]]:
    """What a statement imports, the name that it binds, and what that name stands for."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            target = alias.name if alias.asname else alias.name.partition(".")[0]
            yield alias.name, alias.asname or target, target
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            relative = "." * node.level + ".".join(filter(None, [node.module, alias.name]))
            target = _absolute(relative, package)
            yield target, alias.asname or alias.name, target


def _imported_by_call(call: ast.Call, package: str) -> Iterator[str]:
    """The module in `import_module("a.b")`, and all that `import_module(f"a.{name}")` may be."""
    if _dotted(call.func)[-1] not in IMPORTING_FUNCTIONS:
        return
    match [*call.args, *(keyword.value for keyword in call.keywords)]:
        case [ast.Constant(str(name)), *_]:
            yield _absolute(f"{name.replace(':', '.').rstrip('.')}.{ANYTHING}", package)
        case [ast.JoinedStr([ast.Constant(str(start)), *_]), *_] if start.endswith("."):
            yield _absolute(start + ANYTHING, package)


def _absolute(name: str, package: str) -> str:
    rest = name.lstrip(".")
    level = len(name) - len(rest)
    return f"{package.rsplit('.', level - 1)[0]}.{rest}" if level else name


def _dotted(node: ast.expr) -> list[str]:
    """The parts of `a.b.c`. The first is empty if it is not a plain name."""
    if isinstance(node, ast.Attribute):
        return [*_dotted(node.value), node.attr]
    return [node.id if isinstance(node, ast.Name) else ""]
