"""The complete model's error and evidence, along beta and with beta chosen on training data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pac_core.bounds.costs import declared_table_cost, label_cost
from pac_core.bounds.printed import grid_divergence
from pac_core.core.arrays import Floats
from pac_core.core.information import information
from pac_core.core.vocabulary import Vocabulary
from pac_core.data.split import Split
from pac_core.models.grid.estimator import CoClusterRegressor
from pac_core.workflow.settings import parse_size

CHOICES = [
    ("validation", "sample"),
    ("bound", "sample"),
    ("validation", "learned_prior"),
    ("validation", "holdout"),
]


def trial(
    data: Split, split: int, size: str, betas: list[float], loss: str
) -> Iterator[dict[str, Any]]:
    (X, y), test = data.frame(data.train), data.frame(data.test)
    fixed = [
        (beta, certify) for beta in betas for certify in ("sample", "learned_prior", "holdout")
    ]
    for beta, certify in fixed + CHOICES:
        model = CoClusterRegressor(parse_size(size), beta=beta, certify=certify, loss=loss)
        model.set_params(scale=(data.levels[0], data.levels[-1]), random_state=split).fit(X, y)
        yield {
            "size": size,
            "beta_chosen_by": beta if isinstance(beta, str) else "grid",
            "certify": certify,
            "beta": model.beta_,
            "m1": model.n_clusters_[0],
            "m2": model.n_clusters_[1],
            "test_loss": model.expected_loss(*test),
            "test_loss_gibbs": model.expected_loss(*test, gibbs=True),
            "evidence": model.evidence_,
        } | (_declared_domain(model, data.train.shape) if certify == "sample" else {})


def declared_tables(model: CoClusterRegressor, shape: Sequence[int]) -> list[Floats]:
    """The model's tables, with a row for each id from 0 up to `shape`."""
    return [
        table[Vocabulary(ids).encode(np.arange(n))]
        for table, ids, n in zip(model.grid_.tables, model.ids_, shape, strict=True)
    ]


def _declared_domain(model: CoClusterRegressor, shape: tuple[int, ...]) -> dict[str, Any]:
    """The same predictor priced as the thesis does it, with a row for every possible id."""
    tables = declared_tables(model, shape)
    asked = [min(pair) for pair in zip(model.n_clusters, shape, strict=True)]
    labels, scale = model.grid_.labels, model.evidence_.costs["choice of scale"]
    costs = {
        "tables": sum(map(declared_table_cost, tables)),
        "labels": label_cost(labels),
        "scale": scale,
    }
    return {
        "printed_divergence": scale
        + grid_divergence(sum(map(information, tables)), shape, asked, len(labels)),
        "declared_evidence": replace(model.evidence_, costs=costs),
    }
