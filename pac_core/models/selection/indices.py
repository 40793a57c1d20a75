"""The usual indices for ranking a feature, from its table of (value, label) counts."""

import numpy as np

from pac_core.core.arrays import Floats
from pac_core.core.information import divergence


def mutual_information(counts: Floats) -> float:
    """The empirical I(X; Y) in nats."""
    joint = counts / counts.sum()
    return divergence(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0)))


def correlation(counts: Floats) -> float:
    """The absolute Pearson correlation of the row and column numbers; 0 if either is constant."""
    joint = counts / counts.sum()
    standardised = []
    for marginal in joint.sum(axis=1), joint.sum(axis=0):
        if np.count_nonzero(marginal) < 2:
            return 0.0
        deviations = np.arange(len(marginal)) - marginal @ np.arange(len(marginal))
        standardised.append(deviations / np.sqrt(marginal @ deviations**2))
    return abs(float(standardised[0] @ joint @ standardised[1]))
