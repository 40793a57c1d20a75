"""Ranking features by the bound on how well each one alone predicts the target (section 5.1)."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.inversion import confidence_cost
from pac_core.core import holdout, inputs
from pac_core.core.targets import ClassTarget, NumericTarget, Target, as_numbers, is_quantity
from pac_core.models.selection.single_feature import FeatureRule, RuleFinder
from pac_core.runtime.progress import tracked
from pac_core.runtime.threads import in_threads, using_threads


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
    return BoundFeatureSelector(delta=delta, loss=loss, n_jobs=n_jobs).fit(X, y).ranking_


class BoundFeatureSelector(SelectorMixin, Certified):
    """Keep the features with the lowest bounds on the loss of predicting y from each alone.

    They are the ones that `rank_features` puts first.

    Parameters
    ----------
    k : int or None, default=None
        How many to keep. None keeps those whose bound beats a constant or whose information is well
        beyond what noise would give, and at least one.
    delta : float, default=0.05
        All the bounds hold together with probability at least 1 - delta.
    loss : "zero_one", "absolute", "quadratic", matrix or None, default=None
        In a matrix, `loss[i, j]` is the cost of predicting class j for class i, in sorted order.
        None is "absolute" if y has fractions or over 50 distinct numbers, and otherwise "zero_one".
    n_jobs : int or None, default=None
        The number of threads: None is one, and -1 is every core. It never changes the result.

    Attributes
    ----------
    ranking_ : DataFrame
        The features, best first, with `bound`, `training_loss`, `beats_constant`, `n_values` after
        `binning`, and `mutual_information` in nats.
    bounds_ : ndarray of float
        Each feature's bound, in the order of X. `certificate` explains the best one.
    support_ : ndarray of bool
        Whether each feature is kept, in the order of X.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        The names of the columns of X, set only if they are all strings.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        delta: float = 0.05,
        loss: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.delta = delta
        self.loss = loss
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Bound the loss of each feature alone, and choose the ones to keep.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            Numbers and times are cut into intervals; any other value is a category, a blank too.
        y : array-like of shape (n_rows,)
            The classes or numbers to predict.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._forget()
        confidence_cost(self.delta)
        table = inputs.checked_table(self, X, fitting=True)
        target, y = _target_for(inputs.as_targets(y, len(table)), self.loss)
        finder = RuleFinder(target, y, table.shape[1], seed=0)
        share = holdout.independent_share_of(table, y)
        columns = tracked([column for _, column in table.items()], "Ranking")
        with using_threads(self.n_jobs):
            rules = [rule.worth(share) for rule in in_threads(finder.best, columns)]
        constant = finder.constant().worth(share)
        floor = constant.certificate(self.delta)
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
        self.bounds_ = ranking.bound.to_numpy()
        # Rounding error must not decide between features that differ only in their values' names.
        bounds = (self.bounds_ / (target.scoring_loss.max() or 1)).round(9)
        saved = np.round([rule.nats_saved for rule in rules], 6)
        order = np.lexsort((-saved, bounds))
        self.ranking_ = ranking.iloc[order]
        count = 1 if self.k is None else inputs.check_count("k", self.k)
        self.support_ = np.isin(np.arange(len(order)), order[:count])
        if self.k is None:
            self.support_ |= ranking.beats_constant.to_numpy()
            self.support_ |= saved > math.log(len(rules) / self.delta)
        self.evidence_ = constant if certificates[order[0]] is floor else rules[order[0]].evidence
        return self

    def certificate(self, delta: float | None = None, gibbs: bool = False) -> Certificate:
        """The guarantee for the best feature's rule, or for a constant rule if that is better.

        Parameters
        ----------
        delta : float or None, default=None
            The probability that the guarantee fails. None is the selector's own `delta`.
        gibbs : bool, default=False
            It makes no difference, as the rule already draws its prediction at random.

        Returns
        -------
        Certificate
            The bound, with what it covers and assumes.
        """
        return super().certificate(self.delta if delta is None else delta, gibbs)

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted selector in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificate in the description, whatever the selector's own.

        Returns
        -------
        Description
            Its structure is "ranking", and it holds only the best rule's certificate.
        """
        return replace(super().describe(delta), structure="ranking", loss=self.evidence_.loss_name)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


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
