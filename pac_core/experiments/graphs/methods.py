"""The user's own estimators on graphs: clusterings of the adjacency, or regressors on pairs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pac_core.bounds.evidence import HoldoutEvidence
from pac_core.core.arrays import Floats, Integers
from pac_core.core.holdout import held_share
from pac_core.core.inputs import holdout_seed
from pac_core.data.own import Divided
from pac_core.data.public import Labelled
from pac_core.experiments.completion import block_means, hide, tuned
from pac_core.experiments.graphs.scoring import scores, train_and_test
from pac_core.experiments.own_methods import OwnMethod, Settings, is_supervised


def trial(
    data: Labelled | Divided, split: int, method: str, spec: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    own, (train, test) = OwnMethod(**spec), train_and_test(data, split)
    share = held_share(None, np.count_nonzero(~np.isnan(train)) / 2)
    fitting, held = hide(train, share, holdout_seed(split), symmetric=True)
    full, labels, seconds = tuned(partial(_complete, own), own.candidates(), fitting, split, True)
    low, high = np.nanmin(fitting), np.nanmax(fitting)
    full, pairs = full.clip(low, high), np.triu(~np.isnan(held))
    weights = held[pairs].clip(low, high)
    evidence = HoldoutEvidence(
        *((full[pairs] - weights) ** 2, float(high - low) ** 2, "quadratic", "mean"),
        float(np.mean((np.nanmean(fitting) - weights) ** 2)),
        (f"Weights count as clipped to the range {low:g} to {high:g}.",),
        "pairs",
    )
    yield scores(data, test, own.title, full, seconds, labels) | {"evidence": evidence}


def _complete(own: OwnMethod, matrix: Floats, settings: Settings) -> tuple[Floats, Integers | None]:
    if not is_supervised(own.build(settings)):
        return block_means(matrix, own.cluster(np.nan_to_num(matrix), settings)[0])
    pairs = np.argwhere(~np.isnan(matrix))
    model, encode = own.fit(pairs, matrix.shape, matrix[*pairs.T], settings)
    every = encode(np.indices(matrix.shape).reshape(2, -1).T)
    has_odds = hasattr(model, "predict_proba") and len(model.classes_) == 2
    full = model.predict_proba(every) @ model.classes_ if has_odds else model.predict(every)
    full = np.reshape(full, matrix.shape)
    return (full + full.T) / 2, None
