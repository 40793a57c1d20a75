"""Which certificates are tried in each generated world, and which broken twins it must catch."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pac_core.core.vocabulary import UnknownIdWarning
from pac_core.experiments.validity import checks, exact, links, lists, twins, worlds
from pac_core.experiments.validity.checks import Check, density, on, predictor
from pac_core.experiments.validity.worlds import EXTREMES, STARS, World, blocks, noise
from pac_core.models.density.estimator import CoClusterDensity
from pac_core.models.ensemble.estimator import CoClusterEnsemble
from pac_core.models.graph.estimator import GraphClustering
from pac_core.models.grid.estimator import CoClusterClassifier, CoClusterRegressor
from pac_core.models.tree.classifier import ClusterTreeClassifier
from pac_core.models.tree.density import ClusterTreeDensity

# Ratings moved off any round scale.
REAL_VALUES = np.array([1.07, 1.83, 3.141, 3.9, 4.96])


@dataclass(frozen=True)
class Plan:
    """A world and its checks. Where a twin fails only now and then, it draws `more` samples."""

    world: Callable[[], World]
    checks: dict[str, Check]
    more: int = 1


def trial(
    data: None, split: int, world: str, samples: int, delta: float
) -> Iterator[dict[str, Any]]:
    plan = PLANS[world]
    distribution = plan.world()
    for name, check in plan.checks.items():
        for sample in range(samples * plan.more):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UnknownIdWarning)
                outcomes = check(distribution, np.random.default_rng([split, sample]), delta)
            for breakage, outcome in outcomes.items():
                yield {"world": world, "certificate": name, "breakage": breakage, **asdict(outcome)}
            if outcomes[twins.REAL].exact:
                break


_on_pairs = partial(on, lambda world: world.recoded(lambda ids: ids.iloc[:, :2]))

# Trees and rankings put numbers in bins, and so would not learn them by heart.
_on_text = partial(on, lambda world: world.recoded(lambda ids: ids.astype(str)))

_stars = partial(CoClusterRegressor, loss="absolute", scale=(1, 5))
_sample_stars = partial(_stars, certify="sample")
_sample_classes = partial(CoClusterClassifier, certify="sample")
_weighted = partial(GraphClustering, absent="missing", scale=(1, 5))
_ensemble = CoClusterEnsemble(n_components=8, n_iter=30, scale=(1, 5))
_tree = partial(ClusterTreeClassifier, n_rounds=2)
_density = partial(CoClusterDensity, n_init=2)
_overfitted = _sample_stars(10, beta=8, predictor="gibbs")


def _graph(estimator: GraphClustering, *broken: twins.Twin) -> Check:
    return on(World.without_loops, predictor(estimator, *broken))


ANY_COLUMNS = {
    "regressor": predictor(_stars()),
    "regressor, sample": predictor(_sample_stars()),
    "regressor, sample, Gibbs, by the bound": predictor(
        _sample_stars(predictor="gibbs", beta="bound")
    ),
    "regressor, sample, Gibbs, overfitted": predictor(_overfitted),
    "regressor, sample, median": predictor(_sample_stars(predictor="median")),
    "regressor, sample, real targets, quadratic": on(
        partial(replace, values=REAL_VALUES), predictor(_sample_stars(loss="quadratic"))
    ),
    "regressor, learned prior": predictor(_stars(certify="learned_prior")),
    "printed (4.6), overfitted": checks.printed(_overfitted),
    "classifier": predictor(CoClusterClassifier()),
    "classifier, sample": predictor(_sample_classes()),
    "classifier, sample, Gibbs": predictor(_sample_classes(predictor="gibbs")),
    "feature ranking": checks.ranking(),
    "density, open domain": density(_density(), domain="open"),
    "density, sample": density(_density(certify="sample")),
    "density, sample, by the bound": density(_density(certify="sample", beta="bound")),
    "tree": predictor(_tree()),
    "tree, sample": predictor(_tree(certify="sample")),
    "tree, sample, boxes": predictor(_tree(certify="sample", root="boxes")),
    "tree density": density(ClusterTreeDensity()),
    "tree density, sample": density(ClusterTreeDensity(certify="sample")),
}
TWO_COLUMNS = ANY_COLUMNS | {
    "graph, directed": _graph(_weighted(directed=True)),
    "graph, sample": _graph(_weighted(certify="sample")),
    "ensemble": predictor(_ensemble),
}

# Nearly every id is new, so a fit can learn the flips by heart at the least possible cost, and the
# bounds are then nearly exact.
BY_HEART = {
    "regressor, sample": predictor(
        _sample_stars((2, 1), beta=8), twins.HALVED_COSTS, twins.UNPAID_TABLES
    ),
    "classifier, sample, Gibbs": predictor(
        _sample_classes((2, 1), beta=8, predictor="gibbs"), twins.HALVED_COSTS, twins.UNPAID_TABLES
    ),
    "graph, sample": _graph(
        _weighted(2, beta=2, predictor="gibbs", certify="sample"),
        twins.HALVED_COSTS,
        twins.UNPAID_TABLES,
    ),
    "regressor, learned prior": predictor(
        _stars((2, 1), beta=8, certify="learned_prior", holdout_fraction=0.8), twins.UNPAID_CHANGE
    ),
    # The ranking drops a feature that tells nothing, so this one tells something.
    "feature ranking": on(worlds.with_regulars, _on_text(checks.ranking(twins.UNPAID_RULE))),
}

COPIES = {
    "regressor": predictor(_stars()),
    "regressor, overfitted": predictor(_stars(10, beta=8), twins.SINGLE_ROWS),
    "ensemble": _on_pairs(predictor(_ensemble)),
    "classifier": predictor(CoClusterClassifier()),
    "tree": _on_text(predictor(_tree())),
    "tree, overfitted": _on_text(predictor(_tree(beta=50, root="table"))),
}

MIRRORS = {
    "graph": _graph(_weighted()),
    "graph, overfitted": _graph(_weighted(10, beta=4), twins.SINGLE_ROWS),
}

_sparse_ratings = partial(noise, (150, 150), 1000, STARS)
_sparse_events = partial(noise, (120, 120), 2500, [0])
_greedy_density = CoClusterDensity(24, beta=np.inf, n_init=1, smoothing="bound", certify="sample")
_quick = partial(CoClusterRegressor, 1, beta=1)

PLANS = {
    "planted-blocks": Plan(partial(blocks, (24, 24), 2000, 1.5), TWO_COLUMNS),
    "pure-noise": Plan(partial(blocks, (30, 30), 500, 0), TWO_COLUMNS),
    "heavy-tailed-ids": Plan(partial(blocks, (80, 80), 1500, 1.5, tail=1.2), TWO_COLUMNS),
    "tiny-sample": Plan(partial(blocks, (5, 5), 8, 1.5), TWO_COLUMNS),
    "many-unseen": Plan(partial(blocks, (150, 150), 120, 1.5), TWO_COLUMNS),
    "three-way": Plan(partial(blocks, (9, 9, 6), 1500, 1.5), ANY_COLUMNS),
    # Worlds in which a bound has little to spare.
    "learnt-by-heart": Plan(partial(noise, (30_000, 1), 2000, EXTREMES), BY_HEART),
    "few-flips-each": Plan(
        partial(noise, (300, 1), 1500, EXTREMES),
        {
            "tree, sample": _on_text(
                predictor(_tree(beta=50, root="table", certify="sample"), twins.UNPAID_TABLES)
            )
        },
    ),
    "many-cells": Plan(
        partial(noise, (10, 10, 10), 600, EXTREMES),
        {"regressor, sample": predictor(_sample_stars(10, beta=8), twins.UNPAID_LABELS)},
    ),
    "independent-events": Plan(
        partial(noise, (3000, 24), 12_000, [0]),
        {
            "density, sample": density(_greedy_density, twins.UNPAID_TABLES),
            "density, sample, cells": checks.cells_of_density(_greedy_density, twins.HALVED_COSTS),
            "tree density, sample": density(
                ClusterTreeDensity(8, beta=50, certify="sample"), twins.UNPAID_TABLES
            ),
        },
    ),
    "contrary-posterior": Plan(
        partial(noise, (2, 2), 1000, EXTREMES, [0.97, 0.03]),
        {
            "classifier, sample": predictor(
                _sample_classes(1, beta=1), twins.NO_FACTOR, fit=checks.contrary
            ),
            "regressor, sample, median": predictor(
                _sample_stars(1, beta=1, predictor="median"), twins.NO_FACTOR, fit=checks.contrary
            ),
        },
    ),
    "coin-flips": Plan(
        partial(noise, (2, 2), 1000, EXTREMES),
        {
            "PAC-Bayes-kl, 2 flips": exact.flips(exact.gibbs, 2),
            "betting, 20 flips": exact.flips(exact.held_out(binomial=False), 20),
            "binomial, 50 flips": exact.flips(exact.held_out(binomial=True), 50),
            "comparison, 20 flips": exact.flips(exact.compared, 20),
            "best of 10, 20 flips": exact.best_of(10, 20),
            "classifier": predictor(CoClusterClassifier(1, beta=1), twins.FIVEFOLD_DELTA),
        },
        more=50,
    ),
    "normal-targets": Plan(
        partial(worlds.bell, 1000, lambda normal: normal),
        {"intervals": checks.intervals(_quick())},
        more=50,
    ),
    "visits": Plan(
        lambda: noise((500, 10), 100, STARS).exported(worlds.in_visits(100, 10)),
        {
            "regressor, groups": predictor(
                _stars((5, 1), beta=1),
                twins.counted("a group's rows taken as independent", 100),
                fit=checks.by_groups,
            )
        },
        more=10,
    ),
    "documents": Plan(
        partial(worlds.documents, 2000, 30, 200, 400),
        {
            "density, new rows": checks.new_rows(
                CoClusterDensity(2, beta=1, n_init=1),
                twins.counted("a row's events taken as independent", 200),
            )
        },
        more=10,
    ),
    "new-users": Plan(
        partial(lists.shoppers, 1500, 400, 300, tail=1.0), {"recommender": lists.new_users}, more=2
    ),
    "missing-links": Plan(
        partial(worlds.communities, 200, within=0.15), {"graph, links": links.missing_links}
    ),
    # Ordinary files that are not independent draws on a known scale.
    "rows-twice": Plan(lambda: _sparse_ratings().exported(worlds.repeated(2)), COPIES),
    # Here a twentieth of the pairs also recur by chance.
    "joined-rows": Plan(
        lambda: worlds.with_genres(noise((100, 100), 1000, STARS)),
        COPIES
        | {"regressor, overfitted": predictor(_stars((20, 20, 1), beta=8), twins.SINGLE_ROWS)},
    ),
    "overlapping-exports": Plan(
        lambda: _sparse_ratings().exported(worlds.overlapping(0.6)), COPIES
    ),
    "attributes-of-the-sample": Plan(
        partial(worlds.two_tastes, 20_000, 1500, tail=1.0),
        {
            f"regressor{name}": predictor(_stars(certify=certify), fit=checks.with_attributes)
            for name, certify in {"": "holdout", ", learned prior": "learned_prior"}.items()
        },
    ),
    "half-mirrored": Plan(lambda: _sparse_ratings().exported(worlds.mirrored(0.5)), MIRRORS),
    "noisily-mirrored": Plan(lambda: _sparse_ratings().exported(worlds.mirrored(1, 0.01)), MIRRORS),
    "counts-times-100": Plan(
        lambda: _sparse_events().exported(worlds.repeated(100)),
        {
            "density": density(_density(), domain="matrix"),
            "density, sample, overfitted": density(
                _density(16, beta=np.inf, certify="sample"),
                twins.counted("common factor kept", 100),
                domain="matrix",
            ),
        },
    ),
    "bursts": Plan(
        lambda: _sparse_events().exported(worlds.in_bursts(2)),
        {
            "density": density(_density(), domain="matrix"),
            "density, overfitted": density(
                _density(32, beta=np.inf), twins.SINGLE_ROWS, domain="matrix"
            ),
        },
    ),
    "lognormal-targets": Plan(
        partial(worlds.bell, 1000, lambda normal: np.exp(2.5 * normal)),
        {"regressor, quadratic": predictor(_quick(loss="quadratic"), twins.NEVER_WITHHELD)},
        more=10,
    ),
    "rare-clicks": Plan(
        partial(noise, (10, 10), 500, [0, 1], [0.998, 0.002]),
        {
            "regressor": predictor(_quick(), twins.NEVER_WITHHELD),
            "regressor, declared scale": predictor(_quick(scale=(0, 1))),
            "classifier": predictor(CoClusterClassifier(1, beta=1)),
        },
        more=10,
    ),
    "long-tailed-categories": Plan(
        partial(blocks, (3000, 4), 1500, 0, tail=1.2),
        {
            "density": density(_density(), domain="read off"),
            "tree density": density(ClusterTreeDensity(), domain="read off"),
        },
    ),
    "unobserved-edges": Plan(
        partial(worlds.communities, 300, within=0.25),
        {"graph": checks.listed_graph(GraphClustering(4), twins.SILENT, unobserved=0.3)},
    ),
    "drift": Plan(
        partial(blocks, (6, 6), 2000, 1.5),
        {
            "check, on like data": checks.alarm(_stars(6, beta=1), 10, drifted=False),
            "check, on drifted data": checks.alarm(_stars(6, beta=1), 200, drifted=True),
        },
        more=20,
    ),
    "honest-repeats": Plan(
        partial(worlds.two_tastes, 60, 4000, tail=0.5),
        {
            "regressor": predictor(_stars()),
            "regressor, tightness": checks.tight(predictor(_stars(), twins.thinned(24)), 4, 800),
            "tree, tightness": checks.tight(_on_text(predictor(_tree())), 1, 800),
        },
    ),
}
