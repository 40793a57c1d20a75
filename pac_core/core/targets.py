"""The two kinds of target, numbers and classes, behind one interface."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target

from pac_core.bounds import intervals
from pac_core.bounds.costs import naming_cost
from pac_core.bounds.gibbs import transfer_factor
from pac_core.core.arrays import Floats, Integers, Numbers
from pac_core.core.inputs import check_choice
from pac_core.core.losses import NAMED_LOSSES, loss_matrix
from pac_core.core.observations import values_at
from pac_core.core.scale import Scale
from pac_core.core.tails import ENOUGH, FAR, Bulk, has_heavy_tail
from pac_core.core.vocabulary import UNKNOWN, Vocabulary

MAX_CLASSES = 1000
MOST_NUMBERED_CLASSES = 50

BEST_PREDICTORS = {"absolute": "median", "quadratic": "mean"}

# Targets are continuous if more than this share of them lie between the levels.
BETWEEN_LEVELS = 0.2


@dataclass(frozen=True)
class NumericTarget:
    """Numbers on a scale, predicted by a mean, a median or a random draw.

    A `smooth` median may lie between the levels, as the targets do. A fit takes the levels to lie
    at `compressed`, if given, so that the few targets on those that are `far` cannot rule it.
    """

    scale: Scale
    loss_name: str
    predictor: str
    smooth: bool = False
    compressed: Floats | None = None
    far: np.ndarray | None = None
    heavy_tail: bool = False
    usual_predictor: ClassVar[str] = "mean"

    @classmethod
    def of(
        cls,
        y: Floats,
        loss: Any,
        predictor: Any,
        declared: Any = None,
        direct: bool = False,
    ) -> "NumericTarget":
        """`direct` says that the predictor is not to be bounded through the Gibbs predictor."""
        check_choice("loss", loss, ("auto", *BEST_PREDICTORS))
        is_chosen = loss == "auto"
        if is_chosen:  # The absolute loss fits medians, and those of clicks or sparse counts are 0.
            is_least = y == y.min()
            is_sparse = (is_least | (y == y.max())).all() and not is_least.all()
            is_sparse |= y.min() == 0 and is_least.mean() > 0.5
            loss = "quadratic" if is_sparse else "absolute"
        if predictor is None:
            predictor = BEST_PREDICTORS[loss] if direct else "mean"
        check_choice("predictor", predictor, ("mean", "median", "gibbs"))

        values, bulk = y if declared is None else np.append(y, declared), Bulk.of(y)
        # A bound through the Gibbs predictor needs levels fine enough to stand for means.
        fine = loss == "quadratic" and (predictor == "gibbs" or not direct)
        scale, compressed, far = Scale.covering(values, fine), None, None
        if direct and not fine:
            scale = scale.or_own_values(values)
            some = y[:: len(y) // ENOUGH + 1]
            if not _is_continuous(finer := scale.with_recurring(some), y):
                scale = finer  # A median is then a level, so each value needs one.
        if (
            len(scale.levels) > 2
            and not bulk.holds(np.array([values.min(), values.max()]), FAR).all()
        ):
            is_near = bulk.holds(values)
            near = Scale.covering(values[is_near], fine).levels
            scale = Scale.spelt_out(np.union1d(near, bulk.far_levels(values[~is_near])))
            compressed, far = bulk.compressed(scale.levels, near), ~np.isin(scale.levels, near)
        is_mostly_zero = scale.levels[0] == bulk.centre == 0 and len(scale.levels) > 2
        if is_mostly_zero and direct and (loss, predictor) == ("quadratic", "mean"):
            compressed = bulk.concave(scale.levels if compressed is None else compressed)
        return cls(
            replace(scale, cost=scale.cost + is_chosen * math.log(2)),
            loss,
            predictor,
            direct and _is_continuous(scale, y),
            compressed,
            far,
            declared is None and has_heavy_tail(y, 1 + (loss == "quadratic")),
        )

    @property
    def positions(self) -> Floats:
        """Where a fit takes each level to lie."""
        return self.levels if self.compressed is None else self.compressed

    @property
    def fitting_loss(self) -> Floats:
        return loss_matrix(self.loss_name, self.positions)

    @property
    def refusal(self) -> str:
        """Why a bound on the clipped loss would say nothing of the user's own, if so."""
        mend = "Declare the lowest and highest possible target with `scale`"
        if len(self.levels) == 1:
            return f"Every target fitted is {self.levels[0]:.12g}, which shows no range. {mend}."
        if self.heavy_tail:
            return (
                "The targets have so long a tail that one unseen value could outweigh the sample. "
                f"{mend}, or fit their logarithm."
            )
        return ""

    @property
    def levels(self) -> np.ndarray:
        return self.scale.levels

    @property
    def loss(self) -> Floats:
        return loss_matrix(self.loss_name, self.levels)

    @property
    def scoring_loss(self) -> Floats:
        return self.loss

    @property
    def factor(self) -> float:
        return transfer_factor(self.predictor, self.loss, convex=True)

    @property
    def assumptions(self) -> tuple[str, ...]:
        low, high = self.levels[0], self.levels[-1]
        return (f"Targets beyond the range {low:.12g} to {high:.12g} are clipped to it.",)

    def outcomes(self, y: np.ndarray) -> Numbers:
        codes, distinct = pd.factorize(y)
        places = self.scale.positions(distinct)
        return (places if (places % 1).any() else places.astype(np.int32)).take(codes)

    def price(self, outcomes: Numbers, seed: int) -> tuple[dict[str, float], Integers]:
        """The cost of having chosen the levels from the sample, and the rows that it used up."""
        return {"choice of scale": self.scale.cost}, np.arange(0)

    def decide(self, distribution: Floats, seed: int | None = None) -> np.ndarray:
        if self.predictor == "mean":
            return np.clip(distribution @ self.levels, self.levels[0], self.levels[-1])
        if self.predictor == "gibbs":
            return self.levels[draw(distribution, seed)]
        return values_at(self.levels, intervals.quantile(distribution, 0.5, self.smooth))

    def losses(self, outcomes: Numbers, distribution: Floats) -> Floats:
        """The predictor's loss on each outcome; for a random draw, its expected loss."""
        return self.losses_on(values_at(self.levels, outcomes), distribution)

    def losses_on(self, y: np.ndarray, distribution: Floats) -> Floats:
        """`losses` on the targets as they are, even beyond the scale."""
        if self.predictor == "gibbs":
            return (self.measure(y[:, None] - self.levels) * distribution).sum(axis=1)
        return self.measure(y - self.decide(distribution))

    def measure(self, errors: Floats) -> Floats:
        return NAMED_LOSSES[self.loss_name](errors)

    def constant_losses(self, y: np.ndarray) -> Floats:
        """The best constant's loss on each of the targets."""
        return self.measure(y - (np.median(y) if self.loss_name == "absolute" else y.mean()))

    def readings(self, y: np.ndarray) -> list[tuple[np.ndarray, float]]:
        """The targets clipped to the scale and, if that changes any, as they are.

        Each comes with the largest loss that its range allows.
        """
        low, high = self.levels[[0, -1]]
        widest = max(high, y.max()) - min(low, y.min())
        readings = [(y.clip(low, high), high - low)] + [(y, widest)] * int(widest > high - low)
        return [(values, float(self.measure(span))) for values, span in readings]


@dataclass(frozen=True)
class ClassTarget:
    """Classes, predicted by the most probable or a random draw.

    A class that was not seen in training has the outcome `len(levels)`.
    """

    levels: np.ndarray
    loss: Floats
    loss_name: str
    predictor: str
    usual_predictor: ClassVar[str] = "mode"
    refusal: ClassVar[str] = ""
    far: ClassVar[None] = None

    @classmethod
    def of(cls, y: np.ndarray, loss: Any, predictor: Any) -> "ClassTarget":
        check_choice("predictor", predictor, ("mode", "gibbs"))
        classes = distinct_classes(y)
        if isinstance(loss, str):
            check_choice("loss", loss, ("zero_one",))
        matrix = loss_matrix(loss, np.arange(len(classes)))
        return cls(classes, matrix, loss if isinstance(loss, str) else "custom", predictor)

    @property
    def positions(self) -> Floats:
        return np.arange(len(self.levels), dtype=float)

    @property
    def fitting_loss(self) -> Floats:
        return self.loss

    @property
    def scoring_loss(self) -> Floats:
        """`loss` with a last row for unseen classes, on which every prediction is worst."""
        return np.vstack([self.loss, np.full(len(self.loss), self.loss.max() or 1)])

    @property
    def factor(self) -> float:
        return transfer_factor(self.predictor, self.loss)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return () if self.loss_name == "zero_one" else ("The loss matrix lists every class.",)

    def outcomes(self, y: np.ndarray) -> Numbers:
        codes = Vocabulary(pd.Index(self.levels)).encode(y)
        return np.where(codes == UNKNOWN, np.int32(len(self.levels)), codes)

    def price(self, outcomes: Numbers, seed: int) -> tuple[dict[str, float], Integers]:
        cost, witnesses = naming_cost(outcomes, seed)
        return {"choice of classes": cost}, witnesses

    def decide(self, distribution: Floats, seed: int | None = None) -> np.ndarray:
        is_mode = self.predictor == "mode"
        return self.levels[distribution.argmax(axis=1) if is_mode else draw(distribution, seed)]

    def losses(self, outcomes: Numbers, distribution: Floats) -> Floats:
        rows = outcomes.astype(int)
        if self.predictor == "mode":
            return self.scoring_loss[rows, distribution.argmax(axis=1)]
        return (self.scoring_loss[rows] * distribution).sum(axis=1)

    def losses_on(self, y: np.ndarray, distribution: Floats) -> Floats:
        return self.losses(self.outcomes(y), distribution)

    def constant_losses(self, y: np.ndarray) -> Floats:
        outcomes = self.outcomes(y)
        counts = np.bincount(outcomes, minlength=len(self.scoring_loss))
        return self.scoring_loss[outcomes.astype(int), (counts @ self.scoring_loss).argmin()]

    def readings(self, y: np.ndarray) -> list[tuple[np.ndarray, float]]:
        return [(y, float(self.scoring_loss.max()))]


Target = NumericTarget | ClassTarget


def _is_continuous(scale: Scale, y: Floats) -> bool:
    return bool(scale.are_between(y[:: len(y) // 10_000 + 1]).mean() > BETWEEN_LEVELS)


def as_numbers(y: np.ndarray, declared: Any = None) -> Floats:
    """y as floats, refusing by row what is no number or lies outside the `declared` range."""
    if np.iscomplexobj(y) or y.dtype.kind in "mM":
        raise ValueError(f"y must hold real numbers, not {y.dtype}. Complex data not supported.")
    numbers = (
        y if y.dtype == float else pd.to_numeric(pd.Series(y), errors="coerce").to_numpy(float)
    )
    if y.dtype == np.float32:  # Otherwise 0.1 would lie just off a scale of tenths.
        codes, distinct = pd.factorize(y)
        numbers = distinct.astype(str).astype(float)[codes]
    if (bad := ~np.isfinite(numbers)).any():
        raise ValueError(f"Row {bad.argmax()} of y is {y[bad].tolist()[0]!r}, not a finite number.")
    if declared is not None:
        if np.shape(declared) != (2,) or not -np.inf < declared[0] < declared[1] < np.inf:
            raise ValueError(f"scale must be (lowest, highest), not {declared!r}.")
        if (bad := (numbers < declared[0]) | (numbers > declared[1])).any():
            raise ValueError(
                f"Row {bad.argmax()} of y is {numbers[bad][0]:g}, outside the declared scale of "
                f"{declared[0]:g} to {declared[1]:g}."
            )
    return numbers


def is_quantity(y: np.ndarray) -> bool:
    """Whether a target that could be either is an amount rather than a class."""
    return y.dtype.kind in "fiu" and bool(
        (y % 1 != 0).any() or len(pd.unique(y)) > MOST_NUMBERED_CLASSES
    )


def distinct_classes(y: np.ndarray) -> np.ndarray:
    distinct = pd.Series(pd.unique(y)).infer_objects()
    if distinct.dtype.kind in "fc" and type_of_target(distinct, "y") == "continuous":
        raise ValueError("Unknown label type: y is continuous. Use a regressor, or labels as text.")
    if len(distinct) > MAX_CLASSES:
        raise ValueError(f"y has {len(distinct):,} classes; the limit is {MAX_CLASSES:,}.")
    try:
        return np.sort(distinct.to_numpy(None if y.dtype == object else y.dtype))
    except TypeError:
        raise ValueError("Unknown label type: y mixes text and numbers.") from None


def draw(distribution: Floats, seed: int | None) -> Integers:
    uniform = np.random.default_rng(seed).random((len(distribution), 1))
    return np.minimum(
        (distribution.cumsum(axis=1) <= uniform).sum(axis=1), distribution.shape[1] - 1
    )
