"""What a run records of itself."""

import hashlib
import platform
import subprocess
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from pac_core.data.catalog import SOURCES, published_as
from pac_core.data.fetch import file_hash
from pac_core.workflow.named_data import with_paths

PLACES = ("pathvars", "experiment_folders")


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
            *Path(__file__).parents[1].rglob("*.smk"),
            *project.glob("workflow/*/*.smk"),
            *project.glob("workflow/scripts/*.py"),
        ]
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return {"release": metadata.version("pac-core"), "commit": commit, "sha256": digest}


def package_versions() -> dict[str, str]:
    installed = {package.name: package.version for package in metadata.distributions()}
    return {"python": platform.python_version(), **dict(sorted(installed.items()))}


def recorded_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config without the user's folders."""
    datasets = {
        name: with_paths(spec, lambda path: Path(path).name)
        for name, spec in config["datasets"].items()
    }
    settings = {key: value for key, value in config.items() if key not in PLACES}
    return settings | {"datasets": datasets}


def data_hashes(name: str, own_files: list[str]) -> dict[str, str]:
    """The SHA-256 of each file of a data set, by file name. Generated data have none.

    A public set's are the catalog's, against which its files are checked.
    """
    if not own_files:
        return SOURCES[published_as(name)].files if published_as(name) in SOURCES else {}
    # Snakemake reports a missing file, or asks again once another rule has made it.
    return {path.name: file_hash(path) for path in map(Path, own_files) if path.exists()}
