"""From a command's file and options to the X and y that a model takes."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from pac_core.data.reading import read_table
from pac_core.data.table_file import InputError, TableFile, as_text
from pac_core.estimators.vocabulary import UNKNOWN, look_up


def open_file(
    options: SimpleNamespace, names: Sequence[object] = (), path: Path | None = None
) -> TableFile:
    """The command's FILE, or another `path`, to which the header and sheet options do not apply."""
    own: dict[str, Any] = {} if path else {"header": options.header, "sheet": options.sheet}
    own["matrix"] = not path and getattr(options, "matrix", False)
    wanted = [name for name in names if name is not None]
    return read_table(
        path or options.file, wanted, decimal=options.decimal, case=options.case, **own
    )


def listed_ids(options: SimpleNamespace) -> list[str]:
    text = getattr(options, "ids", None)
    return [name.strip() for name in text.split(",")] if text else []


def read_matrix(file: TableFile) -> pd.DataFrame:
    """With a header, the first column names the rows; without, both are numbered from 1."""
    names = file.names[file.has_header :]
    if not names:
        raise InputError(f"{file.path}: a matrix needs a column of row names and one of numbers.")
    matrix = pd.DataFrame({name: file.numbers(name, blanks=True) for name in names})
    if not file.has_header:
        return matrix.set_axis([str(row) for row in range(1, len(matrix) + 1)])
    rows = file.ids(file.names[:1]).iloc[:, 0]
    file.refuse(rows.duplicated(), file.names[0], "names two rows")
    return matrix.set_axis(pd.Index(rows.to_numpy()))


def open_for(
    model: Any, options: SimpleNamespace, *more: str | None
) -> tuple[TableFile, list[str]]:
    """The file, and its columns that match the model's: as listed, by name, or else by position."""
    if not hasattr(model, "columns_"):
        raise ValueError(f"A {type(model).__name__} makes no predictions.")
    named = all(isinstance(name, str) for name in model.columns_)
    names = listed_ids(options) or (model.columns_ if named else [])
    if named and all(name.isdigit() for name in model.columns_) and options.header is None:
        options = SimpleNamespace(**vars(options) | {"header": False})  # Like the training file.
    file, count = open_file(options, [*names, *more]), len(model.columns_)
    if file.has_header and options.header is None and _names_are_ids(model, file):
        file = open_file(SimpleNamespace(**vars(options) | {"header": False}))
    taken = [file.find(name) for name in more if name]
    others = [name for name in file.names if name not in taken]
    if not listed_ids(options) and not (named and all(map(file.has, names))):
        if (
            len(others) == count
            and not (named and any(map(file.has, names)))
            and (not named or not file.has_header)
        ):
            names = others
        elif not named:
            names = (
                file.other_columns(*taken, at_least=count)[:count] if not file.has_header else []
            )
    if len(names) != count:
        raise InputError(f"{file.path}: the model takes {count} columns; name them with --ids.")
    return file, [file.find(name) for name in names]


def _names_are_ids(model: Any, file: TableFile) -> bool:
    """Whether what looked like a header is a row of data."""
    has_ids = any(as_text(pd.Series(ids)).isin(file.names).any() for ids in model.ids_)
    return has_ids and not any(file.has(name) for name in model.columns_ if not str(name).isdigit())


def model_table(model: Any, file: TableFile, names: Sequence[str]) -> pd.DataFrame:
    """These columns under the model's names, with values in the types that it was fitted on."""
    blanks = getattr(model, "_blank_is_a_value", True)
    columns = {}
    for own, name, ids in zip(model.columns_, names, model.ids_, strict=True):
        if ids.inferred_type == "floating" and (
            file.is_numeric(name, 1) or file.marked_missing(name).all()
        ):
            columns[own] = file.numbers(name, blanks=blanks)
        else:
            columns[own] = _spelt_as(ids, file, name, blanks)
    return pd.DataFrame(columns)


def _spelt_as(ids: pd.Index, file: TableFile, name: str, blanks: bool) -> pd.Series:
    text, known = file.ids([name], blanks)[name], pd.Index(as_text(pd.Series(ids)))
    folded = known.str.casefold()
    if file.case is None:
        strangers = text[~text.isin(known)]
        cause = "differs from a known value only in letter case; set case to 'ignore' or 'keep'"
        file.refuse(strangers.str.casefold().isin(folded), name, cause)
    return typed(text, ids, folded if file.case == "ignore" else known)


def typed(text: pd.Series, ids: pd.Index, spellings: pd.Index | None = None) -> pd.Series:
    """Each text replaced by the id that is spelt so, if there is one."""
    spellings = pd.Index(as_text(pd.Series(ids))) if spellings is None else spellings
    if spellings.equals(ids):
        return text
    first = ~spellings.duplicated()
    codes = look_up(spellings[first], text)
    values = np.where(codes == UNKNOWN, text.to_numpy(object), ids[first].to_numpy(object)[codes])
    return pd.Series(values, text.index, dtype=object)


def read_targets(model: Any, file: TableFile, name: str | None) -> pd.Series:
    """Classes or numbers for a fitted model; without a column, a weight or count of 1."""
    if name is None:
        if hasattr(model, "target_") and not hasattr(model, "directed_"):
            raise ValueError("Name the column of targets with --target.")
        return pd.Series(1.0, file.cells.index)
    if hasattr(model, "classes_"):
        return _spelt_as(pd.Index(model.classes_), file, file.find(name), blanks=False)
    return file.numbers(name, getattr(model, "scale", None))


def read_titles(options: SimpleNamespace) -> dict[str, str] | None:
    """A file's first column, and its column `title` or `name`, or else its second."""
    if options.titles is None:
        return None
    file = read_table(options.titles, case="keep")
    title = next(filter(file.has, ("title", "name")), 2)
    table = file.ids([1, title], blanks=True)
    return dict(zip(table.iloc[:, 0], table.iloc[:, 1], strict=True))
