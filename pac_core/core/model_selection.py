"""Fitting with beta given, chosen by validation or chosen by the bound, for any model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Generic

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from pac_core.bounds.evidence import GibbsEvidence
from pac_core.core.beta_search import FitT, Solver, best_fit, choose_beta, natural_beta
from pac_core.core.inputs import check_count, check_tolerance
from pac_core.core.observations import Observations
from pac_core.core.settings import Settings

# Validation takes this share of the rows, within these numbers, and never more than the last.
VALIDATION_FRACTION = 0.1
VALIDATION_ROWS = (1000, 200_000)
MAX_VALIDATION_FRACTION = 0.25

# Any choice of beta is free in the bounds, so this need not be the certificate's delta.
SELECTION_DELTA = 0.05


@dataclass(frozen=True)
class Trainer(Generic[FitT]):
    """A model's three operations: make a solver for a sample, and score a fit in two ways."""

    solver: Callable[[Observations], Solver[FitT]]
    loss: Callable[[FitT, Observations], float]
    bound: Callable[[FitT, Observations], float]

    def train(
        self, data: Observations, beta: Any, top: float, n_init: Any, seed: int
    ) -> tuple[FitT, pd.DataFrame]:
        """The fit, and a row for each beta tried. The search for beta falls from `top`."""
        check_beta(beta)
        seeds = np.random.default_rng(seed).integers(2**31, size=check_count("n_init", n_init))
        starts: list[Any] = seeds.tolist()
        if not isinstance(beta, str):
            fit = best_fit(self.solver(data), float(beta), starts)
            return fit, pd.DataFrame({"beta": [fit.beta]})

        if beta == "validation" and len(data) >= 2 / MAX_VALIDATION_FRACTION:
            fit, path = self._validated(data, top, starts[0], seed + 1)
            return best_fit(self.solver(data), fit.beta, [fit, *starts[1:]]), pd.DataFrame(path)

        solve = self.solver(data)
        fit, path = choose_beta(solve, top, starts[0], lambda fit: {"bound": self.bound(fit, data)})
        if len(starts) > 1:
            rival = best_fit(solve, fit.beta, starts[1:])
            fit = min(fit, rival, key=lambda candidate: self.bound(candidate, data))
        return fit, pd.DataFrame(path)

    def _validated(
        self, data: Observations, top: float, start: int, seed: int
    ) -> tuple[FitT, list[dict[str, float]]]:
        """The path on most of the data. That copy of them is freed before the final fit."""
        fitting, checking = data.split(validation_fraction(len(data)), seed)

        def measure(fit: FitT) -> dict[str, float]:
            return {"bound": self.bound(fit, fitting), "validation_loss": self.loss(fit, checking)}

        return choose_beta(self.solver(fitting), top, start, measure, len(checking))


def selection_bound(evidence: GibbsEvidence) -> float:
    """The bound by which candidate fits are compared."""
    return evidence.certificate(SELECTION_DELTA, gibbs=True).bound


def validation_fraction(n_rows: int) -> float:
    rows = np.clip(VALIDATION_FRACTION * n_rows, *VALIDATION_ROWS)
    return min(MAX_VALIDATION_FRACTION, float(rows) / n_rows)


def check_beta(beta: Any) -> None:
    is_number = isinstance(beta, Real) and 0 < float(beta) < np.inf
    if not (is_number or (isinstance(beta, str) and beta in ("validation", "bound"))):
        raise ValueError(f"beta must be 'validation', 'bound' or a positive number, not {beta!r}.")


def base_settings(estimator: Any, data: Observations, loss: Any, **options: bool) -> Settings:
    """An estimator's checked `tol` and `max_iter`, at the beta where a search begins."""
    beta = natural_beta(data.outcome_frequencies(), loss, len(data))
    max_sweeps = check_count("max_iter", estimator.max_iter)
    return Settings(
        loss, beta, tol=check_tolerance(estimator.tol), max_sweeps=max_sweeps, **options
    )


def warn_if_unfinished(converged: bool) -> None:
    if not converged:
        message = "The fit stopped at max_iter before it converged. Its certificate still holds."
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
