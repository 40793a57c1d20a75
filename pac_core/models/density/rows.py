"""The certificate of `CoClusterDensity` for whole new rows of a matrix."""

import math

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from pac_core.base.certified import CertifiedHost
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.evidence import HoldoutEvidence
from pac_core.core import holdout
from pac_core.models.density.documents import largest_loss, row_log_density
from pac_core.models.density.factor_form import FactorForm


class RowCertificateMixin(CertifiedHost):
    members_: tuple[FactorForm, ...]
    row_evidence_: HoldoutEvidence | None

    def row_certificate(self, delta: float = 0.05) -> Certificate:
        """The guarantee on minus `score_samples` for a new row, however bursty its events are.

        Parameters
        ----------
        delta : float, default=0.05
            The probability that the guarantee fails. Fix it in advance.

        Returns
        -------
        Certificate
            A statement apart from `certificate`, with its own delta.

        Raises
        ------
        ValueError
            Unless the fit had a hold-out, and a matrix of counts with at least 200 rows that are
            not empty.
        """
        check_is_fitted(self)
        if self.row_evidence_ is None:
            raise ValueError(
                "New rows are certified only by a hold-out, from a matrix of counts with at least "
                f"{holdout.FEWEST_DOCUMENTS / holdout.DOCUMENT_SHARE:.0f} rows that are not empty."
            )
        return self.row_evidence_.certificate(delta)

    def _score_documents(self, rows: sparse.csr_array) -> HoldoutEvidence:
        sizes, shares = rows.sum(axis=1), self.members_[0].marginals[1]
        return HoldoutEvidence(
            np.sort(-row_log_density(self.members_, rows) / sizes).clip(0),
            largest_loss(self.members_) * (1 + 1e-9) + 1e-9,
            "log",
            "document",
            float(np.mean(rows @ -np.log(shares) / sizes)),
            ("Only the matrix's own columns can occur.",),
            "documents",
            uniform_loss=math.log(len(shares)),
        )
