"""What both tree estimators share: shapes under the user's names, and looking inside a tree."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import CertifiedHost
from pac_core.base.description import Description
from pac_core.bounds.tree import shape_cost
from pac_core.core import inputs
from pac_core.models.tree.descent import MAX_CELLS, MAX_DEPTH
from pac_core.models.tree.model import Node, Shape

MAX_CLUSTERS = 64
MAX_CHILDREN = MAX_CELLS.bit_length() - 1
MAX_ENTRIES = 50_000_000

ROOT = "root"
UNSEEN = "(unseen)"


class TreeMixin(CertifiedHost):
    """A leaf goes by its column's name, the root by "root", and the others by "D1", "D2", ..."""

    tree_: Node
    shape: Any

    @property
    def shape_(self) -> tuple[Any, ...]:
        """The columns in use, as nested tuples of their names."""
        check_is_fitted(self)

        def named(shape: Shape) -> Any:
            return self.columns_[shape] if isinstance(shape, int) else tuple(map(named, shape))

        return tuple(named(self.tree_.shape))

    def nodes(self) -> pd.DataFrame:
        """A row for each node, children before their parent.

        A leaf goes by its column's name, the root by "root", and the others by "D1", "D2", ...

        Returns
        -------
        DataFrame
            Indexed by node, with its `parent`, its numbers of `inputs` and `clusters`, and the
            `information` that it passes up: the mutual information between its input and its
            cluster on the training rows, in nats.
        """
        check_is_fitted(self)
        nodes = self._named_nodes(self.tree_)
        parents = {id(child): name for name, node in nodes.items() for child in node.children}
        rows = [
            {
                "parent": parents.get(id(node)),
                "inputs": len(node.table),
                "clusters": len(np.unique(node.table)),
                "information": entr(np.bincount(node.table, node.counts) / node.counts.sum()).sum(),
            }
            for node in nodes.values()
        ]
        return pd.DataFrame(
            rows, pd.Index(list(nodes), dtype=object, name="node", tupleize_cols=False)
        )

    def table(self, node: Any = ROOT) -> pd.DataFrame:
        """Each input of a node, with its cluster.

        A leaf's inputs are its column's values, and any other node's are its children's clusters.
        A root of boxes has a line for each box, with a tuple of clusters for each child.

        Parameters
        ----------
        node : str or column name, default="root"
            A name in the index of `nodes()`.

        Returns
        -------
        DataFrame
            Indexed by input, with its `cluster` and its `count` in training. In place of `cluster`,
            the root has a classifier's `class` or a density's `probability`.

        Raises
        ------
        ValueError
            If the tree has no such node.
        """
        check_is_fitted(self)
        nodes = self._named_nodes(self.tree_)
        if node not in nodes and node != ROOT:
            raise ValueError(f"The tree has no node {node!r}; its nodes are {list(nodes)}.")
        chosen = nodes.get(node, self.tree_)
        names = {id(other): name for name, other in nodes.items()}
        index: pd.Index | None = None
        if chosen.column is not None:
            values = [*self._values(chosen.column), UNSEEN][: len(chosen.table)]
            index = pd.Index(values, dtype=object, name=node, tupleize_cols=False)
        elif chosen.children:
            index = _cells(chosen).set_names([names[id(child)] for child in chosen.children])
        columns = self._root_columns() if chosen is self.tree_ else {"cluster": chosen.table}
        return pd.DataFrame(columns | {"count": chosen.counts}, index)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted tree in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            Its structure is "tree", and its facts include the shape.
        """
        return replace(super().describe(delta).with_facts(tree=self.shape_), structure="tree")

    @abstractmethod
    def _values(self, column: int) -> pd.Index:
        """What the rows of a leaf's table stand for, but for any last row for unseen values."""

    @abstractmethod
    def _root_columns(self) -> dict[str, np.ndarray]: ...

    def _named_nodes(self, tree: Node) -> dict[Any, Node]:
        nodes, n_inner = {}, 0
        for node in tree.walk():
            if node.column is None:
                n_inner += 1
                name = ROOT if node is tree else f"D{n_inner}"
                while name in self.columns_:
                    name += "'"
            else:
                name = self.columns_[node.column]
            nodes[name] = node
        return nodes

    def _shape_cost(self, node: Node) -> float:
        arities = [len(part.children) for part in node.walk()]
        return shape_cost(len(self.columns_), len(node.columns), arities)

    def _checked_shape(self, n_rows: int, max_columns: int) -> tuple[Shape, ...] | None:
        """`shape` in positions. A table beyond the limits is refused."""
        n_columns = len(self.columns_)
        if n_columns > max_columns or n_rows * n_columns > MAX_ENTRIES:
            raise ValueError(
                f"X has {n_rows:,} rows and {n_columns:,} columns; the limits are {max_columns:,} "
                f"columns and {MAX_ENTRIES:,} entries. Use fewer columns or a sample of the rows."
            )
        return None if self.shape is None else positions_in(self.shape, self.columns_)


def checked_clusters(n_clusters: Any) -> int:
    if inputs.check_count("n_clusters", n_clusters) > MAX_CLUSTERS:
        raise ValueError(f"n_clusters can be at most {MAX_CLUSTERS}, not {n_clusters}.")
    return int(n_clusters)


def _cells(node: Node) -> pd.MultiIndex:
    everything = [tuple(range(size)) for size in node.sizes]
    if node.splits is None:
        return pd.MultiIndex.from_product(everything)
    boxes = [list(everything) for _ in node.table]
    for place, allowed in node.splits.walk(node.sizes):
        for child, mask in allowed.items() if place < 0 else ():
            boxes[-1 - place][child] = tuple(np.flatnonzero(mask).tolist())
    return pd.MultiIndex.from_tuples(list(map(tuple, boxes)))


def positions_in(shape: Any, columns: Sequence[Any]) -> tuple[Shape, ...]:
    """A user's shape with each column as its position. A name wins over a position."""
    places, used = {name: place for place, name in enumerate(columns)}, set()

    def convert(part: Any, depth: int) -> Shape:
        if depth > MAX_DEPTH:
            raise ValueError(f"shape is over {MAX_DEPTH} levels deep.")
        if isinstance(part, list | tuple):
            if not 1 <= len(part) <= MAX_CHILDREN:
                raise ValueError(
                    f"A node of shape has {len(part)} children; it can have 1 to {MAX_CHILDREN}."
                )
            children = tuple(convert(child, depth + 1) for child in part)
            return children if len(children) > 1 else children[0]
        place = places.get(part, part) if isinstance(part, Hashable) else None
        if not (isinstance(place, int | np.integer) and 0 <= place < len(columns)):
            raise ValueError(f"shape names {part!r}, which is not a column of X.")
        if place in used:
            raise ValueError(f"shape uses the column {part!r} twice.")
        used.add(place)
        return int(place)

    converted = convert(shape, 1)
    return converted if isinstance(converted, tuple) else (converted,)
