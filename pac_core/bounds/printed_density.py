"""Theorems 4.3 and 4.4, on density estimation with a grid, as corrected in docs/bounds.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pac_core.bounds.general import empirical_divergence, pac_bayes_density
from pac_core.bounds.printed import grid_divergence


class Radii(NamedTuple):
    """Limits on KL(empirical || true) that hold together: (4.28) and, for each axis, (4.29)."""

    cells: float
    marginals: tuple[float, ...]

    @property
    def joint(self) -> float:
        """The limit for the whole factor form. It replaces (4.32), which is false."""
        return self.cells + sum(self.marginals)


def grid_radii(
    information: float,
    n_values: Sequence[int],
    n_clusters: Sequence[int],
    sample_size: int,
    delta: float = 0.05,
) -> Radii:
    """Theorem 4.3. `information` is the tables' summed n I(X; C)."""
    share = delta / (len(n_values) + 1)
    divergence = grid_divergence(information, n_values, n_clusters, n_labels=1)
    return Radii(
        pac_bayes_density(divergence, math.prod(n_clusters), sample_size, share),
        tuple(empirical_divergence(n, sample_size, share) for n in n_values),
    )


def grid_density_bound(
    multi_information: float,
    entropies: Sequence[float],
    n_values: Sequence[int],
    n_clusters: Sequence[int],
    radii: Radii,
) -> float:
    """Theorem 4.4, equation (4.41): a limit on the log loss of the factor form in (4.40).

    It holds when cells and marginals are `general.smoothed` by `radii`, with no cluster empty.
    `multi_information` is that of the cells' frequencies, and `entropies` those of the marginals.
    """
    bound = -multi_information + _slack(radii.cells, math.prod(n_clusters), 1)
    for entropy, n, radius in zip(entropies, n_values, radii.marginals, strict=True):
        bound += entropy + _slack(radius, n, 2)
    return bound


def _slack(radius: float, n_outcomes: int, sides: int) -> float:
    spread = math.sqrt(radius / 2)
    return sides * spread * math.log(n_outcomes * (1 + spread) / spread) + math.log1p(spread)
