"""Whether new data still obey a certificate."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from pac_core.arrays import Floats
from pac_core.bounds.certificate import round_up

STAKES = 2.0 ** -np.arange(1, 9)

# The chance of an alarm on data that do obey the bound.
FALSE_ALARM = 0.01


@dataclass(frozen=True)
class Check:
    """A model's loss on new data, beside its certificate.

    Attributes
    ----------
    loss, bound
        The mean loss on these data, and the certificate's limit on its expectation.
    unknown_share
        The share of the rows that have an id which the model does not know.
    breached
        Whether the loss is above the bound by more than chance explains.
    """

    loss: float
    bound: float
    unknown_share: float
    breached: bool

    def __str__(self) -> str:
        if math.isinf(self.bound):
            verdict = "the model has no bound to check it against"
        elif self.breached:
            verdict = (
                f"the certificate of {round_up(self.bound)} is breached: these data are not like "
                "the training data, and it does not cover them"
            )
        elif self.loss > self.bound:
            verdict = f"that is above the certificate of {round_up(self.bound)}, but within chance"
        else:
            verdict = f"that is within the certificate of {round_up(self.bound)}"
        return (
            f"The loss is {self.loss:.4g}; {verdict}. "
            f"{self.unknown_share:.1%} of the rows have an unknown id."
        )


def check_losses(
    losses: Floats, bound: float, unknown_share: float, counts: Floats | None = None
) -> Check:
    """Bet that the losses exceed the bound. Loss i occurred `counts[i]` times, by default once.

    Only the final wealth counts, so a file's order cannot set off the alarm.
    """
    counts = np.ones(len(losses)) if counts is None else counts
    loss = float(np.average(losses, weights=counts))
    breached = loss > bound
    if breached and bound > 0:
        log_wealth = [counts @ np.log1p(stake * (losses / bound - 1)) for stake in STAKES]
        breached = bool(logsumexp(log_wealth) > math.log(len(STAKES) / FALSE_ALARM))
    return Check(loss, bound, unknown_share, breached)
