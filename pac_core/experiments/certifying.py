"""The hold-out that certifies any predictor in a comparison, as our estimators certify theirs."""

from collections.abc import Callable

import numpy as np

from pac_core.bounds.evidence import Evidence, HoldoutEvidence, worst_of
from pac_core.core import holdout
from pac_core.core.arrays import Floats
from pac_core.core.observations import Observations
from pac_core.data.split import Split

VALIDATION_FRACTION = 0.1


class SetAside:
    """The training rows to fit, and those that our estimators would hold out by default."""

    def __init__(self, data: Split) -> None:
        self._train, self._groups = data.train, data.groups
        if data.groups is None:
            self._rows = holdout.split_rows(data.train.codes, data.train.outcomes, None, seed=0)
        else:
            self._rows = holdout.split_groups(data.groups, None, 0, "groups")
        self.fitting = data.train.take(np.arange(len(data.train))[self._rows.fitting])

    def for_tuning(self) -> tuple[Observations, Observations]:
        """The rows to fit, divided again. Groups stay whole."""
        if self._groups is None:
            return self.fitting.split(VALIDATION_FRACTION, seed=1)
        groups = holdout.group_numbers(self._groups[self._rows.fitting], len(self.fitting))
        rows = holdout.split_groups(groups, VALIDATION_FRACTION, 1, "groups")
        rest = np.arange(len(groups))[rows.fitting]
        return self.fitting.take(rest), self.fitting.take(rows.held[0].rows)

    def evidence(
        self,
        losses: Callable[[Observations], Floats],
        constant_losses: Callable[[Observations], Floats],
        maximum: float,
        loss: str,
        predictor: str,
    ) -> Evidence:
        parts = []
        for held in self._rows.held:
            rows = self._train.take(held.rows)
            constant = float(held.means(constant_losses(rows)).mean())
            parts.append(
                HoldoutEvidence(
                    *(held.means(losses(rows)), maximum, loss, predictor, constant),
                    unit=held.unit,
                    binomial=loss == "zero_one" and held.groups is None,
                )
            )
        return worst_of(parts)
