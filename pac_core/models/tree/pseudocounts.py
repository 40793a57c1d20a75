"""From counts to a positive distribution."""

import numpy as np

from pac_core.core.arrays import Floats, Numbers

PSEUDOCOUNTS = 2.0 ** np.arange(-6, 5)


def with_pseudocounts(counts: Numbers) -> Floats:
    """Frequencies, with the pseudocount that best predicts each observation from the others."""
    flat, extra = counts.ravel(), PSEUDOCOUNTS[:, None]
    others = (flat - 1).clip(0) + extra
    scores = np.log(others / (max(flat.sum() - 1, 0) + extra * len(flat))) @ flat
    padded = counts + PSEUDOCOUNTS[scores.argmax()]
    return padded / padded.sum()
