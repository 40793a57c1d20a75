"""Nested values as a zip of one JSON document and plain NumPy arrays. Nothing in it can run."""

import dataclasses
import datetime
import decimal
import json
import uuid
import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.io.files import atomic

DOCUMENT = "document.json"

# Each array's number in the file, and the array, by its identity.
Arrays = dict[int, tuple[int, np.ndarray]]


def _frame_parts(frame: pd.DataFrame) -> list[Any]:
    return [{name: column.to_numpy() for name, column in frame.items()}, frame.index]


def _checked_matrix(parts: list[Any]) -> csr_array:
    matrix = csr_array(parts[0], shape=parts[1])
    matrix.check_format(full_check=True)
    return matrix


# What JSON lacks: the type, to simpler values, and back. Subclasses come before their bases.
KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda value: list(map(list, value.items())), dict),
    "objects": (np.ndarray, np.ndarray.tolist, lambda body: np.fromiter(body, object, len(body))),
    "index": (
        pd.Index,
        lambda index: [index.to_numpy(), index.name],
        lambda body: pd.Index(body[0], name=body[1], tupleize_cols=False),
    ),
    "frame": (pd.DataFrame, _frame_parts, lambda body: pd.DataFrame(*body)),
    "sparse": (csr_array, lambda m: [(m.data, m.indices, m.indptr), m.shape], _checked_matrix),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda b: pd.Interval(*b)),
    "period": (pd.Period, lambda value: [str(value), value.freqstr], lambda body: pd.Period(*body)),
    "missing": (type(pd.NA), str, lambda _: pd.NA),
    "timestamp": (datetime.datetime, lambda value: value.isoformat(), pd.Timestamp),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, lambda value: str(pd.Timedelta(value)), pd.Timedelta),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def write(path: str | Path, header: Mapping[str, Any], content: Any) -> None:
    """Store `content` under a `header` of plain JSON values."""
    arrays: Arrays = {}
    document = json.dumps({**header, "content": _encode(content, arrays)})
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document)
        for number, array in arrays.values():
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(
    path: str | Path,
    records: Mapping[str, Callable[..., Any]],
    check: Callable[[dict[str, Any]], None] | None = None,
) -> Any:
    """The content, once `check` has seen the header. Only `records` build dataclasses."""
    with zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise zipfile.BadZipFile("It is compressed.")  # And could unpack to any size.
        document = json.loads(archive.read(DOCUMENT))
        if check:
            check(document)

        @cache
        def array(number: int) -> np.ndarray:
            with archive.open(f"{number}.npy") as member:
                result = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # The checksum is tested at the end.
                return result

        return _decode(document["content"], array, records)


def _encode(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encode(part, arrays) for part in value]
    if isinstance(value, np.ndarray) and value.dtype != object:
        # An array that two records share is stored once.
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"record": [type(value).__name__, _encode(fields, arrays)]}
    for name, (kind, simplified, _) in KINDS.items():
        if isinstance(value, kind):
            return {name: _encode(simplified(value), arrays)}
    raise ValueError(
        f"A {type(value).__name__} cannot be saved; use text or numbers for {value!r}."
    )


def _decode(
    value: Any, array: Callable[[int], np.ndarray], records: Mapping[str, Callable[..., Any]]
) -> Any:
    if isinstance(value, list):
        return [_decode(part, array, records) for part in value]
    if not isinstance(value, dict):
        return value
    ((kind, body),) = value.items()
    body = _decode(body, array, records)
    if kind == "record":
        return records[body[0]](**body[1])
    return array(body) if kind == "array" else KINDS[kind][2](body)
