"""Smoothed outcomes for a tree to fit, where weak columns add up or none helps.

A tree that is fitted to such labels spends its tables on their noise. The certificate holds for
any tree however it was found, and is always computed from the true labels.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import contingency
from pac_core.core.observations import Observations
from pac_core.models.grid.grids import cell_probabilities
from pac_core.models.tree.fitting import TreeSolver
from pac_core.models.tree.model import mid_ranks

N_FOLDS = 3
REGULARISATION = 0.3

# The contest between the guides and a tree needs this many rows, and uses at most that many.
FEWEST_ROWS = 100
MOST_ROWS = 6000

# The additive guide is piecewise linear in a number's rank, with this many knots.
N_KNOTS = 4

# It ends early on a lead of this many standard errors.
DECISIVE = 6.0


def guiding_probabilities(data: Observations, solver: TreeSolver) -> Floats | None:
    """The class probabilities of the guide that wins a cross-validation; None if a tree wins."""
    if len(data) < FEWEST_ROWS:
        return None

    def tree(fitting: Observations, asked: Observations) -> Floats:
        root = replace(solver, n_rounds=0).fit(fitting).draft
        cells = root.cells(fitting.codes)
        counts = contingency(fitting.classes, cells, data.n_outcomes, len(root.table))
        return cell_probabilities(counts).T[root.cells(asked.codes)]

    rows = np.random.default_rng(solver.seed).permutation(len(data))
    if len(rows) > MOST_ROWS:  # The commonest classes give way, so that a rare one stays in view.
        classes = data.outcomes[rows]
        turns = pd.Series(classes).groupby(classes).cumcount().to_numpy()
        rows = rows[np.sort(np.argsort(turns, kind="stable")[:MOST_ROWS])]
    folds = np.arange(len(rows)) % N_FOLDS

    additive = partial(_additive, ordered=frozenset(solver.cut_prices))
    models: list[Callable[[Observations, Observations], Floats]] = [tree, _constant, additive]
    errors = np.empty((len(models), 0))
    for fold in range(N_FOLDS):
        fitting, asked = data.take(rows[folds != fold]), data.take(rows[folds == fold])
        # Squared errors of the probabilities tell models apart more surely than counts of mistakes.
        misses = [
            model(fitting, asked) - np.eye(data.n_outcomes)[asked.classes] for model in models
        ]
        errors = np.hstack([errors, np.square(misses).sum(axis=2)])
        winner = errors.sum(axis=1).argmin()
        leads = np.delete(errors - errors[winner], winner, axis=0)
        if (leads.mean(axis=1) > DECISIVE * leads.std(axis=1) / leads.shape[1] ** 0.5).all():
            break
    return None if models[winner] is tree else models[winner](data, data)


def _constant(fitting: Observations, asked: Observations) -> Floats:
    return np.tile(fitting.outcome_frequencies(), (len(asked), 1))


def _additive(fitting: Observations, asked: Observations, ordered: frozenset[int]) -> Floats:
    probabilities, classes = _constant(fitting, asked), np.unique(fitting.classes)
    if len(classes) == 1:
        return probabilities
    bases = [
        _hats(np.bincount(codes, minlength=n)) if column in ordered else sparse.eye_array(n).tocsr()
        for column, (codes, n) in enumerate(zip(fitting.codes.T, fitting.shape, strict=True))
    ]

    def features(data: Observations) -> sparse.csr_array:
        parts = [basis[codes] for basis, codes in zip(bases, data.codes.T, strict=True)]
        return sparse.hstack(parts, format="csr")

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression()
        if "alpha" in model.get_params():  # It replaces C from scikit-learn 1.10 on.
            model.set_params(alpha=1 / REGULARISATION)
        else:
            model.set_params(C=REGULARISATION)
        model.fit(features(fitting), fitting.outcomes)
    probabilities[:, classes] = model.predict_proba(features(asked))
    return probabilities


def _hats(masses: Integers) -> sparse.csr_array:
    """Each bin's features: its nearness to each knot. The blank, the last bin, has its own."""
    ranks = mid_ranks(masses[:-1])
    hats = (1 - np.abs(ranks[:, None] * (N_KNOTS - 1) - np.arange(N_KNOTS))).clip(0)
    return sparse.csr_array(block_diag(hats, 1))
