"""A class from many columns: `ClusterTreeClassifier`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.mixins import Classifier
from pac_core.bounds.costs import type_cost
from pac_core.bounds.evidence import Evidence, GibbsEvidence
from pac_core.bounds.tree import open_leaf_cost, partition_cost
from pac_core.core import columns, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.beta_search import Solver
from pac_core.core.grouping import contingency
from pac_core.core.model_selection import (
    SELECTION_DELTA,
    Trainer,
    base_settings,
    warn_if_unfinished,
)
from pac_core.core.observations import Observations
from pac_core.core.sample import Sample
from pac_core.core.vocabulary import UNKNOWN, extend_ids, flag_unknown
from pac_core.models.grid.grids import cell_chances, evidence_from
from pac_core.models.tree import leaves
from pac_core.models.tree.binning import reading
from pac_core.models.tree.bins import Binning, Intervals
from pac_core.models.tree.fitting import TreeFit, TreeSolver
from pac_core.models.tree.guide import guiding_chances
from pac_core.models.tree.model import Node, Shape
from pac_core.models.tree.nodes import TreeModel

MAX_COLUMNS = 2000
MAX_CLASSES = 100

USUAL_BETA = 2.0


class ClusterTreeClassifier(TreeModel, Classifier):
    """Predict a class by clustering columns, then tuples of clusters, up a tree: model (5.6).

    Every table is hard, so the certificate covers exactly what `predict` returns. It pays for the
    shape, the tables, the bins and the classes, and holds for values unseen in training too.
    The clusters of numbers and times are intervals. Any other value is a category, a blank too.

    Parameters
    ----------
    n_clusters : int
        The most clusters at any node; those the data do not support are merged.
    shape : nested tuples of column names or positions, or None
        None searches for a shape. Either way, useless columns are dropped.
    beta : float, "validation" or "bound"
        The weight of a nat of log loss against a nat of the tree's description. "validation"
        chooses it on part of the training data, and "bound" for the best guarantee; each takes
        ten or more times as long.
    loss : "zero_one" or matrix
        `loss[i, j]` is the cost of predicting class j for class i, in the order of `classes_`.
    certify, holdout_fraction
        As in `CoClusterRegressor`, but with no "learned_prior".
    guide : bool
        Whether to fit the tree to the probabilities of a logistic regression or a constant, not to
        the labels, where one of them beats a tree in cross-validation. It is then thrown away.
    n_rounds : int
        How many times the search cuts off a subtree and grows the tree again.
    max_iter, tol, random_state
        As in scikit-learn.

    Attributes
    ----------
    shape_ : nested tuples of column names
        `nodes()` and `table(node)` show the rest of the tree.
    beta_ : float
    path_ : DataFrame
        Each beta tried, with the bound and any validation loss there.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 4)), columns=list("abcd"))
    >>> model = ClusterTreeClassifier().fit(X, X.b ^ X.d)
    >>> sorted(model.shape_), model.certificate().bound < 0.1
    (['b', 'd'], True)
    """

    binnings_: list[Binning | Intervals]
    predictor = "mode"
    _blank_is_a_value = True

    def __init__(
        self,
        n_clusters: int = 16,
        *,
        shape: Any = None,
        beta: float | str = USUAL_BETA,
        loss: Any = "zero_one",
        certify: str = "auto",
        holdout_fraction: float | None = None,
        guide: bool = True,
        n_rounds: int = 30,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def _fit(self, sample: Sample) -> Evidence:
        inputs.check_count("n_rounds", self.n_rounds)
        most, shape = self._checked_options(len(sample.y), MAX_COLUMNS)
        rows, y, seed = sample.table.iloc[sample.split.fitting], sample.fitting_y, sample.seed
        self.target_ = self._make_target(y, self._scores(sample))
        if (k := len(self.classes_)) > MAX_CLASSES:
            raise ValueError(f"y has {k:,} classes; a tree's limit is {MAX_CLASSES}.")
        outcomes = self.target_.outcomes(y)
        parts = [column for _, column in rows.items()]
        kinds = [reading(column, outcomes.astype(int)) for column in parts]
        codes, ids = zip(*map(leaves.encoded, parts, kinds), strict=True)
        ordered = {axis: ids[axis] for axis, kind in enumerate(kinds) if kind in columns.ORDERED}
        data = Observations(np.stack(codes, axis=1), outcomes, tuple(map(len, ids)), k)

        def loss(fit: TreeFit, sample: Observations) -> float:
            confusion = self._confusion(fit.tree, sample) / len(sample)
            return float((confusion * self.target_.loss).sum())

        def bound(fit: TreeFit, sample: Observations) -> float:
            evidence = self._evidence(fit.tree, sample, ordered, seed)
            return evidence.certificate(SELECTION_DELTA).bound

        trainer = Trainer(
            lambda sample: self._solver(sample, ordered, most, shape, seed), loss, bound
        )
        fit, self.path_ = trainer.train(data, self.beta, 2 * USUAL_BETA, 1, seed)
        warn_if_unfinished(fit.converged)
        self.beta_, self.n_iter_ = fit.beta, len(fit.history)
        self.tree_, self.binnings_, self.ids_ = leaves.with_intervals(fit.tree, kinds, ids)
        cells, n_cells = fit.tree.cells(data.codes), len(fit.tree.table)
        self.cell_counts_ = contingency(data.outcomes, cells, data.n_outcomes, n_cells)
        if not sample.split.held:
            return self._evidence(fit.tree, data, ordered, seed)
        sizes = [0] * len(kinds)
        for axis in set(range(len(kinds))) - set(ordered):
            self.ids_[axis] = extend_ids(self.ids_[axis], sample.ids[axis])
            sizes[axis] = len(self.ids_[axis])
        self.tree_ = leaves.with_more_values(self.tree_, sizes)
        return self._score_held_out(
            sample.split.held, sample.y, lambda held: [self._look_up(sample.table.iloc[held])]
        )

    def _solver(
        self,
        data: Observations,
        ordered: dict[int, pd.Index],
        most: int,
        shape: tuple[Shape, ...] | None,
        seed: int,
    ) -> Solver[TreeFit]:
        pools = [
            leaves.binned(column, n, data.outcomes) if axis in ordered else leaves.pooled(column, n)
            for axis, (column, n) in enumerate(zip(data.codes.T, data.shape, strict=True))
        ]
        codes = np.stack(
            [pool.codes[column] for pool, column in zip(pools, data.codes.T, strict=True)]
        )
        names = [pool.names for pool in pools]
        coded = Observations(codes.T, data.outcomes, tuple(map(len, names)), data.n_outcomes)
        settings = replace(base_settings(self, data, self.target_.loss), beta=USUAL_BETA)
        cut_prices = {axis: leaves.cut_price(values) for axis, values in ordered.items()}
        solver = TreeSolver(names, settings, most, shape, self.n_rounds, seed, cut_prices)
        chances = guiding_chances(coded, solver) if self.guide else None

        def solve(beta: float, start: TreeFit | int) -> TreeFit:
            # A draft from other rows numbers the values differently.
            draft = next((fit.draft for fit in fits if fit is start), None)
            fit = replace(solver, settings=replace(settings, beta=beta)).fit(coded, chances, draft)
            fits.append(replace(fit, tree=leaves.unpooled(fit.tree, pools, data.codes)))
            return fits[-1]

        fits: list[TreeFit] = []
        return solve

    def _evidence(
        self, tree: Node, data: Observations, ordered: dict[int, pd.Index], seed: int
    ) -> GibbsEvidence:
        """Occam's razor for one deterministic tree, on the rows that its description leaves."""
        price, witnesses = self.target_.price(data.outcomes, seed)
        costs, used_up = {"choice of shape": self._shape_cost(tree), **price}, [witnesses]
        # Whether any leaf has intervals, and if so, which.
        has_intervals = any(column in ordered for column in tree.columns)
        costs["choice of bins"] = math.log(2) * (1 + has_intervals * len(tree.columns))
        *below, _ = self._named_nodes(tree).items()
        for name, node in below:
            if node.column is None:
                cost = partition_cost(node.table, fewest=2)
            else:
                column = data.codes[:, node.column]
                cost, witnesses = (
                    leaves.interval_price(node, ordered[node.column], column)
                    if node.column in ordered
                    else open_leaf_cost(node.table, node.table[-1], column, seed)
                )
                used_up.append(witnesses)
            costs[f"table of {name!r}"] = cost
        costs["labels"] = type_cost(np.eye(data.n_outcomes)[tree.table])

        left = np.delete(np.arange(len(data)), np.concatenate(used_up))
        counts = self._confusion(tree, data, left)
        return replace(evidence_from(self.target_, counts, costs), factor=1.0)

    def _confusion(
        self, tree: Node, data: Observations, rows: Integers | slice = slice(None)
    ) -> Floats:
        k, labels = data.n_outcomes, tree.table[tree.cells(data.codes[rows])]
        return contingency(data.outcomes[rows], labels, k, k)

    def _look_up(self, table: pd.DataFrame) -> Integers:
        parts = {}
        for axis, (_, column) in enumerate(table.items()):
            if self.binnings_[axis] != Binning():
                is_read = axis in self.tree_.columns  # Otherwise it may hold anything.
                column = pd.Series(
                    self.binnings_[axis](column) if is_read else np.zeros(len(table))
                )
            parts[axis] = column.reset_index(drop=True)
        return super()._look_up(pd.DataFrame(parts))

    def _codes(self, X: Any, flag: bool = True) -> Integers:
        """Only a category that the tree reads is flagged; a new number is nothing unusual."""
        check_is_fitted(self)
        table = inputs.checked_table(self, X, fitting=False)
        codes = self._look_up(table)
        for axis in self.tree_.columns:
            if flag and self.binnings_[axis] == Binning():
                name = self.columns_[axis]
                flag_unknown(self.ids_[axis], table.iloc[:, axis], codes[:, axis], name)
        return codes

    def _has_unknown(self, codes: Integers) -> np.ndarray:
        read = [axis for axis in self.tree_.columns if self.binnings_[axis] == Binning()]
        return (codes[:, read] == UNKNOWN).any(axis=1)

    def _distribution(self, codes: Integers) -> Floats:
        return np.eye(len(self.classes_))[self.tree_.table[self.tree_.cells(codes)]]

    def _chances(self, codes: Integers) -> Floats:
        return cell_chances(self.cell_counts_).T[self.tree_.cells(codes)]

    def _values(self, column: int) -> pd.Index:
        binning, ids = self.binnings_[column], self.ids_[column]
        return ids if binning == Binning() else leaves.bin_edges(binning, ids)

    def _root_columns(self) -> dict[str, np.ndarray]:
        return {"class": self.classes_[self.tree_.table]}
