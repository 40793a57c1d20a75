"""The fits of section 7.1. They depend on no bound, so a change of delta refits nothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from pac_core.core.information import information
from pac_core.core.losses import loss_matrix
from pac_core.core.settings import Settings
from pac_core.data.split import Split
from pac_core.models.grid.descent import descend
from pac_core.models.grid.model import Grid
from pac_core.models.grid.starts import random_start

VALIDATION_FRACTION = 0.1


def sweep_fits(
    split: Split,
    size: tuple[int, int],
    beta: float,
    loss_name: str,
    protocol: str,
    seeds: Iterable[int],
) -> Iterator[dict[str, object]]:
    """One row for each seed's run of Algorithm 6.1 from a random start.

    The protocol `thesis` uses soft assignments and `mdl` hard ones. `validation` is `thesis` with
    a tenth of the training set standing in for the test set.
    """
    train, test = split.train, split.test
    if protocol == "validation":
        train, test = train.split(VALIDATION_FRACTION, seed=0)
    loss = loss_matrix(loss_name, split.levels)
    settings = Settings(loss, beta, complete=False, hard=protocol == "mdl")
    for seed in seeds:
        fit = descend(train, random_start(train, size, seed), settings)
        single = Grid(tuple(table.astype(np.float32) for table in fit.grid.tables), fit.grid.labels)
        yield {
            "protocol": protocol,
            "m1": size[0],
            "m2": size[1],
            "beta": beta,
            "seed": seed,
            "objective": fit.objective,
            "train_loss": float((fit.grid.confusion(fit.counts) * loss).sum()) / len(train),
            "test_loss": single.gibbs_loss(test, loss),
            "information": sum(map(information, fit.grid.tables)),
            "distinct_m1": fit.grid.n_clusters[0],
            "distinct_m2": fit.grid.n_clusters[1],
            "sweeps": len(fit.history),
            "converged": fit.converged,
            "n1": train.shape[0],
            "n2": train.shape[1],
            "n_labels": train.n_outcomes,
            "n_train": len(train),
            "max_loss": float(loss.max()),
            "constant_loss": float((train.outcome_frequencies() @ loss).min()),
        }
