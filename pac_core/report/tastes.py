"""What is left of ratings once each user's generosity and each item's quality are taken out."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pac_core.core.arrays import Floats, Integers, totals
from pac_core.models.recommender.serving import RecommenderMixin
from pac_core.plots.entries import Entries

ROUNDS = 10
MOST_PREDICTIONS = 200_000

# A mean gap is shrunk as if by this many entries with none.
DOUBTING_ENTRIES = 10


def rated_entries(model: Any) -> Entries | None:
    """Who picked or rated what, if the model keeps that, with the value 1."""
    if not isinstance(model, RecommenderMixin) or model.rated_ is None:
        return None
    codes = np.stack(model.rated_.nonzero())
    codes = codes[:, codes[0] < len(model.ids_[0])]
    return Entries(codes, np.ones(codes.shape[1]))


def predicted_entries(model: Any, ids: list[pd.Index]) -> Entries | None:
    """In place of the data: the mean predictions for the pairs that were rated."""
    if (rated := rated_entries(model)) is None:
        return None
    codes = rated.codes[:, :: 1 + len(rated.values) // MOST_PREDICTIONS]
    pairs = np.stack(
        [known.to_numpy(object)[code] for known, code in zip(ids, codes, strict=True)], 1
    )
    table = pd.DataFrame(pairs, columns=model.columns_).infer_objects()
    chances = model.predict_distribution(table)
    return Entries(codes, chances.to_numpy() @ chances.columns.to_numpy(float))


def residuals(codes: Integers, values: Floats, weights: Floats) -> Floats:
    """The values less the best sum of an effect for each row and one for each column."""
    for _ in range(ROUNDS):
        for axis in codes:
            means = totals(axis, weights * values) / totals(axis, weights).clip(1e-300)
            values = values - means[axis]
    return values


def interactions(means: Floats, weights: Floats) -> Floats:
    """`residuals` of a table of cells."""
    cells = np.indices(means.shape).reshape(2, -1)
    return residuals(cells, np.nan_to_num(means).ravel(), weights.ravel()).reshape(means.shape)


def gap_scores(clusters: Integers, others: Integers, gaps: Floats, n_clusters: int) -> csr_array:
    """For each cluster and each id of the other column, its mean gap in standard errors."""
    shape = n_clusters, int(others.max()) + 1
    sums, counts = (csr_array((part, (clusters, others)), shape) for part in (gaps, gaps * 0 + 1))
    sums.data /= np.sqrt(counts.data + DOUBTING_ENTRIES) * (gaps.std() or 1)
    return sums
