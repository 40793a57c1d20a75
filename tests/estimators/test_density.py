import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from pac_core import CoClusterDensity, UnknownIdWarning
from pac_core.data import generated

WORDS = generated.words()


@pytest.mark.parametrize("smoothing", ["validation", "bound", "thesis"])
@pytest.mark.parametrize("shape", [(6, 5), (4, 3, 5)])
def test_the_density_sums_to_one(smoothing, shape):
    every = pd.DataFrame(np.indices(shape).reshape(len(shape), -1).T).astype("category")
    model = CoClusterDensity(2, beta=np.inf, smoothing=smoothing).fit_events(
        every.sample(40, replace=True, random_state=0)
    )
    assert np.exp(model.score_events(every)).sum() == pytest.approx(1)
    assert model.n_samples_ == 40


def test_planted_topics_are_found_and_dense_equals_sparse():
    model = CoClusterDensity((3, None)).fit(WORDS.matrix)
    assert adjusted_rand_score(model.row_labels_, WORDS.classes) == 1
    assert np.array_equal(
        model.column_labels_, CoClusterDensity((3, None)).fit(WORDS.matrix.toarray()).column_labels_
    )


def test_a_mixture_predicts_better_and_threads_change_nothing():
    fresh = generated.words(seed=1).matrix
    single, mixed, threaded = (
        CoClusterDensity(30, beta=np.inf, **parameters).fit(WORDS.matrix).score(fresh)
        for parameters in ({"mixture": False}, {}, {"n_jobs": 2})
    )
    assert single < mixed == threaded


def test_choosing_by_the_bound_beats_the_uniform_density():
    model = CoClusterDensity(beta="bound").fit(WORDS.matrix)
    assert (
        -model.score(generated.words(seed=1).matrix) < model.certificate().bound < np.log(240 * 300)
    )


def test_one_event_keeps_its_shape_and_a_finite_loss():
    model = CoClusterDensity().fit([[1, 0], [0, 0]])
    assert (len(model.row_labels_), len(model.column_labels_)) == (2, 2)
    assert -10 < model.score([[0, 0], [0, 1]]) < model.score([[1, 0], [0, 0]]) < 0


@pytest.mark.parametrize(
    ("counts", "message"),
    [([[0, 0]], "every count is zero"), ([[1, -1]], "Negative"), ([[1e12, 1]], "limit")],
)
def test_impossible_counts_are_refused(counts, message):
    with pytest.raises(ValueError, match=message):
        CoClusterDensity().fit(counts)


def test_weights_are_clustered_but_not_certified():
    model = CoClusterDensity(3, beta=np.inf).fit(WORDS.matrix * 0.37)
    assert adjusted_rand_score(model.row_labels_, WORDS.classes) == 1
    with pytest.raises(ValueError, match="needs counts"):
        model.certificate()


def test_events_of_an_open_domain_are_certified_by_hold_out():
    entries = sparse.coo_array(WORDS.matrix)
    events = pd.DataFrame({"document": entries.row, "word": WORDS.words[entries.col]})
    model = CoClusterDensity(3).fit_events(events, entries.data)
    assert "hold-out" in model.certificate().method
    assert all(len({word[0] for word in top}) == 1 for top in model.top_values("word").values())
    with pytest.warns(UnknownIdWarning):
        assert np.isfinite(model.score([(0, "never seen")]))
    with pytest.raises(ValueError, match="declared in advance"):
        CoClusterDensity(3, certify="sample").fit(events).certificate()


def test_memory_follows_the_non_zeros():
    places = np.random.default_rng(0).integers((6000, 20_000), size=(300_000, 2)).T
    matrix = sparse.coo_array((np.ones(300_000), places), shape=(6000, 20_000))
    CoClusterDensity(2, n_init=1).fit(np.eye(3))
    tracemalloc.start()
    CoClusterDensity(8, beta=1, n_init=1).fit(matrix)
    assert tracemalloc.get_traced_memory()[1] < 100e6
    tracemalloc.stop()


def test_two_columns_of_numbers_could_be_ids_or_counts():
    with pytest.raises(ValueError, match="fit_events"):
        CoClusterDensity().fit(pd.DataFrame({"document": range(90), "word": 3}))
