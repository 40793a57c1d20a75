"""The fits of section 7.2: every feature's rules, along beta. No bound enters them."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from pac_core.core.grouping import contingency
from pac_core.core.information import information
from pac_core.data.split import Split
from pac_core.models.selection.direct import BETAS, direct_rules, likeliest_rule
from pac_core.models.selection.indices import correlation, mutual_information


def feature_fits(split: Split) -> Iterator[dict[str, object]]:
    """One row for each feature and beta, and one with beta = inf for its likeliest rule."""
    k = split.train.n_outcomes
    loss = 1 - np.eye(k)
    for axis, (feature, n) in enumerate(zip(split.columns, split.train.shape, strict=True)):
        counts, test_counts = (
            contingency(part.codes[:, axis], part.outcomes.astype(int), n, k)
            for part in (split.train, split.test)
        )
        costs, test_costs = counts @ loss, test_counts @ loss
        shared = {
            "n_values": n,
            "n_labels": k,
            "n_train": len(split.train),
            "baseline_loss": test_costs[:, costs.sum(axis=0).argmin()].sum() / len(split.test),
            "mutual_information": mutual_information(counts),
            "correlation": correlation(counts),
        }
        rules = [*direct_rules(costs, BETAS), likeliest_rule(costs)]
        for beta, rule in zip([*BETAS, np.inf], rules, strict=True):
            yield {
                "feature": feature,
                "beta": float(beta),
                "train_loss": (rule * costs).sum() / len(split.train),
                "test_loss": (rule * test_costs).sum() / len(split.test),
                "information": information(rule),
                "entropy": n * entr(rule.mean(axis=0)).sum(),
            } | shared
