"""The guarantee on a recommender's lists for new users."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from pac_core.bounds.certificate import HOLD_OUT, UNSEEN, Certificate
from pac_core.bounds.holdout import holdout_certificate
from pac_core.bounds.inversion import confidence_cost
from pac_core.core.arrays import Floats

NEW_USERS = (
    "A new user is folded in on a random four fifths of their picks, and a hit is one of the "
    "rest. New users come from the source of the training users, who must be independent of one "
    "another; one user's picks need not be. Users with just the same five or more items count as "
    "one."
)


@dataclass(frozen=True)
class ListCertificate(Certificate):
    """With probability at least 1 - delta, new users' lists are on average at least this good.

    It is a `Certificate` whose loss is 1 - NDCG, and whose constant is the list of the most popular
    items. Both of its statements hold together.

    Attributes
    ----------
    n : int
        The length of the lists.
    hit_rate : float
        A lower bound on the share of lists that hold a hit.
    empirical_hit_rate : float
        That share among the held-out users.
    """

    n: int = 0
    hit_rate: float = 0.0
    empirical_hit_rate: float = 0.0

    @property
    def ndcg(self) -> float:
        """A lower bound on the expected NDCG of a list."""
        return 1 - self.bound

    @property
    def claim(self) -> str:
        """The guarantee in one sentence: the first part of `headline`."""
        return (
            f"With probability at least {1 - self.delta:.10g}, new users' lists of {self.n} have "
            f"a hit rate of at least {_round_down(self.hit_rate)} and an expected NDCG of at "
            f"least {_round_down(self.ndcg)}."
        )

    @property
    def verdict(self) -> str:
        """What the bound is worth, in words."""
        assert self.constant_loss is not None
        return (
            f"That is {'better' if self.beats_constant else 'no better'} than listing the most "
            f"popular items, whose NDCG on the sample is {1 - self.constant_loss:.3f}."
        )

    def to_dict(self) -> dict[str, Any]:
        """The certificate in types that JSON can hold.

        Returns
        -------
        dict
            What any certificate gives, and `ndcg`.
        """
        return super().to_dict() | {"ndcg": self.ndcg}

    def _observed(self) -> str:
        return (
            f"On {self.sample_size:,} held-out users: hit rate {self.empirical_hit_rate:.3f}, "
            f"NDCG {1 - self.empirical:.3f}."
        )


@dataclass(frozen=True)
class ListEvidence:
    """The NDCG of the list of `n` for each user whom the model never saw."""

    ndcg: Floats
    popular_ndcg: float
    n: int

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> ListCertificate:
        if gibbs:
            raise ValueError("A recommender has no Gibbs predictor.")
        confidence_cost(delta)  # Refuses a delta whose half would pass.
        gains = holdout_certificate(1 - self.ndcg, 1, delta / 2)
        misses = holdout_certificate(self.ndcg == 0, 1, delta / 2, loss="zero_one")
        own: dict[str, Any] = {
            "loss": f"1 - NDCG@{self.n}",
            "predictor": "list",
            "delta": delta,
            "delta_spent": {
                f"NDCG, {HOLD_OUT}": delta / 2,
                f"hit rate, {misses.method}": delta / 2,
            },
            "assumptions": (NEW_USERS, UNSEEN),
            "constant_loss": 1 - self.popular_ndcg,
        }
        return ListCertificate(
            **asdict(gains) | own,
            n=self.n,
            hit_rate=1 - misses.bound,
            empirical_hit_rate=1 - misses.empirical,
        )


def _round_down(share: float) -> str:
    return f"{math.floor(1000 * share) / 1000:.3f}"
