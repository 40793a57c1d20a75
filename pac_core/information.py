"""The divergences that both the solvers' results and the bounds are stated in, in nats."""

import numpy as np
from scipy.special import rel_entr

from pac_core.arrays import Floats


def divergence(posterior: Floats, prior: Floats | float) -> float:
    """The summed KL divergence of an array of distributions from `prior`."""
    return max(0.0, float(rel_entr(np.asarray(posterior, float), prior).sum()))


def information(table: Floats) -> float:
    """n I(X; C) with X uniform, equation (4.4)."""
    return divergence(table, table.mean(axis=0, dtype=float))
