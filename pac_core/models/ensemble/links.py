"""How a score, once its noise is added, becomes an outcome."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.grouping import contingency
from pac_core.core.observations import Observations, values_at
from pac_core.core.tails import Bulk

# A user's thresholds weigh everyone's use of the scale like this many ratings of their own.
POOLED_RATINGS = 12

# Or like so many times more, where users differ little. Of equals, the first is taken.
POOLING_FACTORS = np.array([64.0, 16.0, 4.0, 1.0])

# A continuous target pins its noisy score down to within this.
RESOLUTION = 1e-4

# In nats for each target. Bending the scale hides a low rank, so a slight skew is left as it is.
BENDING_COST = 0.25


@dataclass(frozen=True)
class Thresholds:
    """For ratings: `cuts[user]` holds the scores at which that user moves to each next outcome.

    They give a standard normal score the user's own frequencies, with `pooling` of everyone's
    ratings added. The last row is for unseen users.
    """

    cuts: Floats
    pooling: float = POOLED_RATINGS

    @classmethod
    def of(cls, data: Observations) -> "Thresholds":
        """The pooling is that which best predicts each rating from its user's others."""
        counts = _counts(data.codes[:, 0], data.outcomes, data.shape[0] + 1, data.n_outcomes)
        pooled = counts.sum(axis=0) / len(data)
        users, outcomes = np.nonzero(counts)
        alike, others = counts[users, outcomes] - 1, counts.sum(axis=1)[users] - 1

        def fit(weight: float) -> float:
            ratios = (alike / pooled[outcomes] + weight) / (others + weight)
            return float((alike + 1) @ np.log(ratios))

        pooling = float(max(POOLED_RATINGS * POOLING_FACTORS, key=fit))
        return cls(_cuts(counts + pooling * pooled), pooling)

    def limits(self, users: Integers, outcomes: Numbers) -> tuple[Floats, Floats]:
        """The range of noisy scores that would have produced each outcome."""
        edges, whole = _edges(self.cuts), _whole(outcomes)
        return edges[users, whole], edges[users, whole + 1]

    def shortfalls(self, users: Integers, scores: Floats, spreads: Floats) -> Iterator[Floats]:
        """For each outcome but the first, the probability of a lower one."""
        return (ndtr((cuts[users] - scores) / spreads) for cuts in self.cuts.T)

    def leanings(self, users: Integers) -> Floats:
        """The offsets that would give these users' frequencies under an unseen user's cuts."""
        return _mean_scores(_frequencies(self.cuts[users]), self.cuts[-1:])

    def take(self, users: Integers) -> "Thresholds":
        return Thresholds(self.cuts[users], self.pooling)

    def updated(
        self, counts: Numbers, users: Integers, outcomes: Numbers
    ) -> tuple["Thresholds", Floats]:
        """With these ratings beside each user's `counts`, and how far the old ones' scores move."""
        touched, places = np.unique(users, return_inverse=True)
        old = _frequencies(self.cuts[touched])
        added = _counts(places, outcomes, *old.shape)
        cuts, shifts = self.cuts.copy(), np.zeros(len(counts))
        cuts[touched] = _cuts(old * (counts[touched, None] + self.pooling) + added)
        shifts[touched] = _mean_scores(old, cuts[touched])
        return Thresholds(cuts, self.pooling), shifts


@dataclass(frozen=True)
class Line:
    """For continuous targets: a noisy score is the target, in units where level j is at `knots[j]`.

    A score between two levels counts as a share of each, which keeps its mean.
    """

    knots: Floats

    @classmethod
    def of(cls, data: Observations, levels: Floats) -> "Line | None":
        """The levels as they are, or a logarithm of them if that fits far better.

        None if their normal scores fit far better still, as thresholds then suit the targets.
        """
        bulk = Bulk.of(values_at(levels, data.outcomes))
        spread = min(bulk.spread, float(np.ptp(levels)))
        bends = [(bulk.centre, spread), *((end, spread / 4) for end in levels[[0, -1]])]
        options = [levels, *(np.arcsinh((levels - centre) / unit) for centre, unit in bends)]
        # Far from an outlier, levels can be too close for floating point.
        options = [knots for knots in options if np.diff(knots).min() > 0]
        fits = np.array([_log_likelihood(data, knots) for knots in options])
        best = 0 if fits.max() < fits[0] + BENDING_COST else fits.argmax()
        shares = (data.outcome_frequencies() * len(data) + 1) / (len(data) + len(levels))
        if _log_likelihood(data, ndtri(shares.cumsum() - shares / 2)) > fits.max() + BENDING_COST:
            return None
        values = values_at(knots := options[best], data.outcomes)
        return cls((knots - values.mean()) / (values.std() or np.ptp(knots)))

    def limits(self, users: Integers, outcomes: Numbers) -> tuple[Floats, Floats]:
        """The scale's ends stand for everything beyond them."""
        scores = values_at(self.knots, outcomes).astype(np.float32)
        lows, highs = scores - RESOLUTION, scores + RESOLUTION
        lows[outcomes == 0], highs[outcomes == len(self.knots) - 1] = -np.inf, np.inf
        return lows, highs

    def shortfalls(self, users: Integers, scores: Floats, spreads: Floats) -> Iterator[Floats]:
        """The mean of the normal distribution function between each two knots."""

        def integral(knot: float) -> Floats:
            z = (knot - scores) / spreads
            return spreads * (z * ndtr(z) + _density(z))

        below, share = integral(self.knots[0]), np.zeros(scores.shape)
        for knot, step in zip(self.knots[1:], np.diff(self.knots), strict=True):
            above = integral(knot)
            share, below = ((above - below) / step).clip(share, 1), above
            yield share

    def leanings(self, users: Integers) -> Floats:
        return np.zeros(len(users))

    def take(self, users: Integers) -> "Line":
        return self

    def updated(self, counts: Numbers, users: Integers, outcomes: Numbers) -> tuple["Line", Floats]:
        return self, np.zeros(len(counts))


Link = Thresholds | Line


def truncated_moments(
    means: Floats, spreads: Floats, lows: Floats, highs: Floats
) -> tuple[Floats, Floats]:
    """How far a normal's mean moves between the limits, and the share of its variance that goes."""
    low, high = (
        np.clip((limits - means.astype(float)) / spreads, -1e4, 1e4) for limits in (lows, highs)
    )
    # Mirrored into the lower tail, where small probabilities keep their precision.
    sign = np.where(low > 0, -1, 1)
    low, high = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
    low = np.minimum(low, high - 1e-5)  # An outcome that the fit never saw has no width.
    log_high = log_ndtr(high)
    log_mass = log_high + np.log1p(-np.exp(log_ndtr(low) - log_high)) + np.log(2 * np.pi) / 2
    at_low, at_high = (np.exp(-(limit**2) / 2 - log_mass) for limit in (low, high))
    shift = at_low - at_high
    return sign * spreads * shift, (shift**2 + high * at_high - low * at_low).clip(0, 1)


def _log_likelihood(data: Observations, knots: Floats) -> float:
    """That of a target within the scale, if its score were two offsets and normal noise."""
    residuals = values_at(knots, data.outcomes)
    residuals -= residuals.mean()
    for ids in [*data.codes.T] * 2:
        residuals -= (np.bincount(ids, residuals) / (np.bincount(ids) + 1))[ids]
    within = (data.outcomes > 0) & (data.outcomes < len(knots) - 1)
    slopes = np.log(np.diff(knots))[data.outcomes[within].astype(int)]
    return float(slopes.mean() - np.log(residuals.std() + 1e-9 * np.ptp(knots)))


def _density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def _frequencies(cuts: Floats) -> Floats:
    return np.diff(ndtr(_edges(cuts).astype(float)))


def _mean_scores(frequencies: Floats, cuts: Floats) -> Floats:
    """For each row of outcome frequencies, the mean noisy score behind them under these cuts."""
    means = -np.diff(_density(_edges(cuts).astype(float))) / _frequencies(cuts).clip(1e-12)
    return (frequencies * means).sum(axis=1)


def _whole(outcomes: Numbers) -> Integers:
    """Each outcome rounded up or down at random, keeping its mean; the same way at every call."""
    below = outcomes.astype(np.int32, copy=False)
    if outcomes.dtype.kind != "f":
        return below
    return below + (np.random.default_rng(0).random(len(below)) < outcomes - below)


def _counts(users: Integers, outcomes: Numbers, n_users: int, n_outcomes: int) -> Floats:
    return contingency(users, _whole(outcomes), n_users, n_outcomes)


def _cuts(counts: Floats) -> Floats:
    running = counts.cumsum(axis=1)
    return ndtri(running[:, :-1] / running[:, -1:]).astype(np.float32)


def _edges(cuts: Floats) -> Floats:
    return np.pad(cuts, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
