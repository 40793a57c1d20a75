"""What an id's attributes, and who rated what, say about its clusters and its offset."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from pac_core.core.arrays import Floats, Integers
from pac_core.core.linear_algebra import randomised_svd

N_DIRECTIONS = 20

# Partners that nearly everyone has say less about an id.
POPULARITY_DISCOUNT = 0.25

# Where ids are about equally active, the differences are chance and must not be magnified.
LEAST_SPREAD = 0.5

# The prior precisions of the two regressions' coefficients.
CLUSTER_RIDGE = 3.0
OFFSET_RIDGE = 100.0

# The offsets' slopes learn their precision, so that features which say nothing add no noise.
RIDGE_RATE = 1e-4

# The gamma prior of the offsets' precision. With a shape of 1, their variance would have no mean.
PRECISION_SHAPE, PRECISION_RATE = 3.0, 0.05


def singular_coordinates(pairs: csr_array, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each row's leading singular coordinates, and the `directions` that each column adds to them.

    A row's coordinates are the sum of its columns' directions, over the root of one more than their
    number.
    """
    row_scales = (pairs.sum(axis=1)[:, None] + 1) ** np.float32(-0.5)
    column_scales = (pairs.sum(axis=0)[:, None] + 1) ** np.float32(-POPULARITY_DISCOUNT)

    def times(basis: Floats) -> Floats:
        return row_scales * (pairs @ (column_scales * basis))

    def transposed_times(basis: Floats) -> Floats:
        return column_scales * (pairs.T @ (row_scales * basis))

    shape = pairs.shape[1], min(N_DIRECTIONS + 10, *pairs.shape)
    vectors, strengths = randomised_svd(
        transposed_times, times, rng.standard_normal(shape, np.float32)
    )
    # The first direction is mere activity, so the second sets the unit, unless it is negligible.
    unit = max(strengths[-2], strengths[-1] / 10) / np.sqrt(pairs.shape[0])
    leading = (vectors[:, ::-1][:, :N_DIRECTIONS] / unit).astype(np.float32)
    return times(leading), column_scales * leading


def prior_features(counts: Integers, coordinates: Floats, attributes: Floats) -> Floats:
    """A column for each id: a constant, its activity, its coordinates and its attributes.

    An id with no ratings gets the mean of the others', so that no regression extrapolates to it.
    """
    activity, rated = np.log1p(counts), counts > 0
    activity /= max(activity[rated].std(), LEAST_SPREAD)
    features = np.vstack([activity, coordinates.T, attributes.T])
    centred = (features - features[:, rated].mean(axis=1, keepdims=True)) * rated
    return np.vstack([np.ones(len(counts)), centred]).astype(np.float32)


class ClusterPrior:
    """A multinomial logit from features to each component's clusters."""

    def __init__(self, features: Floats, n_components: int, n_clusters: int) -> None:
        self.shape = n_components, n_clusters, -1
        self.coefficients = np.zeros((n_components * n_clusters, len(features)), np.float32)
        # No multinomial logit curves more than this, so one step size is always stable.
        curvature = features.astype(float) @ features.T / 2 + CLUSTER_RIDGE * np.eye(len(features))
        self.step = np.linalg.inv(curvature)
        self.noise = np.linalg.cholesky(2 * self.step).T

    def logits(self, features: Floats) -> Floats:
        """Indexed by component, cluster and id."""
        return (self.coefficients @ features).reshape(self.shape)

    def gradient(self, features: Floats, logits: Floats, assignments: Integers) -> Floats:
        """That of the log likelihood of these ids' `assignments`."""
        chosen = assignments[:, None] == np.arange(self.shape[1], dtype=assignments.dtype)[:, None]
        surprise = chosen - softmax(logits, axis=1)
        return surprise.reshape(len(self.coefficients), -1) @ features.T

    def update(self, gradient: Floats, rng: np.random.Generator) -> None:
        """One preconditioned Langevin step on the coefficients, from every id's `gradient`."""
        gradient = gradient - CLUSTER_RIDGE * self.coefficients
        self.coefficients += gradient @ self.step + rng.standard_normal(gradient.shape) @ self.noise


class LinearPrior:
    """Regressions from features to some numbers of each id, such as its offset.

    Those scatter about `means[id]` with `precisions`, which start at `precision`. Only ids
    that are `repeated` measure the scatter: one rating cannot tell an offset from noise.
    """

    def __init__(
        self, features: Floats, repeated: np.ndarray, width: int, precision: float
    ) -> None:
        self.features, self.repeated = features, repeated.astype(np.float32)
        self.gram = features.astype(float) @ features.T
        self.means: Floats = np.zeros((features.shape[1], width), np.float32)
        self.precisions: Floats = np.full(width, precision, np.float32)
        self.ridges = np.full((width, len(features)), OFFSET_RIDGE)

    def update(self, values: Floats, rng: np.random.Generator) -> None:
        ridges = self.ridges[:, None] * np.eye(len(self.gram))
        curvatures = self.precisions[:, None, None] * self.gram + ridges
        noise = np.linalg.cholesky(curvatures) @ rng.standard_normal((*self.ridges.shape, 1))
        pulls = (self.precisions * (self.features @ values)).T[..., None] + noise
        coefficients = np.linalg.solve(curvatures, pulls)[..., 0].astype(np.float32)
        self.means = self.features.T @ coefficients.T
        slopes = coefficients[:, 2:]  # Those after the constant and the activity.
        draws = rng.gamma(1 + slopes.shape[1] / 2, size=len(slopes))
        self.ridges[:, 2:] = (draws / (RIDGE_RATE + np.square(slopes).sum(axis=1) / 2))[:, None]
        rates = PRECISION_RATE + self.repeated @ np.square(values - self.means) / 2
        draws = rng.gamma(PRECISION_SHAPE + self.repeated.sum() / 2, size=len(rates))
        self.precisions = (draws / rates).astype(np.float32)
