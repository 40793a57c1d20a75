"""Adding ratings to a fitted ensemble, which keeps no record of the old ones.

A score is linear in each id's memberships, factors and offset. So each id has a Gaussian belief
about those, along the few directions in which ids differ, and it is narrower the more ratings the
id has had. The new ratings move every belief to its most probable point. The cells stay.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from pac_core.core.arrays import Floats, Integers, Numbers, totals
from pac_core.core.linear_algebra import ridge_regression
from pac_core.models.ensemble.links import truncated_moments
from pac_core.models.ensemble.model import Ensemble, Posterior
from pac_core.models.ensemble.newcomers import trust, typical_ids
from pac_core.runtime.threads import single_threaded

N_DIRECTIONS = 24

# Steps of Gauss and Newton's method, and the most products with the design in each.
N_STEPS, N_PRODUCTS = 3, 6

# Fitted values are shrunk, so ids truly differ by more; but not by more than this, in variance.
MOST_WIDENING = 3.0


@dataclass(frozen=True)
class Beliefs:
    """Some ids' prior moves along the `basis`, with their standard deviations."""

    basis: Floats
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, model: Ensemble, old: Posterior, new: Posterior) -> "Beliefs":
        """For users of the model that were `old`, and now have the `new` counts and coordinates."""
        users, items = typical_ids(model.users), typical_ids(model.items)
        known, weights = model.users.take(users), trust(model.users.counts[users])
        rows = known.rows()
        centre = weights @ rows / weights.sum()
        scaled = (rows - centre) * np.sqrt(weights / weights.sum(), dtype=np.float32)[:, None]
        covariance = (scaled.T @ scaled).astype(float)
        covariance[-1, -1] += np.average(known.variances, weights=weights) + 1e-6
        sizes, axes = np.linalg.eigh(covariance)
        kept = sizes > 1e-6 * sizes[-1]
        root, whitening = (axes[:, kept] * sizes[kept] ** power for power in (0.5, -0.5))
        # What a typical rating tells, along directions that are independent before it and after.
        shares = model.items.counts[items] / model.items.counts[items].sum()
        design = model.design(items, root) * np.sqrt(shares / model.items.noise[items])[:, None]
        told, rotation = np.linalg.eigh(design.T @ design)
        told, rotation = told[-N_DIRECTIONS:].clip(0), rotation[:, -N_DIRECTIONS:]

        def places(part: Posterior) -> Floats:
            return (part.rows() - centre) @ (whitening @ rotation)

        def features(part: Posterior) -> Floats:
            counts = part.counts.clip(known.counts.min(), known.counts.max())
            return np.column_stack([np.log1p(counts), part.coordinates])

        def evidence(part: Posterior) -> Floats:
            return (part.counts / part.noise)[:, None] * told

        expected = ridge_regression(features(known), places(known), weights)
        seen = weights @ np.square(places(known) - expected(features(known))) / weights.sum()
        seen = variances = seen.clip(0.05)
        for _ in range(8):
            resolved = weights @ (1 - 1 / (1 + variances * evidence(known))) / weights.sum()
            variances = seen / resolved.clip(1 / MOST_WIDENING)
        left = 1 / (1 + variances * evidence(old))
        stranger = places(model.users.take(np.array([-1])))
        before = np.where(old.counts[:, None] > 0, expected(features(old)), stranger)
        means = left * (expected(features(new)) - before)
        return cls(root @ rotation, means, np.sqrt(left * variances).astype(np.float32))


@single_threaded
def with_ratings(model: Ensemble, codes: Integers, outcomes: Numbers) -> Ensemble:
    """The ensemble after these ratings too. It must have a row for each of their ids."""
    link, shifts = model.link.updated(model.users.counts, codes[:, 0], outcomes)
    limits = link.limits(codes[:, 0], outcomes)
    touched, places = zip(*(np.unique(ids, return_inverse=True) for ids in codes.T), strict=True)
    old, codes = model.take(*touched), np.stack(places, axis=1)
    users, items = _counted(old, *places), _counted(old.swapped(), *places[::-1])
    beliefs = Beliefs.of(model, old.users, users), Beliefs.of(model.swapped(), old.items, items)
    users = replace(users, offsets=users.offsets + shifts[touched[0]] * trust(old.users.counts))
    spreads = np.sqrt(users.noise[places[0]] * items.noise[places[1]])

    def moved(steps: Floats) -> Ensemble:
        """`steps` are from the prior means, in prior deviations: the users' and then the items'."""
        own = np.split(steps, [beliefs[0].means.size])
        first, second = (
            part.moved((b.means + b.deviations * step.reshape(b.means.shape)) @ b.basis.T)
            for part, b, step in zip((users, items), beliefs, own, strict=True)
        )
        return replace(old, users=first, items=second)

    steps = np.zeros(beliefs[0].means.size + beliefs[1].means.size, np.float32)
    for _ in range(N_STEPS):
        current = moved(steps)
        residuals, told = truncated_moments(current.scores(codes), spreads, *limits)
        roots = (np.sqrt(told.clip(0.05)) / spreads).astype(np.float32)
        design = _design(current, beliefs, places, roots)
        targets = (residuals / spreads**2 / roots).astype(np.float32) + design @ steps
        steps = _ridge_solution(design, targets, steps)

    def stored(whole: Posterior, part: Posterior, axis: int) -> Posterior:
        precisions = totals(places[axis], roots**2)
        variances = part.variances / (1 + part.variances * precisions)
        return whole.with_rows(touched[axis], replace(part, variances=variances))

    new = moved(steps)
    users, items = stored(model.users, new.users, 0), stored(model.items, new.items, 1)
    return Ensemble(users, items, model.cells, link)


def _counted(model: Ensemble, users: Integers, items: Integers) -> Posterior:
    """The users, with these pairs in their counts and their singular coordinates."""
    old, pairs = model.users, csr_array((np.ones(len(users), np.float32), (users, items)))
    counts = old.counts + np.bincount(users)
    sums = old.coordinates * np.sqrt(old.counts + 1)[:, None] + pairs @ model.items.directions
    return replace(old, counts=counts, coordinates=sums / np.sqrt(counts + 1)[:, None])


def _design(
    model: Ensemble, beliefs: tuple[Beliefs, Beliefs], places: tuple[Integers, ...], roots: Floats
) -> csr_array:
    """How each rating's score, times its entry of `roots`, changes with each step."""
    values, columns, first = [], [], 0
    for axis, (side, own) in enumerate(zip((model, model.swapped()), beliefs, strict=True)):
        by_partner = side.design(np.arange(len(side.items.counts)), own.basis)
        values.append(by_partner[places[1 - axis]] * own.deviations[places[axis]] * roots[:, None])
        numbers = np.arange(first, first := first + own.means.size, dtype=np.int32)
        columns.append(numbers.reshape(own.means.shape)[places[axis]])
    entries = np.hstack(values)
    starts = np.arange(len(roots) + 1) * entries.shape[1]
    return csr_array((entries.ravel(), np.hstack(columns).ravel(), starts), (len(roots), first))


def _ridge_solution(design: csr_array, targets: Floats, start: Floats) -> Floats:
    """Least squares with a standard normal prior, by conjugate gradients."""
    diagonal, transposed = 1 + design.power(2).sum(axis=0), design.T
    shape, dtype = (len(start),) * 2, start.dtype
    curvature = LinearOperator(shape, lambda x: transposed @ (design @ x) + x, dtype=dtype)
    scaling = LinearOperator(shape, lambda x: x / diagonal, dtype=dtype)
    solution: Floats = cg(curvature, transposed @ targets, start, maxiter=N_PRODUCTS, M=scaling)[0]
    return solution
