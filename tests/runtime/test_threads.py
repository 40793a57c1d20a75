import threading

import numpy as np
import pytest

from pac_core import CoClusterClassifier, CoClusterRegressor
from pac_core.core import observations
from pac_core.data import generated
from pac_core.runtime import threads
from pac_core.runtime.threads import in_background, in_batches, in_threads, using_threads


def test_two_threads_work_at_once():
    barrier = threading.Barrier(2, timeout=20)
    with using_threads(2):
        assert sorted(in_threads(lambda _: barrier.wait(), range(2))) == [0, 1]


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_nested_work_finishes_in_order(n_jobs):
    def row(i):
        last = in_background(lambda: -i)
        return [*in_threads(lambda j: i * j, range(4)), last()]

    with using_threads(n_jobs):
        assert list(in_threads(row, range(9))) == [[0, i, 2 * i, 3 * i, -i] for i in range(9)]


def test_an_error_reaches_the_caller_and_stops_the_work():
    started = []

    def work(item):
        started.append(item)
        threading.Event().wait(0.002)
        return 1 / (item - 3)

    with pytest.raises(ZeroDivisionError), using_threads(3):
        list(in_threads(work, range(1000)))
    assert len(started) < 500


@pytest.mark.parametrize(("n_rows", "width"), [(1, 10**7), (5, 1), (1000, 777)])
def test_batches_cover_each_row_once(n_rows, width):
    batches = in_batches(lambda rows: list(range(n_rows)[rows]), n_rows, width)
    assert all(batches)
    assert np.concatenate(batches).tolist() == list(range(n_rows))


@pytest.mark.parametrize("estimator", [CoClusterRegressor, CoClusterClassifier])
def test_a_whole_fit_saves_the_same_model_on_any_number_of_threads(
    estimator, monkeypatch, tmp_path
):
    monkeypatch.setattr(observations, "BLOCK_WORK", 1000)
    monkeypatch.setattr(threads, "BATCH_ELEMENTS", 2000)
    table, contents = generated.ratings(80, 60, 4000), set()
    for n_jobs in 1, 2, 3:
        model = estimator(n_jobs=n_jobs).fit(table[["user", "item"]], table.rating)
        model.set_params(n_jobs=1).save(tmp_path / "model.pac")
        contents.add((tmp_path / "model.pac").read_bytes())
    assert len(contents) == 1
