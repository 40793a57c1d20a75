"""Preparing a config for its schema."""

import json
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


def parse_size(size: str) -> tuple[int, int]:
    m1, m2 = map(int, size.split("x"))
    return m1, m2
