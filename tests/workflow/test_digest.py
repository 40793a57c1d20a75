import importlib
import sys
from pathlib import Path

import pytest

import pac_core
from pac_core.workflow import digest, imports

LIBRARY = Path(pac_core.__file__).parent
SOLVER, PLOT = LIBRARY / "models/grid/kernels.py", LIBRARY / "experiments/chapter7/plots.py"


def forget():
    for function in digest._digest, digest._tracked, digest._within:
        function.cache_clear()
    importlib.invalidate_caches()


@pytest.fixture
def notices(tmp_path, monkeypatch):
    """Whether the digest of `files` changes with the code of the file `edited`."""
    monkeypatch.syspath_prepend(tmp_path)

    def notices(files, edited, measure=lambda: digest.function_digest("mine.trial:run")):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

        def read_edited(path, package):
            source = imports.read_source(path, package)
            code = source.code + "EDITED" * (path == tmp_path / edited)
            return imports.Source(code, source.needs, source.exports)

        forget()
        before = measure()
        with monkeypatch.context() as patch:
            patch.setattr(digest, "read_source", read_edited)
            forget()
            return measure() != before

    yield notices
    forget()


@pytest.mark.parametrize(
    "code",
    [
        "from pac_core import CoClusterRegressor",
        "from pac_core import CoClusterRegressor as Model",
        "from pac_core import *",
        "import pac_core\npac_core.CoClusterRegressor().fit",
        "import pac_core as pc\npc.CoClusterRegressor",
        "import pac_core.io.files\npac_core.CoClusterRegressor",
        "import pac_core\ngetattr(pac_core, name)",
        "from pac_core.models.grid import kernels",
        "import pac_core.models.grid.estimator",
        "def run():\n    from pac_core import CoClusterRegressor",
        "import importlib\nimportlib.import_module('pac_core').CoClusterRegressor",
        "from pkgutil import resolve_name\nresolve_name('pac_core:CoClusterRegressor')",
        "from helper import pac_core\npac_core.CoClusterRegressor",
        "from helper import *\npac_core.CoClusterRegressor",
    ],
)
def test_a_solver_counts_however_it_is_imported(notices, code):
    files = {"mine/trial.py": code, "helper.py": "import pac_core"}
    assert notices(files, SOLVER)
    assert not notices(files, PLOT)


@pytest.mark.parametrize("name", pac_core.__all__)
def test_every_public_name_leads_to_its_module(notices, name):
    module = sys.modules[getattr(pac_core, name).__module__]
    assert notices({"mine/trial.py": f"from pac_core import {name}"}, module.__file__)


def test_a_public_name_brings_no_other(notices):
    files = {"mine/trial.py": "import pac_core\npac_core.CoClusterRegressor"}
    assert not notices(files, sys.modules[pac_core.GraphClustering.__module__].__file__)
    assert not notices(files, LIBRARY / "plots/style.py")


def test_a_loaded_model_may_be_of_any_estimator(notices):
    files = {"mine/trial.py": "from pac_core import load"}
    assert notices(files, sys.modules[pac_core.GraphClustering.__module__].__file__)


@pytest.mark.parametrize(
    ("code", "edited"),
    [
        ("", "mine/__init__.py"),
        ("from . import near", "mine/near.py"),
        ("from .near import value", "mine/near.py"),
        ("from .deep.down import value", "mine/near.py"),
        ("from .deep import *", "mine/deep/down.py"),
        ("import helper", "second.py"),
        ("import_module('.near', __package__)", "mine/near.py"),
        ("import_module(f'mine.deep.{name}')", "mine/deep/down.py"),
    ],
)
def test_the_users_own_modules_count_and_are_not_run(notices, code, edited):
    files = {
        "mine/__init__.py": "from .compiled import compiled\nraise SystemExit",
        "mine/trial.py": code,
        "mine/near.py": "from . import trial",
        "mine/deep/down.py": "from ..near import value",
        "mine/unused.py": "",
        "helper.py": "import second, not_installed",
        "second.py": "import helper",
    }
    assert notices(files, edited)
    assert not notices(files, "mine/unused.py")


def test_a_module_beside_a_script_counts(notices, tmp_path):
    files = {"scripts/job.py": "import beside", "scripts/beside.py": ""}
    script = tmp_path / "scripts/job.py"
    assert notices(files, "scripts/beside.py", lambda: digest.code_digest(script))


def test_of_installed_packages_only_the_functions_own_counts(notices):
    files = {
        "mine-1.dist-info/RECORD": "",
        "mine/trial.py": "import other, mine.near",
        "mine/near.py": "",
        "other.py": "",
    }
    assert notices(files, "mine/near.py")
    assert not notices(files, "other.py")


def test_code_counts_but_not_its_comments_or_its_folder(tmp_path):
    digests = []
    for folder, code in enumerate(["x = 1", "x = 1  # One.", "x = 2"]):
        (tmp_path / str(folder)).mkdir()
        (tmp_path / f"{folder}/job.py").write_text(code)
        digests.append(digest.code_digest(tmp_path / f"{folder}/job.py"))
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize("module", ["no_such_module", "pac_core.experiments.no_such_module"])
def test_a_missing_module_is_named(module):
    with pytest.raises(ValueError, match=f"no module '{module}'"):
        digest.function_digest(f"{module}:trial")
