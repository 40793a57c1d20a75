"""Every bound beside the test error, against beta and with beta chosen on training data."""

from typing import Any

import pandas as pd

from pac_core.bounds.gibbs import KL, gibbs_certificate
from pac_core.experiments.chapter7.sweep import printed_pair
from pac_core.experiments.guarantees.plots import CURVES, bounds_against_beta
from pac_core.experiments.summaries import bounds, by_dataset


def summary(rows: pd.DataFrame, delta: float, loss: str) -> dict[str, Any]:
    rows["bound"] = bounds(rows.evidence, delta)
    grid = rows[rows.beta_chosen_by == "grid"]
    point = ["dataset", "split", "size", "beta"]
    whole = (
        grid[grid.certify == "sample"].set_index(point).rename(columns={"bound": "multi_category"})
    )
    others = [
        _older_bounds(*pair, delta)
        for pair in zip(whole.declared_evidence, whole.printed_divergence, strict=True)
    ]
    whole = whole.join(pd.DataFrame(others, whole.index))
    for certify in ("learned_prior", "holdout"):
        whole[certify] = grid[grid.certify == certify].set_index(point).bound
    curves = by_dataset(whole.reset_index(), ["size", "beta"], list(CURVES))
    chosen = by_dataset(
        rows[rows.beta_chosen_by != "grid"],
        ["size", "beta_chosen_by", "certify"],
        ["bound", "test_loss", "test_loss_gibbs", "beta", "m1", "m2"],
    )
    return {
        "guarantees": chosen,
        "guarantee_curves": curves,
        "guarantees_against_beta": bounds_against_beta(curves, loss),
    }


def _older_bounds(evidence: Any, divergence: float, delta: float) -> dict[str, float]:
    tighter = gibbs_certificate(
        evidence.confusion, evidence.loss, evidence.costs, evidence.sample_size, delta, method=KL
    )
    printed = printed_pair(
        tighter.empirical, tighter.maximum, divergence, evidence.sample_size, delta
    )
    return printed | {"tighter_costs": tighter.bound}
