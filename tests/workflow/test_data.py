"""Content decides what reruns, and what a run records of its data names no folder."""

import base64
import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from pac_core.data import generated
from pac_core.workflow.jobs import read_rows, write_rows

SPLIT = "results/small/splits/{}/split1.npz"
LONG_AGO, FAR_AHEAD = (10**9, 10**9), (4 * 10**9, 4 * 10**9)

MAKER = """
include: "workflow/Snakefile"

rule make_table:
    input: "raw.csv"
    output: "made.csv"
    shell: "cp {input} {output}"
"""


def write_cases(path, n_rows=300):
    path.parent.mkdir(exist_ok=True)
    generated.categories(n_rows).to_csv(path, index=False)
    datasets = {"cases": {"path": str(path), "target": "label"}}
    return {"datasets": datasets, "ratings": None, "tables": ["cases"], "splits": 1}


def swap_two_rows(path):
    """Other content, of the same size and date."""
    status = path.stat()
    header, first, second, *rest = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, second, first, *rest]))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def recorded_hash(project, record):
    text = (project.folder / "results/small" / record).read_text()
    return json.loads(text)["data"]["cases"]["cases.csv"]


def test_the_content_of_a_large_file_decides_and_its_date_does_not(project):
    path = project.folder / "cases.csv"
    config = write_cases(path, 100_000)
    assert path.stat().st_size > 10**6  # Snakemake itself compares only smaller files.
    target = ["--", SPLIT.format("cases")]
    project.run(*target, **config)
    swap_two_rows(path)
    assert project.plan(*target, **config) == {"read_dataset": 1, "split_dataset": 1}
    swap_two_rows(path)
    os.utime(path, FAR_AHEAD)
    assert project.plan(*target, **config) == {}
    shutil.rmtree(project.folder / ".snakemake")  # With the hash lost, only the date is left.
    assert project.plan(*target, **config) == {"read_dataset": 1, "split_dataset": 1}


@pytest.mark.system
def test_an_experiments_record_changes_only_with_its_results(project):
    path = project.folder / "cases.csv"
    config = write_cases(path)
    project.run(**config)
    first = hashlib.sha256(path.read_bytes()).hexdigest()
    path.write_text("no,label\n")
    project.run("--keep-going", fails=True, **config)
    assert recorded_hash(project, "provenance/chapter7.json") == first

    write_cases(path, 500)
    os.utime(path, LONG_AGO)
    project.run(**config)
    assert (project.folder / "results/small/tables/table_7_1.csv").read_text().endswith(",400\n")
    for record in "provenance.json", "provenance/chapter7.json":
        assert recorded_hash(project, record) == hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.system
def test_a_file_that_another_rule_makes_is_followed_in_the_same_run(project):
    (project.folder / "Snakefile").write_text(MAKER)
    config = write_cases(project.folder / "raw.csv")
    config["datasets"]["cases"]["path"] = "made.csv"
    target = ["--", SPLIT.format("cases")]
    project.run(*target, **config)
    assert project.plan(*target, **config) == {}
    write_cases(project.folder / "raw.csv", 500)
    assert project.plan(*target, **config) == {
        "make_table": 1,
        "read_dataset": 1,
        "split_dataset": 1,
    }


@pytest.mark.system
def test_public_data_may_be_touched_but_not_replaced(project):
    path = project.folder / "resources/data/cmc/cmc.data"
    path.parent.mkdir(parents=True)
    path.write_text("".join(f"{f'{row % 7},' * 9}{row % 3}\n" for row in range(50)))
    with (project.folder / "pac_core/data/catalog.py").open("a") as catalog:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        catalog.write(f"SOURCES['cmc'].files['cmc.data'] = {digest!r}\n")
    target = ["--", SPLIT.format("cmc")]
    project.run(*target)
    for touched in path, path.parent:
        os.utime(touched, FAR_AHEAD)
    assert project.plan(*target) == {}
    swap_two_rows(path)
    output = project.run(*target, fails=True)
    assert "cmc.data has the SHA-256 hash" in output
    assert "Delete resources/data/cmc to fetch it again" in output


@pytest.mark.system
def test_a_missing_data_set_stops_only_what_needs_it_until_a_mirror_has_it(project, served):
    project.environment.pop("PAC_CORE_DATA", None)
    table = "".join(f"{f'{row % 7},' * 9}{row % 3}\n" for row in range(50))
    (project.folder / "copy.txt").write_text(table)
    files = {"cmc.data": hashlib.sha256(table.encode()).hexdigest()}
    with (project.folder / "pac_core/data/catalog.py").open("a") as catalog:
        catalog.write(f"SOURCES['cmc'] = Source('CMC', ('{served}/cmc.data',), {files})\n")
    *_, what, why, where = project.run(fails=True, tables=["cmc"]).splitlines()
    assert what == "CMC (cmc) is missing: no address gave cmc.data."
    assert why.endswith("HTTP status 404")
    assert "put cmc.data in FOLDER/cmc" in where
    assert (project.folder / "results/small/figures/figure_7_1.png").exists()
    assert "missing:" not in project.run(tables=["cmc"], mirrors={"cmc": [f"{served}/copy.txt"]})
    assert project.plan(tables=["cmc"]) == {}


def test_the_records_and_the_report_name_no_folder(project, tmp_path_factory):
    path = tmp_path_factory.mktemp("private") / "cases.csv"
    config = write_cases(path)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    config["pathvars"] = {"logs": str(elsewhere / "logs"), "resources": str(elsewhere / "data")}
    project.run(**config)
    results = project.folder / "results/small"
    shutil.copytree(results / "tables", project.folder / "results/reference/tables")
    project.run("--", "compare", **config)
    project.run("--report", "report.html", "--", "compare", **config)

    report = (project.folder / "report.html").read_bytes()
    embedded = [base64.b64decode(part) for part in re.findall(rb";base64,([\w+/=]+)", report)]
    assert (results / "tables/features.csv").read_bytes() in embedded
    delivered = [file.read_bytes() for file in results.rglob("*") if file.is_file()]
    everything = b"".join([report, *embedded, *delivered])
    for folder in path.parent, elsewhere, project.folder, Path.home() / "_":
        assert str(folder).removesuffix("_").encode() not in everything
    record = json.loads((results / "provenance.json").read_text())
    assert record["config"]["datasets"]["cases"]["path"] == "cases.csv"
    assert record["data"]["cases"] == {"cases.csv": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_rows_between_jobs_keep_a_carriage_return(tmp_path):
    path = str(tmp_path / "rows.csv.gz")
    write_rows(path, [{"feature": "a\rb", "loss": 0.5}])
    assert read_rows(path).to_dict("records") == [{"feature": "a\rb", "loss": 0.5}]
