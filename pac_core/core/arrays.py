"""Array types shared by the whole package."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

# Counts and outcomes, which are whole unless they were weighted or lie between levels.
Numbers = NDArray[np.floating] | NDArray[np.integer]


def totals(codes: Integers, weights: Numbers, size: int = 0) -> Floats:
    """The summed weights of each code. NumPy's annotations take the result for integers."""
    return np.bincount(codes, weights, size).astype(float, copy=False)
