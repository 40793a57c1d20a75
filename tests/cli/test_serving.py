import io
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core.data import generated

CLICKS = generated.clicks(100, 60)


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


@pytest.fixture
def run(run):
    CLICKS.assign(timestamp=range(len(CLICKS))).to_csv("clicks.csv", index=False)
    run("fit clicks.csv -o m.pac")
    return run


def test_a_file_with_no_target_gets_the_librarys_recommender(run):
    assert "a recommender is fitted" in run.said
    expected = pac_core.CoClusterRecommender().fit(CLICKS).recommend()
    pd.testing.assert_frame_equal(table(run("recommend m.pac")), expected)
    assert "hit rate of at least" in run("summary m.pac")
    assert "recommend --candidates" in run("predict m.pac clicks.csv", fails=True)


def test_counts_are_found_by_name_and_a_forgotten_target_is_not_taken_for_picks(run):
    CLICKS.value_counts().rename("Plays").to_csv("plays.csv")
    run("fit plays.csv -o plays.pac")
    assert pac_core.load("plays.pac").rated_.sum() == len(CLICKS)
    assert "--target" in run("fit ratings.csv -o r.pac", fails=True)


def test_a_new_user_gets_titles_and_reasons(run):
    Path("titles.csv").write_text("id,title\nitem0,Zero\nitem6,=Six\n")
    top = table(run("recommend m.pac --likes item0 --likes item12 --titles titles.csv --reasons"))
    title, because = top.set_index("item").loc["item6", ["title", "because"]]
    assert (title, set(because.split("; "))) == ("'=Six", {"Zero", "item12"})
    assert "knows no item 'itemX'" in run("recommend m.pac --likes itemX", fails=True)


@pytest.mark.parametrize(
    "text",
    [
        "item58\nitem59\n",
        "Item\nitem58\nitem59\n",
        "item,price\nitem58,3\nitem59,4\n",
        "item;user\nitem58;user1\nitem59;user1\nitem57;user2\n",
        "user1,item58\nuser1,item59\nuser2,item57\n",
    ],
)
def test_candidates_are_items_or_pairs(run, text):
    Path("offers.csv").write_text(text)
    top = table(run("recommend m.pac --user user1 --candidates offers.csv"))
    assert sorted(top["item"]) == ["item58", "item59"]


def test_an_update_adds_items_and_ends_the_certificate(run):
    Path("more.csv").write_text("user,item\nuser1,fresh\nuser2,fresh\nnew,item1\n")
    assert "changed after it was fitted" in run("update m.pac more.csv -o n.pac")
    assert len(table(run("similar n.pac --item fresh -n 3"))) == 3
    assert "also another file" in run("update m.pac more.csv -o m.pac", fails=True)


def test_scores_of_new_users_are_set_beside_the_certificate(run):
    generated.clicks(100, 60, seed=1).assign(user=lambda rows: "x" + rows.user).to_csv(
        "new.csv", index=False
    )
    assert "within the certificate" in run("score m.pac new.csv")
    assert "No bound covers" in run("score m.pac clicks.csv")


@pytest.mark.parametrize(
    ("options", "said"),
    [("", "random rows"), ("--groups user", "whole groups"), ("--by time", "later periods")],
)
def test_evaluate_says_how_it_split(run, options, said):
    result = table(run(f"evaluate clicks.csv --folds 2 {options}"))
    assert (result.measure[0], result.trivial_answer[0]) == ("NDCG@10", "most popular")
    assert said in run.said


def test_evaluate_takes_the_options_of_fit(run):
    result = table(run("evaluate ratings.csv --target rating --model classifier --folds 2"))
    assert result.model.item() < result.trivial.item()
    assert "--time" in run("evaluate ratings.csv --target rating --by time", fails=True)


def test_candidates_may_be_names_with_spaces(run):
    CLICKS.assign(item="green " + CLICKS["item"]).to_csv("teas.csv", index=False)
    Path("offers.txt").write_text("green item58\ngreen item59\n")
    run("fit teas.csv -o teas.pac")
    assert len(table(run("recommend teas.pac --user user1 --candidates offers.txt"))) == 2


@pytest.mark.parametrize("style", ["dates", "no header"])
def test_an_ensemble_uses_a_column_of_times_as_the_library_does(run, style):
    data = generated.ratings(30, 40, 900).assign(date=1.6e9 + 3600 * (np.arange(900) // 9))
    data["rating"] = (data.rating + 2 * (np.arange(900) // 9 % 2) - 1).clip(1, 5)
    if style == "dates":
        data["date"] = pd.to_datetime(data.date, unit="s")
    data.to_csv("timed.csv", index=False, header=style == "dates")
    columns = "--target rating" if style == "dates" else "--target 3 --ids 1,2"
    run(f"fit timed.csv {columns} --model ensemble --set n_iter=10 -o t.pac")
    assert "gives the times" in run.said
    X, model = data[["user", "item"]].to_numpy(), pac_core.load("t.pac")
    predicted = table(run("predict t.pac timed.csv")).prediction.tolist()
    assert predicted == model.predict(X, time=data.date).tolist() != model.predict(X).tolist()
    loss = json.loads(run("score t.pac timed.csv --target 3 --json"))["mean"]
    assert loss == pytest.approx(model.expected_loss(X, data.rating, time=data.date))
    assert "changed after" in run("update t.pac timed.csv -o u.pac")
    run("predict t.pac ratings.csv --ids user,item")
    assert "has no times" in run.said


def test_it_says_which_column_it_took_for_the_users_if_the_names_do_not(run):
    assert "taken for the users" not in run.said
    CLICKS.set_axis(["fan", "band"], axis=1).to_csv("fans.csv", index=False)
    run("fit fans.csv -o m.pac")
    assert "column 'fan' is taken for the users" in run.said


def test_a_graphs_weights_are_found_and_its_matrix_is_evaluated_on_links(run):
    graph = nx.karate_club_graph()
    nx.to_pandas_edgelist(graph).to_csv("edges.csv", index=False)
    run("fit edges.csv --model graph -o m.pac")
    assert "column 'weight' gives the weights" in run.said
    nx.to_pandas_adjacency(nx.relabel_nodes(graph, "n{}".format)).to_csv("matrix.csv")
    assert "area under the ROC" in run("evaluate matrix.csv --matrix --model graph --folds 2")
