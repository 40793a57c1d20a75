"""How the co-clustering regressor and classifier are fitted and certified."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers
from pac_core.bounds.evidence import Evidence, GibbsEvidence
from pac_core.estimators import grids, inputs
from pac_core.estimators.attributes import side_matrices
from pac_core.estimators.clusters import GridModel
from pac_core.estimators.training import Trainer, base_settings, selection_bound, warn_if_unfinished
from pac_core.estimators.vocabulary import extend_ids
from pac_core.information import divergence
from pac_core.solvers.descent import Fit, Side, descend
from pac_core.solvers.model import Grid, cell_counts
from pac_core.solvers.observations import Observations
from pac_core.solvers.search import Solver, choose_beta
from pac_core.solvers.settings import Settings
from pac_core.solvers.starts import default_sizes, informed_start, random_start, usable_sizes
from pac_core.solvers.threads import meanwhile

CERTIFY = ("sample", "holdout", "learned_prior")


class CoCluster(GridModel):
    n_clusters: Any
    beta: Any
    n_init: int
    certify: str
    complete: bool
    hard: bool
    attribute_weight: float

    def fit(
        self, X: Any, y: Any = None, attributes: Mapping[Any, pd.DataFrame] | None = None
    ) -> Self:
        """Fit to a table with one column of ids for each axis, and the targets `y`.

        Without `y`, X is a matrix with missing entries, as in `fit_matrix`. `attributes` maps an
        id column to a DataFrame indexed by its ids, which then shares that column's clustering.
        """
        return self._check_and_fit(X, y, partial(self._fit, attributes=attributes))

    def _fit(
        self,
        table: pd.DataFrame,
        y: np.ndarray,
        seed: int,
        attributes: Mapping[Any, Any] | None = None,
    ) -> Evidence:
        inputs.check_choice("certify", self.certify, CERTIFY)
        fitting, held = (
            (slice(None), slice(0)) if self.certify == "sample" else self._set_aside(len(y), seed)
        )
        data = self._learn(table.iloc[fitting], y[fitting])
        by_axis = {self._position(axis): frame for axis, frame in (attributes or {}).items()}
        sides, self.ids_ = side_matrices(by_axis, self.ids_, self.attribute_weight)
        data = self._observations(data.codes, data.outcomes)

        remember = (
            meanwhile(partial(self._remember_rated, data.codes))
            if self.certify == "sample"
            else lambda: self._remember_rated(self._look_up(table))
        )
        settings = base_settings(
            self, data, self.target_.loss, complete=bool(self.complete), hard=bool(self.hard)
        )
        sizes = usable_sizes(data.shape, self._sizes(data.shape))
        from_sample = grids.SampleEvidence(self.target_, seed)

        def sample_evidence(grid: Grid, sample: Observations, counts: Floats) -> GibbsEvidence:
            return from_sample(sample, grid, counts, grids.grid_costs(grid, self._names()))

        trainer: Trainer[Fit] = Trainer(
            lambda sample: _solver(sample, sizes, settings, sides),
            self._validation_loss,
            lambda fit, sample: selection_bound(sample_evidence(fit.grid, sample, fit.counts)),
        )
        fit, self.path_ = trainer.train(data, self.beta, settings.beta, self.n_init, seed)
        warn_if_unfinished(fit.converged)
        self.beta_, self.n_iter_, self.objective_ = fit.beta, len(fit.history), fit.objective
        grid = grids.in_order(fit.grid, fit.counts)
        self.grid_, self.cell_counts_ = grids.with_unseen_rows(grid), cell_counts(data, grid.tables)

        evidence: Evidence
        if self.certify == "sample":
            evidence = sample_evidence(grid, data, self.cell_counts_)
        elif self.certify == "holdout":
            evidence = self._score_held_out(self._look_up(table.iloc[held]), y[held])
        else:
            evidence = self._update_prior(table.iloc[held], y[held], settings, seed)
        remember()
        return evidence

    def _remember_rated(self, codes: Integers) -> None:
        """Only a recommender needs to."""

    def _sizes(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.n_clusters is None:
            return default_sizes(shape)
        sizes = self.n_clusters if np.ndim(self.n_clusters) else [self.n_clusters] * len(shape)
        return tuple(inputs.check_count("n_clusters", size) for size in sizes)

    def _update_prior(
        self, table: pd.DataFrame, y: np.ndarray, settings: Settings, seed: int
    ) -> GibbsEvidence:
        """Take the model so far as the prior, and move as far as the bound on these rows pays."""
        self.ids_ = [
            extend_ids(ids, column)
            for ids, (_, column) in zip(self.ids_, table.items(), strict=True)
        ]
        whole = grids.spread_prior(self.grid_, tuple(len(ids) + 1 for ids in self.ids_))
        prior = Grid(tuple(rows[:-1] for rows in whole.tables), whole.labels)
        outcomes = self.target_.outcomes(y)
        is_new_class = outcomes == len(self.target_.levels)
        if is_new_class.all():
            raise ValueError(
                "No class of the rows set aside occurs in the others; there are too few rows."
            )
        data = self._observations(self._look_up(table)[~is_new_class], outcomes[~is_new_class])

        def evidence(grid: Grid, cells: Floats) -> GibbsEvidence:
            counts = grid.confusion(cells)
            if is_new_class.any():
                counts = np.vstack([counts, np.eye(len(counts))[0] * is_new_class.sum()])
            costs = {
                f"change to the table of {self._name(axis)}": divergence(*pair)
                for axis, pair in enumerate(zip(grid.tables, prior.tables, strict=True))
            } | {"change to the labels": divergence(grid.labels, prior.labels)}
            note = "These observations were set aside at random, and the prior never saw them."
            return grids.evidence_from(self.target_, counts, costs, (note,))

        def solve(beta: float, start: Fit | int) -> Fit:
            return descend(data, prior, replace(settings, beta=beta), prior)

        def measure(fit: Fit) -> dict[str, float]:
            return {"bound": selection_bound(evidence(fit.grid, fit.counts))}

        grid = choose_beta(solve, self.beta_, seed, measure, "bound").best.grid
        tables = (
            np.vstack([rows, extended[-1]])
            for rows, extended in zip(grid.tables, whole.tables, strict=True)
        )
        self.grid_ = Grid(tuple(tables), grid.labels)
        cells = cell_counts(data, grid.tables)
        self.cell_counts_ = self.cell_counts_ + cells
        return evidence(grid, cells)


def _solver(
    data: Observations, sizes: tuple[int, ...], settings: Settings, sides: Sequence[Side]
) -> Solver[Fit]:
    def solve(beta: float, start: Fit | int) -> Fit:
        at_beta = replace(settings, beta=beta)
        if isinstance(start, Fit):
            grid = start.grid
        elif settings.complete:
            grid = informed_start(data, sizes, settings.loss, beta, start)
        else:
            grid = random_start(data, sizes, start)
        return descend(data, grid, at_beta, sides=sides)

    return solve
