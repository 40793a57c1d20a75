import hashlib
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy.sparse import coo_array

from pac_core.data import generated

IMPORTER = """
module pac:
    snakefile: "../workflow/Snakefile"
    config: {"name": "mine", "splits": 2, "experiments": ["ring"], "ring": {"components": [2, 12]}}
    pathvars:
        results="elsewhere",

use rule * from pac as pac_*

rule mine:
    default_target: True
    input: rules.pac_all.input
"""

OWN_EXPERIMENT = """
include: "workflow/Snakefile"

use rule run_trial as mine with:
    output: "mine{split}.rows"
    params: call=call("mine:trial")
"""

OWN_TRIAL = """
from pac_core import CoClusterRegressor

def trial(data, split):
    from helper import SIZE
    yield {"model": repr(CoClusterRegressor(SIZE))}
"""

OWN_METHOD = """
class Fixed:
    def __init__(self, value):
        self.value = value

    def fit(self, X, y):
        return self

    def predict(self, X):
        return [self.value] * len(X)
"""


def follow_the_guide(folder):
    guide = (Path(__file__).parents[2] / "docs/workflow.md").read_text()
    files = re.findall(r"`experiments/(popular/\S+)` has.*?```\w+\n(.*?)```", guide, re.DOTALL)
    assert len(files) == 3
    (folder / "popular").mkdir(parents=True)
    for name, text in files:
        (folder / name).write_text(text)


def test_the_guide_adds_an_experiment_on_own_clicks_outside_the_checkout(project, tmp_path_factory):
    follow_the_guide((outside := tmp_path_factory.mktemp("outside")) / "experiments")
    # One item is all the rage at first, and another in the last fifth of the time.
    clicks = [(f"u{day % 7}", "old" if day < 80 else "new", day) for day in range(100)]
    pd.DataFrame(clicks, columns=["who", "what", "day"]).to_csv(outside / "c.csv", index=False)
    config = {
        "splits": 1,
        "datasets": {
            "shop": {"path": "c.csv", "time": "day", "split": "time"},
            "idle": {"path": "c"},
        },
        "popular": {"datasets": ["shop", "generated-ratings"], "lengths": [1, 400]},
    }
    output = project.run("--directory", str(outside), "--", "popular", **config)
    table = pd.read_csv(outside / "results/small/tables/popular.csv")
    assert table.hits.tolist() == pytest.approx([0, 0, 0.03, 1], abs=0.025)
    assert (outside / "results/small/figures/popular_hits.png").exists()
    assert output.splitlines()[-1] == "idle is left out: no experiment's setting names it."


def test_own_files_need_only_a_config(project):
    ratings, table = generated.ratings(40, 30, 1500), generated.categories(300)
    ratings.assign(rating=ratings.rating / 2).to_csv(
        project.folder / "my ratings.csv", sep=";", decimal=",", index=False
    )
    table.rename(columns={"feature1": "NA", "feature2": "=$x_$"}).to_parquet(
        project.folder / "table.parquet", index=False
    )
    datasets = {
        "films": {"path": "my ratings.csv", "target": "rating"},
        "cases": {"path": "table.parquet", "target": "label"},
    }
    config = {
        "datasets": datasets,
        "ratings": "films",
        "tables": ["cases"],
        "sweep": {"sizes": ["4x4"], "betas": [2]},
    }
    project.run(**config)
    project.run("--report", "report.html", **config)

    results = project.folder / "results/small"
    assert pd.read_csv(results / "tables/fits.csv").max_loss.unique().tolist() == [2]
    assert pd.read_csv(results / "tables/features.csv", keep_default_na=False).feature[
        :2
    ].tolist() == ["NA", "'=$x_$"]
    assert "sweep_4x4.png" in (project.folder / "report.html").read_text()
    digest = hashlib.sha256((project.folder / "table.parquet").read_bytes()).hexdigest()
    assert json.loads((results / "provenance.json").read_text())["data"]["cases"] == {
        "table.parquet": digest
    }


def test_own_ratings_under_accuracy_are_scored_in_their_units_and_recorded(project):
    ratings = generated.ratings(40, 30, 1500)
    ratings.assign(rating=100 * ratings.rating).to_csv(project.folder / "mine.csv", index=False)
    project.run(
        "--",
        "accuracy",
        splits=1,
        datasets={"mine": {"path": "mine.csv", "target": "rating"}},
        accuracy={"datasets": ["mine"], "ours": ["constant"], "peers": []},
    )
    results = project.folder / "results/small"
    assert 50 < pd.read_csv(results / "tables/accuracy.csv").mae.item() < 150
    assert "mine" in json.loads((results / "provenance.json").read_text())["data"]


def test_another_snakefile_imports_the_workflow_and_runs_the_ring(project):
    (project.folder / "other").mkdir()
    (project.folder / "other/Snakefile").write_text(IMPORTER)
    project.call([sys.executable, "-m", "snakemake", "-c2", "-s", "other/Snakefile", "-d", "other"])
    few, many = pd.read_csv(project.folder / "other/elsewhere/mine/tables/ring.csv").itertuples()
    assert many.excess_log_loss < 0.03 < 0.5 < few.excess_log_loss
    assert many.instability > 0.2


@pytest.mark.system
def test_an_own_experiment_reruns_after_an_edit_of_a_solver_or_a_helper(project):
    files = {"Snakefile": OWN_EXPERIMENT, "mine.py": OWN_TRIAL, "helper.py": "SIZE = 2\n"}
    for name, text in files.items():
        (project.folder / name).write_text(text)
    project.run("--", "mine1.rows")
    for name, expected in [
        ("pac_core/plots/style.py", {}),
        ("pac_core/models/grid/kernels.py", {"mine": 1}),
        ("helper.py", {"mine": 1}),
    ]:
        path = project.folder / name
        original = path.read_text()
        path.write_text(original + "\nEDITED = True\n")
        assert project.plan("--", "mine1.rows") == expected
        path.write_text(original)


@pytest.mark.system
def test_the_demo_runs_every_experiment_and_its_report(project):
    demo = [sys.executable, "-m", "snakemake", "everything"]
    demo += ["--configfile", "config/demo.yaml"]
    project.environment.pop("PAC_CORE_DATA", None)
    follow_the_guide(project.folder / "experiments")
    project.call(demo)
    project.call([*demo, "--report", "report.html"])
    assert "among the most popular in training" in (project.folder / "report.html").read_text()
    assert not (project.folder / "resources").exists()
    made = {path.name for path in (project.folder / "results/demo").glob("*/*")}
    reference = {
        path.name for path in (Path(__file__).parents[2] / "results/reference").glob("*/*")
    }
    assert {name for name in reference - made if not name.startswith("tree_of_")} == set()
    assert "Nothing to be done" in project.call(demo)


@pytest.mark.system
def test_own_data_and_methods_run_in_every_comparison(project):
    def save(name, table):
        table.to_csv(project.folder / f"{name}.csv", index=False)
        return {"path": f"{name}.csv"}

    def listed(matrix):
        entries = coo_array(matrix)
        table = pd.DataFrame({"a": entries.row, "b": entries.col, "n": entries.data})
        return table.sample(frac=1, random_state=0).assign(day=range(len(table)))

    users = generated.rating_attributes(40, 30)["user"].reset_index()
    blocks = save("blocks", pd.DataFrame({"node": range(80), "block": [0, 1] * 40}))
    by_time = {"time": "day", "split": "time"}
    datasets = {
        "films": save("films", generated.ratings(40, 30, 2500))
        | {"target": "rating", "groups": "user", "attributes": {"user": save("u", users)["path"]}},
        "cases": save("cases", generated.categories(300).assign(site=[*range(30)] * 10))
        | {"target": "label", "groups": "site"},
        "words": save("words", listed(generated.words(40, 40, 3000).matrix))
        | {"target": "n", **by_time},
        "links": save("links", listed(generated.network(80, 2).matrix).query("a < b"))
        | {"columns": ["a", "b"], "known_groups": blocks, **by_time},
        "cube": save("cube", generated.tensor((8, 6, 4), (2, 2, 2), 900))
        | {"target": "value", "known_groups": blocks},
        "genes": save(
            "genes", pd.DataFrame(generated.expression(40, 6).matrix - 250).add_prefix("c")
        )
        | {"row_names": False},
    }
    (project.folder / "mine.py").write_text(OWN_METHOD)

    def mine(estimator, **grid):
        return {"methods": {"mine": {"estimator": estimator, "title": "My $x$", "grid": grid}}}

    config = {
        "demo": True,
        "splits": 1,
        "datasets": datasets,
        "experiments": ["accuracy", "trees", "density", "graphs", "tensors", "factorisation"],
        "accuracy": {"datasets": ["films"], "ours": ["constant"]}
        | mine("mine.Fixed", value=[1, 3]),
        "trees": {"datasets": ["cases"]} | mine("sklearn.svm.SVC"),
        "density": {"datasets": ["words"], "sizes": [3]} | mine("sklearn.cluster.KMeans"),
        "graphs": {"datasets": ["links"]} | mine("sklearn.cluster.KMeans", n_clusters=[2]),
        "tensors": {"datasets": ["cube"], "observations": [250]},
        "factorisation": {"matrix": "genes", "ratings": "films"},
    }
    project.run(**config)

    def table(name):
        return pd.read_csv(project.folder / f"results/small/tables/{name}.csv")

    assert table("accuracy").set_index("method").settings["My $x$"] == "value=3"
    for name in "trees", "density", "graphs":
        assert table(name).set_index("method").bound["My $x$"] > 0
    assert table("graphs").nmi.max() > 0.9
    assert table("tensors").query("dataset == 'cube'").observations.tolist() == [250, 720]
    assert table("factorisation").rmse.max() < 100
    (project.folder / "mine.py").write_text(OWN_METHOD + "\nEDITED = True\n")
    assert project.plan(**config) == {"score_own_predictor": 1, "summarise_accuracy": 1}
