"""Graphs beside igraph's Leiden, resource allocation and a low-rank factorisation."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from benchmarks import inputs, peers
from benchmarks.measuring import race
from pac_core import GraphClustering
from pac_core.data.datasets import load
from pac_core.experiments import completion
from pac_core.experiments.graphs.trial import PEERS

PUBLIC = ["football", "polblogs", "email-eu-core", "cora"]
N_SEEDS = 5


def communities(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    real = [_agreement(name, *graph, quick) for name, graph in _real(data).items()]
    yield from real
    means = pd.DataFrame(real).drop(columns=["graph", "known groups", "groups found"]).mean()
    yield {"graph": "mean of those", "known groups": "", "groups found": ""} | _named(means)
    for name, graph in _others().items():
        yield _agreement(name, *graph, quick)


def links(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """A fifth of all pairs are hidden, and the peers are tuned on part of the rest."""
    for name in ["email-eu-core", "football"] + ["polblogs", "cora"] * (not quick):
        matrix = sparse.csr_array(load(name, data / name).matrix).toarray()
        np.fill_diagonal(matrix, np.nan)
        train, test = completion.hide(matrix, 0.2, 1, symmetric=True)
        pairs, known = np.argwhere(np.triu(~np.isnan(test))), np.nan_to_num(train)
        model = GraphClustering().fit(train)
        low_rank = completion.tuned(*PEERS["low-rank factorisation"], train, 1, symmetric=True)[0]
        scores = {
            "ours": model.predict(pairs),
            "resource allocation": (known / known.sum(axis=0).clip(1) @ known)[*pairs.T],
            "low rank": low_rank[*pairs.T],
        }
        areas = {who: roc_auc_score(test[*pairs.T], own) for who, own in scores.items()}
        yield (
            {"graph": name}
            | areas
            | {
                "certified area": 1 - model.link_certificate().bound,
                "certified squared error": model.certificate().bound,
                "a constant's": model.certificate().constant_loss,
            }
        )


def large_graphs(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    import igraph

    size = 10**5 if quick else 10**6
    GraphClustering().fit(inputs.edges(2000))
    for n_blocks, edges in [
        (10, inputs.edges(size)),
        (20, inputs.uneven_edges(size, 20)),
        (size // 500, inputs.uneven_edges(size, size // 500)),
    ]:
        graph = igraph.Graph(edges=edges.to_numpy().tolist()).simplify()
        ours, theirs, alone = race(
            [
                partial(GraphClustering().fit, edges),
                partial(peers.leiden, edges),
                partial(graph.community_leiden, "modularity"),
            ],
            20,
        )
        nodes = ours.result.nodes_
        yield {
            "nodes": f"{len(nodes):,}",
            "blocks": f"{n_blocks:,}",
            "ours (s)": ours.seconds,
            "Leiden (s)": theirs.seconds,
            "Leiden on a built graph (s)": alone.seconds,
            "AMI, ours": adjusted_mutual_info_score(nodes % n_blocks, ours.result.labels_),
            "AMI, Leiden": adjusted_mutual_info_score(
                nodes % n_blocks, theirs.result(edges)[nodes]
            ),
        }


def _agreement(name: str, graph: nx.Graph, groups: Any, quick: bool) -> dict[str, Any]:
    import igraph

    n_groups, theirs = len(set(groups)), igraph.Graph.from_networkx(graph)
    weights = "weight" if nx.is_weighted(graph) else None
    found, scores = [], []
    for seed in range(1 if quick else N_SEEDS):
        random.seed(seed)  # igraph draws from this.
        labels = {
            "ours": GraphClustering(random_state=seed).fit_predict(graph),
            "ours, told the number": GraphClustering(n_groups, random_state=seed).fit_predict(
                graph
            ),
            "Leiden": theirs.community_leiden("modularity", weights, n_iterations=-1).membership,
        }
        found.append(len(set(labels["ours"])))
        scores.append({who: adjusted_mutual_info_score(groups, own) for who, own in labels.items()})
    row = {"graph": name, "known groups": n_groups, "groups found": int(np.median(found))}
    return row | _named(pd.DataFrame(scores).mean())


def _named(values: pd.Series) -> dict[str, Any]:
    return {str(name): value for name, value in values.items()}


def _real(data: Path) -> dict[str, tuple[nx.Graph, Any]]:
    graphs = {"karate": _with_attribute(nx.karate_club_graph(), "club")}
    for name in PUBLIC:
        known = load(name, data / name)
        graphs[name] = nx.Graph(sparse.csr_array(known.matrix)), known.classes
    return graphs


def _others() -> dict[str, tuple[nx.Graph, Any]]:
    lfr = nx.LFR_benchmark_graph(
        2000, 2.5, 1.5, 0.45, 14, max_degree=60, min_community=25, max_community=150, seed=2
    )
    lfr.remove_edges_from(list(nx.selfloop_edges(lfr)))
    planted = nx.planted_partition_graph(4, 500, 0.011, 0.002, seed=2)
    return {
        "southern women (two sides)": _with_attribute(nx.davis_southern_women_graph(), "bipartite"),
        "generated: LFR, mixing 0.45": (lfr, [min(own) for _, own in lfr.nodes(data="community")]),
        "generated: faint planted blocks": _with_attribute(planted, "block"),
    }


def _with_attribute(graph: nx.Graph, name: str) -> tuple[nx.Graph, Any]:
    return graph, [value for _, value in graph.nodes(data=name)]
