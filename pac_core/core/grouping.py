"""Grouping rows by integer codes, and renumbering the codes that occur."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from pac_core.core.arrays import Floats, Integers, Numbers


def check_codes(codes: Integers, shape: tuple[int, ...]) -> None:
    if codes.min() < 0 or any(codes[:, axis].max() >= n for axis, n in enumerate(shape)):
        raise ValueError(f"Some codes lie outside the shape {shape}.")


def row_keys(codes: Integers) -> Integers:
    """A number for each row of `codes`, the same only for equal rows, and in their sorted order."""
    keys, size = np.zeros(len(codes), np.int64), 1
    for column in codes.T:
        width = int(column.max()) + 1
        if size * width >= 2**62:
            distinct, keys = np.unique(keys, return_inverse=True)
            if (size := len(distinct)) == len(keys):
                break
        keys, size = keys * width + column, size * width
    return keys


def stable_order(codes: Integers) -> Integers:
    """`argsort(kind="stable")` for 32-bit codes, by `sort`, which is vectorised and far faster."""
    packed = codes.astype(np.int64) << 32
    packed |= np.arange(len(codes))
    packed.sort()
    packed &= 2**32 - 1
    return packed


def occupied(masses: Numbers) -> Integers:
    """New numbers, in order, for the codes with any mass, and -1 for the others."""
    return np.where(masses > 0, np.cumsum(masses > 0) - 1, -1)


def tallied(
    rows: Integers, columns: Integers, weights: Floats, shape: tuple[int, int]
) -> csr_array:
    """The matrix of summed weights. Grouping by column first leaves each row sorted."""
    entries = coo_array((weights, (rows, columns)), shape=shape)
    entries.has_canonical_format = True  # Spares the sort that would sum duplicates now.
    matrix = entries.tocsc().tocsr()
    matrix.sum_duplicates()
    return matrix


def contingency(values: Integers, labels: Integers, n_values: int, n_labels: int) -> Floats:
    """How often each value occurred with each label."""
    places = values.astype(np.int64) * n_labels + labels
    return np.bincount(places, minlength=n_values * n_labels).reshape(-1, n_labels).astype(float)
