import subprocess
import sys

import pandas as pd
import pytest

from pac_core import CoClusterRegressor


def printed(code, folder=None):
    return subprocess.check_output([sys.executable, "-c", code], text=True, cwd=folder).split()


def test_a_deferred_module_loads_when_it_is_used():
    code = """
import sys
from pac_core.runtime.process import defer_imports
defer_imports()
import numpy, scipy.stats
from scipy.stats import rankdata
print("scipy.stats.distributions" in sys.modules, *rankdata([5, 1], method="min").astype(int))
numpy.testing.assert_equal(scipy.stats.norm.cdf(0), 0.5)
from sklearn.neighbors import KDTree
print(KDTree([[0], [3]]).query([[2]])[1].item())
"""
    assert printed(code) == ["False", "2", "1", "1"]


@pytest.mark.parametrize("command", ["predict model.pac data.csv", "rank data.csv --target y"])
def test_a_command_leaves_the_slow_modules_alone(command, tmp_path):
    table = pd.DataFrame({"a": range(300), "b": range(300), "y": [1, 2] * 150}) % [150, 7, 3]
    table.to_csv(tmp_path / "data.csv", index=False)
    CoClusterRegressor(2, beta=1).fit(table[["a", "b"]], table.y).save(tmp_path / "model.pac")
    code = f"""
import sys
from pac_core.cli.main import main
sys.argv[1:] = "{command} --output out.csv".split()
print(main(), *sys.modules)
"""
    status, *modules = printed(code, tmp_path)
    assert status == "0"
    assert not {"scipy.stats.distributions", "scipy.optimize", "sklearn.metrics"} & set(modules)
