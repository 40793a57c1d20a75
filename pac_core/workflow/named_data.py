"""The data sets that a config names, and whether it may name them there."""

from collections.abc import Mapping
from typing import Any

from pac_core.data.catalog import MOVIELENS, TITLES

# The settings under which a user's own file is read as ratings, and as a table of features.
RATINGS_SETTINGS = ("ratings", "accuracy.datasets")
TABLE_SETTINGS = ("tables", "trees.datasets")
BUILT_IN_SETTINGS = (
    "density.datasets",
    "graphs.datasets",
    "factorisation.matrix",
    "factorisation.ratings",
)
SETTINGS = RATINGS_SETTINGS + TABLE_SETTINGS + BUILT_IN_SETTINGS


def named_by(config: Mapping[str, Any], *settings: str) -> list[str]:
    """The data sets under these settings, by default all of them."""
    names: set[str] = set()
    for setting in settings or SETTINGS:
        section, _, key = setting.partition(".")
        value = config[section][key] if key else config[section]
        names.update([value] if isinstance(value, str) else value or [])
    return sorted(names)


def check_datasets(config: Mapping[str, Any]) -> None:
    own = list(config["datasets"])
    if clashes := sorted(set(own) & set(TITLES)):
        raise ValueError(f"datasets: the names {clashes} are taken by built-in data.")
    for setting in SETTINGS:
        for name in named_by(config, setting):
            if name not in (known := [*TITLES, *own]):
                raise ValueError(f"{setting}: Unknown data set {name!r}; the known are {known}.")
            if name in own and setting in BUILT_IN_SETTINGS:
                raise ValueError(f"{setting} takes only built-in data sets, not {name!r}.")
            if name in config["tables"] and setting in RATINGS_SETTINGS:
                raise ValueError(f"{name!r} is under both {setting} and tables; give it two names.")
    if not config["ratings"] and not config["tables"]:
        raise ValueError("Nothing to run: set ratings or tables.")
    if config["ratings"] == MOVIELENS and config["splits"] > 5:
        raise ValueError(f"{MOVIELENS} has five official splits; {MOVIELENS}-shuffled has more.")
