"""The leading singular vectors of a matrix that is known only by its products."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.linalg import qr

from pac_core.core.arrays import Floats

POWER_ITERATIONS = 4


def randomised_svd(
    times: Callable[[Floats], Floats],
    transposed_times: Callable[[Floats], Floats],
    start: Floats,
    iterations: Iterable[int] = range(POWER_ITERATIONS),
) -> tuple[Floats, Floats]:
    """The left singular vectors and the singular values, weakest first, from a random `start`.

    scikit-learn's needs the matrix itself, and would cost every job a second to import.
    """
    basis = start
    for _ in iterations:
        # NumPy's would work in double precision, whatever the products' own.
        basis = qr(times(transposed_times(basis)), mode="economic", check_finite=False)[0]
    projected = transposed_times(basis)
    variances, rotation = np.linalg.eigh((projected.T @ projected).astype(float))
    return basis @ rotation, np.sqrt(np.abs(variances))
