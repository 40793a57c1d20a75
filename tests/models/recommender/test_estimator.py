import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score

from pac_core import CoClusterRecommender, UnknownIdWarning, score_lists
from pac_core.data import generated
from pac_core.models.recommender.quality import popular_lists

CLICKS = generated.clicks(300, 120)
PAIRS = CLICKS.drop_duplicates()


def taste(items):
    return pd.Series(items).str.removeprefix("item").astype(int).to_numpy() % 6


def newcomer(*items, name="new"):
    return pd.DataFrame({"user": name, "item": [f"item{item}" for item in items]})


@pytest.fixture(scope="module")
def model():
    return CoClusterRecommender(6).fit(CLICKS)


@pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")
def test_it_beats_the_most_popular_items():
    test = PAIRS.sample(frac=0.2, random_state=0)
    train = PAIRS.drop(test.index)
    popular = score_lists(popular_lists(train, test.user.unique(), 10), test).ndcg.mean()
    assert CoClusterRecommender().fit(train).score(test) > 2 * popular


def test_a_users_scores_are_chances_of_the_items_that_they_lack(model):
    lists = model.recommend(n=120)
    assert lists.merge(PAIRS).empty
    assert len(lists) + len(PAIRS) == 300 * 120
    assert lists.groupby("user").score.sum().to_numpy() == pytest.approx(1, abs=2e-3)


def test_the_clusters_are_the_planted_tastes(model):
    items = model.clusters("item")
    assert adjusted_mutual_info_score(taste(items.index), items) > 0.9
    cells = model.cell_table().to_numpy()
    assert np.diag(cells).min() > 3 > 1 > cells[~np.eye(6, dtype=bool)].max()


def test_new_users_of_different_tastes_get_different_lists_whoever_joins_them(model):
    fans = newcomer(0, 6, 12, name="a"), newcomer(1, 7, 13, 999, name="b")
    lists = model.fold_in(pd.concat(fans)).recommend(["a", "b"], 5)
    assert taste(lists["item"]).tolist() == [0] * 5 + [1] * 5
    alone = model.fold_in(fans[0]).recommend("a", 5)
    assert alone.score.tolist() == pytest.approx(lists.score[:5].tolist(), rel=1e-4)


def test_a_stranger_gets_the_most_popular_items(model):
    with pytest.warns(UnknownIdWarning):
        assert set(model.recommend("stranger", 6)["item"]) == {f"item{k}" for k in range(6)}


def test_further_picks_and_items_count_at_once_and_end_the_certificate(model):
    before, fans = model.recommend(), model.clusters("user")
    fans = fans.index[fans == model.clusters("item")["item0"]]
    fans = PAIRS.user.value_counts()[fans].sort_values(ascending=False).index
    grown = model.fold_in(pd.DataFrame({"user": fans[1:], "item": "fresh"}))
    assert set(taste(grown.similar_items("fresh", 5).similar)) == {0}
    assert "fresh" in set(grown.recommend(fans[0], 3)["item"])
    assert "fresh" not in set(grown.recommend(fans[1:], 121)["item"])
    with pytest.raises(ValueError, match="changed after it was fitted"):
        grown.certificate()
    assert model.recommend().equals(before)


def test_known_ids_in_another_type_are_not_added():
    model = CoClusterRecommender().fit([(user, user % 3) for user in range(9)])
    with pytest.raises(ValueError, match="type mismatch"):
        model.fold_in([("new", "1")])


def test_candidates_keep_their_scores_and_order(model):
    every, offered = model.recommend(["user1", "user2"], 120), ["item5", "item17", "item40"]
    with pytest.warns(UnknownIdWarning, match="left out"):
        chosen = model.recommend(["user1", "user2"], candidates=[*offered, "nothing"])
    columns = ["user", "item", "score"]
    assert chosen[columns].equals(
        every[every["item"].isin(offered)][columns].reset_index(drop=True)
    )
    pairs = every.iloc[[50, 3, -1]]
    assert model.recommend(candidates=pairs)["item"].equals(
        every["item"].iloc[[3, 50, -1]].reset_index(drop=True)
    )


def test_a_reason_is_the_largest_term_of_the_score(model):
    top = model.fold_in(newcomer(0, 1, 6, 7)).recommend("new", 4, reasons=1)
    assert taste(top.because.str[0]).tolist() == taste(top["item"]).tolist()
    history, picks = model.rated_[[4]], model.picks_
    terms = picks.contributions(history, picks.items)
    assert terms.sum(axis=1).clip(0) + picks.base_scores == pytest.approx(
        picks.scores(history)[0], abs=1e-5
    )


def test_similar_items_share_a_taste(model):
    similar = model.similar_items([f"item{k}" for k in range(12)], 3)
    assert taste(similar["item"]).tolist() == taste(similar.similar).tolist()
    assert (len(similar), (similar["item"] == similar.similar).any()) == (36, False)
    with pytest.raises(ValueError, match="knows no item 'nothing'"):
        model.similar_items("nothing")


def test_the_users_may_be_second_and_a_matrix_keeps_its_empty_rows(model):
    turned = CoClusterRecommender(6).fit(CLICKS[["item", "user"]])
    assert turned.recommend().equals(model.recommend())
    matrix = csr_array(([1, 2, 1, 0], ([0, 1, 1, 2], [0, 0, 1, 3])), (4, 5))
    lists = CoClusterRecommender().fit(matrix).recommend(n=5)
    assert lists.groupby("user").size().tolist() == [4, 3, 5, 5]


def test_counts_weigh_in_where_they_tell_of_taste():
    own = pd.Series(taste(PAIRS["item"]), PAIRS.user)
    is_own = own.to_numpy() == own.groupby(level=0).transform(lambda t: t.mode()[0]).to_numpy()
    telling, misleading = (
        CoClusterRecommender().fit(PAIRS, 1 + 20 * marks) for marks in (is_own, ~is_own)
    )
    assert telling.picks_.emphasis > 0.3 > misleading.picks_.emphasis


def test_nothing_of_the_held_out_users_reaches_the_certified_model(model):
    held = model.ids_[0][model._held_out(model.rated_[:-1], np.arange(300), 0)]
    changed = CLICKS.copy()
    is_held = changed.user.isin(held)
    changed.loc[is_held, "item"] = generated.clicks(seed=1)["item"].to_numpy()[: is_held.sum()]
    lists = (
        fitted.fold_in(newcomer(0, 7, 14)).recommend("new", 100)
        for fitted in (model, CoClusterRecommender(6).fit(changed))
    )
    first, second = lists
    assert first["item"].equals(second["item"])
    assert first.score.tolist() == pytest.approx(second.score.tolist(), rel=1e-4)


def test_the_certificate_holds_for_fresh_users_and_other_tastes_breach_it(model):
    fresh = generated.clicks(1000, 120, seed=1).assign(user=lambda rows: "new " + rows.user)
    certificate, check = model.certificate(), model.check(fresh)
    assert (
        1 - certificate.constant_loss < certificate.ndcg < 1 - check.loss < certificate.ndcg + 0.2
    )
    assert (check.breached, certificate.beats_constant) == (False, True)
    assert f"hit rate of at least {certificate.hit_rate - 0.0005:.3f}" in str(certificate)
    shuffled = fresh.assign(item=fresh["item"].sample(frac=1, random_state=0).to_numpy())
    assert model.check(shuffled).breached
    with pytest.raises(ValueError, match="none of these is new"):
        model.check(CLICKS)


@pytest.mark.parametrize(
    "pairs",
    [
        [(0, 0), (1, 0)],
        [(0, 0), (1, 1)],
        [(user, user) for user in range(30)],
        [(user, item) for user in range(5) for item in range(4)],
    ],
)
def test_degenerate_data_give_finite_lists_and_a_certificate(pairs):
    model = CoClusterRecommender().fit(pairs)
    assert np.isfinite(model.recommend(exclude_rated=False, reasons=1).score).all()
    assert 0 <= model.certificate().ndcg < 0.5
    assert len(model.clusters(1)) == len(model.ids_[1])


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([(0, 1, 2)] * 3, None, "two id columns"),
        ([(0, 1), (1, None)], None, "Row 1 of X has no id"),
        ([(0, 1), (1, 1)], [1, -2], "Row 1 has the count -2"),
        ([(0, 1), (1, 1)], [0, 0], "every count is zero"),
        ([(0, 1), (1, 1)], ["a", "b"], "must be numbers"),
        ([(0, 1), (0, 2)], None, "two or more users"),
    ],
)
def test_bad_input_is_named(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        CoClusterRecommender().fit(X, y)


def test_memory_does_not_grow_as_users_times_items():
    pairs = np.random.default_rng(0).integers((4000, 20_000), size=(40_000, 2))
    tracemalloc.start()
    assert len(CoClusterRecommender(n_components=8).fit(pairs).recommend(n=1)) > 3900
    assert tracemalloc.get_traced_memory()[1] < 4000 * 17_000 * 4 / 4
    tracemalloc.stop()


def test_users_who_are_listed_twice_do_not_raise_the_certificate():
    items = np.random.default_rng(0).integers(300, size=1500)
    noise = pd.DataFrame({"user": np.arange(1500) // 10, "item": items})
    twice = pd.concat([noise, noise.assign(user=noise.user + 150)])
    certificate = CoClusterRecommender().fit(twice).certificate()
    assert certificate.sample_size == 30
    assert certificate.empirical_hit_rate < 0.3


def test_picks_that_the_model_has_do_not_lower_its_score(model):
    listed = model.recommend(n=1)[["user", "item"]]
    assert model.score(pd.concat([listed, CLICKS])) == pytest.approx(1)
    with pytest.warns(UserWarning, match="has all these picks"):
        assert model.score(CLICKS) == 0


def test_ids_may_come_as_a_table_of_one_column(model):
    some = PAIRS.head(3)
    assert model.recommend(some[["user"]]).equals(model.recommend(some.user))
    assert model.similar_items(some[["item"]].to_numpy()).equals(model.similar_items(some["item"]))
    offered = model.recommend(exclude_rated=False, candidates=some.to_numpy())
    assert sorted(offered["item"]) == sorted(some["item"])
    with pytest.raises(ValueError, match="one column of ids"):
        model.recommend(some)


def test_where_picks_tell_nothing_of_taste_it_falls_back_on_popularity():
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, 1001)
    train, test = (
        pd.DataFrame(
            {
                "user": np.arange(size) % 800,
                "item": rng.choice(1000, size, p=weights / weights.sum()),
            }
        )
        for size in (2400, 4000)
    )
    test = test[~pd.MultiIndex.from_frame(test).isin(pd.MultiIndex.from_frame(train))]
    popular = score_lists(popular_lists(train, test.user.unique(), 10), test).ndcg.mean()
    assert CoClusterRecommender(n_components=64).fit(train).score(test) > 0.96 * popular
