"""Each kind of certificate beside the exact risk, on many samples from a known distribution.

Risks are computed here from the models' predictions, not by the code that makes the certificates.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pac_core.arrays import Floats
from pac_core.bounds.printed import grid_bound, grid_divergence
from pac_core.estimators.cocluster import CoClusterClassifier, CoClusterRegressor
from pac_core.estimators.density import CoClusterDensity
from pac_core.estimators.ensemble import CoClusterEnsemble
from pac_core.estimators.graph import GraphClustering
from pac_core.estimators.ranking import BoundFeatureSelector
from pac_core.estimators.tree_classifier import ClusterTreeClassifier
from pac_core.estimators.tree_density import ClusterTreeDensity
from pac_core.estimators.vocabulary import UnknownIdWarning
from pac_core.experiments.guarantee_fits import declared_tables
from pac_core.experiments.worlds import STARS, WORLDS, World
from pac_core.information import information
from pac_core.losses import NAMED_LOSSES

BROKEN = "broken on purpose: tables and labels unpaid"

# Ratings moved off any round scale.
REAL_VALUES = np.array([1.07, 1.83, 3.141, 3.9, 4.96])

# From a world, a random generator and delta to a bound and the risk that it is about.
Check = Callable[[World, np.random.Generator, float], tuple[float, float]]


def trial(
    data: None, split: int, world: str, samples: int, delta: float
) -> Iterator[dict[str, Any]]:
    distribution = WORLDS[world]()
    for name, check in CHECKS.items():
        if name.startswith(PAIRS_ONLY) and distribution.ids.shape[1] != 2:
            continue
        for sample in range(samples):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UnknownIdWarning)
                bound, risk = check(distribution, np.random.default_rng([split, sample]), delta)
            yield {"world": world, "certificate": name, "bound": bound, "risk": risk}


def _risk(model: Any, world: World, values: Floats = STARS) -> float:
    measure = NAMED_LOSSES[model.target_.loss_name]
    if model.target_.predictor != "gibbs":
        return float((world.chances * measure(values - model.predict(world.ids)[:, None])).sum())
    drawn = model.grid_.distribution(model._look_up(world.ids))
    return float((world.chances * (drawn @ measure(model.target_.levels[:, None] - values))).sum())


def _predictor(make: Callable[[], Any], values: Floats = STARS) -> Check:
    def check(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
        X, y = world.sample(rng)
        model = make().fit(X, values[y - 1])
        return model.certificate(delta).bound, _risk(model, world, values)

    return check


def _regressor(values: Floats = STARS, **parameters: Any) -> Check:
    return _predictor(partial(CoClusterRegressor, scale=(1, 5), **parameters), values)


def _overfitted(world: World, rng: np.random.Generator) -> CoClusterRegressor:
    return CoClusterRegressor(10, beta=8, scale=(1, 5), predictor="gibbs").fit(*world.sample(rng))


def _broken(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
    model = _overfitted(world, rng)
    return replace(model.evidence_, costs={}).certificate(delta).bound, _risk(model, world)


def _printed(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
    model, shape = _overfitted(world, rng), world.ids.nunique().tolist()
    total = sum(map(information, declared_tables(model, shape)))
    divergence = grid_divergence(total, shape, model.n_clusters_, len(model.target_.levels))
    divergence += model.certificate().terms["choice of scale"]
    bound = grid_bound(model.certificate().empirical / 4, divergence, world.sample_size, delta)
    return 4 * bound, _risk(model, world)


def _ranking(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
    """No rule on a feature can beat its Bayes error, so this catches only the grosser failures."""
    bounds = BoundFeatureSelector(delta=delta).fit(*world.sample(rng)).bounds_
    tables = (
        pd.DataFrame(world.chances).groupby(column.to_numpy()).sum()
        for _, column in world.ids.items()
    )
    pairs = zip(bounds, (1 - table.max(axis=1).sum() for table in tables), strict=True)
    return min(pairs, key=lambda pair: pair[0] - pair[1])


def _density(make: Callable[[], Any], declared: bool = True) -> Check:
    def check(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
        X = world.sample(rng)[0]
        model = make().fit_events(X.astype(world.ids.astype("category").dtypes) if declared else X)
        return model.certificate(delta).bound, -float(
            world.chances.sum(axis=1) @ model.score_events(world.ids)
        )

    return check


def _graph(directed: bool, certify: str) -> Check:
    def check(world: World, rng: np.random.Generator, delta: float) -> tuple[float, float]:
        world = world.without_loops()
        model = GraphClustering(directed=directed, absent="missing", scale=(1, 5), certify=certify)
        model.fit(*world.sample(rng))
        return model.certificate(delta).bound, _risk(model, world)

    return check


PAIRS_ONLY = ("graph", "ensemble")

CHECKS: dict[str, Check] = {
    "regressor": _regressor(),
    "regressor, Gibbs, beta by the bound": _regressor(predictor="gibbs", beta="bound"),
    "regressor, Gibbs, overfitted": _regressor(n_clusters=10, predictor="gibbs", beta=8),
    "regressor, median": _regressor(predictor="median"),
    "regressor, real targets, quadratic": _regressor(REAL_VALUES, loss="quadratic"),
    "regressor, learned prior": _regressor(certify="learned_prior"),
    "regressor, hold-out": _regressor(certify="holdout"),
    "printed (4.6), overfitted": _printed,
    "classifier": _predictor(CoClusterClassifier),
    "classifier, Gibbs": _predictor(partial(CoClusterClassifier, predictor="gibbs")),
    "feature ranking": _ranking,
    "density": _density(CoClusterDensity),
    "density, beta by the bound": _density(partial(CoClusterDensity, beta="bound")),
    "density, open domain, hold-out": _density(CoClusterDensity, declared=False),
    "graph": _graph(directed=False, certify="sample"),
    "graph, directed, hold-out": _graph(directed=True, certify="holdout"),
    "ensemble": _predictor(partial(CoClusterEnsemble, scale=(1, 5))),
    "tree classifier": _predictor(ClusterTreeClassifier),
    "tree density": _density(ClusterTreeDensity),
    BROKEN: _broken,
}
