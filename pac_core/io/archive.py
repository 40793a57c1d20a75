"""Nested values as a zip of one JSON document and plain NumPy arrays. Nothing in it can run."""

import dataclasses
import datetime
import decimal
import json
import uuid
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.io.files import atomic

DOCUMENT = "document.json"

# Kinds of id that JSON lacks: the type, to text, and back. Subclasses come before their bases.
SCALARS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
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
    arrays: list[np.ndarray] = []
    document = json.dumps({**header, "content": _encode(content, arrays)})
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document)
        for number, array in enumerate(arrays):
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

        def array(number: int) -> np.ndarray:
            with archive.open(f"{number}.npy") as member:
                result = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # The checksum is tested at the end.
                return result

        return _decode(document["content"], array, records)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    def encode(part: Any) -> Any:
        return _encode(part, arrays)

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return list(map(encode, value))
    if isinstance(value, tuple):
        return {"tuple": encode(list(value))}
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": encode(value.tolist())}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pd.Index):
        return {"index": encode([value.to_numpy(), value.name])}
    if isinstance(value, pd.DataFrame):
        columns = {name: column.to_numpy() for name, column in value.items()}
        return {"frame": encode([columns, value.index])}
    if isinstance(value, csr_array):
        return {"sparse": encode([(value.data, value.indices, value.indptr), value.shape])}
    if isinstance(value, pd.Interval):
        return {"interval": encode([value.left, value.right, value.closed])}
    if isinstance(value, pd.Period):
        return {"period": [str(value), value.freqstr]}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"record": [type(value).__name__, encode(fields)]}
    for name, (kind, to_text, _) in SCALARS.items():
        if isinstance(value, kind):
            return {name: to_text(value)}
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
    match kind:
        case "tuple":
            return tuple(body)
        case "dict":
            return dict(body)
        case "array":
            return array(body)
        case "objects":
            return np.fromiter(body, object, len(body))
        case "index":
            return pd.Index(body[0], name=body[1], tupleize_cols=False)
        case "frame":
            return pd.DataFrame(*body)
        case "sparse":
            matrix = csr_array(body[0], shape=body[1])
            matrix.check_format(full_check=True)
            return matrix
        case "interval":
            return pd.Interval(*body)
        case "period":
            return pd.Period(*body)
        case "record":
            return records[body[0]](**body[1])
    return SCALARS[kind][2](body)
