"""The findings of a co-clustering: a table of each column's clusters, and their pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pac_core.base.description import Description
from pac_core.plots import blocks
from pac_core.plots.entries import Entries
from pac_core.plots.groups import group_drawing
from pac_core.report.numbers import NumberReading
from pac_core.report.readings import (
    Account,
    ClassReading,
    CountReading,
    GraphReading,
    Reading,
)
from pac_core.report.tables import Findings, Table, counted, percent

MOST_CLUSTERS_LISTED = 100


def cluster_findings(
    model: Any,
    about: Description,
    entries: Entries | None,
    listed: int | None,
    titles: Mapping[str, str],
) -> Findings:
    reading = _kind(about)(model, about, entries, listed, titles)
    axes = range(1 if about.is_graph else len(about.ids))
    accounts = [
        {cluster: reading.account(axis, cluster) for cluster in _largest(reading.sizes[axis])}
        for axis in axes
    ]
    names = [{cluster: found.name for cluster, found in part.items()} for part in accounts]
    tables = [_table(reading, axis, accounts[axis]) for axis in axes]
    figures = _figures(reading, names * (1 + about.is_graph))
    return Findings(_summary(reading, axes), tables, figures, reading.overview())


def _kind(about: Description) -> type[Reading]:
    if about.is_graph:
        return GraphReading
    if about.is_density or about.is_recommender:
        return CountReading
    return NumberReading if about.classes is None else ClassReading


def _largest(sizes: np.ndarray) -> list[int]:
    most = min(MOST_CLUSTERS_LISTED, int(np.count_nonzero(sizes)))
    return sorted(np.argsort(-sizes, kind="stable")[:most].tolist())


def _summary(reading: Reading, axes: range) -> str:
    about, found = reading.about, [int(np.count_nonzero(sizes)) for sizes in reading.sizes]
    if about.is_graph:
        text = f"{counted(found[0], 'group')} among {counted(len(about.ids[0]), 'node')}."
        if isinstance(reading, GraphReading) and reading.has_links and reading.ties.any():
            shares = (reading.ties + reading.ties.T).sum(axis=1) / (2 * reading.ties.sum())
            inside, chance = np.trace(reading.ties) / reading.ties.sum(), shares @ shares
            text += f" {percent(inside)} of the links lie inside a group;"
            text += f" chance would put {percent(chance)} there."
    else:
        parts = (
            f"{counted(found[axis], 'cluster')} of the {len(about.ids[axis]):,} values of "
            f"“{about.names[axis]}”"
            for axis in axes
        )
        text = ", and ".join(parts) + "."
    if max(found) == 1:
        text += " That is no structure at all."
    if (n_components := about.facts.get("components", 1)) > 1 and not about.is_recommender:
        text += f" A prediction adds up {n_components} co-clusterings; this is the strongest."
    return text


def _table(reading: Reading, axis: int, accounts: Mapping[int, Account]) -> Table:
    about, sizes, note = reading.about, reading.sizes[axis], reading.note * (axis == 0)
    if len(accounts) < np.count_nonzero(sizes):
        note = f"The {len(accounts)} largest of {np.count_nonzero(sizes):,}. {note}"
    return Table(
        "The groups" if about.is_graph else f"Clusters of “{about.names[axis]}”",
        note,
        ["No.", "Name", "Size", reading.measure, "What sets it apart"],
        [
            [str(cluster), account.name, f"{sizes[cluster]:,}", account.measure, account.lines]
            for cluster, account in accounts.items()
        ],
        numbers=(0, 2, 3),
        heading=1,
    )


def _figures(reading: Reading, names: list[dict[int, str]]) -> dict[str, Figure]:
    about, entries, drawn = reading.about, reading.entries, {}
    if isinstance(reading, GraphReading):
        edges = None
        if entries and reading.has_links:
            edges = np.unique(entries.codes[:, entries.values > 0], axis=1)
            edges = edges[:, edges[0] < edges[1]] if about.is_symmetric else edges
        drawn["groups"] = group_drawing(reading.clusters[0], reading.ties, edges, names[0])
    has_pairs = len(about.ids) > 1 and min(reading.cells.shape[:2]) > 1
    if has_pairs and isinstance(reading, NumberReading):
        drawn["tastes"] = blocks.contrast_table(about, reading.contrasts()[1], names)
    if entries:
        drawn["matrix"] = blocks.sorted_entries(about, reading.clusters, entries, names)
    if has_pairs and isinstance(reading, CountReading):
        drawn["contrasts"] = blocks.contrast_table(about, reading.lifts(), names, are_ratios=True)
    if not (about.is_recommender and has_pairs):  # Its cells are those ratios.
        drawn["cells"] = blocks.cell_values(about, reading.table, names)
    if isinstance(reading, GraphReading) and not reading.has_links:  # The blocks say more.
        drawn["groups"] = drawn.pop("groups")
    return drawn
