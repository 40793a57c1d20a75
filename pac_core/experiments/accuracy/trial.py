"""One protocol and one scorer for every rating predictor, ours or a peer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pkgutil import resolve_name
from typing import Any

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.observations import Observations
from pac_core.core.scale import Scale
from pac_core.core.targets import NumericTarget
from pac_core.data.split import Split
from pac_core.experiments.certifying import SetAside
from pac_core.experiments.timing import peak_megabytes, timed
from pac_core.io import archive
from pac_core.io.files import naming_damage

WARM_UP_ROWS = 300

# From (user, item) codes to a distribution over the levels for each.
Predictor = Callable[[Integers], Floats]


@dataclass(frozen=True)
class Method:
    """`fit(data, levels, **settings)`, with each setting chosen from its values in `grid`."""

    title: str
    fit: Callable[..., Predictor]
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def tuning(data: Split, split: int, side: str, method: str) -> Iterator[dict[str, Any]]:
    return validated(_look_up(side, method), data)


def trial(
    data: Split, split: int, side: str, method: str, tuned: str | None
) -> Iterator[dict[str, Any]]:
    """With the best settings in any file `tuned`."""
    with naming_damage(str(tuned)):
        settings = best_settings(archive.read(tuned, {})) if tuned else {}
    yield scored(_look_up(side, method), data, settings)


def validated(method: Method, data: Split) -> Iterator[dict[str, Any]]:
    """Each setting's errors on a share of the rows that `scored` fits to."""
    fitting, checking = SetAside(data).for_tuning()
    candidates = [
        dict(zip(method.grid, values, strict=True)) for values in product(*method.grid.values())
    ]
    for settings in candidates:
        row: dict[str, Any] = {"settings": settings}
        if len(candidates) > 1:
            row |= errors(method.fit(fitting, data.levels, **settings), checking, data.levels)
        yield row


def scored(method: Method, data: Split, settings: dict[str, Any]) -> dict[str, Any]:
    """Fit, then certify and test that predictor."""
    aside, median = SetAside(data), _target(data.levels, "absolute", "median")
    few = aside.fitting.take(np.arange(min(WARM_UP_ROWS, len(aside.fitting))))
    predict, seconds = timed(
        partial(method.fit, aside.fitting, data.levels, **settings),
        warm_up=partial(method.fit, few, data.levels, **settings),
    )
    return errors(predict, data.test, data.levels) | {
        "method": method.title,
        "settings": ", ".join(f"{name}={value}" for name, value in settings.items()),
        "evidence": aside.evidence(
            lambda rows: median.losses(rows.outcomes, predict(rows.codes)),
            lambda rows: median.constant_losses(data.frame(rows)[1]),
            *(float(median.loss.max()), "absolute", "median"),
        ),
        "seconds": seconds,
        "memory_mb": peak_megabytes(),
    }


def best_settings(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """By the sum of the two errors, so that neither is tuned at the other's expense."""
    return min(rows, key=lambda row: row.get("mae", 0) + row.get("rmse", 0))["settings"]


def errors(predict: Predictor, data: Observations, levels: Floats) -> dict[str, Any]:
    """The absolute error of the median, and the root mean squared error of the mean."""
    probabilities = predict(data.codes)
    return {
        "mae": _target(levels, "absolute", "median").losses(data.outcomes, probabilities).mean(),
        "rmse": _target(levels, "quadratic", "mean").losses(data.outcomes, probabilities).mean()
        ** 0.5,
    }


def as_distribution(values: Floats, levels: Floats) -> Floats:
    """Each value shared between its nearest levels: the mean keeps it and the median rounds it."""
    return np.stack([np.interp(values, levels, peak) for peak in np.eye(len(levels))], axis=1)


def _look_up(side: str, method: str) -> Method:
    """`side` is "ours" or "peers". Loading only one keeps the other out of a job's memory."""
    return resolve_name(f"pac_core.experiments.accuracy.{side}:METHODS")[method]


def _target(levels: Floats, loss: str, predictor: str) -> NumericTarget:
    return NumericTarget(Scale(levels, cost=0.0), loss, predictor)
