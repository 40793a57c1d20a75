"""What every estimator shares."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pac_core.base.description import Description, find_axis, shown_names
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.drift import Check, check_losses
from pac_core.core import holdout
from pac_core.core.arrays import Floats
from pac_core.io import storage


class Certified(BaseEstimator):
    """A model with a guarantee, which can be described and saved."""

    evidence_: Any
    columns_: list[Any]
    ids_: list[pd.Index]
    n_samples_: float

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        """The guarantee on the expected loss of this model's predictions on new data.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.
        gibbs : bool, default=False
            Whether to cover a prediction drawn at random instead. A density has no such predictor.

        Returns
        -------
        Certificate
            The bound, with what it covers and assumes.

        Raises
        ------
        ValueError
            If the model has no certificate, or if `gibbs` is asked of a density.
        """
        check_is_fitted(self)
        if self.evidence_ is None:
            raise ValueError(self._why_uncertified())
        certificate: Certificate = self.evidence_.certificate(delta, gibbs)
        return certificate

    def describe(self, delta: float = 0.05) -> Description:
        """The fitted model in plain values.

        Parameters
        ----------
        delta : float, default=0.05
            The delta of the certificates in the description.

        Returns
        -------
        Description
            It holds the certificate, or the reason why there is none.
        """
        check_is_fitted(self)
        if self.evidence_ is None:
            return Description(why_uncertified=self._why_uncertified())
        return Description(certificates={"certificate": self.certificate(delta)})

    def save(self, path: str | Path) -> None:
        """Write a model file, which `pac_core.load` reads.

        The file holds the ids and, for a model that recommends, who picked and liked what.

        Parameters
        ----------
        path : str or Path
            The file, which is written whole or not at all.

        Raises
        ------
        ValueError
            If the estimator is of a subclass, and not one of pac_core's own.
        """
        check_is_fitted(self)
        storage.save(self, path)

    def _checked(
        self, losses: Floats, unknown: np.ndarray, counts: Floats, groups: Any, delta: float
    ) -> Check:
        """Set the losses of rows that occurred `counts` times against the certificate."""
        bound = math.inf if self.evidence_ is None else self.certificate(delta).bound
        unknown_share = float(np.average(unknown, weights=counts))
        if groups is not None:
            rows = np.flatnonzero(counts)
            units = holdout.units_of("groups", rows, holdout.group_numbers(groups, len(losses)))
            losses = units.means(losses[rows], counts[rows])
            counts = np.ones(len(losses))
        return check_losses(losses, bound, unknown_share, counts)

    def _axis(self, axis: int | str) -> int:
        check_is_fitted(self)
        return find_axis(self.columns_, axis)

    @property
    def _names(self) -> list[str]:
        return shown_names(self.columns_)

    def _cell_frame(self, cells: np.ndarray) -> pd.DataFrame:
        """A value for each cell, with a row for each cluster of every axis but the last."""
        *leading, last = (f"{name} cluster" for name in self._names)
        index: pd.Index | None = None
        if leading:
            index = pd.MultiIndex.from_product(list(map(range, cells.shape[:-1])), names=leading)
            index = index.get_level_values(0) if len(leading) == 1 else index
        return pd.DataFrame(cells.reshape(-1, cells.shape[-1]), index).rename_axis(columns=last)

    def _check_whole(self) -> None:
        """Raise if the fitted attributes, as read from a file, do not work together."""
        self.describe()

    def _why_uncertified(self) -> str:
        if self.get_params().get("certify") == "none":
            return 'This model was trained on every row; certify="holdout" gives a certificate.'
        return "This model changed after it was fitted, so it has no certificate; the original has."

    def __sklearn_is_fitted__(self) -> bool:
        return "evidence_" in vars(self)

    def _forget(self) -> None:
        """Drop an earlier fit, so that a failed one cannot leave a mixture of the two."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)


# What a mixin may take for granted of the class that it is mixed into. It inherits nothing.
if TYPE_CHECKING:
    CertifiedHost = Certified
else:
    CertifiedHost = object
