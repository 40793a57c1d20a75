"""Each kind of certificate, and its twins, beside the exact risk after one sample from a world.

Risks are computed here from the models' predictions, not by the code that makes the certificates.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_classifier

from pac_core.bounds.printed import grid_bound, grid_divergence
from pac_core.core.arrays import Floats
from pac_core.core.information import information
from pac_core.core.losses import NAMED_LOSSES
from pac_core.core.observations import Observations
from pac_core.core.vocabulary import encode_table
from pac_core.experiments.guarantees.trial import declared_tables
from pac_core.experiments.validity.twins import FIVEFOLD_DELTA, REAL, Twin
from pac_core.experiments.validity.worlds import World
from pac_core.models.grid import grids
from pac_core.models.grid.model import Grid, cell_counts
from pac_core.models.selection.estimator import BoundFeatureSelector

ROUNDING = 1e-9
COVERAGE = 0.8


@dataclass(frozen=True)
class Outcome:
    """`failure` is 0 or 1 for one sample, or if `exact` its probability over all samples."""

    bound: float
    risk: float
    failure: float
    exact: bool = False

    @classmethod
    def of(cls, bound: float, risk: float) -> "Outcome":
        return cls(bound, risk, float(not risk <= bound + ROUNDING))


# The real certificate's outcome, and each twin's by its name.
Outcomes = dict[str, Outcome]

# From a world, a random generator and delta.
Check = Callable[[World, np.random.Generator, float], Outcomes]

# From a new estimator and a sample to a fitted model.
Fitting = Callable[[Any, pd.DataFrame, Floats], Any]


def predictor(estimator: Any, *twins: Twin, fit: Fitting | None = None) -> Check:
    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model, (X, y) = clone(estimator), world.sample(rng)
        model = model.fit(X, y) if fit is None else fit(model, X, y)
        return _against(_risk(model, world), model, twins, delta)

    return check


def on(view: Callable[[World], World], check: Check) -> Check:
    return lambda world, rng, delta: check(view(world), rng, delta)


def by_groups(model: Any, X: pd.DataFrame, y: Floats) -> Any:
    return model.fit(X, y, groups=X.index)


def with_attributes(model: Any, X: pd.DataFrame, y: Floats) -> Any:
    """The attribute gives a user's taste away, but is listed for the sample's users only."""
    users = X.id0.unique()
    return model.fit(X, y, {"id0": pd.DataFrame({"is_odd": users % 2}, users)})


def contrary(model: Any, X: pd.DataFrame, y: Floats) -> Any:
    """Labels with just over half their mass on the highest target, and the rest on the lowest.

    No fit would choose them, but a PAC-Bayes bound covers every posterior. Where the targets are
    low, the mode and the median then lose twice what the Gibbs predictor does.
    """
    target, tables = model.fit(X, y).target_, model.grid_.tables
    labels = np.zeros(model.grid_.labels.shape)
    labels[0], labels[-1] = 0.49, 0.51
    model.grid_, grid = Grid(tables, labels), Grid(tuple(rows[:-1] for rows in tables), labels)
    shape = tuple(map(len, model.ids_))
    data = Observations(encode_table(model.ids_, X), target.outcomes(y), shape, len(labels))
    counts, costs = cell_counts(data, grid.tables), grids.grid_costs(grid, list(X))
    model.evidence_ = grids.SampleEvidence(target, seed=0)(data, grid, counts, costs)
    return model


def printed(estimator: Any) -> Check:
    """Equation (4.6), for a Gibbs regressor on stars."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model, shape = clone(estimator).fit(*world.sample(rng)), world.ids.nunique().tolist()
        total, ours = sum(map(information, declared_tables(model, shape))), model.certificate()
        divergence = grid_divergence(total, shape, model.n_clusters_, len(model.target_.levels))
        divergence += ours.terms["choice of scale"]
        bound = grid_bound(ours.empirical / ours.maximum, divergence, world.sample_size, delta)
        return {REAL: Outcome.of(ours.maximum * bound, _risk(model, world))}

    return check


def ranking(*twins: Twin) -> Check:
    """No rule on a feature beats its Bayes error, and on fair coins every rule has just that."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model = BoundFeatureSelector(delta=delta).fit(*world.sample(rng))
        tables = (
            pd.DataFrame(world.probabilities).groupby(column.to_numpy()).sum()
            for _, column in world.ids.items()
        )
        errors = np.array([1 - table.max(axis=1).sum() for table in tables])
        closest = (model.bounds_ - errors).argmin()
        outcomes = _against(errors[model.bounds_.argmin()], model, twins, delta)
        return outcomes | {REAL: Outcome.of(model.bounds_[closest], errors[closest])}

    return check


def density(estimator: Any, *twins: Twin, domain: str = "declared") -> Check:
    """The `domain` is "declared" by categories or a "matrix", "open", or "read off" the sample."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model, X = clone(estimator), world.sample(rng)[0]
        if domain == "matrix":
            model.fit(_matrix(X, world))
        elif domain == "declared":
            model.fit_events(X.astype(world.ids.astype("category").dtypes))
        else:
            model.fit_events(X if domain == "open" else X.astype("category"))
        try:
            risk = -world.mean(model.score_events(world.ids)[:, None])
        except ValueError:  # It refuses a value that can occur, which so has probability zero.
            risk = math.inf
        return _against(risk, model, twins, delta)

    return check


def cells_of_density(estimator: Any, *twins: Twin) -> Check:
    """The term of a density's bound that pays for the tables, without the slack of the others."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model = clone(estimator).fit(_matrix(world.sample(rng)[0], world))
        ((root, *_),) = model.evidence_.members
        model.evidence_ = replace(model.evidence_, members=((root,),))
        rows, columns = model.row_labels_[world.ids.id0], model.column_labels_[world.ids.id1]
        losses = -np.log(model.cell_table().to_numpy()[rows, columns])
        return _against(world.mean(losses[:, None]), model, twins, delta)

    return check


def new_rows(estimator: Any, *twins: Twin) -> Check:
    """A density's `row_certificate`, in a world of documents."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model = clone(estimator).fit(world.sample(rng)[0].to_numpy())
        risk = -world.mean(model.score_samples(world.ids.to_numpy())[:, None])
        certificates = _certificates(model.row_certificate, model.row_evidence_, twins, delta)
        return {name: Outcome.of(each.bound, risk) for name, each in certificates.items()}

    return check


def some_links(
    world: World, rng: np.random.Generator, unobserved: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which pairs of a random graph are linked, and which of those are listed."""
    links = rng.random(len(world.ids)) < world.probabilities[:, 1] / world.probabilities.sum(axis=1)
    return links, links & (rng.random(len(links)) >= unobserved)


def listed_graph(estimator: Any, *twins: Twin, unobserved: float) -> Check:
    """The risk is on the graph as listed if the headline says so, and otherwise on the true one."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        links, listed = some_links(world, rng, unobserved)
        model = clone(estimator).fit(world.ids[listed])
        predictions, outcomes = model.predict(world.ids), {}
        for name, each in _certificates(model.certificate, model.evidence_, twins, delta).items():
            truth = listed if "not listed are taken as zeros" in each.headline else links
            outcomes[name] = Outcome.of(each.bound, float(np.mean((truth - predictions) ** 2)))
        return outcomes

    return check


def intervals(estimator: Any) -> Check:
    """The risk is the probability that a new target lies outside its interval."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        def outcome(model: Any, delta: float) -> Outcome:
            low, high = model.predict_interval(world.ids, COVERAGE, delta).to_numpy().T[..., None]
            misses = (world.values < low) | (world.values > high)
            return Outcome.of(1 - COVERAGE, world.mean(misses))

        model = clone(estimator).fit(*world.sample(rng))
        sure = copy.copy(model)
        sure.depths_ = tuple(part.repeat(100) for part in model.depths_)
        return {
            REAL: outcome(model, delta),
            FIVEFOLD_DELTA.name: outcome(model, FIVEFOLD_DELTA.delta(delta)),
            "no margin for chance": outcome(sure, delta),
        }

    return check


def alarm(estimator: Any, n_rows: int, drifted: bool) -> Check:
    """`check` fails if it is silent once the targets are reversed, or sounds while they are not."""

    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        model = clone(estimator).fit(*world.sample(rng))
        future = replace(world, probabilities=world.probabilities[:, ::-1]) if drifted else world
        real = model.check(*replace(future, sample_size=n_rows).sample(rng), delta=delta)
        if drifted:
            name, twin = "only unknown ids noticed", replace(real, breached=real.unknown_share > 0)
        else:
            name, twin = "no margin for chance", replace(real, breached=real.loss > real.bound)
        return {
            key: Outcome(each.bound, _risk(model, future), float(each.breached != drifted))
            for key, each in {REAL: real, name: twin}.items()
        }

    return check


def tight(check: Check, maximum: float, n_held: int) -> Check:
    """Fails where a bound is further above the risk than Hoeffding's inequality would put it."""

    def reverse(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        # The held-out loss may itself be that far above the risk, hence the 2.
        allowance = 2 * maximum * math.sqrt(-math.log(delta) / (2 * n_held))
        return {
            name: replace(outcome, failure=float(outcome.bound > outcome.risk + allowance))
            for name, outcome in check(world, rng, delta).items()
        }

    return reverse


def _matrix(events: pd.DataFrame, world: World) -> sparse.coo_array:
    return sparse.coo_array((np.ones(len(events)), events.to_numpy().T), world.ids.nunique())


def _certificates(
    real: Callable[[float], Any], evidence: Any, twins: tuple[Twin, ...], delta: float
) -> dict[str, Any]:
    return {REAL: real(delta)} | {twin.name: twin.certificate(evidence, delta) for twin in twins}


def _against(risk: float, model: Any, twins: tuple[Twin, ...], delta: float) -> Outcomes:
    certificates = _certificates(model.certificate, model.evidence_, twins, delta)
    return {name: Outcome.of(each.bound, risk) for name, each in certificates.items()}


def _risk(model: Any, world: World) -> float:
    measure = NAMED_LOSSES["zero_one" if is_classifier(model) else model.target_.loss_name]
    if model.predictor != "gibbs":
        return world.mean(measure(world.values - model.predict(world.ids)[:, None]))
    drawn = model.grid_.distribution(encode_table(model.ids_, world.ids))
    return world.mean(drawn @ measure(model.target_.levels[:, None] - world.values))
