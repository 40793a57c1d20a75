"""What the commands print, and the check that they overwrite none of their input."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import pandas as pd

from pac_core.bounds.certificate import Certificate
from pac_core.io.writing import to_delimited, to_json, write_table
from pac_core.report.summary import facts, summarise
from pac_core.runtime.progress import tracking

FURTHER_CERTIFICATES = {"row_certificate": "whole new rows", "link_certificate": "missing links"}


def check_outputs(options: Mapping[str, Any]) -> None:
    paths = [options.get(name) for name in ("file", "model", "titles", "candidates")]
    paths += [path for _, path in options.get("attributes", ())]
    taken = [path for path in paths if path]
    for output in filter(None, (options.get(name) for name in ("output", "report", "plot"))):
        if any(_same_file(output, path) for path in taken):
            raise ValueError(f"{output} is also another file of this command; choose a new name.")
        taken.append(output)


def _same_file(first: Path, second: Path) -> bool:
    both_exist = first.exists() and second.exists()
    return first.samefile(second) if both_exist else first.resolve() == second.resolve()


@contextmanager
def progress_bars() -> Iterator[None]:
    """Bars on standard error, if that is a terminal."""

    def bar(steps: Sequence[Any], description: str) -> Iterable[Any]:
        if not sys.stderr.isatty():
            return steps
        from tqdm import tqdm

        return tqdm(steps, description, leave=False)

    with tracking(bar):
        yield


def note(message: str) -> None:
    """Say on standard error what the command chose to do."""
    click.echo(f"pac-core: note: {_printable(message)}", err=True)


def show_table(table: pd.DataFrame, options: SimpleNamespace) -> None:
    """To a file, as JSON, aligned for a person at a terminal, or as CSV for a pipe."""
    if options.output:
        write_table(table, options.output)
    if options.as_json:
        click.echo(to_json(table), nl=False)
    elif options.output:
        return
    elif sys.stdout.isatty() and len(table) <= 10_000:
        click.echo(
            _printable(table.to_string(index=False, float_format=lambda value: f"{value:.4f}"))
        )
    else:
        click.echo(to_delimited(table), nl=False, color=True)


def show_summary(model: Any, options: SimpleNamespace) -> None:
    summary = summarise(model, options.delta)
    if options.as_json:
        click.echo(json.dumps(summary, indent=2, default=_plain))
        return
    lines = [f"{name}: {value}" for name, value in facts(summary).items()]
    if certificate := summary["certificate"]:
        lines += ["", str(certificate)]
    for name, subject in FURTHER_CERTIFICATES.items():
        if further := summary.get(name):
            lines += ["", f"And, as a statement of its own, for {subject}:"]
            lines += [further.headline, further.verdict]
    click.echo(_printable("\n".join(lines)))


def _plain(value: Any) -> Any:
    return value.to_dict() if isinstance(value, Certificate) else value.tolist()


def _printable(text: str) -> str:
    """Control characters in an id must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)
