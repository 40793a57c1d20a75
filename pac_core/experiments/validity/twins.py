"""Broken twins: certificates made from real evidence, with one mistake each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pac_core.bounds.certificate import Certificate
from pac_core.bounds.density import DensityEvidence
from pac_core.bounds.evidence import WorstEvidence

# In the place of a twin's name, for the certificate as the library gives it.
REAL = "none"


@dataclass(frozen=True)
class Twin:
    name: str
    spoil: Callable[[Any], Any] = lambda evidence: evidence
    delta_factor: float = 1.0

    def delta(self, delta: float) -> float:
        return min(self.delta_factor * delta, (1 + delta) / 2)

    def certificate(self, evidence: Any, delta: float) -> Certificate:
        certificate: Certificate = self.spoil(evidence).certificate(self.delta(delta))
        return certificate


def _discounted(name: str, share: float, prefix: str = "") -> Twin:
    """Pays only a `share` of the costs that start with `prefix`. A density's are all tables."""

    def spoil(evidence: Any) -> Any:
        if isinstance(evidence, DensityEvidence):
            members = tuple(
                tuple(replace(node, cost=share * node.cost) for node in member)
                for member in evidence.members
            )
            return replace(evidence, members=members)
        costs = evidence.costs
        cheaper = {key: share * costs[key] for key in costs if key.startswith(prefix)}
        return replace(evidence, costs=costs | cheaper)

    return Twin(name, spoil)


def counted(name: str, times: int) -> Twin:
    """Takes each independent unit for that many."""

    def spoil(evidence: Any) -> Any:
        if isinstance(evidence, DensityEvidence):
            return replace(evidence, sample_size=times * evidence.sample_size)
        return replace(evidence, losses=evidence.losses.repeat(times))

    return Twin(name, spoil)


def thinned(n_units: int) -> Twin:
    """Keeps only as many held-out losses as a hold-out of whole cells would have."""

    def spoil(evidence: Any) -> Any:
        losses = _single_rows(evidence).losses
        kept = np.linspace(0, len(losses) - 1, n_units).astype(int)
        return replace(_single_rows(evidence), losses=losses[kept])

    return Twin("honest repeats taken for copies", spoil)


def _single_rows(evidence: Any) -> Any:
    return evidence.parts[0] if isinstance(evidence, WorstEvidence) else evidence


HALVED_COSTS = _discounted("costs halved", 0.5)
UNPAID_TABLES = _discounted("tables unpaid", 0, "table")
UNPAID_LABELS = _discounted("labels unpaid", 0, "labels")
UNPAID_RULE = _discounted("rule unpaid", 0, "rule")
UNPAID_CHANGE = _discounted("change from the prior unpaid", 0, "change")
NO_FACTOR = Twin("factor of 2 dropped", lambda evidence: replace(evidence, factor=1.0))
FIVEFOLD_DELTA = Twin("fivefold delta", delta_factor=5)
SINGLE_ROWS = Twin("only single rows held out", _single_rows)
SILENT = Twin("assumption not stated", lambda evidence: replace(evidence, assumptions=()))

# It is the model that withholds a bound, so the evidence alone gives one regardless.
NEVER_WITHHELD = Twin("bound never withheld")
