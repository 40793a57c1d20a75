"""Top-N lists from scores, and how good a list is."""

import numpy as np

from pac_core.core.arrays import Floats, Integers

# Columns are screened by the best score in each group of this many.
GROUP = 64


def top_n(scores: Floats, n: int) -> tuple[Integers, Integers]:
    """The (row, column) positions of each row's `n` best finite scores, best and leftmost first."""
    n_rows, n_columns = scores.shape
    starts = np.arange(0, n_columns, GROUP)
    groups = np.argsort(-np.maximum.reduceat(scores, starts, axis=1), axis=1, kind="stable")[:, :n]
    columns = (starts[np.sort(groups)][:, :, None] + np.arange(GROUP)).reshape(
        n_rows, groups.shape[1] * GROUP
    )
    candidates = np.take_along_axis(scores, np.minimum(columns, n_columns - 1), axis=1)
    candidates[columns >= n_columns] = -np.inf
    # Only the few that reach a row's nth best are sorted.
    nth = max(candidates.shape[1] - n, 0)
    least = np.partition(candidates, nth, axis=1)[:, nth, None]
    kept = np.flatnonzero((candidates >= least) & np.isfinite(candidates))
    rows = kept // candidates.shape[1]
    kept = kept[np.lexsort((-candidates.take(kept), rows))]
    is_listed = places_in_lists(rows) < n
    return rows[is_listed], columns.take(kept[is_listed])


def places_in_lists(rows: Integers) -> Integers:
    """For entries that are sorted by their list, each one's place in it, from 0."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)


def list_measures(
    users: Integers, places: Integers, n_wanted: Integers, n: int
) -> dict[str, Floats]:
    """Each user's measures of a list of `n`, from the user and the place of every hit.

    Every user wants at least one item, and NDCG is relative to a list that starts with them all.
    """
    discounts = 1 / np.log2(np.arange(n) + 2)
    hits = np.bincount(users, minlength=len(n_wanted))
    gains = np.bincount(users, discounts[places], len(n_wanted))
    return {
        "ndcg": np.minimum(gains / discounts.cumsum()[np.minimum(n_wanted, n) - 1], 1),
        "hit_rate": (hits > 0).astype(float),
        "precision": hits / n,
        "recall": hits / n_wanted,
    }
