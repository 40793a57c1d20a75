"""Section 8.1.1: mixtures of Gaussians fitted to generated points around a circle."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import i0e
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from pac_core.core.arrays import Floats

SIGMA = 0.15


def draw(size: int, rng: np.random.Generator) -> Floats:
    angles = rng.uniform(0, 2 * np.pi, size)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) + rng.normal(0, SIGMA, (size, 2))


def true_log_density(points: Floats) -> Floats:
    radii = np.linalg.norm(points, axis=1)
    return np.log(i0e(radii / SIGMA**2) / (2 * np.pi * SIGMA**2)) - (radii - 1) ** 2 / (
        2 * SIGMA**2
    )


def trial(data: None, split: int, components: list[int]) -> Iterator[dict[str, Any]]:
    """Fit two independent samples; see how far the fits disagree, and how well they predict."""
    rng = np.random.default_rng(split)
    fresh = draw(10_000, rng)
    for k in components:
        fits = [
            GaussianMixture(k, random_state=split).fit(draw(100 + 25 * k**2, rng)) for _ in "ab"
        ]
        yield {
            "components": k,
            "instability": 1 - adjusted_rand_score(*(fit.predict(fresh) for fit in fits)),
            "excess_log_loss": true_log_density(fresh).mean()
            - np.mean([fit.score(fresh) for fit in fits]),
        }
