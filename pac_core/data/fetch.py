"""Get a public data set from a local folder or its publisher, and check every file."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pac_core.data.catalog import LOCAL_FOLDER_VARIABLE, SOURCES, Source, local_copy


class DataError(OSError):
    """A data set could not be fetched, or is not the published one."""


def fetch(
    name: str, destination: Path, source: Source | None = None, mirrors: Sequence[str] = ()
) -> None:
    """Make the folder `destination` with the data set's files: all of them, or none.

    They are copied from `$PAC_CORE_DATA/name` if that exists, and otherwise downloaded from
    the publisher or else the `mirrors`.
    """
    source = source or SOURCES[name]
    local = local_copy(name)
    if local and not local.parent.is_dir():
        raise DataError(f"{LOCAL_FOLDER_VARIABLE} names {local.parent}, which is not a folder.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch:
        staging = Path(scratch) / name
        staging.mkdir()
        if local and local.is_dir():
            verify(local, source)
            for file in source.files:
                shutil.copyfile(local / file, staging / file)
        else:
            from pac_core.data.download import (
                download,
            )  # Slow to import, and most jobs only verify.

            problems = download([*source.urls, *mirrors], source.files, staging)
            if missing := [file for file in source.files if not (staging / file).exists()]:
                tried = "".join(f"  {problem}\n" for problem in problems)
                raise DataError(
                    f"{source.title} ({name}) is missing: no address gave {', '.join(missing)}.\n"
                    f"{tried}{advice(name, source)}"
                )
        staging.replace(destination)


def advice(name: str, source: Source | None = None) -> str:
    place = local_copy(name) or f"FOLDER/{name} and set {LOCAL_FOLDER_VARIABLE}=FOLDER"
    return (
        f"To use a copy of your own, put {', '.join((source or SOURCES[name]).files)} in {place}."
    )


def verify(folder: Path, source: Source) -> None:
    """Refuse a folder whose files are not exactly the published ones."""
    for file, expected in source.files.items():
        if not (folder / file).is_file():
            raise DataError(f"{folder / file} is missing; it is part of {source.title}.")
        if (found := file_hash(folder / file)) != expected:
            raise DataError(f"{folder / file} has the SHA-256 hash {found}, not {expected}.")


def file_hash(path: Path) -> str:
    """The SHA-256 of a file. A process reads it again only after it was written or replaced."""
    status = path.stat()
    # Unlike the time of modification, the time of change cannot be set back.
    return _hash(path.resolve(), (status.st_ino, status.st_size, status.st_ctime_ns))


@cache
def _hash(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
