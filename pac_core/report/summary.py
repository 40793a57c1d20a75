"""A fitted model in plain values, for people and for scripts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pac_core.base.certified import Certified
from pac_core.core.vocabulary import heaviest_ids
from pac_core.models.recommender.serving import RecommenderMixin

N_TYPICAL = 8


def summarise(model: Certified, delta: float = 0.05) -> dict[str, Any]:
    """Its kind, size and certificates. `certificate` is None if it has none, with the reason."""
    about = model.describe(delta)
    lack = {"certificate": None, "why_no_certificate": about.why_uncertified}
    return {"model": type(model).__name__, **about.facts, **(about.certificates or lack)}


def facts(summary: Mapping[str, Any]) -> dict[str, str]:
    """Everything in a summary but the certificates, as words."""

    def words(key: str, value: Any) -> str:
        if isinstance(value, list | tuple) and key != "tree":
            return (" x " if key.startswith("clusters") else ", ").join(
                words(key, part) for part in value
            )
        if isinstance(value, float):
            return f"{value:,.0f}" if key == "observations" else f"{value:.3g}"
        return f"{value:,}" if type(value) is int else "automatic" if value is None else str(value)

    return {
        key.replace("_", " ").capitalize(): words(key, value)
        for key, value in summary.items()
        if key not in ("certificate", "row_certificate")
    }


def typical_members(model: Any, axis: int) -> dict[int, list[Any]]:
    """Each cluster's best-known ids on an axis: surely in it, and often seen."""
    if model.describe().is_density:
        return dict(model.top_values(axis, N_TYPICAL))
    weights = model.memberships(axis).max(axis=1) ** 2
    if isinstance(model, RecommenderMixin) and (rated := model.rated_) is not None:
        weights *= np.bincount(rated.nonzero()[axis], minlength=len(weights))
    return heaviest_ids(model.clusters(axis), weights.to_numpy(), N_TYPICAL)
