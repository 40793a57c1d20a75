"""How well clusters match groups that are known for some of the ids."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from pac_core.core.vocabulary import UNKNOWN


def agreement(
    classes: np.ndarray, labels: Any, score: Callable[..., float] = normalized_mutual_info_score
) -> float:
    is_known = classes != UNKNOWN
    return float(score(classes[is_known], np.asarray(labels)[is_known]))


def n_groups(classes: np.ndarray) -> int:
    return len(set(classes) - {UNKNOWN})
