"""PAC-Bayesian certificates for a Gibbs predictor, and their transfer to point predictions."""

import math
from collections.abc import Mapping

import numpy as np

from pac_core.bounds.certificate import Certificate
from pac_core.bounds.costs import log_normaliser
from pac_core.bounds.inversion import check_sample_size, confidence_cost, kl_upper, worst_mean
from pac_core.core.arrays import Floats, totals

KL = "PAC-Bayes-kl bound"
MULTI_CATEGORY = "multi-category PAC-Bayes bound"


def gibbs_certificate(
    confusion: Floats,
    loss: Floats,
    costs: Mapping[str, float],
    sample_size: int,
    delta: float = 0.05,
    *,
    loss_name: str = "custom",
    method: str | None = None,
) -> Certificate:
    """Bound the Gibbs predictor whose joint frequency of (truth, prediction) is `confusion`.

    `costs` must add up to at least KL(posterior || prior). `method` is `KL` or `MULTI_CATEGORY`.
    By default both are tried at delta / 2 each, unless the loss has two values and they coincide.
    """
    check_sample_size(sample_size)
    confidence = confidence_cost(delta)
    maximum = float(loss.max())
    values, frequencies = _loss_histogram(confusion, loss)
    methods = [method] if method else [MULTI_CATEGORY, KL] if len(values) > 2 else [KL]
    empirical = float((confusion * loss).sum())

    def certify(name: str) -> Certificate:
        if name not in (KL, MULTI_CATEGORY):
            raise ValueError(f"Unknown method {name!r}.")
        terms = {key: float(cost) for key, cost in costs.items()} | {
            "sampling": log_normaliser(sample_size, 2 if name == KL else len(values)),
            "confidence": confidence + math.log(len(methods)),
        }
        epsilon = math.fsum(terms.values()) / sample_size
        if name == KL:
            bound = maximum * kl_upper(empirical / (maximum or 1), epsilon)
        else:
            bound = worst_mean(frequencies, values, epsilon)
        return Certificate(
            bound=bound,
            empirical=empirical,
            maximum=maximum,
            loss=loss_name,
            predictor="gibbs",
            method=name,
            sample_size=int(sample_size),
            delta=delta,
            delta_spent=dict.fromkeys(methods, delta / len(methods)),
            terms=terms,
            constant_loss=float((confusion.sum(axis=1) @ loss).min()),
        )

    return min(map(certify, methods), key=lambda certificate: certificate.bound)


def transfer_factor(predictor: str, loss: Floats, convex: bool = False) -> float:
    """The most by which `predictor`'s loss can exceed the Gibbs loss, for any single truth.

    The mean needs a loss that is `convex` in the prediction. The median needs one that grows with
    the distance from the truth.
    """
    if predictor == "gibbs" or (predictor == "mean" and convex):
        return 1.0
    if predictor == "median" and convex:
        return 2.0
    if predictor != "mode":
        raise ValueError(f"The Gibbs bound does not transfer to the {predictor} under this loss.")
    # The mode has probability at least 1/k. When it is wrong, so is half the probability.
    k = len(loss)
    mistakes = loss[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    if k == 1 or loss.diagonal().any() or not mistakes.all():
        return float(k)
    return float(min(k, 2 * (mistakes.max(axis=1) / mistakes.min(axis=1)).max()))


def _loss_histogram(confusion: Floats, loss: Floats) -> tuple[Floats, Floats]:
    """The distinct losses, and how often each occurred. Near-equal ones take the largest."""
    distinct = np.unique(loss).astype(float)
    rounded = np.round(distinct / (loss.max() or 1), 10)
    values = distinct[np.diff(rounded, append=np.inf) > 0]
    return values, totals(np.searchsorted(values, loss.ravel()), confusion.ravel())
