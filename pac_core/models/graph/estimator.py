"""Graphs and other pairwise data: `GraphClustering`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description
from pac_core.base.mixins import NumberMixin
from pac_core.base.supervised import Scoring, Supervised, Use
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.costs import label_cost, open_table_cost
from pac_core.bounds.drift import Check
from pac_core.bounds.evidence import GibbsEvidence, HoldoutEvidence
from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.beta_search import Solver
from pac_core.core.columns import as_pandas
from pac_core.core.model_selection import base_settings
from pac_core.core.observations import Observations, values_at
from pac_core.core.sample import Sample
from pac_core.core.settings import Settings
from pac_core.models.graph import links
from pac_core.models.graph.descent import Graph, descend_graph, graph_start
from pac_core.models.graph.edges import Edges, are_counts, is_networkx, read_edges
from pac_core.models.graph.groups import Groups
from pac_core.models.graph.predictor import LinkPredictor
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

# Weights have no clusters of their own if these explain less than this share of their variance.
LITTLE = 0.03


class GraphClustering(NumberMixin, GridMixin, Supervised):
    """Find a graph's groups, and predict its links or weights with a bound on the error.

    Unweighted and count graphs are corrected for degree, by the density (4.15) of their links. The
    groups then come from all the links, and the predictions from a mixture of several clusterings
    of those not held out. For measured weights the model is q(w|i, j) = sum over clusters of
    q(w|a, b) q(a|i) q(b|j), with one table for both ends. Self-loops are ignored.

    Parameters
    ----------
    n_clusters : int or None, default=None
        The number of groups; None has it chosen. Without degree correction it is the number to
        start from, 64 for None, and those that the data do not support are merged.
    degree_corrected : bool or None, default=None
        Whether nodes are grouped by whom they link to, however much. None does so, unless `beta` is
        set, for unweighted graphs, for those whose pairs are mostly zeros, and for a sparse list
        whose links fall into groups, if its weights are counts or have no clusters of their own.
    directed : bool or None, default=None
        None follows a networkx graph, and takes an edge list or a symmetric matrix as undirected.
    absent : "auto", "missing" or "zero", default="auto"
        What a pair that is not listed is. "auto" takes it as zero without weights, and in a sparse
        matrix or networkx graph of counts; and as missing in any other weighted list or networkx
        graph. In a dense matrix, NaN is missing and 0 is zero.
    beta : "validation", "bound" or float, default="validation"
        The weight of the loss, in its own units. "validation" chooses it on part of the training
        data, for accuracy. "bound" chooses it for the best guarantee. The degree-corrected
        predictor has none, so any other value asks for the one for measured weights.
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
        bound, which needs the predictor for measured weights. "none" trains on everything and gives
        no certificate. "auto" is "holdout" from 20 pairs on or with `groups`, and otherwise
        "sample". A graph whose zeros are too many to list is certified by hold-out under all but
        "none".
    holdout_fraction : float or None, default=None
        The share of the pairs set aside. None chooses from their number: a fifth of a small sample,
        6,500 of 80,000.
    n_init : int, default=1
        The number of starts, of which the best is kept. Degree correction takes this many times its
        own number, which is higher for a small graph.
    max_iter : int, default=300
        The most sweeps in one descent for measured weights.
    tol : float, default=1e-3
        Such a descent stops when a sweep lowers the objective by less than this share of it.
    random_state : int, RandomState, Generator or None, default=0
        Seeds the hold-out and the fit. With an int, fits repeat.
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    labels_ : ndarray of int
        Each node's most probable cluster, in the order of `nodes_`.
    nodes_ : Index
        The nodes' ids: in the order of a networkx graph or a matrix, and sorted for an edge list.
    n_clusters_ : int
        The clusters in use.
    degree_corrected_ : bool
        Whether the clusters are corrected for degree.
    directed_ : bool
        Whether the graph was taken as directed.
    absent_ : "missing" or "zero"
        What a pair that is not listed was taken to be.
    beta_ : float
        The beta given or chosen; 1 for the degree-corrected predictor.
    path_ : DataFrame
        Each beta tried. After a search, also the Gibbs bound and any validation loss there.
    objective_ : float
        The minimised objective's final value; the degree-corrected predictor's mean log loss.
    n_iter_ : int
        The sweeps in the last descent, or the degree-corrected predictor's clusterings.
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

    links_: LinkPredictor | None
    link_evidence_: HoldoutEvidence | None
    groups_: Groups | None

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        degree_corrected: bool | None = None,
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
        self.degree_corrected = degree_corrected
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
        """Fit to a graph, and certify the result.

        Parameters
        ----------
        X : networkx graph, table of shape (n_edges, 2), or matrix of shape (n_nodes, n_nodes)
            Two columns of nodes, or without `y` a dense or sparse adjacency matrix. A networkx
            graph's weights are its edges' "weight", or else 1.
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
            could be zeros or missing: when `y` is all 1, or a sparse matrix stores no zero and
            its weights are not counts.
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
        X : networkx graph, table of shape (n_edges, 2), or matrix of shape (n_nodes, n_nodes)
            Two columns of nodes, or without `y` a dense or sparse adjacency matrix. A networkx
            graph's weights are its edges' "weight", or else 1.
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
        return self.groups_.means.shape[0] if self.groups_ else self.grid_.n_clusters[0]

    @property
    def degree_corrected_(self) -> bool:
        """Whether the clusters are corrected for degree."""
        return self.groups_ is not None

    def clusters(self, axis: int | str = 0) -> pd.Series:
        """Each node's most probable cluster, under the node's name.

        Parameters
        ----------
        axis : int or str, default=0
            Either end of an edge; both give the same.

        Returns
        -------
        Series
            Clusters, numbered from 0 and indexed by node. Corrected for degree, they go from the
            largest down, and nodes without links are a last one, or with `n_clusters` in the first.
        """
        name = self._names[self._axis(axis)]
        if self.groups_ is None:
            return super().clusters(axis)
        return pd.Series(self.groups_.labels, self.nodes_.rename(name), int, "cluster")

    def memberships(self, axis: int | str = 0) -> pd.DataFrame:
        """Each node's probability of each cluster, which is 0 or 1 if corrected for degree.

        Parameters
        ----------
        axis : int or str, default=0
            Either end of an edge; both give the same.

        Returns
        -------
        DataFrame
            A row for each node, which sums to 1, and a column for each cluster.
        """
        self._axis(axis)
        if self.groups_ is None:
            return super().memberships(axis)
        table = pd.get_dummies(self.clusters(axis), dtype=np.float32)
        return table.rename_axis(columns="cluster")

    def cell_table(self) -> pd.DataFrame:
        """The prediction for each pair of clusters; if corrected for degree, its mean weight.

        That mean is the share of the pairs that are linked, if the graph is unweighted. It counts
        an unlisted pair as 0, unless the graph lists zeros too.

        Returns
        -------
        DataFrame
            A row for each cluster of sources, and a column for each cluster of targets.
        """
        check_is_fitted(self)
        return (
            self._cell_frame(self.groups_.means.toarray()) if self.groups_ else super().cell_table()
        )

    def predict(self, X: Any) -> np.ndarray:
        """The weight of each pair of nodes; for an unweighted graph, the probability of a link.

        Parameters
        ----------
        X : table of shape (n_pairs, 2)
            Pairs of nodes. An unknown node is treated as a typical unseen one, with an
            `UnknownIdWarning`.

        Returns
        -------
        ndarray of shape (n_pairs,)
            With `predictor="gibbs"`, a fresh random draw at each call.

        Raises
        ------
        ValueError
            If a column holds known nodes in another type, such as "1" for 1.
        """
        check_is_fitted(self)
        X = _as_pairs(X)  # An iterator can be read only once.
        return Supervised.predict(self, X) if self.links_ else super().predict(X)

    def link_certificate(self, delta: float = 0.05) -> Certificate:
        """The guarantee on how `predict` ranks missing links: 1 less the area under the ROC curve.

        In a sparse graph no prediction has a much lower squared error than 0 has, so this says more
        than `certificate`. It is a statement of its own, with its own delta.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.

        Returns
        -------
        Certificate
            A bound on the chance that a random pair outranks a missing link; guessing gives 0.5.

        Raises
        ------
        ValueError
            If the predictor is not the degree-corrected mean, or no link was held out.
        """
        check_is_fitted(self)
        if self.link_evidence_ is None:
            raise ValueError(
                "Only the degree-corrected mean prediction has a certificate for links, and only "
                "if some were held out."
            )
        return self.link_evidence_.certificate(delta)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted graph model in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It also says whether the graph is directed and corrected for degree, and what its
            unlisted pairs are, and has any `link_certificate`.
        """
        description = (
            super()
            .describe(delta)
            .with_facts(
                degree_corrected=self.degree_corrected_,
                directed=self.directed_,
                unlisted_pairs=self.absent_,
            )
        )
        ranking = {"link_certificate": self.link_certificate(delta)} if self.link_evidence_ else {}
        return replace(
            description,
            certificates=description.certificates | ranking,
            is_graph=True,
            is_symmetric=not self.directed_,
            unlisted_are_zero=self.absent_ == "zero",
        )

    def _sample(self, X: Any, y: Any, groups: Any, seed: int) -> PairSample:
        if not (
            self.degree_corrected is None or isinstance(self.degree_corrected, bool | np.bool_)
        ):
            raise ValueError(
                f"degree_corrected must be True, False or None, not {self.degree_corrected!r}."
            )
        X = X if is_networkx(X) else _as_pairs(as_pandas(X))
        edges = read_edges(X, y, self.directed, self.absent, self.scale, groups)
        is_list = isinstance(X, pd.DataFrame) and X.shape[1] == 2 and len(X) != 2
        self.columns_ = X.columns.tolist() if is_list else ["source", "target"]
        if is_list:
            inputs.checked_table(self, X, fitting=True)
        self.n_features_in_, self.n_samples_ = 2, edges.n_observed
        self.directed_, self.absent_ = edges.directed, "zero" if edges.zeros else "missing"
        sample = pair_sample(
            edges, self.certify, self.holdout_fraction, seed, self._may_predict_links
        )
        if sample.zero_weight and (
            self.loss != "quadratic" or self.predictor not in (None, "mean")
        ):
            raise ValueError(
                "A large graph whose unlisted pairs are zeros needs the default loss and predictor."
            )
        return sample

    @property
    def _may_predict_links(self) -> bool:
        is_default = isinstance(self.beta, str) and self.beta == "validation"
        return is_default and (self.degree_corrected is None or bool(self.degree_corrected))

    def _fit(self, sample: Sample, data: Observations) -> Scoring:
        assert isinstance(sample, PairSample)
        self.links_ = self.link_evidence_ = self.groups_ = None
        n_groups = None if self.n_clusters is None else self._n_groups(len(self.nodes_))
        options = n_groups, inputs.check_count("n_init", self.n_init)
        inputs.check_count("max_iter", self.max_iter)
        inputs.check_tolerance(self.tol)
        found, forced = None, bool(self.degree_corrected)
        if self._may_predict_links and sample.is_direct:
            found = links.fit_links(sample, self.target_, *options, forced)
        scoring = self._keep_links(sample, found[0]) if found else self._fit_grid(sample, data)

        edges = sample.edges
        is_plain = links.has_links(edges, forced)
        if forced and (edges.weights.min() < 0 or not edges.weights.any()):
            raise ValueError("Degree correction needs weights of at least 0, and not only 0.")
        if (
            found
            or forced
            or (self._may_predict_links and (is_plain or self._could_be_links(edges, data)))
        ):
            groups, are_real = links.groups_of(edges, *options, sample.seed, found and found[1])
            self.groups_ = groups if found or forced or is_plain or are_real else None
        return scoring

    def _n_groups(self, n_nodes: int) -> int:
        asked = inputs.cluster_counts(self.n_clusters, 2)[0]
        return min(inputs.check_count("n_clusters", asked), n_nodes)

    def _could_be_links(self, edges: Edges, data: Observations) -> bool:
        """Whether a weighted list may say more by which pairs it has than by their weights."""
        if self.absent != "auto" or edges.zeros or edges.weights.min() <= 0:
            return False
        if len(edges.links().pairs) >= edges.n_pairs / 2:
            return False
        if are_counts(edges.weights):
            return True
        spread = values_at(self.target_.positions, data.outcomes).var()
        is_comparable = self.calibrated_ and self.target_.loss_name == "quadratic"
        if is_comparable and "validation_loss" in self.path_:
            losses = self.path_.validation_loss
            return bool(self.grid_.n_clusters[0] == 1 or losses.min() > (1 - LITTLE) * spread)
        return False

    def _keep_links(self, sample: PairSample, predictor: LinkPredictor) -> Scoring:
        self.links_, self.calibrated_ = predictor, True
        self.grid_ = self.cell_counts_ = None  # type: ignore[assignment]
        self.beta_, self.path_ = 1.0, pd.DataFrame({"beta": [1.0]})
        self.objective_, self.n_iter_ = predictor.loss, len(predictor.density.tables)
        if self.target_.predictor == "mean":
            self.link_evidence_ = links.ranking_evidence(
                lambda pairs: self.target_.decide(predictor.distribution(pairs)), sample
            )
        return Scoring(lambda rows: [sample.codes[rows]], None, ASSUMPTIONS[self.absent_])

    def _fit_grid(self, sample: PairSample, data: Observations) -> Scoring:
        self.calibrated_ = self._calibrates(sample.is_direct)
        seed, weights, size = sample.seed, sample.fitting_y, self._sizes(data.shape)[0]
        settings = base_settings(self, data, self._fitting_loss(data))
        solver = partial(self._solver, n_clusters=size, settings=settings)
        fit = self._train(data, solver, partial(self._evidence, seed=seed), settings, seed)
        grid, self.cell_counts_ = fit.grid, self._counts(data, fit.grid.tables)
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

    def _distribution(self, codes: Integers, use: Use) -> Floats:
        return self.links_.distribution(codes) if self.links_ else super()._distribution(codes, use)

    def _table(self, X: Any, fitting: bool) -> pd.DataFrame:
        return super()._table(_as_pairs(X), fitting)

    def _check_whole(self) -> None:
        super()._check_whole()
        self.clusters()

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


def _as_pairs(X: Any) -> Any:
    """Pairs of nodes that are tuples themselves, as in a lattice, would pass for a third axis."""
    if not (isinstance(X, list | tuple | Iterator) or type(X).__module__.startswith("networkx")):
        return X
    X = list(X)
    is_nested = any(
        isinstance(node, tuple) for pair in X if isinstance(pair, tuple | list) for node in pair
    )
    return pd.DataFrame(X) if is_nested else X
