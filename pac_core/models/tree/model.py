"""A tree of hard tables: model (5.6) for any shape, with every row in a single cluster."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pac_core.core.arrays import Floats, Integers, Numbers

# A column's position, or a tuple of shapes.
Shape = int | tuple["Shape", ...]


@dataclass(frozen=True)
class Splits:
    """Questions that sort the cells of a node's children into boxes, starting with the first.

    Split s sends cluster c of child `children[s]` on to `parts[s, sides[s, c]]`. That is a later
    split, or if it is negative, box number -1 - that.
    """

    children: Integers
    sides: np.ndarray
    parts: Integers

    def boxes(self, clusters: Sequence[Integers]) -> Integers:
        """Each row's box, from each child's cluster for it."""
        answers = np.array(clusters, np.uint8)
        places = np.full(answers.shape[1], 0 if len(self.parts) else -1)
        rows = np.arange(len(places))
        for _ in self.parts:
            splits = places[rows]
            sides = self.sides[splits, answers[self.children[splits], rows]]
            places[rows] = parts = self.parts[splits, sides.astype(np.intp)]
            if len(rows := rows[parts >= 0]) == 0:
                break
        return -1 - places

    def walk(self, sizes: Sequence[int]) -> Iterator[tuple[int, dict[int, np.ndarray]]]:
        """Every split and box as `parts` numbers them, with masks of the clusters that reach it."""
        waiting: list[tuple[int, dict[int, np.ndarray]]] = [(0, {})]
        while waiting:
            place, allowed = waiting.pop()
            yield place, allowed
            if place >= 0:
                child = int(self.children[place])
                for side, part in enumerate(self.parts[place].tolist()):
                    mask = (self.sides[place, : sizes[child]] == side) & allowed.get(child, True)
                    waiting.append((part, allowed | {child: mask}))


@dataclass(frozen=True)
class Node:
    """`table[u]` is the cluster of input u, which occurred `counts[u]` times in training.

    A leaf's input is the value of its `column`. Any other node has no column, and its input is
    the cell that its children's clusters form, numbered with the last child varying fastest. A
    root with `splits` has far too many cells for that, and its input is the cell's box.
    """

    column: int | None
    children: tuple["Node", ...]
    table: Integers
    counts: Numbers
    splits: Splits | None = None

    @property
    def n_clusters(self) -> int:
        return int(self.table.max()) + 1

    @property
    def sizes(self) -> list[int]:
        return [child.n_clusters for child in self.children]

    @property
    def shape(self) -> Shape:
        return tuple(child.shape for child in self.children) if self.column is None else self.column

    @property
    def columns(self) -> list[int]:
        return leaves(self.shape)

    @property
    def leaves(self) -> list["Node"]:
        """The nodes that read a column, in the order of `columns`."""
        return [node for node in self.walk() if node.column is not None]

    def walk(self) -> Iterator["Node"]:
        """Every node, children before their parent."""
        for child in self.children:
            yield from child.walk()
        yield self

    def inputs(self, codes: Integers) -> Iterator[Integers]:
        """Each node's input for each row of `codes`, in the order of `walk`."""
        waiting: dict[int, Integers] = {}
        for node in self.walk():
            if node.column is None:
                clusters = [waiting.pop(id(child)) for child in node.children]
                inputs = (
                    node.splits.boxes(clusters)
                    if node.splits
                    else cell_numbers(clusters, node.sizes, len(codes))
                )
            else:
                inputs = codes[:, node.column]
            waiting[id(node)] = node.table[inputs]
            yield inputs

    def cells(self, codes: Integers) -> Integers:
        """This node's own input for each row of `codes`."""
        return deque(self.inputs(codes), maxlen=1).pop()


def leaves(shape: Shape) -> list[int]:
    return [shape] if isinstance(shape, int) else [leaf for part in shape for leaf in leaves(part)]


def cell_numbers(clusters: Sequence[Integers], sizes: Sequence[int], n_rows: int) -> Integers:
    cells = clusters[0].astype(np.intp) if clusters else np.zeros(n_rows, np.intp)
    for column, size in zip(clusters[1:], sizes[1:], strict=True):
        cells *= size
        cells += column
    return cells


def mid_ranks(masses: Numbers) -> Floats:
    """The share of the mass that lies below the middle of each ordered bin."""
    return (masses.cumsum() - masses / 2) / (masses.sum() or 1)


def even_groups(masses: Numbers, n_groups: int) -> Integers:
    """Ordered bins in runs of about equal mass. A heavy bin can leave a number unused."""
    return np.minimum(mid_ranks(masses) * n_groups, n_groups - 1).astype(int)
