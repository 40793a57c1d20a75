"""The best certified rule from one feature: Algorithm 6.3 with its search over beta."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pac_core.arrays import Floats, Integers
from pac_core.bounds.costs import dirichlet_cost
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.bounds.general import pac_bayes_radius
from pac_core.estimators.binning import Binning, binned_counts
from pac_core.estimators.grids import evidence_from
from pac_core.estimators.targets import Target
from pac_core.indices import mutual_information
from pac_core.solvers.direct import direct_rules
from pac_core.solvers.labels import paid_labels
from pac_core.solvers.observations import Observations

# In units of one over the largest loss. A finer scan moves a bound by under 0.001.
BETAS = 2.0 ** np.array([-7, -5, -4, -3, -2, -1.5, -1, -0.5, 0, 1, 2, 4])

# A rule need only be this close to optimal, in nats; the bound holds for any rule.
GAP = 0.05

# The best beta falls slowly with the sample size; this over its fourth root is typical.
SCREENING_SCALE = 4.0

# Beyond this many values, those with equal counts are handled together.
MANY_VALUES = 500
MAX_COUNTS = 200_000_000


@dataclass(frozen=True)
class FeatureRule:
    evidence: GibbsEvidence
    binning: Binning
    n_values: int
    mutual_information: float


class RuleFinder:
    """Finds each feature's rule for one target, sharing what depends on the target alone."""

    def __init__(self, target: Target, y: np.ndarray, n_features: int, seed: int) -> None:
        self.target, outcomes = target, target.outcomes(y)
        price, used_up = target.price(outcomes, seed)
        self.costs = {**price, "choice of feature": math.log(n_features)}
        sample = Observations(np.zeros((len(y), 1), np.int32), outcomes, (1,), len(target.levels))
        self.rows, self.outcomes, weights = sample.outcome_weights()
        self.weights = weights.astype(float)
        self.weights[used_up] = 0
        self.loss = target.loss / (target.loss.max() or 1)

    def best(self, column: pd.Series) -> FeatureRule:
        options = list(binned_counts(column, self._counts))
        counts, binning = min(options, key=self._promise) if len(options) > 1 else options[0]
        confusion, cost = self._scan(counts, binning.cost)
        costs = {"rule": cost, "choice of bins": binning.cost, **self.costs}
        evidence = evidence_from(self.target, confusion, costs)
        information = mutual_information(counts) if counts.any() else 0.0
        return FeatureRule(evidence, binning, len(counts), information)

    def _promise(self, option: tuple[Floats, Binning]) -> float:
        """The trade-off (6.13) at one usual beta, after a step: enough to choose bins by."""
        counts, binning = option
        costs = (counts @ self.loss).T * min(1.0, SCREENING_SCALE / len(self.outcomes) ** 0.25)
        rule, _ = paid_labels(costs, 1 / len(costs))
        return (
            float(paid_labels(costs, rule.mean(axis=1, keepdims=True) + 1e-12)[1].sum())
            + binning.cost
        )

    def _counts(self, codes: Integers, n: int) -> Floats:
        k = len(self.target.levels)
        if n * k > MAX_COUNTS:
            raise ValueError(
                f"A feature with {n:,} values and {k} labels has over {MAX_COUNTS:,} pairs."
            )
        places = codes[self.rows] * k + self.outcomes
        return np.bincount(places, self.weights, n * k).reshape(n, k)

    def _scan(self, counts: Floats, extra_cost: float) -> tuple[Floats, float]:
        """The (truth, prediction) counts and the cost of the rule with the lowest bound."""
        repeats: Floats = np.ones(len(counts))
        if len(counts) > MANY_VALUES:
            distinct = pd.DataFrame(counts).value_counts(sort=False)
            counts, repeats = distinct.index.to_frame().to_numpy(), distinct.to_numpy(float)
        size = max(1, round(repeats @ counts.sum(axis=1)))
        extra_cost += sum(self.costs.values())

        def bound(option: tuple[Floats, float]) -> float:
            """A close, quick stand-in: the choice of beta need not be exact."""
            loss = min(1.0, float((option[0] * self.loss).sum()) / size)
            epsilon = pac_bayes_radius(option[1] + extra_cost, size)
            return loss + math.sqrt(2 * loss * (1 - loss) * epsilon) + (1 - loss) * epsilon

        rules = direct_rules(counts @ self.loss, BETAS, repeats, GAP)
        return min(
            (((counts.T * repeats) @ rule, dirichlet_cost(rule, repeats)) for rule in rules),
            key=bound,
        )
