import math
import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import pac_core
from pac_core import ClusterTreeClassifier, ClusterTreeDensity, UnknownIdWarning, rank_features
from pac_core.data.datasets import built_in_split
from pac_core.models.tree.messages import Problem


def quick(**options):
    return ClusterTreeClassifier(**{"n_rounds": 2} | options)


def letters(n_rows, columns="abcdef", n_values=4, seed=0):
    values = np.random.default_rng(seed).integers(n_values, size=(n_rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def planted(X):
    return (((X.a < 2) & (X.b != 1)) ^ ((X.d == 0) | (X.f > 1))).map({True: "yes", False: "no"})


def unordered(shape):
    return frozenset(map(unordered, shape)) if isinstance(shape, tuple) else shape


def twins(n_rows, seed=0):
    """a and c depend on each other, and so do b and d; e stands alone."""
    X = letters(n_rows, "abcde", seed=seed)
    X["c"], X["d"] = X.a // 2 * 2 + X.c % 2, X.b % 2 + X.d // 2 * 2
    return X.astype(pd.CategoricalDtype(range(4)))


EVERY_ROW = pd.DataFrame(product(range(4), repeat=6), columns=list("abcdef"))


@parametrize_with_checks([quick(n_rounds=1), ClusterTreeDensity()])
@pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_planted_tree_is_recovered_and_useless_columns_are_dropped():
    X = letters(1500)
    model = quick(n_rounds=8).fit(X, planted(X))
    assert unordered(model.shape_) == unordered((("a", "b"), ("d", "f")))
    assert (model.predict(EVERY_ROW) == planted(EVERY_ROW)).all()
    assert model.certificate().bound < rank_features(X, planted(X)).bound.min() / 5


def test_xor_is_found_although_no_column_helps_alone():
    X = letters(600, "abcdefghij")
    assert set(quick().fit(X, (X.c + X.h) % 2).shape_) == {"c", "h"}


@pytest.mark.parametrize("shape", [(("a", "b"), ("c", "d", "e")), [[0, 1], [[2], 3, 4]]])
def test_a_given_shape_learns_parity_and_drops_a_useless_column(shape):
    X = letters(1500, n_values=2)
    model = quick(shape=shape).fit(X, X.a ^ X.b ^ X.c ^ X.e)
    assert model.shape_ == (("a", "b"), ("c", "e"))
    assert model.certificate().empirical == 0


@pytest.mark.parametrize("seed", range(1, 5))
def test_noise_and_row_ids_give_a_constant(seed):
    X = letters(400).assign(row=[f"row{number}" for number in range(400)])
    model = quick().fit(X, np.random.default_rng(seed).integers(5, size=400))
    assert model.shape_ == ()
    assert len(set(model.predict(X))) == len(model.table()) == 1


def test_a_certificate_worked_by_hand():
    order = np.random.default_rng(0).permutation(100)
    x = np.empty(100, object)
    x[order] = ["p", "q"] * 50
    certificate = quick(certify="sample").fit(pd.DataFrame({"x": x, "same": 0}), x).certificate()
    (leaf,) = (cost for name, cost in certificate.terms.items() if "table" in name)
    assert leaf in (pytest.approx(math.log(6 * 2)), pytest.approx(math.log(6 * 6)))  # p or q.
    for name, odds in {
        "choice of shape": 6 * 2,  # One leaf, of two columns.
        "choice of classes": 6 * 2 * 2,  # Two classes, each after a wait of one row.
        "choice of bins": 2,
        "labels": 4 * 2.5,
    }.items():
        assert certificate.terms[name] == pytest.approx(math.log(odds))
    assert (certificate.sample_size, certificate.factor) == (98, 1)
    assert certificate.bound == pytest.approx(1 - math.exp(-certificate.complexity / 98))


@pytest.mark.parametrize("certify", ["sample", "holdout"])
def test_the_bound_covers_the_exact_risk(certify):
    for seed in range(4):
        X = letters(500, seed=seed)
        flipped = np.random.default_rng(seed).random(500) < 0.1
        model = quick(certify=certify).fit(X, (planted(X) == "yes") ^ flipped)
        wrong = (model.predict(EVERY_ROW) != (planted(EVERY_ROW) == "yes")).mean()
        assert 0.1 + 0.8 * wrong < model.certificate(0.01).bound < 0.45


def test_the_bound_covers_values_that_training_never_saw():
    rng = np.random.default_rng(0)
    probabilities = np.r_[np.full(4, 0.15), np.full(2000, 0.4 / 2000)]
    labels, domain = rng.integers(2, size=2004), np.arange(2004).astype(str)[:, None]
    drawn = rng.choice(2004, 500, p=probabilities)
    model = quick(beta=50).fit(domain[drawn], labels[drawn])
    with pytest.warns(UnknownIdWarning):
        risk = probabilities @ (model.predict(domain) != labels)
    assert 0.15 < risk < model.certificate().bound < 0.5


def test_numbers_are_binned_and_the_bins_are_paid_for():
    rng = np.random.default_rng(0)
    X, new = (pd.DataFrame(rng.normal(size=(1000, 3)), columns=list("uvw")) for _ in range(2))
    model = quick(certify="sample").fit(X, (X.u > 0) ^ (X.w > 0))
    with warnings.catch_warnings(action="error"):
        assert model.score(new.assign(v="text"), (new.u > 0) ^ (new.w > 0)) > 0.98
    assert model.certificate().terms["choice of bins"] == pytest.approx(3 * math.log(2))
    assert model.table("u").index[0].startswith("-inf to ")
    with pytest.raises(ValueError, match="'u' is numeric"):
        model.predict(new.assign(u="text"))


def test_only_columns_in_use_are_flagged_and_blanks_are_values():
    X = pd.DataFrame({"kind": ["tcp", "?", None] * 60, "other": list("xy") * 90})
    model = quick().fit(X, X.kind.isna())
    with warnings.catch_warnings(action="error"):
        assert model.predict(pd.DataFrame({"kind": [np.nan], "other": ["new"]})).tolist() == [True]
    with pytest.warns(UnknownIdWarning, match="kind"):
        model.predict(pd.DataFrame({"kind": ["udp"], "other": ["x"]}))


def test_the_tables_that_a_user_reads_give_the_predictions():
    X = letters(1000).rename(columns={"a": "root", "b": "D1"})
    y = planted(X.rename(columns={"root": "a", "D1": "b"}))
    model = quick(certify="sample").fit(X, y)
    clusters = {}
    for name in model.nodes().index:
        table = model.table(name)
        keys = (
            X[name] if name in X else list(zip(*map(clusters.get, table.index.names), strict=True))
        )
        clusters[name] = table.iloc[:, 0].loc[keys].tolist()
        assert table["count"].sum() == 1000
    assert clusters[name] == model.predict(X).tolist()
    assert model.nodes().information["root"] == pytest.approx(math.log(2), abs=0.01)


def test_a_loss_matrix_moves_the_labels():
    X = letters(600, "a", 2)
    y = np.random.default_rng(1).random(600) < np.where(X.a, 0.3, 0.0)
    assert not quick().fit(X, y).predict(X).any()
    assert (quick(loss=[[0, 1], [10, 0]]).fit(X, y).predict(X) == X.a).all()


@pytest.mark.parametrize("beta", ["validation", "bound"])
def test_beta_can_be_chosen(beta):
    X = letters(400, "ab")
    model = quick(beta=beta, n_rounds=1).fit(X, X.a == X.b)
    assert model.score(X, X.a == X.b) == 1
    assert model.beta_ in model.path_.beta.tolist()


def test_a_large_sample_is_searched_on_a_part_and_finished_on_all(monkeypatch):
    monkeypatch.setattr("pac_core.models.tree.fitting.SEARCH_ROWS", 300)
    X = letters(1500)
    model = quick(certify="sample").fit(X, planted(X))
    assert (model.score(X, planted(X)), model.table()["count"].sum()) == (1, 1500)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (quick(shape=("a", "z")), "'z', which is not a column"),
        (quick(shape=("a", ("b", 0))), "twice"),
        (quick(shape=("a", ())), "0 children"),
        (quick(shape=tuple(range(13))), "13 children"),
        (quick(n_clusters=65), "n_clusters"),
        (quick(root="grid"), "root"),
        (quick(root="boxes", shape=("a", "b")), "takes no shape"),
        (quick(n_rounds=-1), "n_rounds"),
        (quick(beta=0), "beta"),
        (quick(certify="learned_prior"), "certify"),
        (ClusterTreeDensity(shape=("a", "b")), "every column"),
        (ClusterTreeDensity(beta="bound"), "beta"),
    ],
)
def test_bad_options_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(letters(20), np.arange(20) % 2)


def test_tables_beyond_the_limits_are_refused():
    with pytest.raises(ValueError, match="limits are 300 columns"):
        ClusterTreeDensity().fit(np.zeros((2, 301)))
    with pytest.raises(ValueError, match="over 10,000 values"):
        ClusterTreeDensity().fit(np.arange(20_000)[:, None])
    with pytest.raises(ValueError, match="limit is 100"):
        quick().fit(letters(500), np.arange(500) % 101)


@pytest.mark.parametrize("shape", [None, (("a", "c", "e"), ("b", "d"))])
def test_a_density_sums_to_one_and_its_bound_covers_its_exact_loss(shape):
    X = twins(2000)
    model = ClusterTreeDensity(shape=shape, certify="sample").fit(X)
    rows = EVERY_ROW.iloc[::4, :5]
    logs = model.score_samples(rows)
    assert np.exp(logs).sum() == pytest.approx(1)
    risk = -logs[(rows.a // 2 == rows.c // 2) & (rows.b % 2 == rows.d % 2)].mean()
    assert math.log(256) < risk < math.log(256) + 0.03
    certificate = model.certificate()
    assert risk < certificate.bound < math.log(1024)
    assert certificate.empirical == pytest.approx(-model.score(X))
    assert model.nodes().clusters[list("abcde")].tolist() == [2, 2, 2, 2, 1]


def test_a_density_on_open_columns_holds_out_and_keeps_mass_for_new_values():
    X = twins(500)[["a", "c"]].astype(str)
    model = ClusterTreeDensity().fit(X)
    with pytest.warns(UnknownIdWarning):
        logs = model.score_samples(list(product(["0", "1", "2", "3", "new"], repeat=2)))
    assert np.exp(logs).sum() == pytest.approx(1)
    assert model.certificate().sample_size == 50
    assert model.table("a").index[-1] == "(unseen)"


def test_a_densitys_tallies_grow_in_step_with_its_columns(monkeypatch):
    tallies, count = [], Problem.count
    monkeypatch.setattr(Problem, "count", lambda *given: tallies.append(1) or count(*given))
    each = []
    for n_columns in 12, 96:
        X = letters(300, range(n_columns // 2))
        X = pd.concat([X, X], axis=1, ignore_index=True)
        model = ClusterTreeDensity(max_iter=2, tol=1).fit(X)
        assert -model.score(X) < 1.1 * n_columns / 2 * math.log(4)  # Every copy is found.
        each.append(len(tallies) / n_columns)
        tallies.clear()
    assert each[1] < 1.5 * each[0]


def test_a_long_chain_of_columns_stays_within_the_depth_limit(tmp_path):
    X = np.repeat(letters(40, "a", 2).to_numpy(), 90, axis=1)
    model = ClusterTreeDensity(max_iter=3, tol=1).fit(pd.DataFrame(X, dtype="category"))
    model.save(tmp_path / "model")
    assert model.score(X) > -2


@pytest.mark.parametrize("model", [quick(), quick(certify="holdout"), ClusterTreeDensity()])
def test_a_saved_model_is_the_same_model(model, tmp_path):
    X = twins(400)
    y = X.a.astype(int) // 2
    if hasattr(model, "predict"):
        X = X.assign(size=np.linspace(0, 1, 400))
        y = y + (X["size"] > 0.5)
    model.fit(X, y).save(tmp_path / "model")
    loaded = pac_core.load(tmp_path / "model")
    assert (loaded.shape_, loaded.certificate()) == (model.shape_, model.certificate())
    assert loaded.score(X, y) == model.score(X, y)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "error", "bound"),
    [("splice", 0.06, 0.21), ("mushroom", 0.002, 0.02), ("nursery", 0.005, 0.04)],
)
def test_one_split_of_real_tables(data_folder, name, error, bound):
    split = built_in_split(name, data_folder / name, 1)
    X, y = split.train.codes, split.train.outcomes
    model = ClusterTreeClassifier().fit(X, y)
    assert model.expected_loss(split.test.codes, split.test.outcomes) <= error
    assert model.certificate().bound < min(bound, rank_features(X, y).bound.min())


def test_long_categorical_ids_beside_a_gap_stay_apart():
    y = np.arange(300) % 3
    X = pd.DataFrame({"x": pd.Categorical.from_codes(y - 1, [2**60, 2**60 + 1])})
    assert ClusterTreeClassifier().fit(X, y).score(X, y) == 1
