import hashlib
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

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
