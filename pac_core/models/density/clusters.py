"""What `CoClusterDensity` says about its clusters."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import CertifiedHost
from pac_core.core import inputs
from pac_core.core.arrays import Integers
from pac_core.core.vocabulary import UNKNOWN, heaviest_ids
from pac_core.models.density.hierarchy import Hierarchy


class ClustersMixin(CertifiedHost):
    hierarchy_: Hierarchy
    n_fitted_: list[int]

    @property
    def row_labels_(self) -> Integers:
        """The clusters of the first axis, in the order of `ids_[0]`."""
        return self.clusters(0).to_numpy()

    @property
    def column_labels_(self) -> Integers:
        """The clusters of the second axis, in the order of `ids_[1]`."""
        return self.clusters(1).to_numpy()

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        """The clusters shown on each axis."""
        return self.hierarchy_.sizes

    def clusters(self, axis: int | str = 0, n: int | None = None) -> pd.Series:
        """Each value's cluster, at any level of the hierarchy.

        Parameters
        ----------
        axis : int or str, default=0
            The axis, by position or name.
        n : int or None, default=None
            The number of clusters. None is `n_clusters_`. Fewer clusters are unions of more.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by value.

        Raises
        ------
        ValueError
            If `n` is more than the fit made.
        """
        axis = self._axis(axis)
        assignments = self.hierarchy_.assignments(axis, self._level(axis, n))
        ids = self.ids_[axis].rename(self._names[axis])
        return pd.Series(assignments[self._own_codes(axis)], ids, name="cluster")

    def at_level(self, n_clusters: int | tuple[int | None, ...]) -> Self:
        """The same density with other numbers of clusters shown, and no refit.

        Parameters
        ----------
        n_clusters : int or tuple
            The clusters of every axis, or of each. None in a tuple leaves that axis as it is.

        Returns
        -------
        CoClusterDensity
            A copy whose labels, tables, `predict` and report are at that level.

        Raises
        ------
        ValueError
            If a number is more than the fit made.
        """
        check_is_fitted(self)
        asked = inputs.cluster_counts(n_clusters, len(self.ids_))
        model, sizes = copy.copy(self), tuple(self._level(*pair) for pair in enumerate(asked))
        model.hierarchy_ = replace(self.hierarchy_, sizes=sizes)
        return model

    def cell_table(self) -> pd.DataFrame:
        """The probability of each combination of clusters.

        Returns
        -------
        DataFrame
            A column for each cluster of the last axis, and a row for each combination of the other
            axes' clusters.
        """
        check_is_fitted(self)
        return self._cell_frame(self.hierarchy_.cells())

    def top_values(self, axis: int | str = 1, n: int = 10) -> dict[int, list[Any]]:
        """Each cluster's commonest values.

        Parameters
        ----------
        axis : int or str, default=1
            The axis, by position or name.
        n : int, default=10
            The most values for each cluster.

        Returns
        -------
        dict of int to list
            For each cluster, its values from the commonest down.
        """
        assignments = self.clusters(axis)
        shares = self.members_[0].marginals[axis := self._axis(axis)][self._own_codes(axis)]
        return heaviest_ids(assignments, shares, n)

    def distinctive_values(self, axis: int | str = 0, n: int = 10) -> dict[int, list[Any]]:
        """What sets each cluster apart: for clusters of documents, their words.

        A value ranks by p ln(p / q), with p its share in the cluster and q its share overall, so
        it must be both common there and commoner than elsewhere.

        Parameters
        ----------
        axis : int or str, default=0
            The clusters' axis. The values are the first axis's, or for that one the second's.
        n : int, default=10
            The most values for each cluster.

        Returns
        -------
        dict of int to list
            For each cluster, the other axis's values from the most telling down.

        Raises
        ------
        ValueError
            If the model has only one axis.
        """
        axis, n = self._axis(axis), inputs.check_count("n", n)
        if len(self.ids_) < 2:
            raise ValueError("With one column, there is no other to set its clusters apart.")
        other = int(axis == 0)
        found = self.hierarchy_.distinctive(axis, other, n + 1)  # One may be "some unseen value".
        return {
            cluster: self.ids_[other][codes[codes < self.n_fitted_[other]][:n]].tolist()
            for cluster, codes in enumerate(found)
        }

    def _level(self, axis: int, n: int | None) -> int:
        if n is None:
            return self.n_clusters_[axis]
        most = self.hierarchy_.leaves.partition.counts.shape[axis]
        if inputs.check_count("n", n) > most:
            raise ValueError(
                f"The fit made {most} clusters of {self._names[axis]!r}, so it cannot give {n}; "
                "fit again with that many in n_clusters."
            )
        return int(n)

    def _own_codes(self, axis: int) -> Integers:
        codes = np.arange(len(self.ids_[axis]))
        return np.where(codes < self.n_fitted_[axis], codes, UNKNOWN)
