"""Looking inside a fitted grid, under the user's own ids."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers
from pac_core.estimators.base import IdPredictor
from pac_core.estimators.grids import cell_chances
from pac_core.estimators.targets import NumericTarget
from pac_core.solvers.descent import Fit
from pac_core.solvers.model import Grid
from pac_core.solvers.observations import Observations, values_at


class GridModel(IdPredictor):
    """A predictor of the form (4.1). The last row of each table is for unseen ids."""

    grid_: Grid
    cell_counts_: Floats

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        """The clusters in use on each axis."""
        return self.grid_.n_clusters

    def memberships(self, axis: int | str = 0) -> pd.DataFrame:
        """q(cluster | id) for an id column, given by name or position."""
        axis = self._axis(axis)
        table = pd.DataFrame(self.grid_.tables[axis][:-1], self.ids_[axis])
        return table.rename_axis(index=self._name(axis), columns="cluster")

    def clusters(self, axis: int | str = 0) -> pd.Series:
        """Each id's most probable cluster."""
        return self.memberships(axis).idxmax(axis=1).rename("cluster")

    def cell_table(self) -> pd.DataFrame:
        """The prediction in each cell: a row for each cluster of every axis but the last."""
        self._axis(0)
        target = self.target_
        if target.predictor == "gibbs":
            target = replace(target, predictor=target.usual_predictor)
        labels = self.grid_.labels
        cells = target.decide(labels.reshape(len(labels), -1).T)
        return self._cell_frame(cells.reshape(labels.shape[1:]))

    def _validation_loss(self, fit: Fit, data: Observations) -> float:
        target = self.target_
        if isinstance(target, NumericTarget) and target.predictor == "mean":
            means = fit.grid.means(data.codes, target.levels)
            return float(target.measure(values_at(target.levels, data.outcomes) - means).mean())
        return float(target.losses(data.outcomes, fit.grid.distribution(data.codes)).mean())

    def _predictions(self, codes: Integers) -> np.ndarray:
        if self.target_.predictor == "mean":
            return self.grid_.means(codes, self.target_.levels)
        return super()._predictions(codes)

    def _distribution(self, codes: Integers) -> Floats:
        return self.grid_.distribution(codes)

    def _chances(self, codes: Integers) -> Floats:
        return Grid(self.grid_.tables, cell_chances(self.cell_counts_)).distribution(codes)
