"""A scikit-learn selector that keeps the features which `rank_features` puts first."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import Certified
from pac_core.base.description import Description
from pac_core.bounds.certificate import Certificate
from pac_core.core import inputs
from pac_core.models.selection.ranking import ranked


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
        table = inputs.checked_table(self, X, fitting=True)
        ranking, order, saved, evidence = ranked(table, y, self.delta, self.loss, self.n_jobs)
        self.bounds_, self.ranking_ = ranking.bound.to_numpy(), ranking.iloc[order]
        count = 1 if self.k is None else inputs.check_count("k", self.k)
        self.support_ = np.isin(np.arange(len(order)), order[:count])
        if self.k is None:
            self.support_ |= ranking.beats_constant.to_numpy()
            self.support_ |= saved > math.log(len(order) / self.delta)
        self.evidence_ = evidence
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
