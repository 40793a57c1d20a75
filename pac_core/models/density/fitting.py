"""How `CoClusterDensity` chooses its sizes and beta, and fits its mixture."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pac_core.base.certified import CertifiedHost
from pac_core.bounds.density import DensityEvidence
from pac_core.core import holdout, inputs, repeats
from pac_core.core.arrays import Integers
from pac_core.core.beta_search import CHANCE_GAIN
from pac_core.core.events import Events
from pac_core.core.model_selection import SELECTION_DELTA, check_beta, validation_fraction
from pac_core.models.density import levels, search, smoothing
from pac_core.models.density.documents import with_rows
from pac_core.models.density.factor_form import FactorForm, mixture_log_density
from pac_core.models.density.hierarchy import Hierarchy
from pac_core.models.density.merging import MOST_READABLE
from pac_core.models.density.occupancy import Occupancy
from pac_core.models.density.search import Restarts, Trial
from pac_core.models.density.sequential import Partition, Sequential
from pac_core.models.grid.starts import usable_sizes
from pac_core.runtime.threads import using_threads

# Restarts for each candidate while choosing, enough to see what mixing gains.
PROBES = 2


class DensityFittingMixin(CertifiedHost):
    n_clusters: Any
    beta: Any
    n_init: int
    mixture: bool
    smoothing: str | None
    max_iter: int
    tol: float
    random_state: Any
    n_jobs: int | None

    def _fit_density(self, whole: Events, seed: int, documents: Integers) -> DensityEvidence:
        events = whole.without_rows(documents) if len(documents) else whole
        if not (isinstance(self.beta, Real) and self.beta == math.inf):
            check_beta(self.beta)
        way = self.smoothing or ("bound" if self.beta == "bound" else "validation")
        inputs.check_choice("smoothing", way, ("validation", "bound", "thesis"))
        seeds, occupancy = self._seeds(seed), Occupancy(events)
        if k := self._only_topics(events.shape):
            first, *rest = search.topic_partitions(
                occupancy.events, k, _fewer(seeds), self._restarts
            )
            best: Trial = {
                "n_clusters": first.counts.shape,
                "beta": math.inf,
                "priors": smoothing.USUAL_PRIORS,
            }
            trials, history = [best], [first.objective(math.inf)]
        else:
            best, trials = self._choose(events, occupancy, way, seeds[:PROBES], seed)
            restarts = self._restarts(occupancy.events)
            first, *rest = restarts.run(best["n_clusters"], best["beta"], seeds)
            first, history = restarts.polish(first, best["beta"], seed)
        self.beta_, self.path_ = best["beta"], pd.DataFrame(trials).drop(columns="priors")
        self.n_iter_, self.objective_ = len(history), history[-1]
        rng = np.random.default_rng(seed) if way == "validation" else None
        partitions = [
            occupancy.widened(part, rng) for part in ([first, *rest] if self.mixture else [first])
        ]
        members = _smooth(events, partitions, way, best["priors"])
        if len(documents):
            rows = whole.matrix()[documents]
            members = [with_rows(member, documents, rows, events.total) for member in members]
        self.members_ = tuple(
            replace(member, partition=member.partition.compact()) for member in members
        )
        return smoothing.evidence(events, members, self._names)

    def _fit_hierarchy(self, all_events: Callable[[], Events]) -> None:
        """Held-out events may help here, as neither the density nor a certificate reads this."""
        member, seed = self.members_[0], inputs.seed_from(self.random_state)
        shape = tuple(map(len, member.marginals))
        asked, rng = self._asked(shape), np.random.default_rng(seed)
        open_axes = [axis for axis, m in enumerate(asked) if m is None]
        with using_threads(self.n_jobs):
            if not self._has_topics(shape):
                hierarchy = Hierarchy.over(member)
            elif asked[0] is None:
                hierarchy = levels.with_tiers(member, all_events(), rng)
                open_axes.remove(0)
            else:
                seeds = [] if self._only_topics(shape) else _fewer(self._seeds(seed))
                hierarchy = levels.with_topics(member, all_events(), asked[0], seeds, rng)
            self.hierarchy_ = levels.cut_readably(hierarchy, open_axes)

    def _asked(self, shape: tuple[int, ...]) -> list[int | None]:
        asked = inputs.cluster_counts(self.n_clusters, len(shape))
        return [None if m is None else inputs.check_count("n_clusters", m) for m in asked]

    def _has_topics(self, shape: tuple[int, ...]) -> bool:
        """Any other beta asks for the row clusters of Algorithm 6.2 itself."""
        is_few = (self._asked(shape)[0] or 0) <= MOST_READABLE
        return len(shape) == 2 and self.beta == "validation" and is_few

    def _only_topics(self, shape: tuple[int, ...]) -> int | None:
        """The k of `n_clusters=(k, None)`, for which the density too has topics for its rows."""
        asked = self._asked(shape)
        return asked[0] if self._has_topics(shape) and asked[1] is None else None

    def _seeds(self, seed: int) -> list[int]:
        n_init = inputs.check_count("n_init", self.n_init)
        return list(map(int, np.random.default_rng(seed).integers(2**31, size=n_init)))

    def _choose(
        self, whole: Events, occupancy: Occupancy, way: str, seeds: list[int], seed: int
    ) -> tuple[Trial, list[Trial]]:
        events = occupancy.events
        rungs = search.size_ladder(events.shape, self._asked(events.shape))
        ladder = [usable_sizes(events.shape, rung) for rung in rungs]
        betas = search.BETAS if isinstance(self.beta, str) else (float(self.beta),)
        if len(ladder) == len(betas) == 1:
            seeds = seeds[:1]  # Only the smoothing is left to choose.

        validates = self.beta != "bound" and (events.total >= 10 or len(events.counts) >= 10)
        fraction = validation_fraction(max(round(events.total), len(events.counts)))
        fitting, checking = events, None
        if validates and repeats.are_bursty(events):
            usual = float(np.median(events.counts))
            fitting, checking = holdout.split_bursts(events, fraction, usual, seed + 1)
        elif validates:
            fitting, checking = events.split(fraction, seed + 1)
        restarts = self._restarts(fitting)

        def measure(sizes: tuple[int, ...], beta: float) -> Trial:
            partitions = restarts.run(sizes, beta, seeds)[: len(seeds) if self.mixture else 1]
            if checking is None:
                # The bound pays for the empty values too.
                best = occupancy.widened(partitions[0])
                members = _smooth(whole, [best], way, smoothing.USUAL_PRIORS)
                bound = (
                    smoothing.evidence(whole, members, self._names)
                    .certificate(SELECTION_DELTA)
                    .bound
                )
                return {"bound": bound, "priors": smoothing.USUAL_PRIORS}
            priors, loss = smoothing.best_priors(fitting, partitions, checking, whole.shape)
            if way != "validation":
                scores = mixture_log_density(
                    _smooth(fitting, partitions, way, priors), checking.codes
                )
                loss = -float(np.average(scores, weights=checking.counts))
            return {"validation_loss": loss, "priors": priors}

        if checking is None:
            return search.search(ladder, betas, measure, "bound", 1e-9)
        margin = CHANCE_GAIN / max(checking.total, len(checking.counts))
        return search.search(ladder, betas, measure, "validation_loss", margin)

    def _restarts(self, events: Events) -> Restarts:
        return Restarts(
            Sequential(events),
            inputs.check_tolerance(self.tol),
            inputs.check_count("max_iter", self.max_iter),
        )


def _fewer(seeds: list[int]) -> list[int]:
    return seeds[: max(1, len(seeds) // 3)]


def _smooth(
    events: Events, partitions: list[Partition], way: str, priors: tuple[float, float]
) -> list[FactorForm]:
    if way == "validation":
        return smoothing.with_priors(events, partitions, priors)
    return [smoothing.for_bound(events, partition, way == "thesis") for partition in partitions]
