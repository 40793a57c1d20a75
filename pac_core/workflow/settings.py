"""A config's defaults and its schema."""

import json
from collections.abc import Mapping
from typing import Any


def merged(defaults: Any, given: Any) -> Any:
    """`given` over `defaults`, mappings merged, and text read as a number where one is due.

    YAML reads 1e-3 as text, and so does Snakemake with every nested `--config` value.
    """
    if isinstance(defaults, dict) and isinstance(given, dict):
        return defaults | {key: merged(defaults.get(key), value) for key, value in given.items()}
    if isinstance(defaults, list) and isinstance(given, list) and defaults:
        return [merged(defaults[0], item) for item in given]
    if isinstance(defaults, int | float) and isinstance(given, str):
        try:
            return json.loads(given, parse_constant=str)
        except ValueError:
            pass  # The schema reports it.
    return given


def complete(
    given: Mapping[str, Any],
    defaults: dict[str, Any],
    schema: dict[str, Any],
    sections: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    """The checked config. `sections` has the settings that each experiment declares."""
    if taken := sorted(set(sections) & set(schema["properties"])):
        raise ValueError(f"An experiment cannot be called {taken[0]!r}, as a setting is.")
    choice = "demo" if merged(defaults, given)["demo"] is True else "default"
    defaults = defaults | {
        name: {key: about.get(choice, about["default"]) for key, about in settings.items()}
        for name, settings in sections.items()
    }
    declared = {name: _section_schema(settings) for name, settings in sections.items()}
    config = merged(defaults, given)
    check(config, schema | {"properties": schema["properties"] | declared}, "config")
    return config


def check(value: Any, schema: Mapping[str, Any], where: str) -> None:
    import jsonschema  # Slow to import, and jobs never need it.

    errors = jsonschema.Draft202012Validator(schema).iter_errors(value)
    if error := jsonschema.exceptions.best_match(errors):
        path = ".".join(map(str, error.absolute_path))
        raise ValueError(f"{where}{', ' * bool(path)}{path}: {error.message}.")


def _section_schema(settings: Mapping[str, Any]) -> dict[str, Any]:
    properties = dict(settings)
    for key, about in settings.items():
        if "kind" in about:
            names = "names" if isinstance(about["default"], list) else "name_or_null"
            properties[key] = {"$ref": f"#/$defs/{names}"} | about
    return {"type": "object", "additionalProperties": False, "properties": properties}


def parse_size(size: str) -> tuple[int, int]:
    m1, m2 = map(int, size.split("x"))
    return m1, m2
