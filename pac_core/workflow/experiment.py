"""An experiment's folder: finding it, its settings and captions, and the paths of its rules."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from snakemake.io import report

from pac_core.workflow.digest import function_digest
from pac_core.workflow.settings import check

Call = Callable[[Any], dict[str, Any]]

BUILT_IN = Path(__file__).parents[1] / "experiments"
RULES, DESCRIPTION = "rules.smk", "experiment.yaml"

DESCRIPTION_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "title": {"type": "string"},
        "settings": {
            "type": "object",
            "additionalProperties": {"type": "object", "required": ["default"]},
        },
        "captions": {"type": "object", "additionalProperties": {"type": "string"}},
    },
}


@dataclass(frozen=True)
class Experiment:
    """What a rule file needs of its folder. `experiment[key]` is a setting in this run's `config`.

    Snakemake reads each caption from a file of its own, so they are written to `scratch`.
    """

    folder: Path
    title: str
    settings: Mapping[str, Mapping[str, Any]]
    captions: Mapping[str, str]
    config: Mapping[str, Any]
    scratch: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def __getitem__(self, key: str) -> Any:
        return self.config[self.name][key]

    def call(self, function: str, **arguments: Any) -> Call:
        """`call` of a "module:function" in the experiment's folder."""
        is_ours = self.folder.parent == BUILT_IN
        return call(f"{'pac_core.experiments.' * is_ours}{self.name}.{function}", **arguments)

    def rows(self, stem: str) -> str:
        return f"<results>/{self.config['name']}/trials/{self.name}/{stem}.rows"

    def log(self, stem: str) -> str:
        return f"<logs>/{self.config['name']}/{self.name}/{stem}.log"

    def table(
        self, name: str, endings: Sequence[str] = ("csv", "md"), caption: str | None = None
    ) -> list[str]:
        return self._reported(f"tables/{name}", endings, caption or name)

    def figure(self, name: str, caption: str | None = None) -> list[str]:
        return self._reported(f"figures/{name}", ["png", "pdf"], caption or name)

    def _reported(self, path: str, endings: Sequence[str], caption: str) -> list[str]:
        if caption not in self.captions:
            raise ValueError(f"{self.folder / DESCRIPTION} has no caption {caption!r}.")
        file = self.scratch / f"{self.name}.{caption}.rst"
        file.write_text(self.captions[caption] + "\n", encoding="utf-8")
        return reported(f"<results>/{self.config['name']}/{path}", endings, str(file), self.title)


def call(function: str, **arguments: Any) -> Call:
    """The parameter of `run_trial` and `summarise` that names a function, and its settings.

    Snakemake ignores changes in a parameter computed from `input`, so paths go in `files`.
    """
    # A function, so that only the rules of this run have their code read.
    return lambda wildcards: {
        "function": function,
        "arguments": arguments,
        "code": function_digest(function),
    }


def reported(stem: str, endings: Sequence[str], caption: str, category: str) -> list[str]:
    """One output for each ending. The report shows the first."""
    first, *rest = [f"{stem}.{ending}" for ending in endings]
    return [report(first, caption, category, labels={"file": Path(first).name}), *rest]


def find_experiments(
    folders: Iterable[str], config: Mapping[str, Any], scratch: Path
) -> dict[str, Experiment]:
    """Each folder with a rule file, among ours and within `folders`, which become importable."""
    found: dict[str, Experiment] = {}
    for parent in dict.fromkeys([BUILT_IN, *(Path(folder).resolve() for folder in folders)]):
        for folder in sorted(rules.parent for rules in parent.glob(f"*/{RULES}")):
            name = folder.name
            if name in found or not name.isidentifier():
                raise ValueError(f"{folder}: an experiment needs a new name, of letters and `_`.")
            if parent != BUILT_IN:
                _make_importable(folder)
            about = _description(folder / DESCRIPTION)
            settings, captions = about.get("settings", {}), about.get("captions", {})
            title = about.get("title", name)
            found[name] = Experiment(folder, title, settings, captions, config, scratch)
    return found


def _description(path: Path) -> dict[str, Any]:
    about = (yaml.safe_load(path.read_bytes()) if path.exists() else None) or {}
    check(about, DESCRIPTION_SCHEMA, str(path))
    return about


def _make_importable(folder: Path) -> None:
    """Snakemake passes `sys.path` on to its jobs."""
    if str(folder.parent) not in sys.path:
        sys.path.append(str(folder.parent))
    spec = find_spec(folder.name)
    if spec is None or str(folder) not in (spec.submodule_search_locations or ()):
        raise ValueError(f"{folder}: Python has another module of that name; rename the folder.")
