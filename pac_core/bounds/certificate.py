"""The guarantee that every model returns."""

import math
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any

HOLD_OUT = "hold-out betting bound"

IID = "New data come from the distribution that the sample was drawn from, independently."

PREDICTORS = {
    "gibbs": "a prediction drawn at random from the model (the Gibbs predictor)",
    "mean": "the model's mean prediction",
    "median": "the model's median prediction",
    "mode": "the model's most probable label",
    "density": "the fitted density, with its loss in nats for each event",
    "given": "the predictor that was scored",
}


@dataclass(frozen=True)
class Certificate:
    """With probability at least 1 - delta over the sample, the expected loss is at most `bound`.

    Attributes
    ----------
    bound, empirical, maximum
        In the loss's own units: the guarantee, the loss on the sample that it starts from, and
        the largest possible loss.
    loss, predictor, method
        The loss's name; the predictor covered, a key of `PREDICTORS`; the inequality used.
    terms
        Everything paid for, in nats. `complexity` is their sum.
    delta_spent
        Each inequality that had to hold, with its share of `delta`.
    factor
        Above 1 when `empirical` is the Gibbs predictor's and its bound was multiplied to cover
        `predictor`.
    constant_loss
        The best constant prediction's loss on the sample, for comparison.
    """

    bound: float
    empirical: float
    maximum: float
    loss: str
    predictor: str
    method: str
    sample_size: int
    delta: float
    delta_spent: dict[str, float]
    terms: dict[str, float]
    assumptions: tuple[str, ...] = (IID,)
    factor: float = 1.0
    constant_loss: float | None = None

    @property
    def complexity(self) -> float:
        return math.fsum(self.terms.values())

    @property
    def vacuous(self) -> bool:
        """Whether the bound says no more than that the loss has a maximum."""
        return self.bound >= self.maximum * (1 - 1e-9)

    @property
    def beats_constant(self) -> bool | None:
        return None if self.constant_loss is None else self.bound < self.constant_loss

    def covering(self, predictor: str, factor: float) -> "Certificate":
        """The certificate for a predictor whose loss is at most `factor` times this one's."""
        bound = min(self.maximum, factor * self.bound)
        return replace(self, predictor=predictor, factor=factor * self.factor, bound=bound)

    def assuming(self, *assumptions: str) -> "Certificate":
        return replace(self, assumptions=self.assumptions + assumptions)

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, in types that JSON can hold."""
        derived = ("complexity", "vacuous", "beats_constant")
        return asdict(self) | {name: getattr(self, name) for name in derived}

    def __str__(self) -> str:
        transferred = self.factor != 1 or (self.predictor == "mean" and self.method != HOLD_OUT)
        scored = " of the Gibbs predictor" if transferred else ""
        lines = [
            f"With probability at least {1 - self.delta:.10g}, the expected {self.loss} loss "
            f"on new data is at most {round_up(self.bound)}.",
            self.verdict,
            f"Covers: {PREDICTORS[self.predictor]}.",
            f"Loss{scored} on {self.sample_size:,} observations: {self.empirical:.4g}.",
            f"Method: {self.method}" + (f", times {self.factor:g}." if self.factor != 1 else "."),
            f"Paid for, {self.complexity:,.1f} nats in all:",
            *(f"  {nats:>10,.1f}  {name}" for name, nats in self.terms.items()),
            f"Delta {self.delta:g} was spent on:",
            *(f"  {share:>10.3g}  {name}" for name, share in self.delta_spent.items()),
            "Assumes:",
            *(f"  - {assumption}" for assumption in self.assumptions),
        ]
        return "\n".join(lines)

    @property
    def verdict(self) -> str:
        """What the bound is worth, in words."""
        if self.vacuous:
            return f"This is vacuous: no prediction can lose more than {self.maximum:.4g}."
        if self.constant_loss is None:
            return f"The largest possible loss is {self.maximum:.4g}."
        comparison = "better than" if self.beats_constant else "no better than"
        constant = "the uniform density" if self.predictor == "density" else "a constant prediction"
        return (
            f"That is {comparison} {constant}, which loses {self.constant_loss:.4g} on the sample."
        )


def round_up(bound: float) -> str:
    """A bound to four digits, never lower than the number."""
    rounded = Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(float(bound)))
    return f"{float(rounded):.4g}"
