"""With hundreds of classes, the short cuts give the same results for less work."""

import tracemalloc

import numpy as np
import pytest

from pac_core import CoClusterClassifier
from pac_core.core import observations
from pac_core.core.observations import Observations
from pac_core.models.grid import labels
from pac_core.models.grid.model import cell_counts
from pac_core.models.grid.tables import row_losses, update_table


def sample(shape, n_outcomes, n=1500):
    rng = np.random.default_rng(0)
    codes = rng.integers(shape, size=(n, len(shape)))
    return Observations(codes, rng.integers(n_outcomes, size=n), shape, n_outcomes)


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("shape", [(900,), (900, 40), (900, 7, 5)])
def test_packed_rows_change_no_update(shape, hard, monkeypatch):
    def results(is_packed):
        rng, data = np.random.default_rng(1), sample(shape, 500)
        assert all((block.rows is not None) == is_packed for block in data.blocks(0))
        tables = [rng.dirichlet([0.3] * 3, n).astype(np.float32) for n in shape]
        penalties = rng.random((500, 3 ** (len(shape) - 1), 3), np.float32)
        before = cell_counts(data, tables), row_losses(data, 0, tables, penalties)
        update = update_table(data, 0, tables, penalties, rng.random((900, 3)), hard)
        return *before, *update, tables[0]

    packed = results(True)
    monkeypatch.setattr(observations, "MANY_OUTCOMES", 500)
    for short, full in zip(packed, results(False), strict=True):
        assert short == pytest.approx(full, rel=1e-4, abs=1e-4)


def test_the_rows_to_update_follow_the_observations():
    blocks = sample((2000, 50), 1000).blocks(0)
    assert len(blocks) == 1
    assert blocks[0].weights.shape[0] <= 1500


def test_equal_mistakes_need_no_product_with_the_loss(monkeypatch):
    cells, loss = np.random.default_rng(0).random((100, 3, 4)), 2.5 * (1 - np.eye(100))
    uneven = loss + np.eye(100, k=3)
    assert labels.weigher(uneven)(cells) == pytest.approx(np.tensordot(uneven, cells, 1))
    monkeypatch.delattr(labels, "weigh")
    assert labels.weigher(loss)(cells) == pytest.approx(np.tensordot(loss, cells, 1))


def test_a_thousand_classes_are_learned_and_scored_in_little_memory():
    rng = np.random.default_rng(0)
    X = rng.integers(30, size=(60_000, 2))
    y = np.where(rng.random(len(X)) < 0.5, X[:, 0] % 3, rng.integers(1000, size=len(X)))
    model = CoClusterClassifier(6).fit(X[:6000], y[:6000])
    tracemalloc.start()
    accuracy, loss = model.score(X, y), model.expected_loss(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # A chance for each row and class would take 480 MB.
    assert [accuracy, loss] == pytest.approx([0.5, 0.5], abs=0.01)
