"""What a run records of itself."""

import hashlib
import platform
import subprocess
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pac_core.data.catalog import SOURCES, published_as
from pac_core.data.fetch import file_hash
from pac_core.workflow.named_data import with_paths

PLACES = ("pathvars", "experiment_folders", "mirrors")


def code_version(checkout: Path | None) -> dict[str, str | None]:
    """The release, the commit if there is a checkout, and a hash that sees uncommitted edits."""
    library = Path(__file__).parents[1]
    sources, commit = [*library.rglob("*.py"), *library.rglob("*.smk")], None
    if checkout:
        sources += [*checkout.glob("workflow/*/*.smk"), *checkout.glob("workflow/scripts/*.py")]
        command = ["git", "-C", str(checkout), "rev-parse", "HEAD"]
        with suppress(OSError, subprocess.CalledProcessError):
            commit = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    return {
        "release": _release(library.parent / "pyproject.toml"),
        "commit": commit,
        "sha256": digest,
    }


def _release(project: Path) -> str:
    """A deployment runs the library from a clone, without installing it."""
    if project.exists():
        return str(tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"])
    return metadata.version("pac-core")


def package_versions() -> dict[str, str]:
    installed = {package.name: package.version for package in metadata.distributions()}
    return {"python": platform.python_version(), **dict(sorted(installed.items()))}


def recorded_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config without the user's folders and addresses."""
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
