"""What every estimator does alike."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import pac_core
from pac_core.data import generated
from pac_core.io import storage

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")

RATINGS = generated.ratings(40, 30, 4000, seed=2)
X, Y = RATINGS[["user", "item"]].astype("category"), RATINGS.rating
OLD, NEW = slice(2000), slice(2000, None)

QUICK = {
    "CoClusterEnsemble": {"n_components": 4, "n_iter": 20},
    "ClusterTreeClassifier": {"n_rounds": 1},
    "CoClusterDensity": {"n_init": 3},
}


def make(name, **parameters):
    return getattr(pac_core, name)(**QUICK.get(name, {}) | parameters)


def taking(parameter):
    return [name for name in storage.STORED if parameter in make(name).get_params()]


def answers(model):
    if model.describe().structure == "ranking":
        return model.bounds_
    if model.describe().is_recommender:
        return model.recommend()
    return (model.score_samples if model.describe().is_density else model.predict)(X[NEW])


@pytest.fixture(scope="module", params=storage.STORED)
def model(request):
    return make(request.param).fit(X[OLD], Y[OLD])


def test_a_fit_repeats_and_leaves_its_input_and_parameters_alone(model):
    table, again = X[OLD].copy(), clone(model)
    assert np.array_equal(answers(again.fit(table, Y[OLD])), answers(model))
    assert table.equals(X[OLD])
    assert again.get_params() == make(type(model).__name__).get_params()


def test_a_refit_forgets_the_first(model):
    again = clone(model).fit(X[NEW].set_axis(["a", "b"], axis=1), 6 - Y[NEW])
    assert np.array_equal(answers(again.fit(X[OLD], Y[OLD])), answers(model))


def test_it_survives_a_file_and_a_pickle(model, tmp_path):
    model.save(tmp_path / "m.pac")
    for copy in pac_core.load(tmp_path / "m.pac"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(answers(copy), answers(model))
        assert copy.certificate(0.01) == model.certificate(0.01)
        assert copy.describe().facts == model.describe().facts


def test_more_confidence_costs_a_higher_bound(model):
    loose, tight = model.certificate(0.001), model.certificate(0.2)
    assert tight.empirical < tight.bound < loose.bound <= loose.maximum
    with pytest.raises(ValueError, match="delta"):
        model.certificate(0)


def test_nothing_is_said_before_a_fit(model, tmp_path):
    blank = clone(model)
    for ask in blank.certificate, blank.describe, lambda: blank.save(tmp_path / "m.pac"):
        with pytest.raises(NotFittedError):
            ask()


def test_a_subclass_may_have_its_own_parameter(model):
    class Mine(type(model)):
        def __init__(self, note="mine"):
            super().__init__(**QUICK.get(type(model).__name__, {}))
            self.note = note

    assert np.array_equal(answers(clone(Mine()).fit(X[OLD], Y[OLD])), answers(model))


@pytest.mark.parametrize("name", taking("certify"))
def test_each_value_of_certify_means_the_same(name):
    auto, held, none = (
        make(name, certify=certify).fit(X[OLD], Y[OLD]) for certify in ("auto", "holdout", "none")
    )
    assert auto.certificate() == held.certificate()
    assert "hold-out" in held.certificate().method
    with pytest.raises(ValueError, match="trained on every row"):
        none.certificate()
    if name not in ("CoClusterEnsemble", "CoClusterRecommender"):  # They have no such theorem.
        whole = make(name, certify="sample").fit(X[OLD], Y[OLD]).certificate()
        assert "PAC-Bayes" in whole.method
        assert whole.sample_size > 1900 > 400 >= held.certificate().sample_size
    with pytest.raises(ValueError, match="certify must be one of"):
        make(name, certify="yes").fit(X[OLD], Y[OLD])


@pytest.mark.parametrize("name", taking("certify"))
def test_like_data_obey_the_certificate(name):
    model = make(name).fit(X[OLD], Y[OLD])
    about, new = model.describe(), X[NEW]
    if about.is_recommender:  # Its certificate is about new users.
        new = new.assign(user=new.user.map("new {}".format))
    check = model.check(new, None if about.is_density else Y[NEW])
    assert (check.loss < model.certificate(0.001).bound, check.breached) == (True, False)


@pytest.mark.parametrize("name", taking("n_jobs"))
def test_threads_change_nothing(name):
    one, two = (make(name, n_jobs=n_jobs).fit(X[OLD], Y[OLD]) for n_jobs in (1, 2))
    assert np.array_equal(answers(one), answers(two))


@pytest.mark.parametrize("name", taking("certify"))
def test_columns_in_another_order_are_refused(name):
    model = make(name).fit(X[OLD], Y[OLD])
    with pytest.raises(ValueError, match="feature names"):
        model.score(pd.DataFrame(X[NEW][["item", "user"]]), Y[NEW])
