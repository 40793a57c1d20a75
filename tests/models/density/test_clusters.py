from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from pac_core import CoClusterDensity, UnknownIdWarning, load
from pac_core.data import generated
from pac_core.models.density import levels
from pac_core.models.density.hierarchy import Hierarchy


def documents(seed=0, n=480):
    """Three topics of twelve subtopics each. Word w belongs to topic w mod 3."""
    rng, rows, words = np.random.default_rng(seed), np.arange(n)[:, None], np.arange(360)
    rates = 0.05 + 0.5 * (rows % 3 == words % 3) + 2.0 * (rows % 36 == words % 36)
    return sparse.csr_array(rng.poisson(rates))


@pytest.fixture(scope="module")
def model():
    return CoClusterDensity(n_init=2).fit(documents())


def is_nested(fine, coarse):
    return len(set(zip(fine, coarse, strict=True))) == len(set(fine))


def test_the_default_shows_the_topics_of_a_fine_density(model):
    assert len(model.members_[0].partition.counts) > 30
    assert adjusted_rand_score(model.row_labels_, np.arange(480) % 3) == 1
    assert model.cell_table().shape == model.n_clusters_ == (3, 3)


@pytest.mark.parametrize("axis", [0, 1])
def test_every_level_has_its_number_of_clusters_and_nests_in_the_last(model, axis):
    most = model.describe().facts["clusters_at_most"][axis]
    cuts = [model.clusters(axis, n) for n in range(1, most + 1)]
    assert [cut.nunique() for cut in cuts] == list(range(1, most + 1))
    assert all(map(is_nested, cuts[1:], cuts))
    with pytest.raises(ValueError, match=f"made {most} clusters"):
        model.clusters(axis, most + 1)


def test_another_level_keeps_the_density_and_survives_a_file(model, tmp_path):
    model.at_level((36, None)).save(tmp_path / "m.pac")
    finer, fresh = load(tmp_path / "m.pac"), documents(1)
    assert (finer.n_clusters_, model.n_clusters_) == ((36, 3), (3, 3))
    assert finer.clusters(0).equals(model.clusters(0, 36))
    assert finer.score(fresh) == model.score(fresh)
    assert finer.cell_table().sum().to_numpy() == pytest.approx(model.cell_table().sum())
    assert adjusted_rand_score(finer.predict(fresh), np.arange(480) % 36) > 0.75


@pytest.mark.parametrize(
    "parameters", [{"n_clusters": (3, None)}, {"n_clusters": 3}, {"n_clusters": 3, "beta": np.inf}]
)
def test_new_rows_get_their_topic_and_topics_their_words(parameters):
    model = CoClusterDensity(**parameters).fit(documents())
    assert model.predict(documents(1, 90)).tolist() == model.row_labels_[:90].tolist()
    assert model.predict(np.zeros((1, 360))).tolist() == [0]
    for axis in (0, 1):
        for topic, cluster in enumerate(model.clusters(axis)[:3]):
            assert [value % 3 for value in model.distinctive_values(axis, 5)[cluster]] == [
                topic
            ] * 5


def test_a_table_of_events_labels_new_documents_by_their_known_words():
    words = generated.words()
    entries = sparse.coo_array(words.matrix)
    events = pd.DataFrame({"document": entries.row, "word": words.words[entries.col]})
    model = CoClusterDensity((3, None)).fit_events(events, entries.data)
    new = pd.DataFrame({"document": list("xyxy"), "word": ["b0", "c0", "never seen", "a0"]})
    with pytest.warns(UnknownIdWarning):
        labels = model.predict(new, [9, 9, 50, 1])
    assert labels.tolist() == model.clusters(0)[[1, 2, 1, 2]].tolist()


def test_refining_the_labels_never_touches_what_is_certified(model, monkeypatch):
    monkeypatch.setattr(levels, "with_tiers", lambda member, *_: Hierarchy.over(member))
    plain = CoClusterDensity(n_init=2).fit(documents())
    assert plain.n_clusters_ != model.n_clusters_
    assert plain.certificate().bound == model.certificate().bound
    assert plain.score(documents(1)) == model.score(documents(1))


@pytest.mark.parametrize("seed", range(6))
def test_awkward_matrices_get_the_clusters_asked_for_on_any_threads(seed):
    rng = np.random.default_rng(seed)
    rates = 2 * rng.random((rng.integers(6, 30), 1)) ** 3
    counts = rng.poisson(rates, (len(rates), rng.integers(1, 20))) + np.eye(len(rates), 1)
    k = int(rng.integers(1, 9))
    one, two = (CoClusterDensity((k, None), n_jobs=n).fit(counts) for n in (1, 2))
    assert len(set(one.row_labels_)) == min(k, counts.any(axis=1).sum())
    assert one.row_labels_.tolist() == two.row_labels_.tolist()


def test_a_file_of_format_1_keeps_its_labels_and_gains_the_hierarchy():
    model = load(Path(__file__).parents[2] / "model_files/version_1/density.pac")
    labels = model.members_[0].partition.clusters[0][: len(model.ids_[0])]
    assert model.row_labels_.tolist() == labels.tolist()
    fewer = model.clusters(0, model.n_clusters_[0] - 1)
    assert fewer.nunique() == model.n_clusters_[0] - 1
    assert is_nested(labels, fewer)
    assert all(model.distinctive_values().values())
