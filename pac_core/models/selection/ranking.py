"""Ranking features by the bound on how well each one alone predicts the target (section 5.1)."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pac_core.bounds.certificate import Certificate
from pac_core.bounds.evidence import GibbsEvidence
from pac_core.bounds.inversion import confidence_cost
from pac_core.core import holdout, inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.targets import ClassTarget, NumericTarget, Target, as_numbers, is_quantity
from pac_core.models.selection.single_feature import FeatureRule, RuleFinder
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_threads, using_threads


class Ranking(NamedTuple):
    """The `features` and their `nats_saved` as in the table, and the best one's `evidence`."""

    features: pd.DataFrame
    order: Integers
    nats_saved: Floats
    evidence: GibbsEvidence


def rank_features(
    X: Any, y: Any, *, delta: float = 0.05, loss: Any = None, n_jobs: int | None = None
) -> pd.DataFrame:
    """The features of X, best first, by a bound on the loss of predicting y from each alone.

    Each bound is for the randomised rule that Algorithm 6.3 finds, or for a constant rule where
    that is better. Features whose bounds tie, as they do when a class is rare, are in order of
    their information beyond what noise would give.

    Parameters
    ----------
    X : table of shape (n_rows, n_features)
        Numbers and times are cut into intervals; any other value is a category, a blank too.
    y : array-like of shape (n_rows,)
        The classes or numbers to predict.
    delta : float, default=0.05
        All the bounds hold together with probability at least 1 - delta.
    loss : "zero_one", "absolute", "quadratic", matrix or None, default=None
        In a matrix, `loss[i, j]` is the cost of predicting class j for class i, in sorted order.
        None is "absolute" if y has fractions or over 50 distinct numbers, and otherwise "zero_one".
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Returns
    -------
    DataFrame
        Indexed by feature, with `bound` and `training_loss`; `beats_constant`, whether the bound is
        below the best constant prediction's training loss; `n_values` after `binning`; and
        `mutual_information` in nats.

    Examples
    --------
    >>> y = [0, 1] * 100
    >>> X = pd.DataFrame({"row": range(200), "copy": y})
    >>> rank_features(X, y).index.tolist()
    ['copy', 'row']
    """
    ranking = ranked(inputs.as_table(X), y, delta, loss, n_jobs)
    return ranking.features.iloc[ranking.order]


def ranked(table: pd.DataFrame, y: Any, delta: float, loss: Any, n_jobs: int | None) -> Ranking:
    confidence_cost(delta)
    target, y = _target_for(inputs.as_targets(y, len(table)), loss)
    finder = RuleFinder(target, y, table.shape[1], seed=0)
    share = holdout.independent_share_of(table, y)
    columns = tracked([column for _, column in table.items()], "Ranking")
    with using_threads(n_jobs):
        rules = [rule.worth(share) for rule in in_threads(finder.best, columns)]
    constant = finder.constant().worth(share)
    floor = constant.certificate(delta)
    certificates = [_better(rule, floor) for rule in rules]
    ranking = pd.DataFrame(
        {
            "bound": [certificate.bound for certificate in certificates],
            "training_loss": [certificate.empirical for certificate in certificates],
            "beats_constant": [certificate.beats_constant for certificate in certificates],
            "n_values": [rule.n_values for rule in rules],
            "binning": [rule.binning for rule in rules],
            "mutual_information": [rule.mutual_information for rule in rules],
        },
        index=table.columns.to_flat_index().rename("feature"),
    )
    # Rounding error must not decide between features that differ only in their values' names.
    bounds = (ranking.bound.to_numpy() / (target.scoring_loss.max() or 1)).round(9)
    saved = np.round([rule.nats_saved for rule in rules], 6)
    order = np.lexsort((-saved, bounds))
    best = constant if certificates[order[0]] is floor else rules[order[0]].evidence
    return Ranking(ranking, order, saved, best)


def _better(rule: FeatureRule, constant: Certificate) -> Certificate:
    """The rule's certificate, unless it gains nothing on the constant's, or only by memorising."""
    own = rule.evidence.certificate(constant.delta)
    is_real = own.beats_constant or rule.nats_saved > 0
    return own if is_real and own.bound < constant.bound else constant


def _target_for(y: np.ndarray, loss: Any) -> tuple[Target, np.ndarray]:
    if loss is None:
        loss = "absolute" if is_quantity(y) else "zero_one"
    if isinstance(loss, str) and loss in ("absolute", "quadratic"):
        y = as_numbers(y)
        return NumericTarget.of(y, loss, "gibbs"), y
    return ClassTarget.of(y, loss, "gibbs"), y
