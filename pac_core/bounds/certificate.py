"""The guarantee that every model returns."""

import math
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any

HOLD_OUT = "hold-out betting bound"
BINOMIAL = "exact binomial hold-out bound"

# What "new data" means, for each kind of unit that a sample can be made of.
NEW_DATA = {
    "rows": "New data are more rows from the source of the training rows, which must be "
    "independent of one another.",
    "distinct rows": "Some training rows look like copies, so new data are rows of ids not yet "
    "seen together, as well as more rows like the old. Apart from copies, training rows must be "
    "independent of one another.",
    "groups": "New data are new groups from the same source, each weighed equally. The groups "
    "must be independent of one another; rows within a group need not be.",
    "pairs": "New data are more pairs of nodes from the same source. Training pairs must be "
    "independent of one another; the measurements of one pair need not be.",
    "links": "New data are links that the graph lacks, lost independently and at random.",
    "events": "New data are more events from the source of the training events, which must be "
    "independent of one another; in a matrix, they fall in its own rows.",
    "bursts": "The events may come in bursts, so new data are new bursts from the same source, as "
    "well as more events like the old. The bursts must be independent of one another.",
    "documents": "New data are whole new rows of counts, such as documents, each weighed equally. "
    "The rows must be independent of one another; events within a row need not be.",
}
UNSEEN = "The observations that were scored were set aside at random, and the fit never saw them."

PREDICTORS = {
    "gibbs": "a prediction drawn at random from the model (the Gibbs predictor)",
    "mean": "the model's mean prediction",
    "median": "the model's median prediction",
    "mode": "the model's most probable label",
    "density": "the fitted density, with its loss in nats for each event",
    "document": "the density of a new row's events, with its loss in nats for each event",
    "ranking": "the order of the model's predictions; a link's loss is the share of the pairs, "
    "other than the links fitted, that come before it",
    "difference": "the first predictor's loss minus the second's",
    "list": "the list that a new user gets, once folded in",
    "given": "the predictor that was scored",
}


@dataclass(frozen=True)
class Certificate:
    """With probability at least 1 - delta over the sample, the expected loss is at most `bound`.

    Printing it gives the whole statement in words.

    Attributes
    ----------
    bound : float
        The guarantee, in the loss's own units.
    empirical : float
        The loss on the sample that the bound starts from.
    maximum : float
        The largest possible loss.
    loss : str
        The loss's name.
    predictor : str
        What is covered: "gibbs" (a random draw), "mean", "median", "mode", "density", "document" (a
        new row of counts), "ranking" (of pairs of nodes), "list" (of items), "difference" (of two
        predictors) or "given" (the one scored).
    method : str
        The inequality used.
    sample_size : int
        The number of observations that the bound rests on.
    delta : float
        The probability that the guarantee fails.
    delta_spent : dict of str to float
        Each inequality that had to hold, with its share of `delta`.
    terms : dict of str to float
        Everything paid for, in nats. `complexity` is their sum.
    assumptions : tuple of str, default=independent rows
        What the guarantee rests on. The first says what new data are.
    factor : float, default=1.0
        Above 1 when `empirical` is the Gibbs predictor's and its bound was multiplied to cover
        `predictor`.
    constant_loss : float or None, default=None
        The best constant prediction's loss on the sample, for comparison. For a density it is that
        of independent columns.
    uniform_loss : float or None, default=None
        For a density, the uniform density's loss.
    refusal : str, default=""
        Why there is no bound, when `bound` is infinite.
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
    assumptions: tuple[str, ...] = (NEW_DATA["rows"],)
    factor: float = 1.0
    constant_loss: float | None = None
    uniform_loss: float | None = None
    refusal: str = ""

    @property
    def complexity(self) -> float:
        """The sum of `terms`, in nats."""
        return math.fsum(self.terms.values())

    @property
    def vacuous(self) -> bool:
        """Whether the bound says no more than that the loss has a maximum."""
        return self.bound >= self.maximum * (1 - 1e-9)

    @property
    def beats_constant(self) -> bool | None:
        """Whether the bound is below `constant_loss`, or None if there is none to compare with."""
        return None if self.constant_loss is None else self.bound < self.constant_loss

    def covering(self, predictor: str, factor: float) -> "Certificate":
        """The certificate for a predictor whose loss is at most `factor` times this one's.

        Parameters
        ----------
        predictor : str
            The other predictor, such as "median".
        factor : float
            The most by which its expected loss can be a multiple of this one's.

        Returns
        -------
        Certificate
            A copy with the bound multiplied, up to `maximum`.
        """
        bound = min(self.maximum, factor * self.bound)
        return replace(self, predictor=predictor, factor=factor * self.factor, bound=bound)

    def assuming(self, *assumptions: str) -> "Certificate":
        """The same certificate with further assumptions.

        Parameters
        ----------
        *assumptions : str
            A sentence for each.

        Returns
        -------
        Certificate
            A copy that lists them last.
        """
        return replace(self, assumptions=self.assumptions + assumptions)

    def about(self, unit: str) -> "Certificate":
        """The certificate of a sample that is made of another kind of independent unit.

        Parameters
        ----------
        unit : str
            "rows", "distinct rows", "groups", "pairs", "links", "events", "bursts" or "documents".

        Returns
        -------
        Certificate
            A copy with the same bound, whose first assumption says what new data then are.
        """
        return replace(self, assumptions=(NEW_DATA[unit], *self.assumptions[1:]))

    def withheld(self, refusal: str) -> "Certificate":
        """The certificate with its bound taken back.

        Parameters
        ----------
        refusal : str
            Why there is no bound.

        Returns
        -------
        Certificate
            A copy whose `bound` and `maximum` are infinite.
        """
        return replace(self, bound=math.inf, maximum=math.inf, refusal=refusal)

    def to_dict(self) -> dict[str, Any]:
        """The certificate in types that JSON can hold.

        Returns
        -------
        dict
            Every field, with `complexity`, `vacuous`, `beats_constant` and `headline`. An infinite
            bound is None, and so is its `maximum`.
        """
        derived = ("complexity", "vacuous", "beats_constant", "headline")
        values = asdict(self) | {name: getattr(self, name) for name in derived}
        return values | (dict.fromkeys(["bound", "maximum"]) if self.refusal else {})

    @property
    def headline(self) -> str:
        """The guarantee, and what it rests on, in plain words."""
        return f"{self.claim} {self.conditions}"

    @property
    def claim(self) -> str:
        """The guarantee in one sentence: the first part of `headline`."""
        quantity = f"{self.loss} loss".removeprefix("given ")
        if self.refusal:
            return f"There is no bound on the {quantity}."
        if self.predictor == "difference":
            quantity += " of A minus that of B"
        return (
            f"With probability at least {1 - self.delta:.10g}, the expected {quantity} "
            f"on new data is at most {round_up(self.bound)}."
        )

    @property
    def conditions(self) -> str:
        """What the guarantee rests on, or why there is none: the rest of `headline`."""
        return self.refusal or " ".join(note for note in self.assumptions if note != UNSEEN)

    def __str__(self) -> str:
        if self.refusal:
            return f"{self.headline}\n{self.verdict}"
        lines = [
            self.headline,
            self.verdict,
            f"Covers: {PREDICTORS[self.predictor]}.",
            self._observed(),
            f"Method: {self.method}" + (f", times {self.factor:g}." if self.factor != 1 else "."),
            f"Paid for, {self.complexity:,.1f} nats in all:",
            *(f"  {nats:>10,.1f}  {name}" for name, nats in self.terms.items()),
            f"Delta {self.delta:g} was spent on:",
            *(f"  {share:>10.3g}  {name}" for name, share in self.delta_spent.items()),
        ]
        return "\n".join(lines)

    def _observed(self) -> str:
        is_held_out = self.method in (HOLD_OUT, BINOMIAL)
        transferred = self.factor != 1 or (self.predictor == "mean" and not is_held_out)
        scored = " of the Gibbs predictor" if transferred else ""
        held = "held-out " * is_held_out
        return f"Loss{scored} on {self.sample_size:,} {held}observations: {self.empirical:.4g}."

    @property
    def verdict(self) -> str:
        """What the bound is worth, in words."""
        if self.refusal:
            return "The certificate is vacuous."
        if self.vacuous:
            return f"This is vacuous: no prediction can lose more than {self.maximum:.4g}."
        if self.predictor == "difference":
            return f"That {'proves' if self.bound < 0 else 'does not prove'} A better than B."
        if self.constant_loss is None:
            return f"The largest possible loss is {self.maximum:.4g}."
        comparison = "better than" if self.beats_constant else "no better than"
        constant, uniform = "a constant prediction", ""
        if self.uniform_loss is not None:
            constant, uniform = "independence", f" Uniform loses {self.uniform_loss:.4g}."
        elif self.predictor == "density":
            constant = "the uniform density"
        return (
            f"That is {comparison} {constant}, which loses {self.constant_loss:.4g} on the sample."
            + uniform
        )


def round_up(bound: float) -> str:
    """A bound to four digits, never lower than the number."""
    rounded = Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(float(bound)))
    return f"{float(rounded):.4g}"
