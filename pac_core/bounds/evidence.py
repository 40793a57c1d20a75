"""What a fitted model keeps of its sample, so that it can be certified at any delta."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pac_core.bounds.certificate import Certificate, round_up
from pac_core.bounds.gibbs import gibbs_certificate
from pac_core.bounds.holdout import holdout_certificate
from pac_core.core.arrays import Floats

NEAR = 0.04


@dataclass(frozen=True)
class GibbsEvidence:
    """The arguments of `gibbs_certificate`, and the transfer to the model's own predictor."""

    confusion: Floats
    loss: Floats
    loss_name: str
    costs: dict[str, float]
    sample_size: int
    predictor: str = "gibbs"
    factor: float = 1.0
    assumptions: tuple[str, ...] = ()
    unit: str = "rows"

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        certificate = gibbs_certificate(
            self.confusion, self.loss, self.costs, self.sample_size, delta, loss_name=self.loss_name
        )
        certificate = certificate.about(self.unit).assuming(*self.assumptions)
        return certificate if gibbs else certificate.covering(self.predictor, self.factor)

    def worth(self, share: float) -> "GibbsEvidence":
        """The evidence of a sample that, for its copies, is worth only a share of its size."""
        return replace(self, sample_size=max(1, int(share * self.sample_size)))


@dataclass(frozen=True)
class HoldoutEvidence:
    """The losses of the model's own predictor on units that it never saw.

    `binomial` says that the loss can be only 0 or 1, whatever the data.
    """

    losses: Floats
    maximum: float
    loss_name: str
    predictor: str
    constant_loss: float
    assumptions: tuple[str, ...] = ()
    unit: str = "rows"
    binomial: bool = False
    weights: Floats | None = None
    gibbs_losses: Floats | None = None
    uniform_loss: float | None = None

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        if gibbs and self.predictor != "gibbs":
            if self.gibbs_losses is None:
                raise ValueError(f"Only the {self.predictor} was scored on the held-out data.")
            drawn = replace(self, losses=self.gibbs_losses, predictor="gibbs", binomial=False)
            return drawn.certificate(delta)
        if delta not in self._certificates:
            self._certificates[delta] = self._bounded(delta)
        return self._certificates[delta]

    @cached_property
    def _certificates(self) -> dict[float, Certificate]:
        """By delta. Each takes many passes over the losses, and `describe` asks again and again."""
        return {}

    def _bounded(self, delta: float) -> Certificate:
        certificate = holdout_certificate(
            self.losses,
            self.maximum,
            delta,
            loss="zero_one" if self.binomial else "given",
            constant_loss=self.constant_loss,
            weights=self.weights,
        )
        certificate = replace(
            certificate,
            loss=self.loss_name,
            predictor=self.predictor,
            uniform_loss=self.uniform_loss,
        )
        return certificate.about(self.unit).assuming(*self.assumptions)


@dataclass(frozen=True)
class WorstEvidence:
    """The largest of several bounds, which holds wherever any one of them does.

    So delta is not shared out: only the bound whose assumptions are true has to hold. With
    `aside`, the first bound stands, with the largest stated beside it, if that is near and useful.
    """

    parts: tuple[HoldoutEvidence, ...]
    aside: bool = False

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        certificates = [part.certificate(delta, gibbs) for part in self.parts]
        worst = max(certificates, key=lambda certificate: certificate.bound)
        if (
            self.aside
            and worst.beats_constant
            and worst.bound <= (1 + NEAR) * certificates[0].bound
        ):
            return certificates[0].assuming(
                f"If a cell's repeats are bursts instead, the loss on new {self.parts[-1].unit} "
                f"is at most {round_up(worst.bound)}."
            )
        return worst.about(self.parts[-1].unit)


def worst_of(
    parts: Sequence[HoldoutEvidence], aside: bool = False
) -> HoldoutEvidence | WorstEvidence:
    return parts[0] if len(parts) == 1 else WorstEvidence(tuple(parts), aside)


Evidence = GibbsEvidence | HoldoutEvidence | WorstEvidence
