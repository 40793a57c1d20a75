"""Downloading a data set's files from any of its addresses. Only the pinned bytes are kept."""

import hashlib
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests

TIMEOUT_SECONDS = 60
PAUSES_SECONDS = (2.0, 10.0)
PASSING_STATUSES = (408, 429)

FAILURES = (OSError, EOFError, zipfile.BadZipFile, zlib.error)


def download(addresses: Iterable[str], files: Mapping[str, str], folder: Path) -> list[str]:
    """Fill `folder` from the addresses in turn, until it has all `files`. Returns what failed.

    An address is a file, a gzipped file, a zip archive, or with a final slash a folder of files.
    """
    pooch.get_logger().setLevel("WARNING")  # It would suggest pinning the archive's hash.
    missing, problems = dict(files), []
    for url in _each_file(addresses, files):
        name = _file_name(url).removesuffix(".gz")
        if not missing or (name in files and name not in missing):
            continue
        try:
            found = _get_patiently(url, missing, folder)
        except FAILURES as error:
            problems.append(f"{_shown(url)}: {_reason(error)}")
            continue
        if not found:
            problems.append(f"{_shown(url)}: the content has another SHA-256 hash")
        missing = {name: digest for name, digest in missing.items() if name not in found}
    return problems


def _each_file(addresses: Iterable[str], files: Iterable[str]) -> Iterator[str]:
    for address in addresses:
        yield from (address + file for file in files) if address.endswith("/") else [address]


def _get_patiently(url: str, wanted: Mapping[str, str], folder: Path) -> list[str]:
    for pause in PAUSES_SECONDS:
        try:
            return _get(url, wanted, folder)
        except requests.RequestException as error:
            if not _may_pass(error):
                raise
        time.sleep(pause)
    return _get(url, wanted, folder)


def _may_pass(error: requests.RequestException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in PASSING_STATUSES
    return not isinstance(error, requests.exceptions.SSLError)


def _get(url: str, wanted: Mapping[str, str], folder: Path) -> list[str]:
    """Files are known by their hashes, so a mirror may call them anything."""
    names, found = {digest: name for name, digest in wanted.items()}, []
    unpack = {".zip": pooch.Unzip(), ".gz": pooch.Decompress("gzip")}
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        retrieved = pooch.retrieve(
            url,
            known_hash=None,
            fname="download",
            path=scratch,
            processor=unpack.get(Path(_file_name(url)).suffix),
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
        )
        for path in [retrieved] if isinstance(retrieved, str) else retrieved:
            content = Path(path).read_bytes()
            # Copies of a text file can differ in their line ends alone.
            for version in (
                content,
                content.replace(b"\n", b"\r\n"),
                content.replace(b"\r\n", b"\n"),
            ):
                if name := names.pop(hashlib.sha256(version).hexdigest(), None):
                    (folder / name).write_bytes(version)
                    found.append(name)
    return found


def _file_name(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def _shown(url: str) -> str:
    """Without any password or token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _reason(error: BaseException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate could not be verified"
    if isinstance(error, requests.RequestException):
        return f"the connection failed ({type(error).__name__})"
    return str(error)
