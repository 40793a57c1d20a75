"""What is set aside, and that the certificate is true of ordinary, untidy samples."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pac_core
from pac_core import (
    ClusterTreeClassifier,
    ClusterTreeDensity,
    CoClusterClassifier,
    CoClusterDensity,
    CoClusterEnsemble,
    CoClusterRegressor,
    GraphClustering,
)
from pac_core.core import holdout
from pac_core.data import generated

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")

IDS = ["user", "item"]
DRAWN = generated.ratings(400, 500, 32_000).drop_duplicates(IDS)
TRAIN, TEST = DRAWN[:8000], DRAWN[8000:]
COPIED = {
    "twice": pd.concat([TRAIN, TRAIN]),
    "overlapping": pd.concat([TRAIN, TRAIN[:2500]]),
    "joined": TRAIN.loc[TRAIN.index.repeat(1 + TRAIN["item"].str[4:].astype(int) % 5)],
    "joined with tags": TRAIN.loc[TRAIN.index.repeat(3 + TRAIN.index * 7 % 17)],
    "thirty times": TRAIN.loc[TRAIN.index.repeat(30)],
}


def quick_ensemble():
    return CoClusterEnsemble(n_components=8, n_iter=40)


@pytest.mark.parametrize("make", [CoClusterRegressor, CoClusterClassifier, quick_ensemble])
@pytest.mark.parametrize("name", COPIED)
def test_copies_neither_fool_the_certificate_nor_harm_the_fit(make, name):
    clean, model = (make().fit(rows[IDS], rows.rating) for rows in (TRAIN, COPIED[name]))
    loss = model.expected_loss(TEST[IDS], TEST.rating)
    assert loss < clean.expected_loss(TEST[IDS], TEST.rating) + 0.015
    assert loss < model.certificate(0.01).bound < loss + 0.1
    assert "copies" in model.certificate().headline
    assert model.n_samples_ == len(COPIED[name])


@pytest.mark.parametrize(
    ("shape", "n_rows", "changed"), [(150, 90, 0), (150, 800, 0), (150, 2000, 0.25), (40, 1200, 0)]
)
def test_irregular_copies_of_pure_noise_are_not_certified_as_learnt(shape, n_rows, changed):
    rng = np.random.default_rng(0)
    X, y = rng.integers(shape, size=(n_rows, 2)), rng.integers(1, 6, n_rows)
    rows = np.repeat(np.arange(n_rows), rng.geometric(0.3, n_rows))
    y = np.where(rng.random(len(rows)) < changed, (y[rows] + 1).clip(1, 5), y[rows])
    assert CoClusterRegressor().fit(X[rows], y).certificate().bound > 1.2


def test_popular_ids_of_a_lookup_table_are_no_copies():
    rng = np.random.default_rng(0)
    X, table = rng.zipf(1.5, (40_000, 2)).clip(0, 300), rng.integers(2, size=(301, 301))
    model = CoClusterClassifier().fit(X[:20_000], table[*X[:20_000].T])
    assert model.expected_loss(X[20_000:], table[*X[20_000:].T]) < model.certificate().bound < 0.15


def test_copies_do_not_make_an_id_look_like_a_feature():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(400).astype(str), "x": rng.integers(3, size=400)})
    rows, y = np.repeat(np.arange(400), 5), rng.integers(2, size=400)
    assert pac_core.rank_features(table.iloc[rows], y[rows]).bound.min() > 0.5


def test_copies_far_apart_in_a_large_table_are_found(monkeypatch):
    monkeypatch.setattr(holdout, "SCREENED_ROWS", 1000)
    shares = [
        holdout.independent_share_of(rows[IDS], rows.rating.to_numpy())
        for rows in (TRAIN, COPIED["twice"])
    ]
    assert shares == [1, 0.5]


@pytest.mark.parametrize("name", ["overlapping", "joined"])
def test_a_screen_of_some_ids_finds_the_same_copies(name, monkeypatch):
    rows = COPIED[name]
    codes, y = np.stack([pd.factorize(rows[c])[0] for c in IDS], axis=1), rows.rating.to_numpy()
    whole = holdout.independent_share(codes, y)
    monkeypatch.setattr("pac_core.core.repeats.SCREENED_ROWS", len(y) // 3)
    assert holdout.independent_share(codes, y) == whole < 1


def test_copies_do_not_enlarge_the_sample_of_the_thesis_bound():
    model = CoClusterRegressor(certify="sample").fit(COPIED["twice"][IDS], COPIED["twice"].rating)
    assert model.certificate().sample_size == len(TRAIN)


@pytest.mark.parametrize("copies", [1, 2, 3, 7])
def test_a_unit_is_held_out_as_often_however_many_copies_it_has(copies):
    sizes = np.where(np.arange(40_000) % 2, copies, 2)
    units = np.repeat(np.arange(40_000), sizes)
    split = holdout.split_rows(np.stack([units, units], axis=1), units % 5, 0.2, seed=0)
    held = units[split.held[-1].rows]
    assert np.bincount(held % 2) / 20_000 == pytest.approx([0.2, 0.2], abs=0.01)
    assert sorted([*held, *units[split.fitting]]) == list(range(40_000))


@pytest.mark.parametrize("shape", [(4,), (600,), (5, 5), (30, 30), (6, 5, 4)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_small_domain_keeps_its_honest_repeats(shape, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(shape, size=(6000, len(shape)))
    model = CoClusterClassifier().fit(X, (X.sum(axis=1) % 2 == 1) ^ (rng.random(6000) < noise))
    certificate = model.certificate()
    assert "copies" not in certificate.headline
    assert certificate.bound < noise + 0.04
    assert "binomial" in certificate.method


@pytest.mark.parametrize("rows", [TRAIN, COPIED["joined"]], ids=["clean", "joined"])
def test_single_held_out_rows_do_not_shape_the_model(rows):
    first = CoClusterRegressor().fit(rows[IDS], rows.rating)
    codes = np.stack([pd.factorize(rows[name])[0] for name in IDS], axis=1)
    held = holdout.split_rows(codes, rows.rating.to_numpy(), None, 0).held[0].rows
    changed = rows.reset_index(drop=True)
    changed.loc[held, ["user", "rating"]] = "stranger", 77
    second = CoClusterRegressor().fit(changed[IDS], changed.rating)
    assert np.array_equal(first.predict(TEST[IDS]), second.predict(TEST[IDS]))
    assert second.certificate().bound > 70


@pytest.mark.parametrize("make", [CoClusterRegressor, quick_ensemble])
def test_every_id_has_a_cluster_and_can_be_recommended(make):
    X = pd.DataFrame({"user": np.arange(300) % 150, "item": np.arange(300)})
    model = make().fit(X, np.arange(300) % 5)
    assert model.clusters("item").index.tolist() == list(range(300))
    assert model.known(X).all(axis=None)


def test_a_tree_knows_values_that_only_held_out_rows_have():
    X = pd.DataFrame({"kind": ["a", "b"] * 150 + [f"rare{i}" for i in range(60)]})
    model = ClusterTreeClassifier(n_rounds=1).fit(X, X.kind == "a")
    assert model.known(X).all(axis=None)
    assert (len(model.table("kind")), model.score(X, X.kind == "a")) == (63, 1)


def test_every_value_of_a_density_has_a_cluster():
    events = pd.DataFrame({"user": np.arange(300) % 150, "item": np.arange(300)})
    model = CoClusterDensity(2).fit_events(events)
    assert sorted(model.clusters("item").index) == list(range(300))


@pytest.mark.parametrize("certify", ["auto", "learned_prior"])
def test_groups_give_a_certificate_for_a_new_group(certify):
    ratings = generated.ratings(600, 60, 30_000, seed=2)
    is_new = ratings.user.str[4:].astype(int) >= 400
    old, new = ratings[~is_new], ratings[is_new]
    model = CoClusterRegressor(certify=certify).fit(old[IDS], old.rating, groups=old.user)
    check = model.check(new[IDS], new.rating, groups=new.user)
    by_rows = CoClusterRegressor().fit(old[IDS], old.rating).certificate()
    assert by_rows.bound < check.loss < check.bound
    assert (model.certificate().sample_size, check.unknown_share) == (80, 1)
    assert "new groups" in model.certificate().headline


@pytest.mark.parametrize(
    "model",
    [
        GraphClustering(),
        ClusterTreeClassifier(n_rounds=1),
        CoClusterDensity(2),
        ClusterTreeDensity(),
    ],
)
def test_every_estimator_takes_groups(model):
    rows = TRAIN[:500]
    model.fit(rows[IDS], rows.rating, groups=np.arange(500) // 10)
    assert model.certificate().sample_size == 10


@pytest.mark.parametrize(
    ("certify", "groups", "message"),
    [
        ("auto", [1] * 40, "there is 1"),
        ("auto", [1, 2], "40 rows but 2 groups"),
        ("auto", [1, None] * 20, "Row 1 of groups"),
        ("auto", "user", "not a name"),
        ("auto", pd.DataFrame({"a": [1] * 40, "b": 2}), "there is 1"),
        ("sample", [1, 2] * 20, "independent rows"),
    ],
)
def test_bad_groups_are_refused(certify, groups, message):
    with pytest.raises(ValueError, match=message):
        CoClusterRegressor(certify=certify).fit(TRAIN[IDS][:40], TRAIN.rating[:40], groups=groups)


@pytest.mark.parametrize("certify", ["auto", "learned_prior"])
def test_attributes_of_just_the_samples_users_do_not_leak(certify):
    rng = np.random.default_rng(0)
    users = rng.zipf(1.1, 30_000)
    X = pd.DataFrame({"user": users, "item": rng.integers(20, size=30_000)})
    y = np.clip(2 + 2 * (users % 2) + rng.integers(-1, 2, 30_000), 1, 5)
    listed = pd.DataFrame(index=pd.unique(users[:4000])).assign(kind=lambda t: t.index % 2)
    model = CoClusterRegressor(certify=certify).fit(X[:4000], y[:4000], {"user": listed})
    assert model.expected_loss(X[4000:], y[4000:]) < model.certificate().bound


def test_attributes_of_every_user_are_certified_tightly():
    rng = np.random.default_rng(0)
    X = rng.integers((5000, 20), size=(20_000, 2))
    y = np.clip(2 + 2 * (X[:, 0] % 2) + rng.integers(-1, 2, 20_000), 1, 5)
    listed = pd.DataFrame({"kind": np.arange(5000) % 2})
    model = CoClusterRegressor().fit(X[:3000], y[:3000], {0: listed})
    assert model.expected_loss(X[3000:], y[3000:]) < model.certificate().bound < 0.95
    assert "attributes" in model.certificate().headline


@pytest.mark.parametrize(("share", "noise"), [(0.5, 0), (1, 0.01), (1, 0.7)])
def test_all_measurements_of_a_pair_are_held_out_together(share, noise):
    rng = np.random.default_rng(0)
    pairs = rng.permutation(np.stack(np.triu_indices(300, 1), axis=1))[:6000]
    weights = rng.uniform(1, 5, 6000)
    mirrored = slice(round(share * 3000))
    listed = np.vstack([pairs[:3000], pairs[mirrored, ::-1]])
    measured = np.append(weights[:3000], weights[mirrored])
    model = GraphClustering().fit(listed, measured + rng.normal(0, noise, len(listed)))
    new = weights[3000:] + rng.normal(0, noise, 3000)
    assert model.expected_loss(pairs[3000:], new) < model.certificate().bound
    assert "pairs of nodes" in model.certificate().headline


def counts_of(n_bursts, sizes, seed=0):
    rng = np.random.default_rng(seed)
    return sparse.coo_array((sizes, rng.integers(120, size=(2, n_bursts))), shape=(120, 120))


@pytest.mark.parametrize("certify", ["auto", "sample"])
def test_a_common_factor_changes_nothing(certify):
    plain, scaled = (
        CoClusterDensity(certify=certify).fit(counts_of(3000, np.full(3000, factor)))
        for factor in (1, 100)
    )
    assert scaled.certificate().bound == plain.certificate().bound > np.log(120**2)


@pytest.mark.parametrize("mean", [2, 6])
def test_bursts_do_not_pass_for_independent_events(mean):
    model = CoClusterDensity().fit(
        counts_of(4000, np.random.default_rng(1).geometric(1 / mean, 4000))
    )
    loss = -model.score(np.ones((120, 120)))
    assert loss < model.certificate().bound < loss + 0.5
    assert "may come in bursts" in model.certificate().headline


def test_short_bursts_are_covered_if_they_matter():
    model = CoClusterDensity().fit(counts_of(2000, np.random.default_rng(1).geometric(0.72, 2000)))
    assert -model.score(np.ones((120, 120))) < model.certificate().bound


def test_new_documents_are_certified_and_every_old_one_is_placed():
    words = generated.words(n_documents=900, n_tokens=60_000)
    model = CoClusterDensity((3, None)).fit(words.matrix)
    certificate = model.row_certificate()
    loss = -model.score_samples(generated.words(n_documents=300, seed=1).matrix).mean()
    assert loss < certificate.bound < loss + 0.3
    assert loss < certificate.constant_loss
    assert pd.crosstab(model.row_labels_, words.classes).max().sum() > 890
    assert np.exp(model.score_samples(np.eye(300))).sum() == pytest.approx(1)
    every = np.indices((900, 300)).reshape(2, -1).T
    assert np.exp(model.score_events(every)).sum() == pytest.approx(1)


def test_copied_documents_are_held_out_together():
    old, new = (generated.words(300, 300, 9000, seed).matrix for seed in (0, 1))
    rows = np.arange(300).repeat(5)
    model = CoClusterDensity().fit(old[rows])
    assert -model.score_samples(new).mean() < model.row_certificate().bound
    assert -model.score(new[rows]) < model.certificate().bound


def test_a_density_is_set_beside_independence():
    certificate = CoClusterDensity().fit(generated.words(n_tokens=80_000).matrix).certificate()
    assert certificate.bound < certificate.constant_loss < certificate.uniform_loss
    assert "better than independence" in certificate.verdict


def test_categories_read_off_a_long_tail_are_no_declared_domain():
    events = pd.DataFrame(np.random.default_rng(0).zipf(1.6, (12_000, 2)))
    model = CoClusterDensity().fit_events(events[:2000].astype("category"))
    assert -model.score(events[2000:]) < model.certificate().bound
    declared = CoClusterDensity().fit_events(events.clip(0, 5).astype("category"))
    assert "declared values" in declared.certificate().headline


def test_the_headline_names_clipping_and_zeros():
    ratings = CoClusterRegressor().fit(TRAIN[IDS], TRAIN.rating).certificate()
    assert all(part in ratings.headline for part in ("independent", "range 1 to 5 are clipped"))
    assert (ratings.predictor, str(ratings).split("\n")[0]) == ("median", ratings.headline)
    graph = GraphClustering().fit(generated.network().matrix).certificate()
    assert ("taken as zeros" in graph.headline, graph.beats_constant) == (True, True)


@pytest.mark.parametrize(
    ("y", "scale"),
    [(np.zeros(2000), (0, 1)), (np.random.default_rng(0).lognormal(0, 2.5, 2000), (0, 1e6))],
)
def test_no_number_is_printed_where_the_sample_cannot_show_the_range(y, scale, tmp_path):
    CoClusterRegressor(loss="quadratic").fit(TRAIN[IDS][:2000], y).save(tmp_path / "m.pac")
    certificate = pac_core.load(tmp_path / "m.pac").certificate()
    assert (certificate.bound, certificate.vacuous) == (np.inf, True)
    assert "at most" not in str(certificate)
    assert json.loads(json.dumps(certificate.to_dict(), allow_nan=False))["bound"] is None
    declared = CoClusterRegressor(loss="quadratic", scale=scale).fit(TRAIN[IDS][:2000], y)
    assert 0 < declared.certificate().bound < scale[1] ** 2 / 50
