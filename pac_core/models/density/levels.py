"""Building a `Hierarchy`: choosing its readable level, and fitting its rows' levels to the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pac_core.core.arrays import Integers
from pac_core.core.events import Events
from pac_core.models.density.factor_form import FactorForm
from pac_core.models.density.hierarchy import Hierarchy, indicator
from pac_core.models.density.merging import MOST_READABLE, merge_rows
from pac_core.models.density.sequential import Partition
from pac_core.models.density.topics import Topics

# Smaller clusters seem informative by chance, which would hide the knee.
FEWEST_ROWS = 16


def cut_readably(hierarchy: Hierarchy, axes: Sequence[int]) -> Hierarchy:
    """With these axes cut at their readable levels."""
    tiers, sizes = list(hierarchy.tiers), list(hierarchy.sizes)
    for axis in axes:
        merges, n_values = hierarchy.merges(axis), len(hierarchy.leaves.marginals[axis])
        sizes[axis] = merges.readable_size(_horizon(sizes[axis], n_values))
        tiers[axis] = (merges.cut(sizes[axis]),)
    return replace(hierarchy, tiers=tuple(tiers), sizes=tuple(sizes))


def with_topics(
    member: FactorForm, events: Events, k: int, seeds: Sequence[int], rng: np.random.Generator
) -> Hierarchy:
    """With k row leaves: the best of the `member`'s own, refined, and a restart for each seed."""
    topics = Topics.of(events.matrix())
    found = [topics.descend(member.partition.clusters[0][topics.rows], rng)]
    if found[0].max() + 1 < min(k, len(topics.rows)):
        found, seeds = [], seeds or [int(rng.integers(2**31))]
    found += topics.restarts(k, seeds) if seeds else []
    return _hierarchy(member, events, topics, [max(found, key=topics.information)])


def with_tiers(member: FactorForm, events: Events, rng: np.random.Generator) -> Hierarchy:
    """With the `member`'s row clusters for leaves, moved to fit under two refined tiers.

    Merging alone keeps every mistake of the fine clusters, which were fitted only to predict.
    """
    topics, (fine, columns) = Topics.of(events.matrix()), member.partition.clusters
    fine, horizon = fine[topics.rows], _horizon(len(member.partition.counts), len(topics.rows))
    middle = topics.descend(merge_rows(member.partition.counts).cut(horizon)[fine], rng, early=True)
    merges = merge_rows(topics.table(middle).T)
    top = topics.descend(merges.cut(merges.readable_size(horizon))[middle], rng)
    middle = topics.descend(middle, rng, within=top)
    pooled = Topics(topics.matrix @ indicator(columns, columns.max() + 1).T, topics.rows)
    leaves = pooled.descend(fine, rng, early=True, within=middle)
    return _hierarchy(member, events, topics, [top, middle, leaves])


def _horizon(n_leaves: int, n_values: int) -> int:
    """A density that chose few clusters has found that there are no more."""
    if n_leaves <= MOST_READABLE // 2:
        return MOST_READABLE
    return int(np.clip(n_values // FEWEST_ROWS, MOST_READABLE // 4, MOST_READABLE))


def _hierarchy(
    member: FactorForm, events: Events, topics: Topics, levels: list[Integers]
) -> Hierarchy:
    """From nested clusterings of the rows of `topics`: the one shown first, and the leaves last."""
    *above, leaves = levels
    examples = np.unique(leaves, return_index=True)[1]
    clusters = topics.widened(leaves, events.shape[0]), member.partition.clusters[1]
    partition = Partition.of(events, clusters).compact()
    return Hierarchy(
        replace(member, partition=partition),
        (tuple(level[examples] for level in above), ()),
        (int(levels[0].max()) + 1, partition.counts.shape[1]),
        indicator(leaves, len(examples)) @ topics.matrix,
    )
