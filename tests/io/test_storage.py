import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pac_core
from pac_core.data import generated
from pac_core.io import storage
from pac_core.io.storage import ModelFileError

# Made from generated data. Released files must open for ever, so never remake these.
VERSION_1 = Path(__file__).parents[1] / "model_files/version_1"
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text())


def answers(model, rows):
    if hasattr(model, "ranking_"):
        return model.ranking_.bound.to_numpy()
    return (
        model.predict_distribution(rows).to_numpy()
        if hasattr(model, "predict_distribution")
        else model.score_events(rows)
    )


@pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")
@pytest.mark.parametrize("name", EXPECTED)
def test_version_1_files_open_whole_and_save_again(name, tmp_path):
    pac_core.load(VERSION_1 / f"{name}.pac").save(tmp_path / "again.pac")
    expected = EXPECTED[name]
    for model in map(pac_core.load, [VERSION_1 / f"{name}.pac", tmp_path / "again.pac"]):
        assert answers(model, expected["rows"]) == pytest.approx(
            np.array(expected["answers"]), abs=1e-6
        )
        assert model.certificate().bound == pytest.approx(expected["bound"])
        if "recommended" in expected:
            assert model.recommend("user1", 3)["item"].tolist() == expected["recommended"]


def test_every_estimator_has_a_version_1_file():
    estimators = {name for name in pac_core.__all__ if hasattr(getattr(pac_core, name), "fit")}
    estimators.remove("CoClusterRecommender")  # It came with format 2.
    assert {type(pac_core.load(path)).__name__ for path in VERSION_1.glob("*.pac")} == estimators


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "é中"],
        [1, "1", 2.5],
        [("a", 1), ("a", 2), b"x"],
        pd.date_range("2020", periods=3, tz="UTC"),
        pd.Categorical(list("abc")),
        pd.cut([1, 2, 3], 3),
        pd.period_range("2020-01", periods=3, freq="M"),
        [2**70, 1, 2],
    ],
)
def test_ids_of_any_type_survive(ids, tmp_path):
    X = pd.DataFrame(
        {"id": pd.Series(ids, dtype=object if isinstance(ids, list) else None).repeat(9), "item": 0}
    )
    model = pac_core.CoClusterRegressor(random_state=np.random.RandomState(0)).fit(
        X, np.repeat([1, 3, 5], 9)
    )
    model.save(tmp_path / "m.pac")
    loaded = pac_core.load(tmp_path / "m.pac")
    assert loaded.known(X).all(axis=None)
    assert np.array_equal(loaded.predict(X), model.predict(X))


def test_two_fits_give_the_same_bytes(tmp_path):
    ratings = generated.ratings(20, 20, 400)
    for name in "ab":
        pac_core.CoClusterRegressor().fit(ratings[["user", "item"]], ratings.rating).save(
            tmp_path / name
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


WHOLE = (VERSION_1 / "regressor.pac").read_bytes()


@pytest.mark.parametrize(
    "content", [b"", WHOLE[:-1], WHOLE[:500], pickle.dumps({"a": 1}), b"user,item\n"], ids=range(5)
)
def test_a_cut_off_or_foreign_file_is_refused(content, tmp_path):
    (tmp_path / "m.pac").write_bytes(content)
    with pytest.raises(ModelFileError, match=r"m\.pac is not a pac-core model"):
        pac_core.load(tmp_path / "m.pac")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.pac", "w") as archive:
        archive.writestr("document.json", '{"format": "pac-core model", "version": 99}')
    with pytest.raises(ModelFileError, match="Upgrade"):
        pac_core.load(tmp_path / "m.pac")


@settings(max_examples=200)
@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_damage_is_refused_or_harmless(tmp_path_factory, place, change):
    path = tmp_path_factory.getbasetemp() / "damaged.pac"
    path.write_bytes(WHOLE[:place] + bytes([WHOLE[place] ^ change]) + WHOLE[place + 1 :])
    try:
        model = pac_core.load(path)
    except ModelFileError:
        return
    expected = EXPECTED["regressor"]
    assert answers(model, expected["rows"][:1])[0] == pytest.approx(expected["answers"][0])


def without(name, source, path):
    """A copy of a model file that lacks every attribute, parameter or field of that name."""

    def drop(part):
        if "dict" in part:
            return {"dict": [pair for pair in part["dict"] if pair[0] != name]}
        return part

    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            content = old.read(member)
            if member == "document.json":
                content = json.dumps(json.loads(content, object_hook=drop))
            new.writestr(member, content)
    return path


@pytest.mark.parametrize("name", ["rated_", "cell_counts_", "factor", "predictor", "tol"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_file_that_lacks_a_name_is_refused_at_once(name, saved_again, tmp_path):
    source = VERSION_1 / "regressor.pac"
    if saved_again:
        pac_core.load(source).save(source := tmp_path / "again.pac")
    with pytest.raises(ModelFileError, match=f"lacks {name}"):
        pac_core.load(without(name, source, tmp_path / "m.pac"))


@pytest.mark.parametrize("name", storage.STORED)
def test_the_table_lists_all_that_a_fit_sets(name):
    ratings = generated.ratings(20, 20, 400)
    model = getattr(pac_core, name)().fit(ratings[["user", "item"]], ratings.rating)
    fitted = {key for key in vars(model) if key.endswith("_")}
    assert fitted == {*storage.STORED[name].split(), storage.OPTIONAL}
