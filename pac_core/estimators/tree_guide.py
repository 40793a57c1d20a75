"""Smoothed outcomes for a tree to fit, where weak columns add up or none helps.

A tree that is fitted to such labels spends its tables on their noise. The certificate holds for
any tree however it was found, and is always computed from the true labels.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from pac_core.arrays import Floats
from pac_core.estimators.grids import cell_chances
from pac_core.solvers.direct import contingency
from pac_core.solvers.observations import Observations
from pac_core.solvers.tree_fitting import TreeSolver

N_FOLDS = 3
REGULARISATION = 0.3

# The contest between the guides and a tree needs this many rows, and uses at most that many.
FEWEST_ROWS = 100
MOST_ROWS = 6000

# It ends early on a lead of this many standard errors.
DECISIVE = 6.0


def guiding_chances(data: Observations, solver: TreeSolver) -> Floats | None:
    """The class probabilities of the guide that wins a cross-validation; None if a tree wins."""
    if len(data) < FEWEST_ROWS:
        return None

    def tree(fitting: Observations, asked: Observations) -> Floats:
        root = replace(solver, n_rounds=0).fit(fitting).draft
        cells = root.cells(fitting.codes)
        counts = contingency(fitting.outcomes, cells, data.n_outcomes, len(root.table))
        return cell_chances(counts).T[root.cells(asked.codes)]

    rows = np.random.default_rng(solver.seed).permutation(len(data))[:MOST_ROWS]
    folds = np.arange(len(rows)) % N_FOLDS

    models: list[Callable[[Observations, Observations], Floats]] = [tree, _constant, _additive]
    errors = np.empty((len(models), 0))
    for fold in range(N_FOLDS):
        fitting, asked = data.take(rows[folds != fold]), data.take(rows[folds == fold])
        # Squared errors of the chances tell models apart more surely than counts of mistakes.
        misses = [
            model(fitting, asked) - np.eye(data.n_outcomes)[asked.outcomes] for model in models
        ]
        errors = np.hstack([errors, np.square(misses).sum(axis=2)])
        winner = errors.sum(axis=1).argmin()
        leads = np.delete(errors - errors[winner], winner, axis=0)
        if (leads.mean(axis=1) > DECISIVE * leads.std(axis=1) / leads.shape[1] ** 0.5).all():
            break
    return None if models[winner] is tree else models[winner](data, data)


def _constant(fitting: Observations, asked: Observations) -> Floats:
    return np.tile(fitting.outcome_frequencies(), (len(asked), 1))


def _additive(fitting: Observations, asked: Observations) -> Floats:
    chances, classes = _constant(fitting, asked), np.unique(fitting.outcomes)
    if len(classes) == 1:
        return chances
    encoder = OneHotEncoder(handle_unknown="ignore").fit(fitting.codes)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=REGULARISATION)
        model.fit(encoder.transform(fitting.codes), fitting.outcomes)
    chances[:, classes] = model.predict_proba(encoder.transform(asked.codes))
    return chances
