"""What a fitted model keeps of its sample, so that it can be certified at any delta."""

from dataclasses import dataclass, replace

from pac_core.arrays import Floats
from pac_core.bounds.certificate import Certificate
from pac_core.bounds.gibbs import gibbs_certificate
from pac_core.bounds.holdout import holdout_certificate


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

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        certificate = gibbs_certificate(
            self.confusion, self.loss, self.costs, self.sample_size, delta, loss_name=self.loss_name
        ).assuming(*self.assumptions)
        return certificate if gibbs else certificate.covering(self.predictor, self.factor)


@dataclass(frozen=True)
class HoldoutEvidence:
    """The losses of the model's own predictor on observations that it never saw."""

    losses: Floats
    maximum: float
    loss_name: str
    predictor: str
    constant_loss: float
    assumptions: tuple[str, ...] = ()

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        if gibbs and self.predictor != "gibbs":
            raise ValueError(f"Only the {self.predictor} was scored on the held-out observations.")
        certificate = holdout_certificate(
            self.losses, self.maximum, delta, loss=self.loss_name, constant_loss=self.constant_loss
        )
        return replace(certificate, predictor=self.predictor).assuming(*self.assumptions)


Evidence = GibbsEvidence | HoldoutEvidence
