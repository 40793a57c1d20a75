"""Finding the components of who picks what, in time linear in the pairs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from pac_core.core.arrays import Floats
from pac_core.core.linear_algebra import randomised_svd
from pac_core.models.recommender.model import Picks, item_weights, owners, user_weights
from pac_core.models.recommender.tuning import tuned
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_threads

N_COMPONENTS = 256

# Power iterations from a random start, and from the components of most of the same pairs.
COLD_ITERATIONS, WARM_ITERATIONS = 3, 2

# This share of the picks of this many users tunes the model; of more, if they have few picks.
TUNING_SHARE, TUNING_USERS = 0.15, 2000

# A product takes this many components at a time, so that they stay in the processor's cache.
PANEL_WIDTH = 32


def fit_tuned(history: csr_array, n_components: int, seed: int) -> Picks:
    """A model of most of the picks, tuned to predict the rest."""
    rng = np.random.default_rng(seed)
    sizes = np.diff(history.indptr)
    users = rng.permutation(np.flatnonzero(sizes > 1))[: 5 * TUNING_USERS]
    users = np.sort(users[: max(TUNING_USERS, np.searchsorted(sizes[users].cumsum(), 10**5))])
    is_hidden = np.isin(owners(history), users, kind="table")
    is_hidden[is_hidden] = rng.random(is_hidden.sum()) < TUNING_SHARE
    is_hidden &= not is_hidden.all()
    shown = with_entries(history, ~is_hidden)
    model = _decomposed(shown, n_components, rng)
    return tuned(model, shown[users], with_entries(history, is_hidden)[users])


def refitted(model: Picks, history: csr_array, n_components: int, seed: int) -> Picks:
    """A model of a whole history, with the tuning of `model`, and started from its components."""
    whole = _decomposed(history, n_components, np.random.default_rng(seed), model)
    gains = model.gains[np.minimum(np.arange(len(whole.strengths)), len(model.gains) - 1)]
    arrays = {name: getattr(whole, name) for name in ("items", "counts", "factors", "strengths")}
    return replace(model, **arrays, gains=gains)


def with_entries(history: csr_array, kept: np.ndarray) -> csr_array:
    ends = np.append(0, np.cumsum(kept))[history.indptr]
    return csr_array((history.data[kept], history.indices[kept], ends), history.shape)


def _decomposed(
    history: csr_array, n_components: int, rng: np.random.Generator, start: Picks | None = None
) -> Picks:
    counts = np.bincount(history.indices, minlength=history.shape[1]).astype(float)
    items, sizes = np.argsort(-counts, kind="stable"), np.diff(history.indptr)
    weights = np.repeat(user_weights(sizes), sizes) * item_weights(counts)[history.indices]
    places = np.argsort(items).astype(history.indices.dtype)[history.indices]
    matrix = csr_array((weights, places, history.indptr), history.shape)

    # The basis is kept orthogonal on the shorter side, and only that side is read out of order.
    n_users, n_items = matrix.shape
    is_wide, n_components = n_users < n_items, min(n_components, n_users, n_items)
    matrix = matrix.tocsc() if is_wide else matrix
    of_users, of_items = _product(matrix), _product(matrix.T)
    basis = rng.standard_normal((min(n_users, n_items), n_components), np.float32)
    if start is not None:
        known = start.factors[start.places[items], :n_components]
        basis *= 1e-4
        basis[:, : known.shape[1]] += of_users(known) if is_wide else known
    products = (of_users, of_items) if is_wide else (of_items, of_users)
    iterations = COLD_ITERATIONS if start is None else WARM_ITERATIONS
    vectors, values = randomised_svd(*products, basis, tracked(range(iterations), "Finding tastes"))
    kept = np.flatnonzero(values > 3e-3 * values[-1])[::-1]
    vectors, values = np.ascontiguousarray(vectors[:, kept], np.float32), values[kept]
    factors = of_items(vectors * (1 / values).astype(np.float32)) if is_wide else vectors
    factors[counts[items] == 0] = 0
    return Picks(items, counts[items], factors, values**2, np.ones(len(values)))


def _product(matrix: csr_array | csc_array) -> Callable[[Floats], Floats]:
    def times(dense: Floats) -> Floats:
        result = np.empty((matrix.shape[0], dense.shape[1]), np.float32)

        def fill(first: int) -> None:
            panel = slice(first, first + PANEL_WIDTH)
            result[:, panel] = matrix @ np.ascontiguousarray(dense[:, panel], np.float32)

        list(in_threads(fill, range(0, dense.shape[1], PANEL_WIDTH)))
        return result

    return times
