"""A fitted model in plain values, for people and for scripts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pac_core.core.vocabulary import heaviest_ids

N_TYPICAL = 8


def summarise(model: Any, delta: float = 0.05) -> dict[str, Any]:
    """Its kind, size and certificate. `certificate` is None if it has none, with the reason."""
    summary: dict[str, Any] = {"model": type(model).__name__}
    if hasattr(model, "columns_"):
        summary["observations"] = model.n_samples_
        summary["columns"] = model._names()
    if hasattr(model, "clusters"):
        summary["distinct_ids"] = [len(ids) for ids in model.ids_]
        summary["clusters_asked"] = "automatic" if model.n_clusters is None else model.n_clusters
        summary["clusters_used"] = model.n_clusters_
    for name, key in [
        ("n_components", "components"),
        ("beta_", "beta"),
        ("shape_", "tree"),
        ("directed_", "directed"),
        ("absent_", "unlisted_pairs"),
    ]:
        if hasattr(model, name):
            value = getattr(model, name)
            summary[key] = "infinite" if key == "beta" and np.isinf(value) else value
    if model.evidence_ is None:
        return summary | {"certificate": None, "why_no_certificate": model._why_uncertified()}
    summary["certificate"] = model.certificate(delta)
    if getattr(model, "row_evidence_", None) is not None:
        summary["row_certificate"] = model.row_certificate(delta)
    return summary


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
    if hasattr(model, "top_values"):
        return dict(model.top_values(axis, N_TYPICAL))
    weights = model.memberships(axis).max(axis=1) ** 2
    if (rated := getattr(model, "rated_", None)) is not None:
        weights *= np.bincount(rated.nonzero()[axis], minlength=len(weights))
    return heaviest_ids(model.clusters(axis), weights.to_numpy(), N_TYPICAL)
