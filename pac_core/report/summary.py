"""A fitted model in plain values, for people and for scripts."""

from collections.abc import Mapping
from typing import Any

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.certificate import Certificate


def summarise(model: Certified, delta: float = 0.05) -> dict[str, Any]:
    """Its kind, size and certificates. `certificate` is None if it has none, with the reason."""
    return summary_of(model, model.describe(delta))


def summary_of(model: Certified, about: Description) -> dict[str, Any]:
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
        if key != "certificate" and not isinstance(value, Certificate)
    }
