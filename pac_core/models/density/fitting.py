"""How `CoClusterDensity` chooses its sizes and beta, and fits its mixture."""

import math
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
from pac_core.models.density import search, smoothing
from pac_core.models.density.documents import with_rows
from pac_core.models.density.factor_form import FactorForm, mixture_log_density
from pac_core.models.density.occupancy import Occupancy
from pac_core.models.density.search import Restarts, Trial
from pac_core.models.density.sequential import Partition, Sequential
from pac_core.models.grid.starts import usable_sizes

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

    def _fit_density(self, whole: Events, seed: int, documents: Integers) -> DensityEvidence:
        events = whole.without_rows(documents) if len(documents) else whole
        if not (isinstance(self.beta, Real) and self.beta == math.inf):
            check_beta(self.beta)
        way = self.smoothing or ("bound" if self.beta == "bound" else "validation")
        inputs.check_choice("smoothing", way, ("validation", "bound", "thesis"))
        seeds = (
            np.random.default_rng(seed)
            .integers(2**31, size=inputs.check_count("n_init", self.n_init))
            .tolist()
        )
        occupancy = Occupancy(events)
        best, trials = self._choose(events, occupancy, way, seeds[:PROBES], seed)
        self.beta_, self.path_ = best["beta"], pd.DataFrame(trials).drop(columns="priors")

        restarts = self._restarts(occupancy.events)
        first, *rest = restarts.run(best["n_clusters"], self.beta_, seeds)
        first, history = restarts.polish(first, self.beta_, seed)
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

    def _choose(
        self, whole: Events, occupancy: Occupancy, way: str, seeds: list[int], seed: int
    ) -> tuple[Trial, list[Trial]]:
        events = occupancy.events
        asked = inputs.cluster_counts(self.n_clusters, len(events.shape))
        fixed = [None if m is None else inputs.check_count("n_clusters", m) for m in asked]
        ladder = [
            usable_sizes(events.shape, rung) for rung in search.size_ladder(events.shape, fixed)
        ]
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


def _smooth(
    events: Events, partitions: list[Partition], way: str, priors: tuple[float, float]
) -> list[FactorForm]:
    if way == "validation":
        return smoothing.with_priors(events, partitions, priors)
    return [smoothing.for_bound(events, partition, way == "thesis") for partition in partitions]
