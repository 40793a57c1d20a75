"""Learning how to weigh the components, from picks that they were not fitted to.

The likelihood of the hidden picks among each user's best candidates is maximised. Unlike NDCG it is
smooth, so its 14 settings can be learnt from a few thousand picks.
"""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import scipy  # Its optimiser is slow to import, and loads on first use.
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers
from pac_core.models.recommender.model import Picks, log_popularity, owners, prominence
from pac_core.runtime.threads import in_threads

# Each user's candidates, how many of them are the most popular items, and the fewest to pick from.
N_CANDIDATES, N_POPULAR, FEWEST_ITEMS = 60, 10, 2000

# The components from each of these on share one gain.
BANDS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 192)

# The mean and the spread of each setting's normal prior, and its limits.
LOG_GAIN = (0.0, 1.0, -5.0, 3.0)
LOG_BASE = (0.0, 1.5, -3.0, 9.0)
SHARPNESS, POPULARITY, EMPHASIS = (1.8, 0.5, 0.5, 3.0), (-0.2, 0.3, -0.7, 1.0), (0.0, 1.0, 0.0, 1.0)

# Where items have few picks each, too few are hidden to learn that popularity matters most.
THIN = 100

# Scores held at once.
BATCH_SCORES = 2**20


def tuned(model: Picks, shown: csr_array, hidden: csr_array) -> Picks:
    has_both = (np.diff(shown.indptr) > 0) & (np.diff(hidden.indptr) > 0)
    shown, hidden = shown[has_both], hidden[has_both]
    edges = [*(first for first in BANDS if first < len(model.gains)), len(model.gains)]
    priors = np.array([*[LOG_GAIN] * (len(edges) - 1), LOG_BASE, SHARPNESS, POPULARITY, EMPHASIS])
    priors[-4, 0] = np.log1p(
        THIN**2 * np.count_nonzero(model.counts) / (model.counts @ model.counts)
    )
    settings = priors[:, 0]
    if has_both.any():
        step = max(1, BATCH_SCORES // len(model.items))
        batches = [slice(first, first + step) for first in range(0, shown.shape[0], step)]
        examples_of = partial(_examples, model, edges, bool(prominence(shown).any()))
        parts = in_threads(lambda rows: examples_of(shown[rows], hidden[rows]), batches)
        examples = tuple(map(np.concatenate, zip(*parts, strict=True)))
        settings = scipy.optimize.minimize(
            _loss, settings, (priors, *examples), jac=True, bounds=priors[:, 2:], tol=1e-5
        ).x
    log_base, sharpness, popularity, emphasis = map(float, settings[-4:])
    return replace(
        model,
        gains=np.repeat(np.exp(settings[:-4]), np.diff(edges)),
        base=math.exp(log_base),
        sharpness=sharpness,
        popularity=popularity,
        emphasis=emphasis,
    )


def _examples(
    model: Picks, edges: list[int], has_repeats: bool, shown: csr_array, hidden: csr_array
) -> tuple[np.ndarray, ...]:
    """For users with a hit: the candidates' terms of the score, and the rest of `_loss`."""
    # Most of a long tail has one or two picks, and is hardly ever a candidate.
    scores = model.scores(shown, max(FEWEST_ITEMS, int(np.count_nonzero(model.counts > 2))))
    scores[:, :N_POPULAR] = np.inf
    places = model.places[shown.indices]
    is_scored = places < scores.shape[1]
    scores[owners(shown)[is_scored], places[is_scored]] = -np.inf
    n = min(N_CANDIDATES, scores.shape[1])
    candidates = np.argpartition(scores, -n, axis=1)[:, -n:]
    is_open = (np.take_along_axis(scores, candidates, axis=1) >= 0) & (model.counts[candidates] > 0)
    rows = np.arange(len(scores)).repeat(n)
    hits = (hidden[rows, model.items[candidates.ravel()]] > 0).reshape(-1, n) & is_open
    users: Integers = np.flatnonzero(hits.any(axis=1))
    candidates, shown = candidates[users], shown[users]

    inputs = [model.inputs(shown)]
    if has_repeats:
        inputs.append(inputs[0].copy())
        inputs[1].data *= prominence(shown)
    profiles = np.stack([part @ model.factors * model.weights for part in inputs], axis=2)
    factors, counts = model.factors[candidates], model.counts[candidates]
    bands = [factors[:, :, low:high] @ profiles[:, low:high] for low, high in pairwise(edges)]
    terms = np.stack(bands, axis=3) * model.item_scales[candidates][:, :, None, None]
    # As in NDCG, every user counts about the same, however many picks they have.
    worth = hits[users] / np.minimum(np.diff(hidden.indptr)[users], 10)[:, None]
    shares = counts.clip(1) / model.counts.sum()
    return terms.astype(float), shares, log_popularity(counts), worth, is_open[users]


def _loss(
    settings: Floats,
    priors: Floats,
    terms: Floats,
    shares: Floats,
    popular: Floats,
    worth: Floats,
    is_open: np.ndarray,
) -> tuple[float, Floats]:
    """The negative log of the likelihood times the prior, and its gradient."""
    gains, (log_base, sharpness, popularity, emphasis) = np.exp(settings[:-4]), settings[-4:]
    n_inputs, base = terms.shape[2], np.exp(log_base) * shares
    flat, mix = terms.reshape(worth.size, n_inputs * len(gains)), np.array([1, emphasis])[:n_inputs]
    own = (flat @ np.outer(mix, gains).ravel()).reshape(worth.shape)
    scores = np.maximum(own, 0) + base
    logs = np.log(scores) + popularity * popular
    chances = np.exp(sharpness * logs) * is_open
    sums, wanted = chances.sum(axis=1), worth.sum(axis=1)
    loss = wanted @ np.log(sums) - sharpness * np.vdot(worth, logs)
    errors = chances * (wanted / sums)[:, None] - worth
    slopes = sharpness * errors / scores
    by_term = ((slopes * (own > 0)).ravel() @ flat).reshape(n_inputs, -1)
    others = [np.vdot(slopes, base), np.vdot(errors, logs), sharpness * np.vdot(errors, popular)]
    gradient = np.concatenate([mix @ by_term * gains, others, [by_term[1:].sum(axis=0) @ gains]])
    apart = (settings - priors[:, 0]) / priors[:, 1]
    return float(loss + apart @ apart / 2), gradient + apart / priors[:, 1]
