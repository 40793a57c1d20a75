"""What an id's place in the who-rated-what matrix says about its clusters and its offset."""

import numpy as np
from scipy.sparse import diags_array
from scipy.special import softmax

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import tallied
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


def implicit_features(
    ids: Integers, partners: Integers, shape: tuple[int, int], rng: np.random.Generator
) -> Floats:
    """A column for each id: a constant, its activity, and its leading singular coordinates.

    An id with no ratings gets the mean of the others', so that no regression extrapolates to it.
    """
    counts = np.bincount(ids, minlength=shape[0])
    popularity = np.bincount(partners, minlength=shape[1])
    pairs = tallied(ids, partners, np.ones(len(ids)), shape)
    pairs = (
        diags_array((counts + 1.0) ** -0.5)
        @ pairs
        @ diags_array((popularity + 1.0) ** -POPULARITY_DISCOUNT)
    )
    start = rng.standard_normal((shape[0], min(N_DIRECTIONS + 10, *shape)))
    vectors, strengths = randomised_svd(pairs.dot, pairs.T.dot, start)
    # The first direction is mere activity, so the second sets the unit, unless it is negligible.
    unit = max(strengths[-2], strengths[-1] / 10) / np.sqrt(shape[0])
    coordinates = (vectors * strengths).T[::-1][:N_DIRECTIONS] / unit
    activity, rated = np.log1p(counts), counts > 0
    features = np.vstack([activity / max(activity[rated].std(), LEAST_SPREAD), coordinates])
    centred = (features - features[:, rated].mean(axis=1, keepdims=True)) * rated
    return np.vstack([np.ones(shape[0]), centred]).astype(np.float32)


class ClusterPrior:
    """A multinomial logit from features to each component's clusters: `logits[component, c, x]`."""

    def __init__(self, features: Floats, n_components: int, n_clusters: int) -> None:
        self.features = features
        self.coefficients = np.zeros((n_components * n_clusters, len(features)), np.float32)
        self.logits: Floats = np.zeros((n_components, n_clusters, features.shape[1]), np.float32)
        # No multinomial logit curves more than this, so one step size is always stable.
        curvature = features.astype(float) @ features.T / 2 + CLUSTER_RIDGE * np.eye(len(features))
        self.step = np.linalg.inv(curvature)
        self.noise = np.linalg.cholesky(2 * self.step).T

    def update(self, assignments: Integers, rng: np.random.Generator) -> None:
        """One preconditioned Langevin step on the coefficients."""
        chosen = (
            assignments[:, None]
            == np.arange(self.logits.shape[1], dtype=assignments.dtype)[:, None]
        )
        surprise = (chosen - softmax(self.logits, axis=1)).reshape(len(self.coefficients), -1)
        gradient = surprise @ self.features.T - CLUSTER_RIDGE * self.coefficients
        self.coefficients += gradient @ self.step + rng.standard_normal(gradient.shape) @ self.noise
        self.logits = (self.coefficients @ self.features).reshape(self.logits.shape)


class OffsetPrior:
    """A linear regression from features to offsets, which scatter about `means` with `precision`.

    Only ids that are `repeated` measure the scatter: one rating cannot tell an offset from noise.
    """

    def __init__(self, features: Floats, repeated: np.ndarray) -> None:
        self.features, self.repeated = features.astype(float), repeated
        self.gram = self.features @ self.features.T
        self.means = np.zeros(features.shape[1], np.float32)
        self.precision = 5.0
        self.ridges = np.full(len(features), OFFSET_RIDGE)

    def update(self, offsets: Floats, rng: np.random.Generator) -> None:
        curvature = self.precision * self.gram + np.diag(self.ridges)
        noise = np.linalg.cholesky(curvature) @ rng.standard_normal(len(curvature))
        coefficients = np.linalg.solve(curvature, self.precision * self.features @ offsets + noise)
        self.means = (coefficients @ self.features).astype(np.float32)
        slopes = coefficients[2:]  # Those after the constant and the activity.
        self.ridges[2:] = rng.gamma(1 + len(slopes) / 2) / (RIDGE_RATE + slopes @ slopes / 2)
        squares = np.square(offsets - self.means)[self.repeated]
        rate = PRECISION_RATE + float(squares.sum()) / 2
        self.precision = rng.gamma(PRECISION_SHAPE + len(squares) / 2) / rate
