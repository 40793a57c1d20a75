"""A file's bytes, and the formats that say for themselves what their columns are."""

import gzip
import io
import json
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pac_core.io.values import as_text

MAX_BYTES = 4 * 2**30
HOW_TO_SAVE = "Save it as CSV, Parquet, Excel, JSON Lines, Matrix Market or GML"
OTHER_FORMATS = """.7z .arff .arrow .avro .biom .bz2 .db .docx .dot .dta .feather .gct .gexf
.graphml .h5 .h5ad .hdf5 .htm .html .libsvm .loom .mat .md .net .npy .npz .orc .pdf .pickle .pkl
.rar .rda .rdata .rds .sas7bdat .sav .sql .sqlite .svm .tar .tgz .xml .xz .yaml .yml .zst""".split()  # noqa: SIM905

# Cells, and the settings of a fit that the format implies.
Typed = tuple[pd.DataFrame, dict[str, Any]]


def unpacked(path: Path) -> tuple[Path, bytes]:
    """The name and content of a file, of the one that it compresses, or of `-`, standard input."""
    stream: Any = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    size = 0 if str(path) == "-" else path.stat().st_size
    with stream:
        if path.suffix.lower() == ".gz":
            path, stream = path.with_suffix(""), gzip.open(stream)  # noqa: SIM115
        elif path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(stream)
            names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX", name)]
            if len(names) != 1:
                raise ValueError(f"it holds {len(names)} files; unzip it and name one")
            path, stream = path.with_name(Path(names[0]).name), archive.open(names[0])
        if (ending := path.suffix.lower()) in OTHER_FORMATS:
            raise ValueError(f"the {ending[1:].upper()} format is not read. {HOW_TO_SAVE}")
        content = io.BytesIO()
        while max(size, content.tell()) <= MAX_BYTES:
            if not content.write(stream.read(2**24)):
                return path, content.getvalue()
    raise ValueError(f"the limit is {MAX_BYTES // 2**30} GB for a file")


def decoded(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        text = content.decode()
    else:
        import charset_normalizer

        encodings = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
        best = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=encodings).best()
        if best is None or "\0" in (text := str(best)):
            raise ValueError(f"this is not text, or it holds a NUL byte. {HOW_TO_SAVE}")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _parquet(path: Path, content: bytes) -> Typed:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
    # Beside a null, whole numbers would become floats, in which long ids are equal.
    cells = table.to_pandas(integer_object_nulls=True)
    has_ids = any(cells.index.names) or not pd.api.types.is_integer_dtype(cells.index)
    # A matrix's row names are in its first column only if that is unlike the others.
    implied = {} if has_ids or cells.dtypes.nunique() > 1 else {"row_names": cells.index}
    return cells.reset_index(drop=not has_ids), implied


def _json_lines(path: Path, content: bytes) -> Typed:
    records = []
    for row, line in enumerate(decoded(content).split("\n"), 1):
        try:
            records.append({**json.loads(line.strip() or "{}")})
        except (ValueError, TypeError):
            raise ValueError(f"row {row} is not one JSON object, as JSON Lines has") from None
    return pd.DataFrame(records, dtype=object).dropna(how="all"), {}


def _matrix_market(path: Path, content: bytes) -> Typed:
    import scipy.io

    entries = scipy.io.mmread(io.BytesIO(content))
    if not scipy.sparse.issparse(entries):  # A dense array's zeros are entries too.
        entries = scipy.sparse.coo_array(
            (entries.ravel(), np.indices(entries.shape).reshape(2, -1))
        )
    cells, prefix = pd.DataFrame(), re.escape(path.name.rpartition("matrix.")[0])
    for axis, (name, kinds) in enumerate({"row": "features|genes", "column": "barcodes"}.items()):
        ids = list(map(str, range(1, (size := entries.shape[axis]) + 1)))
        for beside in sorted(path.parent.iterdir()):
            if re.fullmatch(rf"{prefix}({kinds})\.tsv(\.gz)?", beside.name):  # 10x's names.
                ids = re.findall(r"(?m)^[^\t\n]+", decoded(unpacked(beside)[1]))
                if not len(ids) == len(set(ids)) == size:
                    raise ValueError(f"{beside.name} must hold {size:,} different {name} names")
        cells[name] = pd.Categorical.from_codes(entries.coords[axis], pd.Index(ids))
    directed = entries.shape[0] != entries.shape[1] or (entries != entries.T).nnz > 0
    implied = {"ids": list(cells), "target": "value", "absent": "zero", "directed": directed}
    return cells.assign(value=entries.data), implied


def gml_graph(content: bytes) -> Any:
    import networkx

    # Published graphs often repeat an edge without declaring that they may.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", decoded(content), count=1)
    return networkx.parse_gml(text, label="id")


def _gml(path: Path, content: bytes) -> Typed:
    import networkx

    graph = gml_graph(content)
    labels = {node: about.get("label", node) for node, about in graph.nodes(data=True)}
    names = as_text(pd.Series(labels, dtype=object))
    names = names if names.is_unique else names.index.to_series().astype(str)
    cells, ends = networkx.to_pandas_edgelist(graph), ["source", "target"]
    cells[ends] = cells[ends].apply(lambda end: pd.Categorical(end.map(names), names))
    return cells, {"ids": ends, "model": "graph", "directed": graph.is_directed()}


TYPED: dict[str, Callable[[Path, bytes], Typed]] = {
    **dict.fromkeys([".parquet", ".pq"], _parquet),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _json_lines),
    ".mtx": _matrix_market,
    ".gml": _gml,
}
