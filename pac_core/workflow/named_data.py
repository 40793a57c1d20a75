"""The data sets that a config names, and whether it may name them there."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pac_core.data.catalog import DESCRIBED, KINDS, MOVIELENS, SOURCES

# Data of a kind can also serve where one of these is asked for.
ALSO_SERVES = {DESCRIBED: ("ratings", "clicks", "tensor"), "ratings": ("clicks", "tensor")}

# The keys of a user's data set that only some kinds have.
KINDS_WITH = {
    "known_groups": ("counts", "graph", "tensor"),
    "attributes": (DESCRIBED,),
    "absent": ("graph",),
    "matrix": (DESCRIBED, "ratings", "clicks", "counts", "graph", "matrix"),
}


@dataclass(frozen=True)
class NamedData:
    """`wanted` is the kind that each setting asks for, such as "graph" for "graphs.datasets"."""

    config: Mapping[str, Any]
    wanted: Mapping[str, str]

    @staticmethod
    def of(config: Mapping[str, Any], sections: Mapping[str, Mapping[str, Any]]) -> "NamedData":
        """`sections` has each experiment's settings, as its folder declares them."""
        wanted = {"ratings": "ratings", "tables": "table"}
        for name, settings in sections.items():
            for key, about in settings.items():
                if "kind" in about:
                    wanted[f"{name}.{key}"] = about["kind"]
        return NamedData(config, wanted)

    def names(self) -> list[str]:
        return sorted({name for _, name in self._uses()})

    def unused(self) -> list[str]:
        return sorted(set(self.config["datasets"]) - set(self.names()))

    def kind(self, name: str) -> str:
        """The kind that is declared for a data set, or else the one that its settings ask for."""
        if name in KINDS:
            return KINDS[name]
        spec = self.config["datasets"][name]
        if "attributes" in spec and spec.get("kind", "ratings") == "ratings":
            return DESCRIBED
        asked = [self.wanted[setting] for setting, used in self._uses() if used == name]
        if "kind" not in spec and ("ratings" in asked or DESCRIBED in asked):
            return "ratings"
        return str(spec.get("kind", asked[0] if asked else "table"))

    def check(self) -> None:
        config, own = self.config, list(self.config["datasets"])
        if clashes := sorted(set(own) & set(KINDS)):
            raise ValueError(f"datasets: the names {clashes} are taken by built-in data.")
        if unknown := sorted(set(config["mirrors"]) - set(SOURCES)):
            raise ValueError(f"mirrors: {unknown} are not among the downloads {list(SOURCES)}.")
        for setting, name in self._uses():
            wanted = self.wanted[setting]
            if name not in KINDS and name not in own:
                known = [other for other, kind in KINDS.items() if serves(kind, wanted)] + own
                raise ValueError(f"{setting}: Unknown data set {name!r}; the known are {known}.")
            if not serves(kind := self.kind(name), wanted):
                hint = " To read a file in two ways, give it two names." * (name in own)
                raise ValueError(
                    f"{setting} takes data of the kind {wanted!r}, and {name!r} is of the kind "
                    f"{kind!r}.{hint}"
                )
        for name in set(own) - set(self.unused()):
            if problem := _problem(config["datasets"][name], self.kind(name)):
                raise ValueError(f"datasets.{name}: {problem}.")
        if "chapter7" in config["experiments"] and not (config["ratings"] or config["tables"]):
            raise ValueError("Nothing to run: set ratings or tables, or name other experiments.")
        if config["ratings"] == MOVIELENS and config["splits"] > 5:
            raise ValueError(
                f"{MOVIELENS} has five official splits; {MOVIELENS}-shuffled has more."
            )

    def _uses(self) -> Iterator[tuple[str, str]]:
        for setting in self.wanted:
            section, _, key = setting.partition(".")
            for name in listed(self.config[section][key] if key else self.config[section]):
                yield setting, name


def serves(kind: str, wanted: str) -> bool:
    return wanted == kind or wanted in ALSO_SERVES.get(kind, ())


def listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def files_of(spec: Mapping[str, Any]) -> list[str]:
    """Every file that an entry of `datasets` names."""
    labels = listed(spec.get("known_groups", {}).get("path"))
    return [spec["path"], *labels, *spec.get("attributes", {}).values()]


def with_paths(spec: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """An entry of `datasets`, with `change` applied to each path in it."""
    changed = {**spec, "path": change(spec["path"])}
    if "path" in spec.get("known_groups", {}):
        changed["known_groups"] = with_paths(spec["known_groups"], change)
    if "attributes" in spec:
        changed["attributes"] = {side: change(path) for side, path in spec["attributes"].items()}
    return changed


def _problem(spec: Mapping[str, Any], kind: str) -> str | None:
    for key, kinds in KINDS_WITH.items():
        if key in spec and kind not in kinds:
            return f"data of the kind {kind!r} take no `{key}`"
    if (by := spec.get("split", "random")) != "random" and by not in spec:
        return f"to split by {by}, name a column under `{by}`"
    if spec.get("matrix") and (clash := {"target", "columns", "groups", "time"} & set(spec)):
        return f"a file laid out as a matrix has no `{min(clash)}`"
    is_implied = spec.get("matrix") or ".mtx" in spec["path"].lower()
    if kind in (DESCRIBED, "ratings", "table", "tensor") and not ("target" in spec or is_implied):
        return f"data of the kind {kind!r} need a `target`"
    return None
