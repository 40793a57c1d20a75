import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from pac_core import CoClusterDensity, UnknownIdWarning
from pac_core.data import generated
from pac_core.models.density.sequential import Sequential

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


def spaced(gap, seed=0, n=3000):
    """Four planted blocks among 60 rows and 40 columns, which lie `gap` apart."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(60, size=n)
    columns = np.where(rng.random(n) < 0.8, rows, rng.integers(4, size=n)) % 4
    columns += 4 * rng.integers(10, size=n)
    return sparse.coo_array((np.ones(n), (gap * rows, gap * columns)), (60 * gap, 40 * gap))


def as_categories(matrix):
    columns = zip("ab", matrix.coords, matrix.shape, strict=True)
    return pd.DataFrame({name: pd.Categorical(codes, range(n)) for name, codes, n in columns})


@pytest.mark.parametrize("certify", ["auto", "sample"])
@pytest.mark.parametrize("form", [sparse.csr_array, as_categories])
def test_empty_rows_and_columns_cost_neither_work_nor_accuracy(form, certify, monkeypatch):
    shapes, improve = set(), Sequential.improve

    def counted(self, *arguments):
        shapes.add(self.events.shape)
        return improve(self, *arguments)

    monkeypatch.setattr(Sequential, "improve", counted)
    close, apart = (CoClusterDensity(certify=certify) for _ in range(2))
    for model, gap in [(close, 1), (apart, 500)]:
        (model.fit_events if form is as_categories else model.fit)(form(spaced(gap)))
    assert (np.max(list(shapes), axis=0) == (60, 40)).all()
    assert (len(apart.row_labels_), len(apart.column_labels_)) == (30_000, 20_000)
    assert adjusted_rand_score(apart.column_labels_[::500], np.arange(40) % 4) == 1
    loss = -apart.score(form(spaced(500, seed=1)))
    assert loss < min(0.02 - close.score(form(spaced(1, seed=1))), apart.certificate().bound)


@pytest.mark.parametrize("beta", ["validation", "bound"])
def test_a_mostly_empty_density_sums_to_one(beta):
    model = CoClusterDensity(beta=beta).fit(spaced(5))
    probabilities = np.exp(model.score_events(np.indices((300, 200)).reshape(2, -1).T))
    assert probabilities.min() > 0
    assert probabilities.sum() == pytest.approx(1)


def test_empty_values_keep_their_mass_where_new_ones_are_the_rule():
    def scattered(seed):
        places = np.random.default_rng(seed).integers(20_000, size=(2, 1000))
        return sparse.coo_array((np.ones(1000), places), (20_000, 20_000))

    assert -CoClusterDensity().fit(scattered(0)).score(scattered(1)) < 2 * np.log(20_000) + 0.1


def test_two_columns_of_numbers_could_be_ids_or_counts():
    with pytest.raises(ValueError, match="fit_events"):
        CoClusterDensity().fit(pd.DataFrame({"document": range(90), "word": 3}))
