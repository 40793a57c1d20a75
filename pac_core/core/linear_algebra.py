"""The solvers' randomised SVD and ridge regression, which must not load scikit-learn."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.linalg import qr

from pac_core.core.arrays import Floats

POWER_ITERATIONS = 4

RIDGES = 4.0 ** np.arange(10, -1, -1)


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


def ridge_regression(
    features: Floats, targets: Floats, weights: Floats
) -> Callable[[Floats], Floats]:
    """A linear predictor of the rows of `targets`, with a ridge by generalised cross-validation."""
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, mean = shares @ features, shares @ targets
    left, strengths, right = np.linalg.svd((features - centre) * roots, full_matrices=False)
    centred = (targets - mean) * roots
    parts, total = left.T @ centred, np.square(centred).sum()

    def error(ridge: float) -> float:
        kept = strengths**2 / (strengths**2 + ridge)
        unexplained = total - kept * (2 - kept) @ np.square(parts).sum(axis=1)
        return float(unexplained / max(len(weights) - 1 - kept.sum(), 1e-9) ** 2)

    slopes = right.T * (strengths / (strengths**2 + min(RIDGES, key=error))) @ parts
    return lambda rows: mean + (rows - centre) @ slopes
