"""How the co-clustering regressor and classifier are fitted and certified."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pac_core.base.description import find_axis
from pac_core.base.supervised import Scoring
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.core.arrays import Floats
from pac_core.core.beta_search import Solver, choose_beta
from pac_core.core.holdout import CERTIFY
from pac_core.core.information import divergence
from pac_core.core.model_selection import (
    base_settings,
    selection_bound,
)
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.settings import Settings
from pac_core.models.grid import grids
from pac_core.models.grid.attributes import Attributes
from pac_core.models.grid.clusters import GridMixin
from pac_core.models.grid.descent import Fit, Side, descend
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.starts import informed_start, random_start


class GridFittingMixin(GridMixin):
    complete: bool
    hard: bool
    attribute_weight: float

    _certify_choices = (*CERTIFY, "learned_prior")

    def fit(
        self,
        X: Any,
        y: Any = None,
        attributes: Mapping[Any, pd.DataFrame] | None = None,
        *,
        groups: Any = None,
    ) -> Self:
        """Fit to a table of ids and its targets, and certify the result.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A column of ids, of any type, for each axis. Without `y`, a matrix of targets: a sparse
            one, or one whose missing entries are NaN.
        y : array-like of shape (n_rows,), default=None
            The targets.
        attributes : mapping of column to DataFrame, default=None
            For an id column, by name or position, a table indexed by its ids, which then shares
            that column's clustering.
        groups : array-like of shape (n_rows,), default=None
            Rows with the same value are held out together, and the certificate is then about a new
            group. Not for `certify="sample"`.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If an id or a target is missing, or a target lies outside a declared `scale`.
        """
        return self._fit_and_certify(X, y, groups, attributes=attributes)

    def _fit(
        self, sample: Sample, data: Observations, attributes: Mapping[Any, Any] | None = None
    ) -> Scoring:
        seed = sample.seed
        self.calibrated_ = self._calibrates(sample.is_direct and bool(self.complete))
        loss = self._fitting_loss(data)
        by_axis = {find_axis(self.columns_, key): part for key, part in (attributes or {}).items()}
        described = Attributes.of(by_axis, sample, data, loss)
        self.ids_, sides = described.ids, described.sides(self.attribute_weight)

        settings = base_settings(
            self, data, loss, complete=bool(self.complete), hard=bool(self.hard)
        )
        sizes, from_sample = self._sizes(data.shape), grids.SampleEvidence(self.target_, seed)

        def sample_evidence(part: Observations, grid: Grid, counts: Floats) -> GibbsEvidence:
            return from_sample(part, grid, counts, grids.grid_costs(grid, self._names))

        solver = partial(_solver, sizes=sizes, settings=settings, sides=sides)
        fit = self._train(data, solver, sample_evidence, settings, seed)
        grid = grids.in_order(self._labelled(fit.grid, fit.counts, fit.beta), fit.counts)
        self.cell_counts_ = cell_counts(data, grid.tables)
        places = sample.places(list(map(len, self.ids_)))
        self.grid_ = grids.with_unseen_rows(grid, places)
        if sample.certify != "learned_prior":
            self.grid_ = described.placed(self.grid_, sides, self.hard)

        def evidence() -> GibbsEvidence:
            if sample.certify == "learned_prior":
                return self._update_prior(sample, settings)
            whole = Grid(tuple(table[:-1] for table in self.grid_.tables), grid.labels)
            self.grid_ = grids.with_unseen_rows(whole)
            return sample_evidence(data, whole, self.cell_counts_)

        return Scoring(described.codings(sample), evidence, described.assumptions(sample))

    def _update_prior(self, sample: Sample, settings: Settings) -> GibbsEvidence:
        """Take the model so far as the prior, and move as far as the bound on the rest pays."""
        held, seed = sample.split.held[-1], sample.seed
        chosen = held.rows[held.one_each(seed)]
        whole = grids.spread_prior(self.grid_)
        prior = Grid(tuple(rows[:-1] for rows in whole.tables), whole.labels)
        y, shape = sample.y[chosen], tuple(map(len, self.ids_))
        outcomes = self.target_.outcomes(y)
        is_new_class = outcomes == len(self.target_.levels)
        if is_new_class.all():
            raise ValueError(
                "No class of the rows set aside occurs in the others; there are too few rows."
            )
        data = Observations(
            sample.codes[chosen][~is_new_class], outcomes[~is_new_class], shape, len(prior.labels)
        )

        def evidence(grid: Grid, cells: Floats) -> GibbsEvidence:
            counts = grid.confusion(cells)
            if is_new_class.any():
                counts = np.vstack([counts, np.eye(len(counts))[0] * is_new_class.sum()])
            costs = {
                f"change to the table of {self._names[axis]}": divergence(*pair)
                for axis, pair in enumerate(zip(grid.tables, prior.tables, strict=True))
            } | {"change to the labels": divergence(grid.labels, prior.labels)}
            return replace(grids.evidence_from(self.target_, counts, costs), unit=held.unit)

        def solve(beta: float, start: Fit | int) -> Fit:
            return descend(data, prior, replace(settings, beta=beta), prior)

        def measure(fit: Fit) -> dict[str, float]:
            return {"bound": selection_bound(evidence(fit.grid, fit.counts))}

        grid = choose_beta(solve, self.beta_, seed, measure)[0].grid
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
