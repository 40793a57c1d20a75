"""The best certified rule from one feature: Algorithm 6.3 with its search over beta."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.bounds.costs import dirichlet_cost
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.bounds.general import pac_bayes_radius
from pac_core.bounds.inversion import kl_upper
from pac_core.bounds.tree import cuts_cost
from pac_core.core import columns
from pac_core.core.arrays import Floats, Integers, totals
from pac_core.core.observations import Observations
from pac_core.core.targets import NumericTarget, Target
from pac_core.core.vocabulary import Vocabulary
from pac_core.models.grid.grids import evidence_from
from pac_core.models.selection.direct import direct_rules
from pac_core.models.selection.indices import mutual_information
from pac_core.models.tree.binning import bins_of, candidate_cuts, nats_saved, reading
from pac_core.models.tree.kernels import segment, tally
from pac_core.models.tree.model import even_groups

# In units of one over the largest loss. A finer scan moves a bound by under 0.001.
BETAS = 2.0 ** np.array([-7, -5, -4, -3, -2, -1.5, -1, -0.5, 0, 1, 2, 4])

# A rule need only be this close to optimal, in nats; the bound holds for any rule.
GAP = 0.05

# The best beta falls slowly with the sample size; this over its fourth root is typical.
SCREENING_SCALE = 4.0

# Beyond this many values, those with equal counts are handled together.
MANY_VALUES = 500
MAX_COUNTS = 200_000_000

MAX_INTERVALS = 32
N_LANDMARKS = 64

# Chance is hard to tell from information on many levels, so a numeric target's are grouped.
N_GROUPS = 4


@dataclass(frozen=True)
class FeatureRule:
    """`nats_saved` is the feature's information on the whole sample, less what is due to chance."""

    evidence: GibbsEvidence
    binning: str
    n_values: int
    mutual_information: float
    nats_saved: float

    def worth(self, share: float) -> "FeatureRule":
        """The rule on a sample that, for its copies, is worth only a share of its size."""
        repeated = (1 - share) * self.evidence.sample_size * self.mutual_information
        return replace(
            self, evidence=self.evidence.worth(share), nats_saved=self.nats_saved - repeated
        )


@dataclass(frozen=True)
class Bins:
    """One reading of a feature: its counts of (bin, outcome), and the nats that describe it."""

    name: str
    counts: Floats
    cost: float


class RuleFinder:
    """Finds each feature's rule for one target, sharing what depends on the target alone."""

    def __init__(self, target: Target, y: np.ndarray, n_features: int, seed: int) -> None:
        self.target, outcomes = target, target.outcomes(y)
        price, used_up = target.price(outcomes, seed)
        self.costs = {**price, "choice of feature": math.log(n_features + 1)}  # Or of none.
        sample = Observations(np.zeros((len(y), 1), np.int32), outcomes, (1,), len(target.levels))
        self.rows, self.outcomes, weights = sample.outcome_weights()
        self.weights = weights.astype(float)
        self.weights[used_up] = 0
        self.loss = target.loss / (target.loss.max() or 1)
        self.usual_beta = min(1.0, SCREENING_SCALE / len(self.outcomes) ** 0.25)
        places = np.arange(len(y))[self.rows], self.outcomes
        self.observed = csr_array((self.weights, places), (len(y), len(self.loss)))
        self.landmarks = np.random.default_rng(seed).permutation(len(y))[:N_LANDMARKS]
        groups: Integers = np.arange(len(self.loss))
        if isinstance(target, NumericTarget):
            groups = even_groups(self.observed.sum(axis=0), N_GROUPS)
        self.group_starts = np.unique(groups, return_index=True)[1]
        self.row_groups = groups[np.round(outcomes).astype(int)]

    def constant(self) -> GibbsEvidence:
        """The evidence for the best rule that reads no feature."""
        return self._evidence(self._counts(np.zeros(len(self.row_groups), int), 1), 0.0)

    def best(self, column: pd.Series) -> FeatureRule:
        kind = reading(column, self.row_groups)
        if kind in columns.ORDERED:
            informative, *others = self._intervals(columns.as_numbers(column, kind))
            bins = min(informative, *others, key=self._promise)
            bins = bins if len(bins.counts) > 1 else informative
        else:
            codes, values = Vocabulary.learn(column)
            bins = informative = Bins("categories", self._counts(codes, len(values)), 0.0)
        information = mutual_information(bins.counts) if bins.counts.any() else 0.0
        # The last term puts an id, which neither saves nor loses, behind a feature that may help.
        saved = (
            nats_saved(self._grouped(informative.counts))
            - informative.cost
            - math.log(len(bins.counts))
        )
        evidence = self._evidence(bins.counts, math.log(2) + bins.cost)  # Intervals or not.
        return FeatureRule(evidence, bins.name, len(bins.counts), information, saved)

    def _grouped(self, counts: Floats) -> Floats:
        return np.add.reduceat(counts, self.group_starts, axis=1)

    def _evidence(self, counts: Floats, bins_cost: float) -> GibbsEvidence:
        confusion, cost = self._scan(counts, bins_cost)
        costs = {"rule": cost, "choice of bins": bins_cost, **self.costs}
        return evidence_from(self.target, confusion, costs)

    def _intervals(self, numbers: Floats) -> Iterator[Bins]:
        """The best intervals under the log loss and then the target's, for two sets of witnesses.

        Any row can name an exact threshold. A few landmarks name the cuts of a slope more cheaply.
        """
        numbers = np.require(numbers, float, ["C", "W"])  # Or `bins_of` would copy them twice.
        landmarks = np.unique(numbers[self.landmarks])
        for cuts, rows in (
            (candidate_cuts(numbers, self.row_groups), np.arange(len(numbers))),
            (landmarks[~np.isnan(landmarks)], self.landmarks),
        ):
            fine, named = bins_of(numbers, cuts), numbers[rows]
            counts = self._counts(fine, len(cuts) + 2)
            prices = np.array(
                [math.log(2) + cuts_cost(n, len(rows), 1) for n in range(MAX_INTERVALS)]
            )
            for table in self._segmented(counts, prices):
                chosen = cuts[np.diff(table[:-1]) > 0]
                table[-1] = len(chosen) + 1  # The blank is a bin of its own.
                witnesses = rows[[(named == cut).argmax() for cut in chosen]]
                left = tally(table, counts, len(chosen) + 2)
                np.subtract.at(left, table[fine[witnesses]], self.observed[witnesses].toarray())
                n_bins = len(chosen) + 1 + counts[-1].any()
                yield Bins("intervals", left[:n_bins].clip(0), prices[len(chosen)])

    def _segmented(self, counts: Floats, prices: Floats) -> tuple[Integers, Integers]:
        """Each bin's interval under the log loss, and under the target's loss."""
        known = np.vstack([counts[:-1], np.zeros(len(self.loss))])
        nothing, k = np.zeros((len(counts), 0, 0)), len(self.loss)
        costs = (self.usual_beta * known @ self.loss)[:, None]
        grouped = np.ascontiguousarray(self._grouped(known)[:, None])
        return (
            segment(nothing, grouped, np.zeros(0), 1 / len(self.group_starts), prices),
            segment(costs, nothing, np.full(k, math.log(k)), 1.0, prices),
        )

    def _promise(self, bins: Bins) -> float:
        """Roughly the bound for each bin's best label: enough to choose bins by."""
        size = len(self.row_groups)
        loss = min(1.0, (bins.counts @ self.loss).min(axis=1).sum() / size)
        cost = bins.cost + len(bins.counts) * math.log(len(self.loss)) + sum(self.costs.values())
        return kl_upper(loss, pac_bayes_radius(cost, size))

    def _counts(self, codes: Integers, n: int) -> Floats:
        k = len(self.target.levels)
        if n * k > MAX_COUNTS:
            raise ValueError(
                f"A feature with {n:,} values and {k} labels has over {MAX_COUNTS:,} pairs."
            )
        places = codes[self.rows] * k + self.outcomes
        return totals(places, self.weights, n * k).reshape(n, k)

    def _scan(self, counts: Floats, extra_cost: float) -> tuple[Floats, float]:
        """The (truth, prediction) counts and the cost of the rule with the lowest bound."""
        repeats: Floats = np.ones(len(counts))
        if len(counts) > MANY_VALUES:
            distinct = pd.DataFrame(counts).value_counts(sort=False)
            counts, repeats = np.array(distinct.index.to_frame(), float), np.array(distinct, float)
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
