"""Run the benchmarks, and print their tables or put them into a page."""

import os
import re
import warnings
from pathlib import Path

import click
import pandas as pd

from benchmarks.communities import communities, large_graphs, links
from benchmarks.growth import growth
from benchmarks.kernels import kernels
from benchmarks.models import models, peer_settings
from benchmarks.ratings import start_up, surprise, using
from benchmarks.scale import largest, scale
from benchmarks.tables import tables
from benchmarks.thesis import thesis
from benchmarks.times import attributes, continuous, new_rows, times
from benchmarks.topics import topics
from pac_core.io.writing import to_markdown

PARTS = {
    part.__name__: part
    for part in (
        thesis,
        surprise,
        models,
        peer_settings,
        tables,
        using,
        start_up,
        scale,
        largest,
        growth,
        topics,
        kernels,
        communities,
        links,
        large_graphs,
        times,
        attributes,
        continuous,
        new_rows,
    )
}


ONLY_IF_NAMED = ("largest", "growth", "peer_settings")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--quick", is_flag=True, help="One split, and only the smaller inputs.")
@click.option(
    "--page", type=click.Path(exists=True, path_type=Path), help="Replace each table in this page."
)
def main(parts: tuple[str, ...], quick: bool, page: Path | None) -> None:
    """Run PARTS, by default all but the slowest. Real data come from the folder PAC_CORE_DATA."""
    warnings.simplefilter("ignore")
    data = Path(os.environ.get("PAC_CORE_DATA", "resources/data")).resolve()
    for name in parts or [name for name in PARTS if name not in ONLY_IF_NAMED]:
        try:
            table = to_markdown(pd.DataFrame(PARTS[name](data, quick)))
        except OSError as error:
            click.echo(f"{name}: skipped, as an input is missing: {error}\n")
            continue
        click.echo(f"{name}\n\n{table}")
        if page and f"<!-- {name} -->\n" in page.read_text():
            head, mark, tail = page.read_text().partition(f"<!-- {name} -->\n")
            page.write_text(head + mark + table + re.sub(r"\A(\|.*\n)*", "", tail))


if __name__ == "__main__":
    main()
