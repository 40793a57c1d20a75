import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pac_core
from pac_core.models.density import kernels as sequential_kernel
from pac_core.models.ensemble import kernels as ensemble_kernels
from pac_core.models.graph import kernels as graph_kernels
from pac_core.models.grid import kernels
from pac_core.models.tree import kernels as tree_kernels
from pac_core.models.tree import splitting
from pac_core.runtime.compiling import Kernel, compiled

KERNEL = """
from pac_core.runtime.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.dispatcher.stats.cache_hits.values()))
"""


def start(folder, **variables):
    (folder / "kernel.py").exists() or (folder / "kernel.py").write_text(KERNEL)
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    command = [sys.executable, folder / "kernel.py"]
    return subprocess.Popen(command, env=environment | variables, stdout=subprocess.PIPE, text=True)


def output(process):
    return process.communicate()[0].split()


def test_the_cache_survives_a_race_and_damage(tmp_path):
    assert {output(job)[0] for job in [start(tmp_path) for _ in range(4)]} == {"42"}
    assert output(start(tmp_path)) == ["42", "1"]
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:20])
    assert output(start(tmp_path)) == ["42", "0"]
    assert output(start(tmp_path)) == ["42", "1"]


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert output(start(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))) == ["42", "0"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
@pytest.mark.parametrize("room", [0, 3000])  # For nothing, and for the index but not the code.
def test_kernels_run_on_a_full_disk(tmp_path, room):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
    (tmp_path / "kernel.py").write_text(KERNEL.replace("@compiled", limit + "@compiled"))
    assert output(start(tmp_path, PYTHONDONTWRITEBYTECODE="1")) == ["42", "0"]
    assert not list(tmp_path.rglob("*.nbc"))


def test_kernels_run_where_damage_cannot_be_cleared(tmp_path):
    output(start(tmp_path))
    (index,) = tmp_path.rglob("*.nbi")
    index.unlink()
    index.mkdir()
    assert output(start(tmp_path)) == ["42", "0"]


def test_an_edit_to_shared_code_is_noticed(tmp_path):
    shutil.copytree(Path(pac_core.__file__).parent, tmp_path / "pac_core")
    imports = "from pac_core.runtime.vectors import NEGLIGIBLE_NATS\n"
    (tmp_path / "kernel.py").write_text(imports + KERNEL.replace("2 * x", "NEGLIGIBLE_NATS"))
    output(start(tmp_path))
    with (tmp_path / "pac_core/runtime/vectors.py").open("a") as file:
        file.write("NEGLIGIBLE_NATS = 1\n")
    assert output(start(tmp_path)) == ["1", "0"]


def test_a_kernel_that_fails_is_not_run_again():
    @compiled
    def fail(runs):
        runs[0] += 1
        raise ValueError("its own")

    runs = np.zeros(1)
    with pytest.raises(ValueError, match="its own"):
        fail(runs)
    assert runs[0] == 1


def test_each_kernel_has_one_signature():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(500, 6))
    y = X.sum(axis=1) + rng.normal(0, 3, 500)
    for n_axes in 1, 2, 3:
        pac_core.CoClusterRegressor(beta=1).fit(X[:, :n_axes], y)
    pac_core.CoClusterEnsemble(n_iter=2).fit(X[:, :2], y)
    pac_core.GraphClustering(beta=1).fit(X[:, :2], y)
    pac_core.GraphClustering().fit(rng.integers(40, size=(200, 2)))
    pac_core.CoClusterDensity(2).fit(X)
    pac_core.ClusterTreeDensity().fit(X)
    pac_core.ClusterTreeClassifier(n_rounds=1).fit(X, y > 12)
    counts = {
        name: len(kernel.dispatcher.signatures)
        for module in (
            ensemble_kernels,
            graph_kernels,
            kernels,
            sequential_kernel,
            tree_kernels,
            splitting,
        )
        for name, kernel in vars(module).items()
        if isinstance(kernel, Kernel)
    }
    assert max(counts.values()) == 1, counts
