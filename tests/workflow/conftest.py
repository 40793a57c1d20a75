import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml

CHECKOUT = Path(__file__).parents[2]

SMALL = {
    "name": "small",
    "splits": 2,
    "ratings": "generated-ratings",
    "tables": ["generated-small"],
    "sweep": {"sizes": ["13x6"], "betas": [0.25, 1], "seeds": 2, "validation_seeds": 1},
}


class Project:
    """A copy of the checkout that may be edited, and Snakemake run inside it."""

    def __init__(self, folder):
        self.folder = folder
        for part in "pac_core", "workflow", "config", "profiles":
            shutil.copytree(CHECKOUT / part, folder / part)
        for file in "Snakefile", "pyproject.toml", "requirements.txt", "README.md":
            shutil.copy(CHECKOUT / file, folder)
        self.environment = os.environ | {
            "PYTHONPATH": str(folder),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }

    def command(self, *arguments, **changes):
        config = SMALL | changes | {"sweep": SMALL["sweep"] | changes.get("sweep", {})}
        (self.folder / "test.yaml").write_text(yaml.safe_dump(config))
        return [sys.executable, "-m", "snakemake", "--configfile", "test.yaml", *arguments]

    def call(self, command, fails=False):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def run(self, *arguments, fails=False, **changes):
        return self.call(self.command(*arguments, **changes), fails)

    def plan(self, *arguments, **changes):
        """How many jobs of each rule a run would start, the records of the run aside."""
        output = self.run("--dry-run", *arguments, **changes)
        rules = Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))
        aside = ("default", "record_run", "record_experiment")
        return {rule: count for rule, count in rules.items() if rule not in aside}

    def tables(self, name="small"):
        found = {
            path.name: path.read_bytes()
            for path in (self.folder / "results" / name / "tables").iterdir()
        }
        assert "fits.csv" in found
        return found


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def served(project):
    """The loopback address at which the project's folder is served."""
    project.environment["no_proxy"] = "127.0.0.1"
    handler = partial(SimpleHTTPRequestHandler, directory=project.folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A project after one small run. Tests must leave it as they find it."""
    project = Project(tmp_path_factory.mktemp("finished"))
    project.run("--cores", "2")
    return project
