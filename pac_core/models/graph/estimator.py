"""Graphs and other pairwise data: `GraphClustering`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pac_core.base.mixins import Regressor
from pac_core.bounds.costs import label_cost, open_table_cost
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import Evidence, GibbsEvidence
from pac_core.core import holdout, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.beta_search import Solver
from pac_core.core.columns import as_pandas
from pac_core.core.holdout import Held, RowSplit
from pac_core.core.model_selection import (
    Trainer,
    base_settings,
    selection_bound,
    warn_if_unfinished,
)
from pac_core.core.observations import Observations, values_at
from pac_core.core.settings import Settings
from pac_core.models.graph import links
from pac_core.models.graph.descent import Graph, descend_graph, graph_start
from pac_core.models.graph.edges import MAX_PAIRS, ZEROS_PER_EDGE, Edges, read_edges
from pac_core.models.grid import grids
from pac_core.models.grid.clusters import GridModel
from pac_core.models.grid.descent import Fit
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.grid.starts import DEFAULT_CLUSTERS, usable_sizes
from pac_core.runtime.threads import using_threads

ASSUMPTIONS = {
    "missing": ("Only pairs of two different nodes are covered.",),
    "zero": (
        "Pairs that are not listed are taken as zeros, and all pairs of different nodes weigh "
        "equally; if the list lacks some true edges, the loss on those is not covered.",
    ),
}

# Of a graph too large to list, about this many pairs of the reserved share are drawn and scored.
SCORED_PAIRS = 200_000


class GraphClustering(Regressor, GridModel):
    """Cluster a graph's nodes so as to predict its weights, with a bound on the error.

    The model is q(w|i, j) = sum over clusters of q(w|a, b) q(a|i) q(b|j), with one table for both
    ends. Self-loops are ignored. Other parameters are those of `CoClusterRegressor`.

    Parameters
    ----------
    n_clusters : int or None
        The clusters to start from; those the data do not support are merged.
    directed : bool or None
        None takes an edge list as undirected, and a matrix as undirected if it is symmetric.
    absent : "auto", "missing" or "zero"
        What a pair that is not listed is. "auto" takes it as zero without weights, and as
        missing in a weighted edge list. In a dense matrix, NaN is missing and 0 is zero.
        Under "auto", a sparse list of counts is clustered by which pairs it has, unless the
        counts' own clusters predict them better.
    certify : "auto", "holdout" or "sample"
        A hold-out takes all the measurements of a pair, in both directions, together.
        A graph whose zeros are too many to list is always certified by hold-out.

    Attributes
    ----------
    labels_ : array
        Each node's most probable cluster, in the order of `nodes_`.
    n_clusters_ : int

    Examples
    --------
    >>> cliques = np.kron(np.eye(3), np.ones((8, 8)))
    >>> GraphClustering().fit(cliques).n_clusters_
    3
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        directed: bool | None = None,
        absent: str = "auto",
        beta: float | str = "validation",
        loss: str = "quadratic",
        predictor: str | None = None,
        scale: tuple[float, float] | None = None,
        certify: str = "auto",
        holdout_fraction: float | None = None,
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 1e-3,
        random_state: Any = 0,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to two columns of nodes with any weights in `y`, or to an adjacency matrix.

        Edges with the same value in `groups` are held out together, which needs a weighted list.
        """
        self._forget()
        inputs.check_choice("certify", self.certify, self._certify_choices)
        X = as_pandas(X)
        edges = read_edges(X, y, self.directed, self.absent, self.scale, groups)
        is_list = isinstance(X, pd.DataFrame) and X.shape[1] == 2 and len(X) != 2
        self.columns_ = X.columns.tolist() if is_list else ["source", "target"]
        if is_list:
            inputs.checked_table(self, X, fitting=True)
        self.ids_, self.n_features_in_ = [edges.nodes] * 2, 2
        self.directed_, self.absent_ = edges.directed, "zero" if edges.zeros else "missing"
        with using_threads(None):
            self.evidence_ = self._fit_edges(edges, inputs.seed_from(self.random_state))
        return self

    def fit_matrix(self, matrix: Any) -> Self:
        return self.fit(matrix if not isinstance(matrix, np.ndarray) else matrix.astype(float))

    def check(self, X: Any, y: Any, *, groups: Any = None, delta: float = 0.05) -> Check:
        """As for `CoClusterRegressor`. If unlisted pairs are zeros, X needs its share of those."""
        check = super().check(X, y, groups=groups, delta=delta)
        has_only_edges = self.absent_ == "zero" and 0 in self.target_.levels and np.all(y)
        return replace(check, bound=math.inf, breached=False) if has_only_edges else check

    def fit_predict(self, X: Any, y: Any = None) -> Integers:
        return self.fit(X, y).labels_

    @property
    def nodes_(self) -> pd.Index:
        return self.ids_[0]

    @property
    def labels_(self) -> Integers:
        return self.clusters().to_numpy()

    @property
    def n_clusters_(self) -> Any:
        return self.grid_.n_clusters[0]

    def _fit_edges(self, edges: Edges, seed: int) -> Evidence:
        if edges.zeros and edges.n_pairs > max(MAX_PAIRS, (1 + ZEROS_PER_EDGE) * len(edges.pairs)):
            return self._fit_sparse(edges, seed)
        pairs = edges.all_pairs() if edges.zeros else edges.pairs
        weights = edges.weights_of(pairs) if edges.zeros else edges.weights
        self.n_samples_ = len(pairs)
        if not holdout.holds_out(self.certify, len(pairs), edges.groups):
            data, grid = self._train(pairs, weights, seed, held_out=False)
            evidence = self._evidence(grid, data, self.cell_counts_, seed)
            return evidence.worth(holdout.independent_share(pairs, weights, pairs=True))
        split = self._split(edges, np.sort(pairs, axis=1), weights, seed)
        self._train(pairs[split.fitting], weights[split.fitting], seed, held_out=True)
        return self._score_pairs(split.held, pairs, weights)

    def _split(self, edges: Edges, unordered: Integers, weights: Floats, seed: int) -> RowSplit:
        fraction = self.holdout_fraction
        if edges.groups is not None:
            return holdout.split_groups(pd.factorize(edges.groups)[0], fraction, seed, "groups")
        if edges.zeros or edges.from_matrix:
            numbers = pd.factorize(edges.keys(unordered))[0]
            return holdout.split_groups(numbers, fraction, seed, "pairs")
        return holdout.split_rows(unordered, weights, fraction, seed, pairs=True)

    def _fit_sparse(self, edges: Edges, seed: int) -> Evidence:
        """Cluster on the edges and a sample of the zeros, then label cells for all the zeros."""
        if self.loss != "quadratic" or self.predictor not in (None, "mean"):
            raise ValueError(
                "A large graph whose unlisted pairs are zeros needs the default loss and predictor."
            )
        rng = np.random.default_rng(seed)
        share = holdout.held_share(self.holdout_fraction, len(edges.pairs))

        def are_reserved(pairs: Integers) -> np.ndarray:
            return holdout.are_reserved(edges.keys(np.sort(pairs, axis=1)), share, seed)

        sample, stands_for = edges.with_sampled_zeros(rng)
        kept = ~are_reserved(sample.pairs)
        drawn = (edges.random_pairs(SCORED_PAIRS, rng) for _ in range(min(100, round(1 / share))))
        held = np.vstack([pairs[are_reserved(pairs)] for pairs in drawn])
        self.n_samples_ = edges.n_pairs
        data, grid = self._train(sample.pairs[kept], sample.weights[kept], seed, held_out=True)

        if len(zeros := np.flatnonzero(sample.weights[kept] == 0)):
            self.cell_counts_ += (stands_for - 1) * self._counts(data.take(zeros), grid)
        self.grid_ = self._frequencies(self.grid_, self.cell_counts_)
        scored = [Held("pairs", np.arange(len(held)))]
        return self._score_pairs(scored, held, edges.weights_of(held))

    def _train(
        self, pairs: Integers, weights: Floats, seed: int, held_out: bool
    ) -> tuple[Observations, Grid]:
        """Fit the nodes of these pairs, numbered anew; the others get the row for unseen nodes."""
        self.target_ = self._make_target(weights, held_out)
        self.calibrated_ = self._calibrates(held_out)
        is_fitted = np.bincount(pairs.ravel(), minlength=len(self.nodes_)) > 0
        numbers = np.where(is_fitted, is_fitted.cumsum() - 1, -1).astype(np.int32)
        shape, outcomes = (int(is_fitted.sum()),) * 2, self.target_.outcomes(weights)
        data = Observations(numbers[pairs], outcomes, shape, len(self.target_.levels))
        asked = (
            DEFAULT_CLUSTERS
            if self.n_clusters is None
            else inputs.check_count("n_clusters", self.n_clusters)
        )
        size = usable_sizes(data.shape, (asked, asked))[0]
        settings = base_settings(self, data, self._fitting_loss(data))

        def bound(fit: Fit, sample: Observations) -> float:
            grid = self._labelled(fit.grid, self._symmetric(fit.counts), fit.beta)
            return selection_bound(self._evidence(grid, sample, fit.counts, seed))

        trainer: Trainer[Fit] = Trainer(
            lambda sample: _solver(
                Graph.of(sample, self.directed_), size, settings, self.target_.positions
            ),
            self._validation_loss,
            bound,
        )
        fit, self.path_ = trainer.train(data, self.beta, settings.beta, self.n_init, seed)
        warn_if_unfinished(fit.converged)
        self.beta_, self.n_iter_, self.objective_ = fit.beta, len(fit.history), fit.objective
        grid, self.cell_counts_ = fit.grid, self._counts(data, fit.grid)
        is_open = (self.absent, self.absent_) == ("auto", "missing") and self.calibrated_
        is_open = is_open and self.target_.loss_name == "quadratic"
        if is_open and "validation_loss" in self.path_ and links.are_counts(data, weights):
            grid = self._by_links(data, seed) or grid
        labelled = self._labelled(grid, self.cell_counts_, fit.beta)
        self.grid_ = grids.with_unseen_rows(labelled, [np.append(numbers, -1)] * 2)
        return data, grid

    def _by_links(self, data: Observations, seed: int) -> Grid | None:
        """The clusters of the unweighted graph, with `cell_counts_`, if those predict as well."""
        unweighted = GraphClustering(
            self.n_clusters, directed=self.directed_, certify="sample", random_state=seed
        )
        if unweighted.fit(data.codes).n_clusters_ == 1:
            return None
        table, rival = unweighted.grid_.tables[0][:-1], self.path_.validation_loss.min()
        spread = float(values_at(self.target_.positions, data.outcomes).var())
        counts = links.counts_if_no_worse(table, data, self._validation_loss, rival, spread, seed)
        if counts is None:
            return None
        self.cell_counts_ = self._symmetric(counts)
        return Grid((table, table), self.cell_counts_)

    def _counts(self, data: Observations, grid: Grid) -> Floats:
        return self._symmetric(cell_counts(data, grid.tables))

    def _symmetric(self, counts: Floats) -> Floats:
        return counts if self.directed_ else (counts + counts.mT) / 2

    def _validation_loss(self, fit: Fit, data: Observations) -> float:
        return super()._validation_loss(replace(fit, counts=self._symmetric(fit.counts)), data)

    def _evidence(self, grid: Grid, data: Observations, counts: Floats, seed: int) -> GibbsEvidence:
        labels = (
            grid.labels if self.directed_ else grid.labels[:, *np.triu_indices(grid.n_clusters[0])]
        )
        costs = {"table of nodes": open_table_cost(grid.tables[0]), "labels": label_cost(labels)}
        evidence = grids.SampleEvidence(self.target_, seed)(data, grid, counts, costs)
        return replace(evidence, assumptions=ASSUMPTIONS[self.absent_] + evidence.assumptions)

    def _score_pairs(self, held: Sequence[Held], pairs: Integers, weights: Floats) -> Evidence:
        notes = ASSUMPTIONS[self.absent_]
        return self._score_held_out(held, weights, lambda rows: [pairs[rows]], notes)


def _solver(graph: Graph, n_clusters: int, settings: Settings, positions: Floats) -> Solver[Fit]:
    def solve(beta: float, start: Fit | int) -> Fit:
        table = (
            start.grid.tables[0]
            if isinstance(start, Fit)
            else graph_start(graph, n_clusters, start, positions)
        )
        return descend_graph(graph, table, replace(settings, beta=beta))

    return solve
