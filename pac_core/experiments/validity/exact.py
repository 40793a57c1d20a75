"""Exact probabilities of failure, by listing every sample of a few coin flips.

Sampling needs very many fits to tell delta from a few times delta; a sum over samples does not.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import binom

from pac_core.bounds.evidence import GibbsEvidence, HoldoutEvidence
from pac_core.bounds.holdout import compare_certificate, holdout_certificate
from pac_core.core.arrays import Floats
from pac_core.experiments.validity.checks import ROUNDING, Check, Outcome, Outcomes
from pac_core.experiments.validity.twins import FIVEFOLD_DELTA, REAL
from pac_core.experiments.validity.worlds import World

# From losses of 0 or 1, and delta, to a bound on their expectation.
Bound = Callable[[Floats, float], float]


def worst_coin(bound: Bound, n: int, delta: float, n_candidates: int = 1) -> Outcome:
    """The coin for which any of the candidates' bounds, each on `n` flips, most often fails.

    That chance rises only where the coin's bias passes one of the possible bounds.
    """
    errors = np.arange(n + 1)
    bounds = np.array([bound((np.arange(n) < count) * 1.0, delta) for count in errors])
    risks = np.minimum(bounds + ROUNDING, 1)[:, None]
    probabilities = binom.pmf(errors, n, risks)
    failures = 1 - (1 - (probabilities * (bounds < risks)).sum(axis=1)) ** n_candidates
    worst = failures.argmax()
    return Outcome(probabilities[worst] @ bounds, risks[worst, 0], failures[worst], exact=True)


def flips(bound: Bound, n: int) -> Check:
    def check(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
        return {
            REAL: worst_coin(bound, n, delta),
            FIVEFOLD_DELTA.name: worst_coin(bound, n, FIVEFOLD_DELTA.delta(delta)),
        }

    return check


def best_of(n_candidates: int, n: int) -> Check:
    def paying_for(count: int) -> Bound:
        return lambda losses, delta: holdout_certificate(losses, 1, delta, n_candidates=count).bound

    return lambda world, rng, delta: {
        name: worst_coin(paying_for(count), n, delta, n_candidates)
        for name, count in {REAL: n_candidates, "choice unpaid": 1}.items()
    }


def held_out(binomial: bool) -> Bound:
    def bound(losses: Floats, delta: float) -> float:
        evidence = HoldoutEvidence(losses, 1.0, "zero_one", "mode", 0.5, binomial=binomial)
        return evidence.certificate(delta).bound

    return bound


def gibbs(losses: Floats, delta: float) -> float:
    """For a posterior that is its prior, and always predicts 0."""
    confusion = np.array([[1 - losses.mean(), 0], [losses.mean(), 0]])
    evidence = GibbsEvidence(confusion, 1 - np.eye(2), "zero_one", {}, len(losses))
    return evidence.certificate(delta).bound


def compared(losses: Floats, delta: float) -> float:
    """B errs whenever A does not, so their difference is twice A's risk, less 1."""
    return (compare_certificate(losses, 1 - losses, 1, delta).bound + 1) / 2
