"""A class from many columns: `ClusterTreeClassifier`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description
from pac_core.base.mixins import ClassMixin
from pac_core.base.supervised import Scoring, Supervised, Use
from pac_core.bounds.costs import type_cost
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.bounds.tree import columns_cost, open_leaf_cost, partition_cost, splits_cost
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
from pac_core.core.vocabulary import Vocabulary
from pac_core.models.grid.grids import cell_probabilities, evidence_from
from pac_core.models.tree import leaves
from pac_core.models.tree.binning import reading
from pac_core.models.tree.bins import Binning, Intervals
from pac_core.models.tree.contest import winning_boxes
from pac_core.models.tree.fitting import TreeFit, TreeSolver
from pac_core.models.tree.model import Node, Shape
from pac_core.models.tree.nodes import TreeMixin, checked_clusters
from pac_core.models.tree.regions import Region, box_regions, census, regions
from pac_core.models.tree.rules import Condition, among, between, rule_table

MAX_COLUMNS = 2000
MAX_CLASSES = 100

USUAL_BETA = 1.5


class ClusterTreeClassifier(TreeMixin, ClassMixin, Supervised):
    """Predict a class by clustering columns, then tuples of clusters, up a tree: model (5.6).

    Every table is hard, so the certificate covers exactly what `predict` returns, and holds for
    values unseen in training too. Under `certify="sample"` it pays for the shape, the tables, the
    bins and the classes. The clusters of numbers and times are intervals. Any other value is a
    category, a blank too.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The most clusters at any node, up to 64; those the data do not support are merged. None
        allows 16 under a table, and under boxes as many as they need.
    root : "auto", "table" or "boxes", default="auto"
        "table" gives every node a full table of its children's clusters, which suits columns whose
        effects add up or nest. With "boxes" the leaves meet at the root, which divides their cells
        as a decision tree does; that suits many classes and measurements. "auto" chooses by
        cross-validation on the training rows, but is "table" for a given `shape` or under 50 rows.
    shape : nested tuples of column names or positions, or None, default=None
        None searches for a shape. Either way, useless columns are dropped.
    beta : float, "validation" or "bound", default=1.5
        The weight of a nat of log loss against a nat of the tree's description. "validation"
        chooses it on part of the training data, and "bound" for the best guarantee; each takes ten
        or more times as long. Boxes take the size that cross-validation finds best at 1.5, and are
        finer above it.
    loss : "zero_one" or array-like of shape (n_classes, n_classes), default="zero_one"
        `loss[i, j]` is the cost of predicting class j for class i, in the order of `classes_`.
    certify : "auto", "holdout", "sample" or "none", default="auto"
        "holdout" scores the model on rows that it never saw, which gives the tightest guarantee.
        "sample" trains on everything, and pays for the tree's description. "none" trains on
        everything, for accuracy alone. "auto" is "holdout" from 20 rows on or with `groups`, and
        otherwise "sample".
    holdout_fraction : float or None, default=None
        The share of the rows set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    n_rounds : int, default=30
        How many times the search for tables cuts off a subtree and grows the tree again.
    max_iter : int, default=100
        The most sweeps in one descent.
    tol : float, default=1e-3
        A descent stops when a sweep lowers the objective by less than this share of it.
    n_jobs : int or None, default=None
        The threads that cross-validate boxes. None is one, and -1 is every core. The result is the
        same.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    shape_ : tuple
        The columns in use, as nested tuples of their names; under boxes, one flat tuple.
        `rules()`, `nodes()` and `table(node)` show the rest of the tree.
    beta_ : float
        The beta given or chosen.
    path_ : DataFrame
        Each beta tried. After a search, also the bound and any validation loss there.
    n_iter_ : int
        The sweeps in the last descent under the log loss, or 1 for boxes.
    ids_ : list of Index
        Each column's categories, or for numbers and times the codes of its intervals.
    columns_ : list
        The names of the columns of X, or their positions if they had none.
    n_samples_ : int
        The number of observations, held-out ones included.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 4)), columns=list("abcd"))
    >>> model = ClusterTreeClassifier().fit(X, X.b ^ X.d)
    >>> sorted(model.shape_), model.certificate().bound < 0.1
    (['b', 'd'], True)
    """

    binnings_: list[Binning | Intervals]
    census_: Integers | None
    predictor = "mode"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        root: str = "auto",
        shape: Any = None,
        beta: float | str = USUAL_BETA,
        loss: Any = "zero_one",
        certify: str = "auto",
        holdout_fraction: float | None = None,
        n_rounds: int = 30,
        max_iter: int = 100,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.root = root
        self.shape = shape
        self.beta = beta
        self.loss = loss
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.n_rounds = n_rounds
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted tree classifier in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It includes the classes, the tree's shape and beta.
        """
        return super().describe(delta).with_facts(beta=self.beta_)

    def rules(self, max_rules: int = 5000) -> pd.DataFrame:
        """What `predict` does, as rules in the names and values of the training table.

        Every possible row meets exactly one rule, and `predict` returns that rule's class.

        Parameters
        ----------
        max_rules : int, default=5000
            The most rules to list. If there are more, a last line, "any other row", stands for
            the rest, and has no class and no conditions.

        Returns
        -------
        DataFrame
            A line for each rule, those with the most rows first: the `rule` as text, its `class`,
            how many of the fitted `rows` it covers, how many of those it gets `correct`, and its
            `conditions`. These map a column's name to an object with `above`, `up_to` and
            `missing` for an interval, or with `values` and `negated` for a set. Durations are in
            seconds. A model saved by release 0.1 has no counts, and shows 0.
        """
        check_is_fitted(self)
        inputs.check_count("max_rules", max_rules)
        tree = self.tree_
        tables = {leaf.column: leaf.table for leaf in tree.leaves}
        ordered = {axis for axis in tree.columns if isinstance(self.binnings_[axis], Intervals)}

        def condition(axis: int, clusters: np.ndarray) -> Condition:
            binning, allowed = self.binnings_[axis], clusters[tables[axis]]
            if isinstance(binning, Intervals):
                return between(binning, allowed)
            return among(self._values(axis), allowed)

        def conditions(region: Region) -> dict[Any, Condition]:
            parts = region.allowed.items()
            return {self.columns_[axis]: condition(axis, clusters) for axis, clusters in parts}

        right = self.cell_counts_[tree.table, np.arange(len(tree.table))]
        totals = round(self.cell_counts_.sum()), round(right.sum())
        if tree.splits:
            found = box_regions(tree, tree.splits, right)
        elif self.census_ is None:
            found, totals = regions(tree, np.zeros((0, len(tables) + 2), int), ordered), (0, 0)
        else:
            found = regions(tree, self.census_, ordered)
        return rule_table(found, conditions, self.classes_, totals, max_rules)

    def _fit(self, sample: Sample, data: Observations) -> Scoring:
        inputs.check_count("n_rounds", self.n_rounds)
        inputs.check_choice("root", self.root, ("auto", "table", "boxes"))
        shape = self._checked_shape(len(sample.y), MAX_COLUMNS)
        if shape is not None and self.root == "boxes":
            raise ValueError("root='boxes' takes no shape. To choose its columns, pass only those.")
        most = None if self.n_clusters is None else checked_clusters(self.n_clusters)
        rows, outcomes, seed = sample.table.iloc[sample.split.fitting], data.outcomes, sample.seed
        if (k := len(self.classes_)) > MAX_CLASSES:
            raise ValueError(f"y has {k:,} classes; a tree's limit is {MAX_CLASSES}.")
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
        self.cell_counts_ = contingency(data.classes, cells, data.n_outcomes, n_cells)
        self.census_ = None if fit.tree.splits else census(fit.tree, data.codes, data.classes)
        sizes = [0] * len(kinds)
        for axis in set(range(len(kinds))) - set(ordered):
            self.ids_[axis] = Vocabulary(self.ids_[axis]).extended(sample.ids[axis])
            sizes[axis] = len(self.ids_[axis])
        self.tree_ = leaves.with_more_values(self.tree_, sizes)
        return Scoring(
            lambda held: [self._encode(sample.table.iloc[held], warn=False)],
            lambda: self._evidence(fit.tree, data, ordered, seed),
        )

    def _solver(
        self,
        data: Observations,
        ordered: dict[int, pd.Index],
        most: int | None,
        shape: tuple[Shape, ...] | None,
        seed: int,
    ) -> Solver[TreeFit]:
        pools = [
            leaves.binned(column, n, data.classes) if axis in ordered else leaves.pooled(column, n)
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
        has_boxes = shape is None and self.root != "table" and most != 1
        has_rival, is_priced = self.root == "auto", self.certify == "sample"
        winner = winning_boxes(coded, solver, has_rival, is_priced) if has_boxes else None

        def solve(beta: float, start: TreeFit | int) -> TreeFit:
            if winner:
                boxes, price = winner
                homes, objective = boxes.pruned(price * USUAL_BETA / beta)
                tree = boxes.tree(homes, coded.codes, settings.loss)
                fit = TreeFit((objective,), True, tree, tree, beta)
            else:
                # A draft from other rows numbers the values differently.
                draft = next((fit.draft for fit in fits if fit is start), None)
                fit = replace(solver, settings=replace(settings, beta=beta)).fit(coded, draft)
            fits.append(replace(fit, tree=leaves.unpooled(fit.tree, pools, data.codes)))
            return fits[-1]

        fits: list[TreeFit] = []
        return solve

    def _evidence(
        self, tree: Node, data: Observations, ordered: dict[int, pd.Index], seed: int
    ) -> GibbsEvidence:
        """Occam's razor for one deterministic tree, on the rows that its description leaves."""
        price, witnesses = self.target_.price(data.outcomes, seed)
        costs, used_up = {"choice of shape": self._root_cost(tree), **price}, [witnesses]
        # Whether any leaf has intervals, and if so, which.
        has_intervals = any(column in ordered for column in tree.columns)
        costs["choice of bins"] = math.log(2) * (1 + has_intervals * len(tree.columns))
        *below, (root, _) = self._named_nodes(tree).items()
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
        if tree.splits:
            read, are_ordered = tree.splits.children, np.isin(tree.columns, list(ordered))
            sizes = np.array(tree.sizes)
            costs[f"table of {root!r}"] = splits_cost(len(sizes), sizes[read], are_ordered[read])
        costs["labels"] = type_cost(np.eye(data.n_outcomes)[tree.table])

        left = np.delete(np.arange(len(data)), np.concatenate(used_up))
        counts = self._confusion(tree, data, left)
        return replace(evidence_from(self.target_, counts, costs), factor=1.0)

    def _root_cost(self, tree: Node) -> float:
        """Two or more leaves may be under boxes or tables, which share the prior equally."""
        n_leaves = len(tree.columns)
        cost = columns_cost(len(self.columns_), n_leaves) if tree.splits else self._shape_cost(tree)
        return cost + math.log(2) * (n_leaves > 1)

    def _confusion(
        self, tree: Node, data: Observations, rows: Integers | slice = slice(None)
    ) -> Floats:
        k, labels = data.n_outcomes, tree.table[tree.cells(data.codes[rows])]
        return contingency(data.classes[rows], labels, k, k)

    def _codes(self, X: Any, warn: bool = True) -> Integers:
        check_is_fitted(self)
        return self._encode(self._table(X, fitting=False), warn)

    def _encode(self, table: pd.DataFrame, warn: bool) -> Integers:
        """A column that the tree does not read may hold anything, and no number is unknown."""
        codes = np.zeros(table.shape, np.int32)
        for axis in self.tree_.columns:
            column, binning = table.iloc[:, axis], self.binnings_[axis]
            is_category = binning == Binning()
            codes[:, axis] = Vocabulary(self.ids_[axis]).encode(
                column if is_category else binning(column),
                warn and is_category,
                self.columns_[axis],
            )
        return codes

    def _distribution(self, codes: Integers, use: Use) -> Floats:
        cells = self.tree_.cells(codes)
        if use == "estimate":
            return cell_probabilities(self.cell_counts_).T[cells]
        return np.eye(len(self.classes_))[self.tree_.table[cells]]

    def _values(self, column: int) -> pd.Index:
        binning, ids = self.binnings_[column], self.ids_[column]
        return ids if binning == Binning() else leaves.bin_edges(binning, ids)

    def _root_columns(self) -> dict[str, np.ndarray]:
        return {"class": self.classes_[self.tree_.table]}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
