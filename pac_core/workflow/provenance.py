"""What a run records of itself."""

import hashlib
import platform
import subprocess
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from pac_core.data.catalog import SOURCES, published_as
from pac_core.workflow.named_data import named_by


def code_version(project: Path) -> dict[str, str | None]:
    """The release, the commit if this is a checkout, and a hash that sees uncommitted edits."""
    try:
        command = ["git", "-C", str(project), "rev-parse", "HEAD"]
        commit = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = None
    sources = sorted(
        [
            *Path(__file__).parents[1].rglob("*.py"),
            *project.glob("workflow/*/*.smk"),
            *project.glob("workflow/scripts/*.py"),
        ]
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return {"release": metadata.version("pac-core"), "commit": commit, "sha256": digest}


def package_versions() -> dict[str, str]:
    installed = {package.name: package.version for package in metadata.distributions()}
    return {"python": platform.python_version(), **dict(sorted(installed.items()))}


def data_hashes(config: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """The SHA-256 of each file of every data set that the config names.

    A public set's are the catalog's, against which every job that reads it checks it.
    """
    hashes = {}
    for name in named_by(config):
        if name in config["datasets"]:
            with Path(config["datasets"][name]["path"]).open("rb") as file:
                hashes[name] = {file.name: hashlib.file_digest(file, "sha256").hexdigest()}
        elif published_as(name) in SOURCES:
            hashes[name] = SOURCES[published_as(name)].files
    return hashes
