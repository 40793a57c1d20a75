"""Learning how to weigh the components, from picks that they were not fitted to.

The likelihood of the hidden picks among each user's best candidates is maximised. Unlike NDCG it is
smooth, so its 13 settings can be learnt from a few thousand picks.
"""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers
from pac_core.models.recommender.model import Picks, log_popularity, owners, prominence
from pac_core.runtime.threads import in_threads

# Each user's candidates, and the fewest items that they are chosen from.
N_CANDIDATES, FEWEST_ITEMS = 60, 2000

# The components from each of these on share one gain.
BANDS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 192)

# The start and the limits of the sharpness, the power of popularity and the emphasis on repeats.
USUAL, LIMITS = (1.8, -0.2, 0.0), ((0.5, 3.0), (-1.0, 1.0), (0.0, 1.0))

# A score below this share of the candidates' mean counts as that much.
FLOOR = 0.05

# Scores held at once.
BATCH_SCORES = 2**20


def tuned(model: Picks, shown: csr_array, hidden: csr_array) -> Picks:
    has_both = (np.diff(shown.indptr) > 0) & (np.diff(hidden.indptr) > 0)
    shown, hidden = shown[has_both], hidden[has_both]
    edges = [*(first for first in BANDS if first < len(model.gains)), len(model.gains)]
    settings = np.append(np.ones(len(edges) - 1), USUAL)
    if has_both.any():
        step = max(1, BATCH_SCORES // len(model.items))
        batches = [slice(first, first + step) for first in range(0, shown.shape[0], step)]
        examples_of = partial(_examples, model, edges, bool(prominence(shown).any()))
        parts = in_threads(lambda rows: examples_of(shown[rows], hidden[rows]), batches)
        examples = tuple(map(np.concatenate, zip(*parts, strict=True)))
        limits = [(0.01, None)] * (len(edges) - 1) + list(LIMITS)
        settings = minimize(
            _loss, settings, (settings, *examples), jac=True, bounds=limits, tol=1e-5
        ).x
    sharpness, popularity, emphasis = map(float, settings[-3:])
    gains = np.repeat(settings[:-3], np.diff(edges))
    return replace(
        model, gains=gains, sharpness=sharpness, popularity=popularity, emphasis=emphasis
    )


def _examples(
    model: Picks, edges: list[int], has_repeats: bool, shown: csr_array, hidden: csr_array
) -> tuple[Floats, ...]:
    """For users with a hit: the candidates' terms of the score, and the rest of `_loss`."""
    # Most of a long tail has one or two picks, and is hardly ever a candidate.
    scores = model.scores(shown, max(FEWEST_ITEMS, int(np.count_nonzero(model.counts > 2))))
    places = model.places[shown.indices]
    is_scored = places < scores.shape[1]
    scores[owners(shown)[is_scored], places[is_scored]] = -np.inf
    n = min(N_CANDIDATES, scores.shape[1])
    candidates = np.argpartition(scores, -n, axis=1)[:, -n:]
    scores = np.take_along_axis(scores, candidates, axis=1).clip(0)
    rows = np.arange(len(scores)).repeat(n)
    hits = (hidden[rows, model.items[candidates.ravel()]] > 0).reshape(-1, n) & (scores > 1e-6)
    users: Integers = np.flatnonzero(hits.any(axis=1))
    candidates, shown, scores = candidates[users], shown[users], scores[users]

    inputs = [model.inputs(shown)]
    if has_repeats:
        inputs.append(inputs[0].copy())
        inputs[1].data *= prominence(shown)
    profiles = np.stack([part @ model.factors * model.weights for part in inputs], axis=2)
    factors = model.factors[candidates]
    bands = [factors[:, :, low:high] @ profiles[:, low:high] for low, high in pairwise(edges)]
    scales = (scores > 0) * model.item_scales[candidates] / scores.mean(axis=1, keepdims=True)
    terms = np.stack(bands, axis=3) * scales[:, :, None, None]
    # As in NDCG, every user counts about the same, however many picks they have.
    worth = hits[users] / np.minimum(np.diff(hidden.indptr)[users], 10)[:, None]
    is_open = np.where(scores > 0, 0, -np.inf)
    return terms.astype(float), log_popularity(model.counts[candidates]), worth, is_open


def _loss(
    settings: Floats, usual: Floats, terms: Floats, popular: Floats, worth: Floats, is_open: Floats
) -> tuple[float, Floats]:
    """The negative log likelihood, with a unit normal prior, and its gradient."""
    gains, (sharpness, popularity, emphasis) = settings[:-3], settings[-3:]
    n_inputs = terms.shape[2]
    flat, mix = terms.reshape(worth.size, n_inputs * len(gains)), np.array([1, emphasis])[:n_inputs]
    scores = (flat @ np.outer(mix, gains).ravel()).reshape(worth.shape)
    logs = np.log(np.maximum(scores, FLOOR)) + popularity * popular
    chances = np.exp(sharpness * logs + is_open)
    sums, wanted = chances.sum(axis=1), worth.sum(axis=1)
    loss = wanted @ np.log(sums) - sharpness * np.vdot(worth, logs)
    errors = chances * (wanted / sums)[:, None] - worth
    slopes = sharpness * errors * (scores > FLOOR) / np.maximum(scores, FLOOR)
    by_term = (slopes.ravel() @ flat).reshape(n_inputs, -1)
    others = np.vdot(errors, logs), sharpness * np.vdot(errors, popular), by_term[1:].sum(0) @ gains
    apart = settings - usual
    return float(loss + apart @ apart / 2), np.append(mix @ by_term, others) + apart
