"""From a file and the options of `fit` to a kind of model and what it learns from."""

import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pac_core.cli import loading
from pac_core.cli.terminal import note
from pac_core.core.columns import kind_of
from pac_core.core.roles import COUNTS, TARGETS, name_key, user_axis, users_and_items
from pac_core.io.table_file import TOTAL, InputError, TableFile
from pac_core.io.values import as_text, parse_numbers

# With more columns than this, a file is a table of features and not a list of ids.
MOST_AXES = 3

NEEDS_TARGET = (None, "regressor", "ensemble", "classifier", "tree")


class TrainingData(NamedTuple):
    kind: str
    X: pd.DataFrame
    y: pd.Series | None
    is_matrix: bool = False


def read_training_data(file: TableFile, options: SimpleNamespace) -> TrainingData:
    if options.matrix and "ids" not in file.implied:
        matrix = read_matrix(file, options)
        entries = matrix.to_numpy()
        if _are_picks(file, options, pd.Series(entries[~np.isnan(entries)])):
            return TrainingData("recommender", matrix.notna().astype(float), None, True)
        return TrainingData(options.kind or "regressor", matrix, None, True)

    kind, target = options.kind or file.implied.get("model"), options.target
    target = file.find(target) if target else file.implied.get("target")
    if target is None and kind is None and _has_only_picks(file, options):
        note(f"{file.path} has no target, so a recommender is fitted; --model overrules that.")
        kind = "recommender"
    if target is None and kind in NEEDS_TARGET:
        raise ValueError("Name the column to predict with --target, or users and items with --ids.")
    if target is None and (kind == "recommender" or _has_unnamed_weights(file, options, kind)):
        target = loading.counts_column(file, [*map(file.find, [*options.ids, *options.exclude])])
        if target:
            amounts = "weights" if kind == "graph" else "counts"
            note(f"column {target!r} gives the {amounts}; --exclude leaves it out.")
    file.refuse_totals(target)
    kind = kind or _default_kind(file, options, str(target))
    if kind == "tree":
        names = chosen_columns(file, options, target, at_least=len(file.names))
        names = options.ids or [name for name in names if not _counts_rows(file, name)] or names
        return TrainingData(kind, file.features(names), file.ids([target]).iloc[:, 0])

    names = _id_columns(file, options, target, kind)
    # A density would take categories for a declaration of every possible id.
    X, y = file.ids(names, kind == "tree-density", coded=kind in NEEDS_TARGET), None
    if target is not None:
        y = (
            file.ids([target])[target]
            if kind == "classifier"
            else _amounts(file, target, kind, options)
        )
        if len(names) == 2 and _are_picks(file, options, y):
            kind, y = "recommender", None
    if kind == "recommender" and not options.ids and user_axis(names) is None:
        note(f"column {names[0]!r} is taken for the users; --ids names users, then items.")
    if names == file.implied.get("ids"):  # The format declares every id, even one with no entry.
        if kind == "graph":
            X, y = _with_lone_nodes(X, y, file.cells[names[0]].cat.categories)
        elif kind.endswith("density"):
            X = file.cells[names]
    return TrainingData(kind, X, y)


def chosen_columns(
    file: TableFile, options: SimpleNamespace, target: str | None, at_least: int
) -> list[str]:
    excluded = [
        file.find(name) for name in (*options.exclude, getattr(options, "time", "")) if name
    ]
    listed = map(file.find, options.ids or file.implied.get("ids", []))
    names = [name for name in listed if name not in excluded]
    names = names or file.other_columns(target, *excluded, at_least=at_least)
    if getattr(options, "groups", None) and not options.ids:
        # A column of groups says nothing of a new group, so it is used only as a pair's half.
        groups, pair = file.find(options.groups), users_and_items(names)
        names = [name for name in names if name != groups or (len(pair) == 2 and name in pair)]
    if target in names or not names:
        raise InputError(f"{file.path}: there must be columns to use other than the target.")
    return names


def read_matrix(file: TableFile, options: SimpleNamespace) -> pd.DataFrame:
    """The numbers under their rows' and columns' names. Unnamed ones are numbered from 1."""
    excluded = list(map(file.find, options.exclude))
    names = [name for name in file.names if name not in excluded]
    rows = file.implied.get("row_names", file.cells.index - file.cells.index[0] + 1)
    if names and _has_row_names(file, names[0], options):
        labels = file.ids([first := names.pop(0)])[first]
        file.refuse(labels.duplicated(), first, "names two rows; rename or merge them")
        rows = pd.Index(labels.to_numpy())
    if not names:
        raise InputError(f"{file.path}: a matrix needs a column of numbers.")
    scale, mend = (
        getattr(options, "scale", None),
        "; correct it, or leave columns out with --exclude",
    )
    matrix = pd.DataFrame({name: file.numbers(name, scale, True, mend) for name in names})
    matrix = matrix.set_axis(rows.astype(str))
    for side, sizes in [("row", matrix.abs().sum(axis=1)), ("column", matrix.abs().sum())]:
        called = sizes.index.str.fullmatch(TOTAL)
        if called[-1] or (called & (sizes > 2 * sizes[~called].max())).any():
            name = sizes[called].idxmax()
            raise InputError(
                f"{file.path}: {side} {name!r} looks like totals; delete or rename it."
            )
    return matrix


def read_attributes(
    options: SimpleNamespace, data: TableFile, X: pd.DataFrame
) -> dict[Any, pd.DataFrame]:
    """Each file's first column holds ids of a column of X, and the rest describe them."""
    attributes: dict[Any, pd.DataFrame] = {}
    for column, path in options.attributes:
        sides = {"row": 0, "column": 1} if 0 in X else {}
        if (axis := sides[column] if column in sides else data.find(column)) not in X:
            raise ValueError(f"--attributes describes an id column, and {column!r} is not one.")
        attributes[axis] = _described(pd.Index(X[axis].unique().tolist()), path, options)
    return attributes


def _described(known: pd.Index, path: Path, options: SimpleNamespace) -> pd.DataFrame:
    file = loading.open_other(path, options, lambda top: top[0] not in known, text=options.text)
    ids = loading.spelt_as(known, file, file.names[0])
    file.refuse(ids.duplicated(), file.names[0], "is described twice")
    # Names, dates and postcodes are nearly all different, and say nothing about a cluster.
    shared = [
        name
        for name in file.names[1:]
        if file.kind(name) == "number" or file.cells[name].nunique() <= max(50, len(ids) ** 0.5)
    ]
    return file.features(shared).reindex(ids.index).replace("", None).set_axis(ids.to_numpy())


def _default_kind(file: TableFile, options: SimpleNamespace, target: str) -> str:
    if options.loss != "zero_one" and file.kind(target, 0.5) == "number":
        return "regressor"
    names = chosen_columns(file, options, target, at_least=2)
    are_ids = len(names) <= MOST_AXES and not any(
        _is_measurement(file, name) or _head(file, name).kind(name) == "date" for name in names
    )
    return "classifier" if are_ids else "tree"


def _id_columns(
    file: TableFile, options: SimpleNamespace, target: str | None, kind: str
) -> list[str]:
    names = chosen_columns(file, options, target, at_least=2)
    if options.ids:
        return names
    if kind != "tree-density":
        used = users_and_items(names)
        if unused := [name for name in names if name not in used]:
            warnings.warn(f"{', '.join(unused)} not used; choose columns with --ids.", stacklevel=1)
        # Without names, a third column is as likely to be a time as an id.
        most, names = (
            MOST_AXES
            if file.has_header and kind not in ("graph", "ensemble", "recommender")
            else 2,
            used,
        )
        if len(names) > most:
            raise InputError(
                f"{file.path}: name the id columns with --ids; there are {', '.join(names[:12])}. "
                "To predict a class from many features, use --model tree."
            )
    if measured := [name for name in names if _is_measurement(file, name)]:
        raise InputError(
            f"{file.path}: column {measured[0]!r} holds measurements, and a {kind} takes ids. "
            "Bin it, or name the id columns with --ids."
        )
    return names


def _amounts(file: TableFile, target: str, kind: str, options: SimpleNamespace) -> pd.Series:
    are_counts = kind in ("density", "tree-density", "recommender")
    return loading.read_counts(file, target) if are_counts else file.numbers(target, options.scale)


def _has_only_picks(file: TableFile, options: SimpleNamespace) -> bool:
    """Whether there are two id columns, and nothing that looks like a forgotten target."""
    names = chosen_columns(file, options, None, at_least=2)
    if options.loss or options.scale or any(map(TARGETS.fullmatch, map(name_key, names))):
        return False
    names = [name for name in names if not COUNTS.fullmatch(name_key(name))]
    return len(users_and_items(names)) == 2


def _has_unnamed_weights(file: TableFile, options: SimpleNamespace, kind: str | None) -> bool:
    """Whether an edge list has a column too many, which its name may show to be the weights."""
    return (
        kind == "graph"
        and not options.ids
        and len(chosen_columns(file, options, None, at_least=2)) == 3
    )


def _are_picks(file: TableFile, options: SimpleNamespace, y: pd.Series) -> bool:
    """Whether to fit a recommender, as the target has one value and so only marks each pair."""
    if options.kind not in NEEDS_TARGET or len(y) < 2 or (y != y.iloc[0]).any():
        return False
    fact = f"the target in {file.path} has one value only"
    if options.kind or options.loss or options.scale or options.attributes:
        warnings.warn(
            f"{fact}, so all predictions are equal; try --model recommender.", stacklevel=1
        )
        return False
    note(f"{fact}, so a recommender is fitted; --model overrules that.")
    return True


def _with_lone_nodes(
    edges: pd.DataFrame, weights: pd.Series | None, nodes: pd.Index
) -> tuple[pd.DataFrame, pd.Series | None]:
    """A graph keeps the node of a self-loop, and ignores the loop."""
    lone = nodes.difference(pd.Index(np.unique(edges)))
    edges = pd.concat([edges, pd.DataFrame(dict.fromkeys(edges, lone))], ignore_index=True)
    if weights is not None:
        weights = weights.reset_index(drop=True).reindex(edges.index, method="ffill")
    return edges, weights


def _has_row_names(file: TableFile, first: str, options: SimpleNamespace) -> bool:
    if options.row_names is not None:
        return bool(options.row_names)
    if "row_names" in file.implied:
        return False
    if file.kind(first, 0.5) != "number":
        return True
    if file.has_header and file.is_serial(first):
        return True
    if not file.has_header and not (file.is_serial(first) and len(file.cells) > 10):
        return False
    raise InputError(
        f"{file.path}: the first column may be data or different names for the rows; "
        "pass --no-row-names or --row-names."
    )


def _counts_rows(file: TableFile, name: str) -> bool:
    return file.is_serial(name) and kind_of(file.quantities(name)) == "id"


def _is_measurement(file: TableFile, name: str) -> bool:
    """Whether a column has many numbers with fractions, which no column of ids has."""
    if (head := _head(file, name)).kind(name) != "number":
        return False
    numbers = parse_numbers(as_text(head.cells[name]), file.decimal)[0]
    return bool(numbers[numbers % 1 > 0].nunique() > 20)


def _head(file: TableFile, name: str) -> TableFile:
    return replace(file, cells=file.cells[[name]].head(2000))
