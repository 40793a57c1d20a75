"""From a command's file and options to the X and y that a model takes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow

from pac_core.base.description import Description
from pac_core.cli.terminal import note
from pac_core.core import roles
from pac_core.core.roles import name_key
from pac_core.core.vocabulary import UNKNOWN, Vocabulary
from pac_core.io.reading import OPTIONS, Header, read_table
from pac_core.io.table_file import InputError, TableFile
from pac_core.io.values import SLIP, as_text, folded

# The types of a feature's values, as pandas infers them, that are not quantities.
CATEGORIES = ("string", "boolean", "categorical", "mixed", "mixed-integer")


def open_file(
    options: SimpleNamespace, names: Sequence[object] = (), header: Header = None
) -> TableFile:
    """The command's FILE. `header` decides where the user has not."""
    given = {name: value for name in OPTIONS if (value := getattr(options, name)) is not None}
    wanted, matrix = [name for name in names if name], getattr(options, "matrix", False)
    given.setdefault("header", header)
    if threads := getattr(options, "threads", None):
        pyarrow.set_cpu_count(threads)  # Arrow parses the file.
    return read_table(options.file, wanted, matrix=matrix, **given)


def open_other(path: Path, options: SimpleNamespace, header: Header, **own: Any) -> TableFile:
    """A file of titles or attributes, to which the options about FILE's layout do not apply."""
    shared = {name: getattr(options, name) for name in ("quotes", "decimal", "case", "dates")}
    return read_table(path, header=header, **shared | own)


def open_for(
    model: Any, options: SimpleNamespace, *more: str | None
) -> tuple[TableFile, list[str]]:
    """The file, and its columns that match the model's: as listed, by name, or else by position."""
    if not (about := model.describe()).columns:
        raise ValueError(f"A {type(model).__name__} makes no predictions.")
    named = all(isinstance(name, str) for name in about.columns)
    listed, count = getattr(options, "ids", []), len(about.columns)
    names = listed or (about.columns if named else [])
    words = {name_key(name) for name in about.columns if not str(name).isdigit()}

    def is_header(top: list[str]) -> bool | None:
        if words & set(map(name_key, top)):
            return True
        has_ids = any(as_text(pd.Series(ids)).isin(filter(None, top)).any() for ids in about.ids)
        return False if has_ids else None

    file = open_file(options, [*names, *more], is_header)
    taken = [file.find(name) for name in more if name]
    others = [name for name in file.names if name not in taken]
    if not listed and not (named and all(map(file.has, names))):
        if len(others) == count and not (words and file.has_header):
            names = others
        elif not named and not file.has_header:
            names = others[:count]
        elif not named:
            names = file.implied.get("ids", [])
    if len(names) != count:
        raise InputError(f"{file.path}: the model takes {count} columns; name them with --ids.")
    return file, [file.find(name) for name in names]


def model_table(
    model: Any, file: TableFile, names: Sequence[str], coded: bool = False
) -> pd.DataFrame:
    """These columns under the model's names, with values in the types that it was fitted on.

    If `coded`, ids may be categories, which are quicker to look up.
    """
    about = model.describe()
    takes_features = about.structure == "tree" and not about.is_density
    blanks = takes_features or about.is_density
    columns = {}
    for own, name, ids in zip(about.columns, names, about.ids, strict=True):
        if takes_features and ids.inferred_type not in CATEGORIES:
            columns[own] = file.quantities(name)
        elif ids.inferred_type == "floating" and file.kind(name, 1) == "number":
            columns[own] = file.numbers(name, blanks=blanks)
        else:
            columns[own] = spelt_as(ids, file, name, blanks, coded)
    return pd.DataFrame(columns)


def spelt_as(
    ids: pd.Index, file: TableFile, name: str, blanks: bool = False, coded: bool = False
) -> pd.Series:
    """A column, with each cell that spells one of `ids` replaced by it."""
    cells, known = file.ids([name], blanks, coded=True)[name], as_text(pd.Series(ids))
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct.astype(str))
    strangers = text[Vocabulary(pd.Index(known.unique())).encode(text) == UNKNOWN]
    if file.case != "keep" and len(strangers):
        meant = dict(zip(folded(known), known, strict=True))
        corrected = folded(strangers).map(meant).dropna()
        if file.case is None:
            slips = pd.Series(np.isin(codes, corrected.index), cells.index)
            file.refuse(slips, name, f"differs from a known value {SLIP}")
        text.loc[corrected.index] = corrected.astype(str)
    values = typed(text, ids)
    if coded and ids.inferred_type in ("string", "integer"):
        places, categories = pd.factorize(values)
        values = pd.Series(pd.Categorical.from_codes(places, categories))
    return values.take(codes).set_axis(cells.index).rename(name)


def typed(text: pd.Series, ids: pd.Index) -> pd.Series:
    """Each text replaced by the id that is spelt so, if there is one."""
    spellings = pd.Index(as_text(pd.Series(ids)))
    if spellings.equals(ids):
        return text
    first = ~spellings.duplicated()
    codes = Vocabulary(spellings[first]).encode(text)
    values = np.where(codes == UNKNOWN, text.to_numpy(object), ids[first].to_numpy(object)[codes])
    return pd.Series(values, text.index, dtype=object)


def read_targets(model: Any, file: TableFile, name: str | None) -> pd.Series:
    """Classes or numbers for a fitted model; without a column, a weight or count of 1."""
    about = model.describe()
    if (name := name or file.implied.get("target")) is None:
        if not (about.is_density or about.is_graph or about.is_recommender):
            raise ValueError("Name the column of targets with --target.")
        return pd.Series(1.0, file.cells.index)
    file.refuse_totals(file.find(name))
    if about.classes is not None:
        return spelt_as(pd.Index(about.classes), file, file.find(name))
    if about.is_density or about.is_recommender:
        return read_counts(file, name)
    return file.numbers(name, about.scale)


def read_counts(file: TableFile, name: str) -> pd.Series:
    counts = file.numbers(name)
    file.refuse(counts < 0, str(counts.name), "is a negative count")
    if not counts.any():
        raise InputError(f"{file.path}: every count is zero.")
    return counts


def counts_column(file: TableFile, ids: Sequence[str]) -> str | None:
    """The one column besides `ids` that is named like counts, if there is one."""
    others = [name for name in file.names if name not in ids]
    place = roles.named_like(roles.COUNTS, others)
    return None if place is None else others[place]


def timing(
    about: Description, file: TableFile, options: SimpleNamespace, taken: Sequence[object]
) -> dict[str, pd.Series]:
    """The keyword that gives a fitted model FILE's times, if it takes them."""
    if not about.takes_times:
        if options.time:
            raise ValueError("This model was fitted without times, so it takes no --time.")
        return {}
    if (time := read_times(file, options, taken)) is None:
        note(f"{file.path} has no times, so the bound without them applies; --time names a column.")
        return {}
    return {"time": time}


def read_times(
    file: TableFile, options: SimpleNamespace, taken: Sequence[object]
) -> pd.Series | None:
    """The column that --time names, or else the one column of times not `taken`, if any."""
    if options.time:
        name = file.find(options.time)
    else:
        taken = [*taken, *map(file.find, getattr(options, "exclude", ()))]
        found = [name for name in file.names if name not in taken and _holds_times(file, name)]
        if len(found) > 1:
            raise InputError(
                f"{file.path}: columns {found[0]!r} and {found[1]!r} both hold times; name one "
                "with --time."
            )
        if not found:
            return None
        name = found[0]
    return file.quantities(name).rename(name)


def _holds_times(file: TableFile, name: str) -> bool:
    """By its name or its dates; without a header, also by numbers that look like Unix times."""
    head = replace(file, cells=file.cells[[name]].head(2000))
    if (kind := head.kind(name)) != "number":
        return kind == "date" and (not file.has_header or _is_named_time(name))
    if file.has_header:
        return _is_named_time(name)
    numbers = head.numbers(name, blanks=True).dropna()
    return any(numbers.between(5e8 * unit, 4e9 * unit).all() for unit in (1, 1000))


def _is_named_time(name: str) -> bool:
    return bool(roles.TIMES.fullmatch(name_key(name)))


def read_groups(
    file: TableFile, options: SimpleNamespace, X: pd.DataFrame, is_recommender: bool
) -> dict[str, pd.Series]:
    """The keyword for a fit or a check. A recommender's groups are its users in any case."""
    if not options.groups:
        return {}
    groups = file.ids([options.groups]).iloc[:, 0]
    if is_recommender and groups.name != X.columns[roles.user_axis_or_first(list(X.columns))]:
        raise ValueError("A recommender holds out whole users, and takes no other --groups.")
    return {} if is_recommender else {"groups": groups}


def read_titles(options: SimpleNamespace) -> dict[str, str] | None:
    """A file's first column, and its column `title` or `name`, or else its second."""
    if options.titles is None:
        return None
    names = ("title", "name")
    # Any other header is read as one more title, which does no harm.
    file = open_other(
        options.titles,
        options,
        lambda top: any(name_key(cell) in names for cell in top),
        case="keep",
    )
    title = next(filter(file.has, names), 2)
    table = file.ids([file.names[0], title], blanks=True)
    return dict(zip(table.iloc[:, 0], table.iloc[:, 1], strict=True))
