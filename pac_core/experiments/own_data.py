"""A user's own file as a split for the experiments."""

from collections.abc import Mapping
from typing import Any

from pac_core.core.roles import users_and_items
from pac_core.data.datasets import random_split
from pac_core.data.split import Split
from pac_core.io.reading import OPTIONS, read_table
from pac_core.io.table_file import InputError


def own_split(spec: Mapping[str, Any], number: int, is_ratings: bool) -> Split:
    """A split of the user's own file, as an entry of the config's `datasets` describes it."""
    named = spec.get("columns", [])
    options = {key: spec[key] for key in OPTIONS if key in spec}
    file = read_table(spec["path"], [spec["target"], *named], **options)
    target = file.find(spec["target"])
    columns = [file.find(name) for name in named] or file.other_columns(
        target, at_least=2 if is_ratings else len(file.names)
    )
    if is_ratings and not named:
        columns = users_and_items(columns)
    if target in columns or not columns or (is_ratings and len(columns) != 2):
        needed = "two id columns" if is_ratings else "features"
        raise InputError(f"{file.path}: list the {needed} under `columns`, without the target.")
    file.refuse_totals(target)
    if is_ratings:
        return random_split(file.ids(columns).join(file.numbers(target)), number, numeric=True)
    return random_split(file.features(columns).join(file.ids([target])), number, numeric=False)
