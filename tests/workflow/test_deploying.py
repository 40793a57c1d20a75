"""The workflow as a remote module. Every address leads to a local folder or a loopback server."""

import json
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.system

IMPORTER = """
module pac:
    snakefile: {address!r}
    config: config

use rule * from pac
"""


@pytest.fixture
def published(project):
    """The project as a repository with the tag v1. It then runs in its folder `deployed`."""
    source = project.folder
    summary = source / "pac_core/experiments/ring/summary.py"
    summary.write_text(summary.read_text().replace("Generated ring", "The ring of v1"))
    project.call(["git", "init", "--quiet"])
    project.call(["git", "add", "--all", "--", ":!*__pycache__*"])
    project.call(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "v1"])
    project.call(["git", "tag", "v1"])
    project.folder = source / "deployed"
    project.folder.mkdir()
    del project.environment["PYTHONPATH"]
    return source


def test_snakedeploy_gives_a_workflow_that_runs_the_library_of_its_tag(project, served, published):
    host = served.removeprefix("http://")
    address = f"https://{host}/github/pac-core"
    project.environment |= {
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{published}.insteadOf",
        "GIT_CONFIG_VALUE_0": address,
    }
    project.environment.pop("GITHUB_TOKEN", None)
    snakedeploy = Path(sys.executable).with_name("snakedeploy")
    project.call([snakedeploy, "deploy-workflow", address, ".", "--tag", "v1"])
    snakefile = project.folder / "workflow/Snakefile"
    snakefile.write_text(snakefile.read_text().replace('tag="v1"', f'tag="v1", host="{host}"'))
    config = {"ratings": None, "splits": 1, "experiments": ["chapter7", "ring"], "demo": True}
    project.run(**config)
    project.run("--report", "report.html", **config)
    assert project.plan(**config) == {}
    record = json.loads((project.folder / "results/small/provenance.json").read_text())
    assert record["code"]["commit"] == project.call(["git", "rev-parse", "v1"]).strip()
    assert "of v1" in (project.folder / "results/small/tables/ring.csv").read_text()


@pytest.mark.parametrize(
    "address", ["{served}/workflow/Snakefile", "git+file://{folder}/workflow/Snakefile@v1"]
)
def test_the_workflow_runs_from_an_address(project, served, published, address):
    if "served" in address:  # Only there must the library be installed.
        project.environment["PYTHONPATH"] = str(published)
    address = address.format(served=served, folder=published)
    (project.folder / "Snakefile").write_text(IMPORTER.format(address=address))
    config = {"ratings": None, "splits": 1, "demo": True}
    targets = ["--cores", "2", "--", "ring", "results/small/tables/features.csv"]
    project.run(*targets, **config)
    assert project.plan(*targets, **config) == {}
