from functools import partial

import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core import CoClusterEnsemble, CoClusterRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers((60, 50), size=(4000, 2)), columns=["user", "item"])
Y = np.where((X.user + X.item) % 2, 1.0, 4.0) + RNG.integers(2, size=len(X))
IS_TEST = X.index >= 3000

# Some ids are new, and the user 0 has one old rating.
IS_NEW = ((X.user >= 50) | (X.item >= 40) | (X.user == 0)) & ~IS_TEST
IS_NEW[X.index[(X.user == 0) & (X.item < 40)][0]] = False
IS_OLD = ~IS_NEW & ~IS_TEST

KINDS = {
    "ensemble": partial(CoClusterEnsemble, n_components=2, n_iter=40),
    "grid": CoClusterRegressor,
}


@pytest.fixture(
    scope="module", params=[(kind, step) for kind in KINDS for step in (1, -1)], ids=str
)
def fitted(request):
    """A model of the old rows, and the table, with the users in either column."""
    kind, step = request.param
    table = X.iloc[:, ::step]
    return KINDS[kind](predictor="mean", loss="quadratic").fit(table[IS_OLD], Y[IS_OLD]), table


@pytest.mark.filterwarnings("error")
def test_new_rows_of_any_ids_are_learnt_in_one_go_or_in_several(fitted, tmp_path):
    model, table = fitted
    before, stepwise = model.expected_loss(table[IS_TEST], Y[IS_TEST]), model
    for rows in np.array_split(np.flatnonzero(IS_NEW), 3):
        stepwise.save(tmp_path / "model")
        stepwise = pac_core.load(tmp_path / "model").fold_in(table.iloc[rows], Y[rows])
    for extended in model.fold_in(table[IS_NEW], Y[IS_NEW]), stepwise:
        assert extended.expected_loss(table[IS_TEST], Y[IS_TEST]) < 0.33  # The noise is 0.25.
        assert all(
            map(
                pd.Index.equals,
                model.ids_,
                (n[: len(o)] for n, o in zip(extended.ids_, model.ids_, strict=True)),
            )
        )
        assert extended.rated_.nnz == len(table[~IS_TEST].drop_duplicates())
        assert extended.rated_.shape == (len(extended.ids_[0]) + 1, len(extended.ids_[1]))
        assert extended.n_samples_ == 3000
        assert len(extended.recommend([0, 55], n=2)) == 4
        assert extended.memberships("user").min(axis=None) >= 0
        with pytest.raises(ValueError, match="no certificate"):
            extended.certificate()
    assert model.expected_loss(table[IS_TEST], Y[IS_TEST]) == before > 0.8


def test_a_new_user_is_assigned_whichever_column_has_the_users(fitted):
    model, _ = fitted
    like_odd = model.assign({item: 4.5 if item % 2 else 1.5 for item in range(10)})
    distances = (model.memberships("user") - like_odd).abs().sum(axis=1)
    assert distances.idxmin() % 2 == 1


def test_known_ids_in_another_type_are_refused(fitted):
    model, table = fitted
    with pytest.raises(ValueError, match="type mismatch"):
        model.fold_in(table[IS_OLD].astype(str), Y[IS_OLD])


def test_the_regressor_takes_rows_of_three_ids():
    table = X.assign(shop=X.index % 3)
    model = CoClusterRegressor().fit(table[IS_OLD], Y[IS_OLD]).fold_in(table[IS_NEW], Y[IS_NEW])
    assert model.expected_loss(table[IS_TEST], Y[IS_TEST]) < 0.6
