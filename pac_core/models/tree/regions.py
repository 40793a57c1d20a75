"""A classifier's domain, divided into regions that each get one class."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.special import xlogy

from pac_core.core.arrays import Integers, Numbers
from pac_core.models.tree.model import Node, Splits


@dataclass(frozen=True)
class Region:
    """For some columns, a mask of the leaf's clusters that are `allowed`, and the rows inside."""

    allowed: dict[int, np.ndarray]
    label: int
    rows: int
    correct: int


def census(tree: Node, codes: Integers, classes: Integers) -> Integers:
    """Each distinct row of the leaves' clusters and the class, and then how often it occurs."""
    parts = [leaf.table[codes[:, leaf.column]] for leaf in tree.leaves] + [classes]
    rows = np.stack(parts, axis=1).astype(np.uint8, order="C")
    _, firsts, counts = np.unique(
        rows.view(f"V{len(parts)}").ravel(), return_index=True, return_counts=True
    )
    return np.column_stack([rows[firsts], counts]).astype(np.min_scalar_type(counts.max()))


def regions(tree: Node, seen: Integers, ordered: set[int]) -> Iterator[Region]:
    """Disjoint regions that cover everything, from the most rows of the census `seen` down.

    There can be exponentially many, so each is found only when it is asked for.
    """
    places = {column: place for place, column in enumerate(tree.columns)}
    ties = count(0, -1)  # The newest first, so that empty regions are finished one at a time.
    waiting: list[tuple[int, int, dict[int, np.ndarray], Integers]] = [(0, 0, {}, seen.astype(int))]
    while waiting:
        _, _, allowed, rows = heapq.heappop(waiting)
        reached: dict[int, Integers] = {}
        labels = _reach(tree, allowed, reached)
        classes, counts = rows[:, -2], rows[:, -1]
        if len(labels) == 1:
            label = int(labels[0])
            yield Region(allowed, label, int(counts.sum()), int(counts[classes == label].sum()))
            continue
        options = dict(_distinctions(tree, np.arange(tree.n_clusters), reached, ordered))
        column = max(options, key=lambda one: _merit(options[one][rows[:, places[one]]], rows))
        groups = options[column]
        for group in range(groups.max() + 1):
            inside = rows[groups[rows[:, places[column]]] == group]
            part = allowed | {column: groups == group}
            heapq.heappush(waiting, (-inside[:, -1].sum(), next(ties), part, inside))


def box_regions(tree: Node, splits: Splits, correct: Numbers) -> Iterator[Region]:
    """The same for a root of boxes, given each box's `correct` rows. Parts of one class merge."""
    whole = {
        -1 - box: Region({}, label, round(tree.counts[box]), round(correct[box]))
        for box, label in enumerate(tree.table.tolist())
    }
    for split, parts in reversed(list(enumerate(splits.parts.tolist()))):
        a, b = map(whole.get, parts)
        if a and b and a.label == b.label:
            whole[split] = Region({}, a.label, a.rows + b.rows, a.correct + b.correct)
            del whole[parts[0]], whole[parts[1]]
    columns = tree.columns
    found = [
        replace(whole[place], allowed={columns[child]: mask for child, mask in allowed.items()})
        for place, allowed in splits.walk(tree.sizes)
        if place in whole
    ]
    return iter(sorted(found, key=lambda region: -region.rows))


def _reach(node: Node, allowed: dict[int, np.ndarray], reached: dict[int, Integers]) -> Integers:
    """The clusters that the node can report within a region. Each node's go into `reached`."""
    if node.column is None:
        for child in node.children:
            _reach(child, allowed, reached)
        clusters = np.unique(_reached_table(node, reached))
    elif node.column in allowed:
        clusters = np.flatnonzero(allowed[node.column])
    else:
        clusters = np.unique(node.table)
    reached[id(node)] = clusters
    return clusters


def _reached_table(node: Node, reached: dict[int, Integers]) -> Integers:
    table = node.table.reshape(node.sizes)
    return table[np.ix_(*(reached[id(child)] for child in node.children))]


def _distinctions(
    node: Node, groups: Integers, reached: dict[int, Integers], ordered: set[int]
) -> Iterator[tuple[int, Integers]]:
    """The columns that still matter, each with its clusters in groups that act alike.

    `groups` says the same of this node's clusters, with -1 for those outside the region.
    """
    if groups.max() < 1:
        return
    if node.column is not None:
        yield node.column, _unbroken(groups) if node.column in ordered else groups
        return
    table = groups[_reached_table(node, reached)]
    for axis, child in enumerate(node.children):
        effects: dict[bytes, int] = {}
        below = np.full(child.n_clusters, -1)
        for cluster, effect in zip(reached[id(child)], np.moveaxis(table, axis, 0), strict=True):
            below[cluster] = effects.setdefault(effect.tobytes(), len(effects))
        yield from _distinctions(child, below, reached, ordered)


def _unbroken(groups: Integers) -> Integers:
    """The groups, split into runs of neighbouring intervals."""
    starts = (groups >= 0) & (np.diff(groups, prepend=-1) != 0)
    return np.where(groups >= 0, starts.cumsum() - 1, -1)


def _merit(groups: Integers, rows: Integers) -> float:
    """What the groups say about the class, for each nat that they take to tell apart."""
    if len(rows) == 0:
        return 0.0
    joint = np.zeros((groups.max() + 1, rows[:, -2].max() + 1))
    np.add.at(joint, (groups, rows[:, -2]), rows[:, -1] / rows[:, -1].sum())
    own, classes, both = (-xlogy(p, p).sum() for p in (joint.sum(1), joint.sum(0), joint))
    return float((own + classes - both) / (own + 0.1))
