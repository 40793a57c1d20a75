"""From the single-feature fits to Table 7.1 and the data of Figures 7.4 to 7.6."""

import numpy as np
import pandas as pd

from pac_core.bounds.printed import direct_bound, direct_occam_bound
from pac_core.experiments.chapter7.sweep import over_splits

FEATURE = ["dataset", "feature"]
MEASURES = ["test_loss_ml", "occam_bound", "test_loss_best", "pac_bayes_bound", "baseline_loss"]

# Each index, and whether a smaller value ranks higher.
INDICES = {
    "correlation": False,
    "mutual_information": False,
    "occam_bound": True,
    "pac_bayes_bound": True,
}
TOPS = (1, 2, 3)


def with_bounds(fits: pd.DataFrame, delta: float) -> pd.DataFrame:
    """Add `bound`: (5.4) along beta, and for the likeliest rule Occam's (3.24) as (5.5)."""
    bounds = [
        (direct_occam_bound if np.isinf(fit["beta"]) else direct_bound)(
            fit["train_loss"],
            fit["entropy" if np.isinf(fit["beta"]) else "information"],
            fit["n_values"],
            fit["n_labels"],
            fit["n_train"],
            delta,
        )
        for fit in fits.to_dict("records")
    ]
    return fits.assign(bound=bounds)


def best_rules(paths: pd.DataFrame) -> pd.DataFrame:
    """For each split and feature, the likeliest rule beside the one that minimises (5.4)."""
    keys = [*FEATURE, "split"]
    is_likeliest = np.isinf(paths.beta)
    best = paths.loc[paths[~is_likeliest].groupby(keys, sort=False).bound.idxmin()]
    best = best.rename(columns={"test_loss": "test_loss_best", "bound": "pac_bayes_bound"})
    likeliest = paths.loc[is_likeliest, [*keys, "test_loss", "bound"]]
    return best.merge(
        likeliest.rename(columns={"test_loss": "test_loss_ml", "bound": "occam_bound"}), on=keys
    )


def feature_means(rules: pd.DataFrame) -> pd.DataFrame:
    return over_splits(rules, FEATURE, MEASURES)


def agreement(rules: pd.DataFrame) -> pd.DataFrame:
    """The share of each index's top features that are also top on the test set.

    The test set ranks by the likeliest rule's loss. A feature tied for the last place counts.
    """
    rows = []
    for (dataset, split), features in rules.groupby(["dataset", "split"], sort=False):
        test_ranks = features.test_loss_ml.round(12).rank(method="min")
        for index, ascending in INDICES.items():
            order = features[index].round(12).sort_values(ascending=ascending, kind="stable").index
            rows += [
                (dataset, split, top, index, (test_ranks[order[:top]] <= top).mean())
                for top in TOPS
            ]
    table = pd.DataFrame(rows, columns=["dataset", "split", "top", "ranked_by", "agreement"])
    return over_splits(table, ["dataset", "top", "ranked_by"], ["agreement"])


def describe_datasets(rules: pd.DataFrame) -> pd.DataFrame:
    """Table 7.1."""
    return (
        rules.drop_duplicates(FEATURE)
        .groupby("dataset", sort=False)
        .agg(
            features=("feature", "size"),
            cardinalities=("n_values", lambda sizes: ", ".join(map(str, sizes))),
            labels=("n_labels", "first"),
            training_size=("n_train", "first"),
        )
        .reset_index()
    )
