"""Which modules may import which."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import pac_core

ROOT = Path(pac_core.__file__).parent
FILES = {
    ".".join(["pac_core", *path.relative_to(ROOT).with_suffix("").parts]): path
    for path in ROOT.rglob("*.py")
    if path.name != "__init__.py"
}


# The modules of a model that meet users' tables. All its others are solvers.
ESTIMATOR_SIDE = {
    "grid": "estimator fitting clusters grids attributes",
    "graph": "estimator edges sample links",
    "ensemble": "estimator timed",
    "density": "clusters estimator fitting rows smoothing",
    "tree": "classifier density nodes leaves contest binning bins rules",
    "recommender": "estimator serving liking pairs quality",
    "selection": "estimator ranking single_feature",
}


def imports(module):
    """Within functions too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            found |= {node.module, *(f"{node.module}.{name.name}" for name in node.names)}
    return found & set(FILES)


def loaded_by(modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_there_is_no_cycle():
    order = TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)


def test_solvers_and_bounds_load_neither_pandas_nor_scikit_learn():
    solvers = [
        module
        for module, (_, folder, *rest) in ((module, module.split(".")) for module in FILES)
        if folder in ("bounds", "runtime")
        or (folder == "models" and rest[1] not in ESTIMATOR_SIDE[rest[0]].split())
    ]
    assert "pac_core.models.grid.descent" in solvers
    assert loaded_by(solvers) & {"pandas", "sklearn"} == set()


def test_using_a_saved_model_loads_no_compiler():
    kinds = (f"pac_core.models.{kind}.estimator" for kind in ("grid", "ensemble", "density"))
    assert "numba" not in loaded_by(["pac_core.cli.applying", *kinds])


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("bounds", "base models io data"),
        ("core", "base models io data"),
        ("base", "models data"),
        ("models", "data plots report cli experiments"),
        ("io", "data"),
        ("data", "cli experiments"),
    ],
)
def test_a_folder_does_not_reach_up(folder, forbidden):
    used = {name for module in FILES if module.split(".")[1] == folder for name in imports(module)}
    assert used
    assert [name for name in used if name.split(".")[1] in forbidden.split()] == []
