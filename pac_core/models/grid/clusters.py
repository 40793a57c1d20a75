"""Looking inside a fitted grid, under the user's own ids."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description
from pac_core.base.supervised import SupervisedHost, Use
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.beta_search import Solver
from pac_core.core.inputs import check_count, cluster_counts
from pac_core.core.losses import graded_log_loss, graded_loss
from pac_core.core.model_selection import Trainer, selection_bound, warn_if_unfinished
from pac_core.core.observations import Observations, values_at
from pac_core.core.settings import Settings
from pac_core.core.targets import BEST_PREDICTORS, NumericTarget
from pac_core.models.grid.descent import Fit
from pac_core.models.grid.grids import cell_probabilities, cell_rates
from pac_core.models.grid.labels import posterior_labels, weigh
from pac_core.models.grid.model import Grid
from pac_core.models.grid.starts import default_sizes, usable_sizes

# The absolute loss is blind to any difference that leaves a cell's median where it was, so a fit
# that predicts from frequencies clusters by this power of the error.
ABSOLUTE_POWER = 1.5


class GridMixin(SupervisedHost):
    """A predictor of the form (4.1). The last row of each table is for unseen ids."""

    n_clusters: Any
    beta: Any
    n_init: int
    beta_: float
    path_: pd.DataFrame
    grid_: Grid
    cell_counts_: Floats

    # Whether predictions come from the cells' frequencies, which only a hold-out can certify.
    calibrated_: bool

    @property
    def n_clusters_(self) -> tuple[int, ...]:
        """The clusters in use on each axis."""
        return self.grid_.n_clusters

    def memberships(self, axis: int | str = 0) -> pd.DataFrame:
        """Each id's probability of each cluster, q(cluster | id).

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.

        Returns
        -------
        DataFrame
            A row for each id, which sums to 1, and a column for each cluster.
        """
        axis = self._axis(axis)
        table = pd.DataFrame(self.grid_.tables[axis][:-1], self.ids_[axis])
        return table.rename_axis(index=self._names[axis], columns="cluster")

    def clusters(self, axis: int | str = 0) -> pd.Series:
        """Each id's most probable cluster.

        Parameters
        ----------
        axis : int or str, default=0
            The id column, by position or name.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by id.
        """
        return self.memberships(axis).idxmax(axis=1).rename("cluster")

    def cell_table(self) -> pd.DataFrame:
        """The prediction in each cell; for the Gibbs predictor, the mean or the mode.

        Returns
        -------
        DataFrame
            A column for each cluster of the last axis, and a row for each combination of the other
            axes' clusters.
        """
        self._axis(0)
        target = self.target_
        if target.predictor == "gibbs":
            target = replace(target, predictor=target.usual_predictor)
        labels = self._predictor().labels
        cells = target.decide(labels.reshape(len(labels), -1).T)
        return self._cell_frame(cells.reshape(labels.shape[1:]))

    def predict(self, X: Any) -> np.ndarray:
        """One prediction for each row of X, in order.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The same columns as in `fit`. An unknown id is treated as a typical unseen one, with an
            `UnknownIdWarning`.

        Returns
        -------
        ndarray of shape (n_rows,)
            Numbers or classes. With `predictor="gibbs"`, a fresh random draw at each call.

        Raises
        ------
        ValueError
            If a column holds known ids in another type, such as "1" for 1.
        """
        check_is_fitted(self)
        if self.target_.predictor == "mean":  # That needs no distribution.
            return self._predictor().means(self._codes(X), self.target_.levels)
        return super().predict(X)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted co-clustering in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the numbers of clusters, beta, and each beta tried.
        """
        description = super().describe(delta).with_clusters(self.n_clusters, self.n_clusters_)
        criterion = "RMSE" if description.loss == "absolute" else "squared error"
        criterion = criterion if self.calibrated_ else "loss"
        return replace(
            description.with_facts(beta=self.beta_), path=self.path_, criterion=criterion
        )

    def _train(
        self,
        data: Observations,
        solver: Callable[[Observations], Solver[Fit]],
        evidence: Callable[[Observations, Grid, Floats], GibbsEvidence],
        settings: Settings,
        seed: int,
    ) -> Fit:
        """The fit at the chosen beta. `evidence` takes a sample, a grid and its cell counts."""

        def bound(fit: Fit, part: Observations) -> float:
            grid = self._labelled(fit.grid, fit.counts, fit.beta)
            return selection_bound(evidence(part, grid, fit.counts))

        trainer = Trainer(solver, self._validation_loss, bound)
        fit, self.path_ = trainer.train(data, self.beta, settings.beta, self.n_init, seed)
        warn_if_unfinished(fit.converged)
        self.beta_, self.n_iter_, self.objective_ = fit.beta, len(fit.history), fit.objective
        return fit

    def _sizes(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The clusters to start from."""
        if self.n_clusters is None:
            return usable_sizes(shape, default_sizes(shape))
        sizes = cluster_counts(self.n_clusters, len(shape))
        return usable_sizes(shape, tuple(check_count("n_clusters", size) for size in sizes))

    def _calibrates(self, direct: bool) -> bool:
        """The frequencies suit the loss's own predictor. Any other needs the sharper labels."""
        target = self.target_
        if target.loss_name == "zero_one":
            return direct and target.predictor == "mode" and len(target.levels) == 2
        return direct and target.predictor == BEST_PREDICTORS.get(target.loss_name)

    def _fitting_loss(self, data: Observations) -> Floats:
        return self._loss_at(data.outcome_frequencies())

    def _loss_at(self, frequencies: Floats) -> Floats:
        target = self.target_
        if not self.calibrated_:
            return target.fitting_loss
        is_absolute = target.loss_name == "absolute"
        is_sparse = len(frequencies) == 2 or (frequencies[0] > 0.5 and not is_absolute)
        if is_sparse and frequencies[0] and frequencies[1:].any():
            graded = graded_log_loss(target.positions, frequencies)
        else:
            graded = graded_loss(target.positions, ABSOLUTE_POWER if is_absolute else 2)
        # Beta keeps its units if the best constant loses as much under either.
        own = target.fitting_loss
        if target.loss_name == "quadratic":
            own = np.square(target.positions - frequencies @ target.positions)[:, None]
        least = (frequencies @ graded).min()
        return graded * ((frequencies @ own).min() / least if least else 1)

    def _labelled(self, grid: Grid, counts: Floats, beta: float) -> Grid:
        """A fit's grid with labels that are levels, as the Gibbs predictor's must be."""
        if not self.calibrated_:
            return grid
        costs = weigh(beta * self.target_.fitting_loss.T, counts)
        return Grid(grid.tables, posterior_labels(costs, 1 / len(costs))[0])

    def _predictor(self) -> Grid:
        return self._frequencies(self.grid_, self.cell_counts_) if self.calibrated_ else self.grid_

    def _frequencies(self, grid: Grid, counts: Floats) -> Grid:
        if self.calibrated_:
            return Grid(grid.tables, cell_rates(counts, self.target_.far))
        return Grid(grid.tables, cell_probabilities(counts))

    def _validation_loss(self, fit: Fit, data: Observations) -> float:
        target = self.target_
        truths = values_at(target.positions, data.outcomes)
        if self.calibrated_:  # The squared error is the less noisy guide, for a median too.
            means = self._frequencies(fit.grid, fit.counts).means(data.codes, target.positions)
            error = float(np.square(truths - means).mean())
            return error**0.5 if target.loss_name == "absolute" else error
        if isinstance(target, NumericTarget):
            if target.predictor == "mean":
                means = fit.grid.means(data.codes, target.positions)
                return float(target.measure(truths - means).mean())
            target = replace(target, scale=replace(target.scale, levels=target.positions))
        losses = [
            target.losses(data.outcomes[rows], fit.grid.distribution(data.codes[rows]))
            for rows in self._parts(len(data))
        ]
        return float(np.concatenate(losses).mean())

    def _distribution(self, codes: Integers, use: Use) -> Floats:
        is_sharp = use == "draw" or (use == "predict" and not self.calibrated_)
        grid = self.grid_ if is_sharp else self._frequencies(self.grid_, self.cell_counts_)
        return grid.distribution(codes)
