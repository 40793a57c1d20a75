"""Graphs and other pairwise data: `GraphClustering`."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pac_core.base.description import Description
from pac_core.base.mixins import NumberMixin
from pac_core.base.supervised import Scoring, Supervised
from pac_core.bounds.costs import label_cost, open_table_cost
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.beta_search import Solver
from pac_core.core.columns import as_pandas
from pac_core.core.model_selection import (
    base_settings,
)
from pac_core.core.observations import Observations, values_at
from pac_core.core.sample import Sample
from pac_core.core.settings import Settings
from pac_core.models.graph import links
from pac_core.models.graph.descent import Graph, descend_graph, graph_start
from pac_core.models.graph.edges import read_edges
from pac_core.models.graph.sample import PairSample, pair_sample
from pac_core.models.grid import grids
from pac_core.models.grid.clusters import GridMixin
from pac_core.models.grid.descent import Fit
from pac_core.models.grid.model import Grid, cell_counts

ASSUMPTIONS = {
    "missing": ("Only pairs of two different nodes are covered.",),
    "zero": (
        "Pairs that are not listed are taken as zeros, and all pairs of different nodes weigh "
        "equally; if the list lacks some true edges, the loss on those is not covered.",
    ),
}


class GraphClustering(NumberMixin, GridMixin, Supervised):
    """Cluster a graph's nodes so as to predict its weights, with a bound on the error.

    The model is q(w|i, j) = sum over clusters of q(w|a, b) q(a|i) q(b|j), with one table for both
    ends. Self-loops are ignored.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The clusters to start from; those the data do not support are merged. None gives up to 64.
    directed : bool or None, default=None
        None takes an edge list as undirected, and a matrix as undirected if it is symmetric.
    absent : "auto", "missing" or "zero", default="auto"
        What a pair that is not listed is. "auto" takes it as zero without weights, and as missing
        in a weighted edge list. In a dense matrix, NaN is missing and 0 is zero. Under "auto", a
        sparse list of counts is clustered by which pairs it has, unless the counts' own clusters
        predict them better.
    beta : "validation", "bound" or float, default="validation"
        The weight of the loss, in its own units. "validation" chooses it on part of the training
        data, for accuracy. "bound" chooses it for the best guarantee.
    loss : "quadratic", "absolute" or "auto", default="quadratic"
        "auto" is absolute, except for weights that have two values or are mostly 0. A graph whose
        zeros are too many to list needs "quadratic", and the mean as its predictor.
    predictor : "mean", "median", "gibbs" or None, default=None
        What `predict` returns of the target's distribution. "gibbs" is a fresh random draw at each
        call. None is the median for the absolute loss under a hold-out or `certify="none"`, and
        otherwise the mean.
    scale : (float, float) or None, default=None
        The lowest and highest possible weight. None reads them from the training data.
    certify : "auto", "holdout", "sample" or "none", default="auto"
        "holdout" scores the model on pairs that it never saw, and takes all the measurements of a
        pair, in both directions, together. "sample" trains on everything, and uses the thesis's
        bound. "none" trains on everything and gives no certificate. "auto" is "holdout" from 20
        pairs on or with `groups`, and otherwise "sample". A graph whose zeros are too many to list
        is certified by hold-out under all but "none".
    holdout_fraction : float or None, default=None
        The share of the pairs set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    n_init : int, default=1
        The number of starts, of which the best is kept.
    max_iter : int, default=300
        The most sweeps in one descent.
    tol : float, default=1e-3
        A descent stops when a sweep lowers the objective by less than this share of it.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    labels_ : ndarray of int
        Each node's most probable cluster, in the order of `nodes_`.
    nodes_ : Index
        The nodes' ids.
    n_clusters_ : int
        The clusters in use.
    directed_ : bool
        Whether the graph was taken as directed.
    absent_ : "missing" or "zero"
        What a pair that is not listed was taken to be.
    beta_ : float
        The beta given or chosen.
    path_ : DataFrame
        Each beta tried. After a search, also the Gibbs bound and any validation loss there.
    objective_ : float
        The minimised objective's final value.
    n_iter_ : int
        The sweeps in the last descent.
    ids_ : list of Index
        The nodes, once for each end of an edge.
    columns_ : list
        The names of an edge list's columns, or else "source" and "target".
    n_samples_ : int
        The number of pairs observed, with held-out ones and any unlisted zeros.
    n_features_in_ : int
        Always 2: the ends of an edge.
    feature_names_in_ : ndarray of str
        The names of an edge list's columns, set only if they are strings.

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
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.directed = directed
        self.absent = absent
        self.beta = beta
        self.loss = loss
        self.predictor = predictor
        self.scale = scale
        self.certify = certify
        self.holdout_fraction = holdout_fraction
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Fit to an edge list or an adjacency matrix, and certify the result.

        Parameters
        ----------
        X : table of shape (n_edges, 2), or matrix of shape (n_nodes, n_nodes)
            Two columns of nodes, or without `y` a dense or sparse adjacency matrix.
        y : array-like of shape (n_edges,), default=None
            The weights of an edge list. None gives each edge the weight 1.
        groups : array-like of shape (n_edges,), default=None
            Edges with the same value are held out together, and the certificate is then about a new
            group. That needs a weighted list whose unlisted pairs are missing.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If no edge joins two different nodes, or if `absent` is "auto" and the unlisted pairs
            could be zeros or missing: when `y` is all 1, or a weighted sparse matrix stores no
            zero.
        """
        return super().fit(X, y, groups=groups)

    def fit_matrix(self, matrix: Any) -> Self:
        """Fit to an adjacency matrix.

        Unlike `fit`, it never takes a 2 x 2 NumPy array of integers for two edges.

        Parameters
        ----------
        matrix : array-like, DataFrame or sparse matrix of shape (n_nodes, n_nodes)
            The weights. A DataFrame's index and columns name the nodes.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self.fit(matrix if not isinstance(matrix, np.ndarray) else matrix.astype(float))

    def check(self, X: Any, y: Any, *, groups: Any = None, delta: float = 0.05) -> Check:
        """The loss on new pairs beside the certificate, and whether they breach it.

        Parameters
        ----------
        X : table of shape (n_rows, 2)
            Pairs of nodes. If unlisted pairs are zeros, X needs its share of those: no bound covers
            edges alone.
        y : array-like of shape (n_rows,)
            The true weights.
        groups : array-like of shape (n_rows,), default=None
            Give them if the fit had groups, so that each is weighed as the certificate weighs it.
        delta : float, default=0.05
            The delta of the certificate to compare with.

        Returns
        -------
        Check
            The mean loss, the bound, the share of unknown ids, and whether the bound is breached.
        """
        check = super().check(X, y, groups=groups, delta=delta)
        has_only_edges = self.absent_ == "zero" and 0 in self.target_.levels and np.all(y)
        return replace(check, bound=math.inf, breached=False) if has_only_edges else check

    def fit_predict(self, X: Any, y: Any = None) -> Integers:
        """Fit to a graph, and give each node's most probable cluster.

        Parameters
        ----------
        X : table of shape (n_edges, 2), or matrix of shape (n_nodes, n_nodes)
            Two columns of nodes, or without `y` a dense or sparse adjacency matrix.
        y : array-like of shape (n_edges,), default=None
            The weights of an edge list. None gives each edge the weight 1.

        Returns
        -------
        ndarray of shape (n_nodes,)
            `labels_`, in the order of `nodes_`.
        """
        return self.fit(X, y).labels_

    @property
    def nodes_(self) -> pd.Index:
        """The nodes' ids."""
        return self.ids_[0]

    @property
    def labels_(self) -> Integers:
        """Each node's most probable cluster, in the order of `nodes_`."""
        return self.clusters().to_numpy()

    @property
    def n_clusters_(self) -> Any:
        """The number of clusters in use."""
        return self.grid_.n_clusters[0]

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted graph model in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It also says whether the graph is directed, and what its unlisted pairs are.
        """
        description = super().describe(delta)
        return replace(
            description.with_facts(directed=self.directed_, unlisted_pairs=self.absent_),
            is_graph=True,
            is_symmetric=not self.directed_,
            unlisted_are_zero=self.absent_ == "zero",
        )

    def _sample(self, X: Any, y: Any, groups: Any, seed: int) -> PairSample:
        X = as_pandas(X)
        edges = read_edges(X, y, self.directed, self.absent, self.scale, groups)
        is_list = isinstance(X, pd.DataFrame) and X.shape[1] == 2 and len(X) != 2
        self.columns_ = X.columns.tolist() if is_list else ["source", "target"]
        if is_list:
            inputs.checked_table(self, X, fitting=True)
        self.n_features_in_, self.n_samples_ = 2, edges.n_pairs if edges.zeros else len(edges.pairs)
        self.directed_, self.absent_ = edges.directed, "zero" if edges.zeros else "missing"
        sample = pair_sample(edges, self.certify, self.holdout_fraction, seed)
        if sample.zero_weight and (
            self.loss != "quadratic" or self.predictor not in (None, "mean")
        ):
            raise ValueError(
                "A large graph whose unlisted pairs are zeros needs the default loss and predictor."
            )
        return sample

    def _fit(self, sample: Sample, data: Observations) -> Scoring:
        assert isinstance(sample, PairSample)
        self.calibrated_ = self._calibrates(sample.is_direct)
        seed, weights, size = sample.seed, sample.fitting_y, self._sizes(data.shape)[0]
        settings = base_settings(self, data, self._fitting_loss(data))
        solver = partial(self._solver, n_clusters=size, settings=settings)
        fit = self._train(data, solver, partial(self._evidence, seed=seed), settings, seed)
        grid, self.cell_counts_ = fit.grid, self._counts(data, fit.grid.tables)
        is_open = (self.absent, self.absent_) == ("auto", "missing") and self.calibrated_
        is_open = is_open and self.target_.loss_name == "quadratic"
        if is_open and "validation_loss" in self.path_ and links.are_counts(data, weights):
            grid = self._by_links(data, seed) or grid
        labelled = self._labelled(grid, self.cell_counts_, fit.beta)
        self.grid_ = grids.with_unseen_rows(labelled, sample.places([len(self.nodes_)] * 2))
        if sample.zero_weight:  # The clusters saw only some zeros, but the cells count them all.
            if len(zeros := np.flatnonzero(weights == 0)):
                counts = self._counts(data.take(zeros), grid.tables)
                self.cell_counts_ += (sample.zero_weight - 1) * counts
            self.grid_ = self._frequencies(self.grid_, self.cell_counts_)
        return Scoring(
            lambda rows: [sample.codes[rows]],
            lambda: self._evidence(data, grid, self.cell_counts_, seed),
            ASSUMPTIONS[self.absent_],
        )

    def _by_links(self, data: Observations, seed: int) -> Grid | None:
        """The clusters of the unweighted graph, with `cell_counts_`, if those predict as well."""
        unweighted = GraphClustering(
            self.n_clusters, directed=self.directed_, certify="sample", random_state=seed
        )
        if unweighted.fit(data.codes).n_clusters_ == 1:
            return None
        table, rival = unweighted.grid_.tables[0][:-1], self.path_.validation_loss.min()
        spread = float(values_at(self.target_.positions, data.outcomes).var())
        counts = links.counts_if_no_worse(
            table, data, self._counts, self._validation_loss, rival + links.TOLERANCE * spread, seed
        )
        if counts is None:
            return None
        self.cell_counts_ = counts
        return Grid((table, table), counts)

    def _counts(self, data: Observations, tables: tuple[Floats, ...]) -> Floats:
        return self._symmetric(cell_counts(data, tables))

    def _symmetric(self, counts: Floats) -> Floats:
        return counts if self.directed_ else (counts + counts.mT) / 2

    def _evidence(self, data: Observations, grid: Grid, counts: Floats, seed: int) -> GibbsEvidence:
        labels = (
            grid.labels if self.directed_ else grid.labels[:, *np.triu_indices(grid.n_clusters[0])]
        )
        costs = {"table of nodes": open_table_cost(grid.tables[0]), "labels": label_cost(labels)}
        return grids.SampleEvidence(self.target_, seed)(data, grid, counts, costs)

    def _solver(self, data: Observations, n_clusters: int, settings: Settings) -> Solver[Fit]:
        graph = Graph.of(data, self.directed_)

        def solve(beta: float, start: Fit | int) -> Fit:
            if isinstance(start, Fit):
                table = start.grid.tables[0]
            else:
                table = graph_start(graph, n_clusters, start, self.target_.positions)
            fit = descend_graph(graph, table, replace(settings, beta=beta))
            return replace(fit, counts=self._symmetric(fit.counts))

        return solve
