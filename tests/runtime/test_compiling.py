import os
import subprocess
import sys

import numpy as np

import pac_core
from pac_core.models.density import kernels as sequential_kernel
from pac_core.models.ensemble import kernels as ensemble_kernels
from pac_core.models.grid import kernels
from pac_core.models.tree import kernels as tree_kernels
from pac_core.runtime.compiling import ForgivingCache

KERNEL = """
from pac_core.runtime.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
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


def test_each_kernel_has_one_signature():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(500, 6))
    y = X.sum(axis=1) + rng.normal(0, 3, 500)
    for n_axes in 1, 2, 3:
        pac_core.CoClusterRegressor(beta=1).fit(X[:, :n_axes], y)
    pac_core.CoClusterEnsemble(n_iter=2).fit(X[:, :2], y)
    pac_core.GraphClustering(beta=1).fit(X[:, :2], y)
    pac_core.CoClusterDensity(2).fit(X)
    pac_core.ClusterTreeDensity().fit(X)
    pac_core.ClusterTreeClassifier(n_rounds=1).fit(X, y > 12)
    counts = {
        name: len(kernel.signatures)
        for module in (ensemble_kernels, kernels, sequential_kernel, tree_kernels)
        for name, kernel in vars(module).items()
        if isinstance(getattr(kernel, "_cache", None), ForgivingCache)
    }
    assert max(counts.values()) == 1, counts
