"""The degree-corrected groups that a fitted model shows."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from pac_core.core.arrays import Integers


@dataclass(frozen=True)
class Groups:
    """Each node's group, the largest first, and the mean weight of the pairs from each to each."""

    labels: Integers
    means: csr_array
