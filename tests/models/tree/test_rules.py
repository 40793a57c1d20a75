"""Rules are applied here from their text alone, and from their conditions alone."""

import re
from ast import literal_eval
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

import pac_core
from pac_core import ClusterTreeClassifier
from pac_core.data.datasets import built_in_split

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")


def meets_text(X, text):
    def end(word):
        return pd.Timestamp(word) if word.endswith("UTC") else float(word)

    if found := re.fullmatch(r"\((.*) or missing\)", text):
        return meets_text(X, found[1]) | X[next(n for n in X if f"{n} " in text)].isna()
    if found := re.fullmatch(r"(.*) < (.*) <= (.*)", text):
        return (X[found[2]] > end(found[1])) & (X[found[2]] <= end(found[3]))
    if found := re.fullmatch(r"(.*) (<=|>) (.*)", text):
        return (X[found[1]].gt if found[2] == ">" else X[found[1]].le)(end(found[3]))
    name, verb, listed = re.fullmatch(r"(.*?) (is not|is|not in|in) \{?(.*?)\}?", text).groups()
    values = literal_eval("[" + re.sub("missing$", "None", listed) + "]")
    return (X[name].isin(values) | (X[name].isna() & (None in values))) ^ ("not" in verb)


def meets_condition(column, condition):
    if hasattr(condition, "values"):
        is_named = column.isin(condition.values) | (column.isna() & (None in condition.values))
        return is_named ^ condition.negated
    inside = column.notna()
    if condition.above is not None:
        inside &= column > condition.above
    if condition.up_to is not None:
        inside &= column <= condition.up_to
    return inside | (column.isna() & condition.missing)


def matches(rules, X):
    """Whether each row of X meets each rule."""
    by_text = [
        np.all([meets_text(X, part) for part in rule.split(" and ")], axis=0) for rule in rules.rule
    ]
    by_conditions = [
        np.all([meets_condition(X[name], part) for name, part in conditions.items()], axis=0)
        for conditions in rules.conditions
    ]
    assert np.array_equal(by_text, by_conditions)
    return np.array(by_text)


def assert_rules_are_the_model(model, X, y, new):
    rules = model.rules()
    met = matches(rules, new)
    assert (met.sum(axis=0) == 1).all()
    assert np.array_equal(rules["class"].to_numpy()[met.argmax(axis=0)], model.predict(new))
    met = matches(rules, X)
    assert rules.rows.tolist() == met.sum(axis=1).tolist() == sorted(rules.rows, reverse=True)
    is_right = rules["class"].to_numpy()[:, None] == np.asarray(y)
    assert rules.correct.tolist() == (met & is_right).sum(axis=1).tolist()


def mixed(n_rows, seed, colours=("red", "green", "missing", "a, b", None)):
    rng = np.random.default_rng(seed)
    days = pd.to_timedelta(rng.integers(300, size=n_rows), unit="D")
    X = pd.DataFrame(
        {
            "size": rng.normal(size=n_rows).round(1 + seed % 2),
            "colour": rng.choice(np.array(colours, object), n_rows),
            "day": pd.Timestamp("2024-01-01", tz="UTC") + days,
            "doors": rng.integers(2, 6, n_rows),
        }
    )
    X.loc[rng.random(n_rows) < 0.1, "size"] = np.nan
    is_odd = X.colour.isin(["red", "missing"]) ^ (X["size"].abs() < 0.7)
    late = np.where((days.days > 200) & (X.doors != 3), "late", "plain")
    return X, np.where(X["size"].isna() & X.colour.isna(), "blank", np.where(is_odd, "odd", late))


@pytest.mark.parametrize("root", ["table", "boxes"])
@pytest.mark.parametrize("seed", [0, 1])
def test_rules_say_what_predict_does_on_any_row(seed, root, tmp_path):
    X, y = mixed(800, seed)
    model = ClusterTreeClassifier(root=root, n_rounds=1, certify="none").fit(X, y)
    model.save(tmp_path / "model")
    new, _ = mixed(3000, 3, ("red", "green", "missing", "a, b", None, "unseen"))
    new.loc[::7, "day"], new.loc[::11, "doors"] = pd.NaT, 9
    assert_rules_are_the_model(pac_core.load(tmp_path / "model"), X, y, new)
    assert {name for parts in model.rules().conditions for name in parts} == set(X)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_rules_for_measurements_are_few(load):
    X, y = load(return_X_y=True, as_frame=True)
    X.columns = [f"x{place:02}" for place in range(X.shape[1])]
    model = ClusterTreeClassifier(n_rounds=1, certify="none").fit(X, y)
    shuffled = X.apply(np.random.default_rng(0).permutation)
    assert_rules_are_the_model(model, X, y, shuffled.mask(shuffled.rank() % 9 == 0))
    assert len(model.rules()) <= 20


@pytest.mark.real_data
def test_rules_for_mushrooms_are_few(data_folder):
    train = built_in_split("mushroom", data_folder / "mushroom", 1).train
    rules = ClusterTreeClassifier().fit(train.codes, train.outcomes).rules()
    assert len(rules) <= 20
    assert rules.rows.equals(rules.correct)


def test_a_rule_worked_by_hand():
    X = pd.DataFrame(
        {"age": [10.5, 20.5, 20.5, 30.5] * 30, "pet": ["cat", "cat", "dog", None] * 30}
    )
    model = ClusterTreeClassifier(certify="none")
    assert model.fit(X[["age"]], X.age > 15).rules().iloc[:, :4].to_numpy().tolist() == [
        ["(age > 15.5 or missing)", True, 90, 90],
        ["age <= 15.5", False, 30, 30],
    ]
    rules = model.fit(X[["pet"]], X.pet == "cat").rules()
    assert set(rules.rule) == {"pet is 'cat'", "pet is not 'cat'"}
    assert model.fit(X, ["same"] * 120).rules().rule.tolist() == ["every row"]


def test_rules_beyond_the_limit_are_summed_up_in_a_last_line():
    X = pd.DataFrame(list(product(range(2), repeat=4)) * 40, columns=list("abcd"))
    model = ClusterTreeClassifier(shape=(("a", "b"), ("c", "d"))).fit(X, X.sum(axis=1) % 2)
    whole, short = model.rules(16), model.rules(3)
    assert (len(whole), short.rule.tolist()) == (16, [*whole.rule[:3], "any other row"])
    assert short["class"].tolist() == [*whole["class"][:3], None]
    assert short[["rows", "correct"]].sum().equals(whole[["rows", "correct"]].sum())
    with pytest.raises(ValueError, match="max_rules"):
        model.rules(0)


def test_a_released_model_has_rules_without_counts():
    model = pac_core.load(Path(__file__).parents[2] / "model_files/version_1/tree.pac")
    rules = model.rules()
    assert set(rules["class"]) == set(model.classes_)
    assert not rules.rows.any()
