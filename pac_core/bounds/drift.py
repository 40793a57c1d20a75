"""Whether new data still obey a certificate."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from pac_core.bounds.certificate import round_up
from pac_core.core.arrays import Floats

STAKES = 2.0 ** -np.arange(1, 9)

# The probability of an alarm on data that do obey the bound.
FALSE_ALARM = 0.01


@dataclass(frozen=True)
class Check:
    """A model's loss on new data, beside its certificate, as `check` returns it.

    Attributes
    ----------
    loss : float
        The mean loss on these data.
    bound : float
        The certificate's limit on the expected loss, which is infinite if none covers these data.
    unknown_share : float
        The share of the rows that have an id which the model does not know.
    breached : bool
        Whether the loss is above the bound by more than sampling noise explains. A false alarm has
        probability at most 0.01 + delta.
    """

    loss: float
    bound: float
    unknown_share: float
    breached: bool

    @property
    def verdict(self) -> str:
        """What the loss says of the certificate, in words."""
        unknown = f"{self.unknown_share:.1%} of the rows have an unknown id."
        if math.isinf(self.bound):
            return f"No bound covers such data, so there is nothing to check. {unknown}"
        certificate = f"the certificate of {round_up(self.bound)}"
        if self.breached:
            return (
                f"BREACHED: that is above {certificate} by more than chance. These data are not "
                f"like the training data, and it does not cover them. {unknown}"
            )
        if self.loss > self.bound:
            return f"That is above {certificate}, but by no more than chance. {unknown}"
        return f"That is within {certificate}. {unknown}"

    def __str__(self) -> str:
        return f"The loss is {self.loss:.4g}. {self.verdict}"


def check_losses(losses: Floats, bound: float, unknown_share: float, counts: Floats) -> Check:
    """Bet that the losses, of which each occurred `counts` times, exceed the bound.

    Only the final wealth counts, so a file's order cannot set off the alarm.
    """
    loss = float(np.average(losses, weights=counts))
    breached = loss > bound
    if breached and bound > 0:
        log_wealth = [counts @ np.log1p(stake * (losses / bound - 1)) for stake in STAKES]
        breached = bool(logsumexp(log_wealth) > math.log(len(STAKES) / FALSE_ALARM))
    return Check(loss, bound, unknown_share, breached)
