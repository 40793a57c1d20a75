import json
from types import SimpleNamespace

import pytest

from pac_core import CoClusterDensity, CoClusterRegressor
from pac_core.cli import describing
from pac_core.data import generated


def listed(path, capsys, **options):
    describing.clusters(SimpleNamespace(model=path, output=None, as_json=True, **options))
    rows = json.loads(capsys.readouterr().out)
    return [
        len({row["cluster"] for row in rows if row["column"] == name}) for name in ("row", "column")
    ]


def test_a_saved_density_gives_any_number_of_clusters(tmp_path, capsys):
    CoClusterDensity(6, beta=float("inf"), n_init=1).fit(generated.words().matrix).save(
        path := tmp_path / "m.pac"
    )
    assert listed(path, capsys, column=None, clusters="2") == [2, 6]
    assert listed(path, capsys, column="column", clusters="2") == [0, 2]
    assert listed(path, capsys, column=None, clusters="autox3") == [6, 3]
    for text, message in [("7", "made 6"), ("two", "takes numbers"), ("0", "positive")]:
        with pytest.raises(ValueError, match=message):
            listed(path, capsys, column=None, clusters=text)
    CoClusterRegressor().fit([(0, 0), (1, 1)], [1, 2]).save(path)
    with pytest.raises(ValueError, match="one level"):
        listed(path, capsys, column=None, clusters="2")
