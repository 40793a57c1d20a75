import numpy as np
import pytest

from pac_core.data import generated
from pac_core.data.datasets import random_split, split_rows
from pac_core.data.rows import Rows
from pac_core.experiments.accuracy import methods as accuracy
from pac_core.experiments.density import methods as density
from pac_core.experiments.graphs import methods as graphs
from pac_core.experiments.trees import methods as trees


def run(experiment, data, estimator, **spec):
    return list(experiment.trial(data, 1, "m", {"title": "M", "estimator": estimator, **spec}))


@pytest.mark.parametrize(
    ("estimator", "grid", "chosen"),
    [
        ("sklearn.linear_model.Ridge", {"alpha": ["1e5", 3]}, "alpha=3"),
        ("sklearn.naive_bayes:MultinomialNB", {}, ""),
    ],
)
def test_a_rating_predictor_is_tuned_and_certified(estimator, grid, chosen):
    data = random_split(generated.ratings(40, 50, 3000), 1, numeric=True)
    (row,) = run(accuracy, data, estimator, grid=grid)
    certificate = row["evidence"].certificate()
    assert row["settings"] == chosen
    assert row["mae"] < certificate.bound < 1.25 * row["mae"]
    assert certificate.empirical < certificate.constant_loss


def test_a_classifier_that_learns_groups_by_heart_gets_no_credit():
    table = generated.categories(100, 2)[["feature3", "label"]].assign(feature3=range(100))
    table = table.loc[np.repeat(table.index, 5)]
    data = split_rows(Rows(table, "groups", table.index.to_numpy()), 1, numeric=False)
    (row,) = run(trees, data, "sklearn.tree.DecisionTreeClassifier", grid={"max_depth": [1, None]})
    assert row["evidence"].unit == "groups"
    assert 0.25 < row["test_loss"] < row["evidence"].certificate().bound


@pytest.mark.parametrize(
    ("estimator", "spec"),
    [
        ("sklearn.cluster.KMeans", {"grid": {"n_clusters": [1, 2]}}),
        (
            "sklearn.tree.DecisionTreeRegressor",
            {"settings": {"max_leaf_nodes": 12}, "encoding": "codes"},
        ),
    ],
)
def test_a_method_on_graphs_clusters_or_predicts(estimator, spec):
    links, blocks, _ = generated.network(100, 2)
    order = np.argsort(blocks)
    data = generated.Labelled(links[order][:, order], blocks[order])
    (row,) = run(graphs, data, estimator, **spec)
    assert row["auc"] > 0.7
    assert row.get("nmi", 1) > 0.9
    assert row["squared_error"] < row["evidence"].certificate().bound < 0.19


@pytest.mark.parametrize(
    ("estimator", "size"),
    [
        ("sklearn.cluster.SpectralCoclustering", "n_clusters"),
        ("sklearn.decomposition.NMF", "n_components"),
    ],
)
def test_a_clustering_of_counts_is_a_certified_density(estimator, size):
    fitted, clustered = run(density, generated.words(60, 60), estimator, grid={size: [2, 3]})
    certificate = fitted["evidence"].certificate()
    assert fitted["log_loss"] < certificate.bound < certificate.constant_loss + 0.3
    assert clustered["nmi"] > 0.9
