"""Reading a user's own files, as an entry of the config's `datasets` describes them."""

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from pac_core.cli.training_data import read_matrix
from pac_core.core.arrays import Integers
from pac_core.core.roles import users_and_items
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.data.catalog import DESCRIBED
from pac_core.data.own import OwnData, as_matrix
from pac_core.data.rows import Rows
from pac_core.io import formats
from pac_core.io.reading import OPTIONS, read_table
from pac_core.io.table_file import InputError, TableFile

Spec = Mapping[str, Any]

# The peers for graphs and matrices hold every entry, several times over.
MOST_ENTRIES = 10**8

TARGET_NAMES = {"ratings": "rating", DESCRIBED: "rating", "clicks": "count"}


def read_own(spec: Spec, kind: str) -> OwnData:
    """The data set, with each id or feature as its place among the column's sorted values."""
    is_laid_out = spec.get("matrix", kind == "matrix" and "target" not in spec)
    names = [spec[key] for key in ("target", "groups", "time") if key in spec]
    options = {key: spec[key] for key in OPTIONS if key in spec}
    file = read_table(spec["path"], names + spec.get("columns", []), matrix=is_laid_out, **options)
    is_laid_out = is_laid_out and "ids" not in file.implied
    X, y = (_matrix_entries if is_laid_out else _listed_entries)(file, spec, kind)

    ids = [Vocabulary.learn(_domain(column), sort=True)[1] for _, column in X.items()]
    if kind == "graph":
        ids = [ids[0].union(ids[1])] * 2
    table = pd.DataFrame(
        {name: Vocabulary(own).encode(X[name]) for name, own in zip(X, ids, strict=True)}
    )
    if kind in TARGET_NAMES:
        table.columns = pd.Index(["user", "item"])
    if y is not None:
        values = Vocabulary.learn(y, sort=True)[0] if kind == "table" else y.to_numpy(float)
        table[TARGET_NAMES.get(kind, y.name)] = values
    elif kind != "clicks":
        table[" weight"] = 1.0

    sides = dict(zip(table, ids, strict=False))
    rows = Rows(
        table,
        spec.get("split", "groups" if "groups" in spec else "random"),
        Vocabulary.learn(file.ids([spec["groups"]]).iloc[:, 0])[0] if "groups" in spec else None,
        _times(file, spec["time"]) if "time" in spec else None,
        _known_groups(file, spec, X, ids[0]) if "known_groups" in spec else None,
        {side: _about(path, sides[side]) for side, path in spec.get("attributes", {}).items()},
    )
    rows.positions(1)  # Refuses a split that cannot be made.
    if kind not in ("counts", "graph", "matrix"):
        return OwnData(kind, rows)
    shape = len(ids[0]), len(ids[1])
    if kind != "counts" and shape[0] * shape[1] > MOST_ENTRIES:
        raise InputError(
            f"{file.path}: the comparison holds all {shape[0]:,} x {shape[1]:,} entries, and takes "
            f"at most {MOST_ENTRIES:,}. `pac-core fit` has no such limit."
        )
    matrix = as_matrix(kind, table, shape)
    absent = spec.get("absent", file.implied.get("absent", "zero" if y is None else "missing"))
    if kind != "counts" and absent == "zero":
        matrix = np.nan_to_num(matrix)
    return OwnData(kind, rows, matrix, ids[1].to_numpy(str) if kind == "counts" else None)


def _listed_entries(file: TableFile, spec: Spec, kind: str) -> tuple[pd.DataFrame, Any]:
    target = file.find(spec["target"]) if "target" in spec else file.implied.get("target")
    names = _chosen_columns(file, spec, kind, target)
    file.refuse_totals(target)
    if kind == "table":
        return file.features(names), file.ids([target]).iloc[:, 0]
    # Such a format declares every id, even one with no entry.
    is_declared = names == file.implied.get("ids") and kind in ("counts", "graph")
    X = file.cells[names] if is_declared else file.ids(names)
    if target is None:
        return X, None
    y = file.numbers(target)
    if kind in ("counts", "clicks"):
        file.refuse(y < 0, target, "is a negative count")
    if kind == "counts":
        file.refuse(y % 1 > 0, target, "is not a whole count")
    return X, y


def _chosen_columns(file: TableFile, spec: Spec, kind: str, target: str | None) -> list[str]:
    names = [file.find(name) for name in spec.get("columns", file.implied.get("ids", []))]
    if not names:
        beside = [spec.get("time"), spec.get("known_groups", {}).get("column")]
        taken = [target, *(file.find(name) for name in beside if name and file.has(name))]
        names = file.other_columns(*taken, at_least=len(file.names) if kind == "table" else 2)
        if kind not in ("table", "tensor"):
            names = users_and_items(names)
        if "groups" in spec and (kind == "table" or len(names) > 2):
            names = [name for name in names if name != file.find(spec["groups"])]
    is_enough = {"table": len(names) >= 1, "tensor": len(names) >= 2}.get(kind, len(names) == 2)
    if target in names or not is_enough:
        needed = {"table": "features", "tensor": "id columns"}.get(kind, "two id columns")
        raise InputError(
            f"{file.path}: list the {needed} under `columns`, without the target; "
            "or if the file is laid out as a matrix, set `matrix: true`."
        )
    return names


def _matrix_entries(file: TableFile, spec: Spec, kind: str) -> tuple[pd.DataFrame, Any]:
    known = spec.get("known_groups", {})
    exclude = [] if "path" in known or not known else [known["column"]]
    matrix = read_matrix(file, SimpleNamespace(exclude=exclude, row_names=spec.get("row_names")))
    values = matrix.to_numpy()
    if kind == "graph" and set(matrix.index) != set(matrix.columns):
        if len(matrix.index) != len(matrix.columns):
            raise InputError(f"{file.path}: a graph's matrix must be square, not {values.shape}.")
        matrix = matrix.set_axis(matrix.columns)
    is_entry = ~np.isnan(values)
    if kind in ("counts", "clicks"):
        if (values < 0).any() or (kind == "counts" and (values % 1 > 0).any()):
            raise InputError(f"{file.path}: counts must be whole and not negative.")
        is_entry &= values != 0
    places = zip(("row", "column"), np.nonzero(is_entry), matrix.axes, strict=True)
    X = pd.DataFrame({name: pd.Categorical.from_codes(codes, ids) for name, codes, ids in places})
    return X, pd.Series(values[is_entry], name="value")


def _domain(column: pd.Series) -> Any:
    return column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column


def _times(file: TableFile, column: object) -> np.ndarray:
    times = file.quantities(name := file.find(column))
    file.refuse(times.isna(), name, "is not a time")
    return times.to_numpy("datetime64[us]" if times.dtype.kind == "M" else float)


def _known_groups(file: TableFile, spec: Spec, X: pd.DataFrame, ids: pd.Index) -> Integers:
    """From a file of ids and groups, a column of the data's own file, or a GML node attribute."""
    path, column = (spec["known_groups"].get(key) for key in ("path", "column"))
    named: Any
    if path:
        file = _described(path, ids)
        named, groups = file.ids([1])[file.names[0]], file.ids([column or 2], True).iloc[:, 0]
    elif file.implied.get("model") == "graph":
        named, groups = X.iloc[:, 0].cat.categories, _node_attribute(file.path, column)
    else:
        groups = file.ids([column], blanks=True).iloc[:, 0]
        named = X.iloc[:, 0] if X.index.equals(groups.index) else X.iloc[:, 0].cat.categories
    pairs = pd.DataFrame({"code": Vocabulary(ids).encode(named), "group": groups.to_numpy()})
    pairs = pairs[(pairs.code != UNKNOWN) & (pairs.group != "")].drop_duplicates()
    if (twice := pairs.code[pairs.code.duplicated()]).size:
        raise InputError(f"{file.path}: {ids[twice.iloc[0]]!r} is in two known groups.")
    if pairs.group.nunique() < 2:
        raise InputError(f"{file.path}: the ids of {X.columns[0]!r} are in under 2 known groups.")
    classes = np.full(len(ids), UNKNOWN)
    classes[pairs.code] = Vocabulary.learn(pairs.group, sort=True)[0]
    return classes


def _node_attribute(path: Path, name: str) -> pd.Series:
    graph = formats.gml_graph(formats.unpacked(path)[1])
    return pd.Series([str(value) for _, value in graph.nodes(data=name, default="")])


def _about(path: str, ids: pd.Index) -> pd.DataFrame:
    file = _described(path, ids)
    codes = pd.Series(Vocabulary(ids).encode(file.ids([1]).iloc[:, 0]), file.cells.index)
    is_known = codes != UNKNOWN
    file.refuse(codes.duplicated() & is_known, file.names[0], "is described twice")
    return file.features(file.names[1:]).replace("", None)[is_known].set_axis(codes[is_known])


def _described(path: str, ids: pd.Index) -> TableFile:
    """A file whose first column holds `ids`."""
    file = read_table(path, header=lambda top: top[0] not in ids)
    if not file.ids([file.names[0]]).iloc[:, 0].isin(ids).any():
        raise InputError(f"{path}: the first column holds none of the ids, such as {ids[0]!r}.")
    return file
