"""Writing a file whole or not at all, and noticing one that is not whole."""

import gzip
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        # A pipe or a device must be written to, not replaced; a folder fails with its own error.
        yield Path(path)
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        temporary = Path(folder) / Path(path).name
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)


@contextmanager
def naming_damage(path: str | Path) -> Iterator[None]:
    """Around the reading of a checksummed file that a job wrote, say which file it was."""
    try:
        yield
    except (EOFError, ValueError, KeyError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise OSError(f"{path} is damaged. Delete it and run again.") from None
