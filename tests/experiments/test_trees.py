from itertools import product

import numpy as np
import pandas as pd
import pytest

from pac_core.data import generated
from pac_core.data.datasets import random_split
from pac_core.experiments.trees import peers as tree_peers
from pac_core.experiments.trees import summary as trees
from pac_core.experiments.trees import trial as tree_fits


def test_chow_liu_recovers_a_chain_and_sums_to_one():
    steps = np.random.default_rng(0).random((3000, 4)) < [0.5, 0.1, 0.1, 0.1]
    codes = (steps.cumsum(axis=1) % 2)[:, [0, 2, 1, 3]]
    network = tree_peers.chow_liu(codes, (2,) * 4)
    assert [parent for parent, _ in network[1:]] == [2, 0, 1]
    every = np.array(list(product(range(2), repeat=4)))
    for model in network, tree_peers.independence(codes, (2,) * 4):
        assert np.exp(tree_peers.log_density(model, every)).sum() == pytest.approx(1)


def test_the_summary_has_every_method_and_its_bounds_hold():
    table = generated.categories(400, 2)[["feature2", "feature4", "label"]]
    data = random_split(table, 1, numeric=False)
    rows = pd.DataFrame([*tree_fits.trial(data, 1), *tree_peers.trial(data, 1)])
    results = trees.summary(rows.assign(dataset="toy", split=1), delta=0.05)
    assert (len(results["trees"]), len(results["tree_densities"])) == (6, 4)
    ours = results["trees"].iloc[0]
    assert ours.test_loss < min(ours.bound, ours.bound_5_7) < 0.5
    assert {"tree_of_classes_toy", "tree_of_density_toy"} < set(results)
