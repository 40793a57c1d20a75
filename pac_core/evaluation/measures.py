"""What each kind of fitted model scores on test rows, and what the trivial answer does."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from pac_core.core.arrays import Floats
from pac_core.core.vocabulary import Vocabulary
from pac_core.evaluation.folds import Rows
from pac_core.models.density.estimator import CoClusterDensity
from pac_core.models.recommender.quality import popular_lists, score_lists


class Measure(NamedTuple):
    measure: str
    better: str
    model: float
    trivial: float
    trivial_answer: str


def of_numbers(model: Any, train: Rows, test: Rows, timing: dict[str, Any]) -> Iterator[Measure]:
    seen, truth = np.asarray(train.y, float), np.asarray(test.y, float)
    predicted = model.predict(test.X, **timing)
    errors = (float(np.abs(truth - guess).mean()) for guess in (predicted, np.median(seen)))
    yield Measure("mean absolute error", "lower", next(errors), next(errors), "the median")
    name = "root mean squared error"
    if model.describe().loss == "absolute":  # Then it predicts a median, which this measure wrongs.
        distribution = model.predict_distribution(test.X, **timing)
        predicted, name = (
            distribution.to_numpy() @ distribution.columns.to_numpy(float),
            f"{name} of the mean",
        )
    errors = (float(np.mean((truth - guess) ** 2) ** 0.5) for guess in (predicted, seen.mean()))
    yield Measure(name, "lower", next(errors), next(errors), "the mean")


def of_classes(model: Any, train: Rows, test: Rows) -> Iterator[Measure]:
    usual = pd.Series(train.y).value_counts().idxmax()
    own, trivial = (float(np.mean(test.y != guess)) for guess in (model.predict(test.X), usual))
    yield Measure("error rate", "lower", own, trivial, "the commonest class")


def of_events(model: Any, train: Rows, test: Rows) -> Iterator[Measure]:
    independent = CoClusterDensity(1, n_init=1, certify="none").fit_events(train.X, train.y)
    own, trivial = (
        -float(np.average(density.score_events(test.X), weights=test.y))
        for density in (model, independent)
    )
    yield Measure("log loss", "lower", own, trivial, "independent columns")


def of_lists(
    model: Any, known: pd.DataFrame, wanted: pd.DataFrame, axis: int, n: int, suffix: str = ""
) -> Iterator[Measure]:
    """`known` and `wanted` are pairs, with the users in the column `axis`."""
    known, wanted = (pairs.iloc[:, [axis, 1 - axis]] for pairs in (known, wanted))
    # A list never repeats what the user already has.
    wanted = wanted[~pd.MultiIndex.from_frame(wanted).isin(pd.MultiIndex.from_frame(known))]
    if wanted.empty:
        return
    users = wanted.iloc[:, 0].unique()
    lists = model.recommend(users, n, user_column=axis), popular_lists(known, users, n)
    own, trivial = (score_lists(part, wanted, n).mean() for part in lists)
    for name in own.index:
        shown = {"ndcg": "NDCG"}.get(name, name.replace("_", " "))
        yield Measure(f"{shown}@{n}{suffix}", "higher", own[name], trivial[name], "most popular")


def of_links(model: Any, train: Rows, test: Rows, seed: int) -> Iterator[Measure]:
    """New edges are set against random pairs of the same nodes that have no edge."""
    edges = pd.concat([train.X, test.X])
    codes, nodes = Vocabulary.learn(pd.concat([edges.iloc[:, 0], edges.iloc[:, 1]]))
    ends = codes.reshape(2, -1).T.astype(np.int64)
    drawn = np.random.default_rng(seed).integers(len(nodes), size=(max(len(test.X), 5000), 2))
    both_ways = np.append(ends @ [len(nodes), 1], ends @ [1, len(nodes)])
    drawn = drawn[~np.isin(drawn @ [len(nodes), 1], both_ways) & (drawn[:, 0] != drawn[:, 1])]
    if not len(drawn):
        raise ValueError("Nearly every pair of nodes has an edge, so links cannot be told apart.")
    seen, tested = ends[: len(train.X)], ends[len(train.X) :]
    degrees = np.bincount(seen.ravel(), minlength=len(nodes))
    seen = seen if model.directed_ else np.vstack([seen, seen[:, ::-1]])
    is_new = ~np.isin(tested @ [len(nodes), 1], seen @ [len(nodes), 1])
    if not len(tested := tested[is_new & (tested[:, 0] != tested[:, 1])]):
        return

    def predicted(pairs: np.ndarray) -> Floats:
        table = pd.DataFrame({name: nodes[pairs[:, i]] for i, name in enumerate(edges.columns)})
        return np.asarray(model.predict(table))

    sides = tested, drawn
    own = _area(*map(predicted, sides))
    trivial = _area(*(degrees[pairs].prod(axis=1) for pairs in sides))
    yield Measure("area under the ROC curve", "higher", own, trivial, "the product of degrees")


def _area(positives: Floats, negatives: Floats) -> float:
    wins = mannwhitneyu(positives, negatives, method="asymptotic").statistic
    return float(wins / len(positives) / len(negatives))
