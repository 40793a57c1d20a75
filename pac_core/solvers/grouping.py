"""Grouping rows by integer codes, several times faster than NumPy's and SciPy's usual ways."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from pac_core.arrays import Floats, Integers


def stable_order(codes: Integers) -> Integers:
    """`argsort(kind="stable")` for 32-bit codes. Sorting values is vectorised; this is not."""
    packed = codes.astype(np.int64) << 32
    packed |= np.arange(len(codes))
    packed.sort()
    packed &= 2**32 - 1
    return packed


def tallied(
    rows: Integers, columns: Integers, weights: Floats, shape: tuple[int, int]
) -> csr_array:
    """The matrix of summed weights. Grouping by column first leaves each row sorted."""
    entries = coo_array((weights, (rows, columns)), shape=shape)
    entries.has_canonical_format = True  # Spares the sort that would sum duplicates now.
    matrix = entries.tocsc().tocsr()
    matrix.sum_duplicates()
    return matrix
