import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from pac_core.data import generated
from pac_core.data.own import OwnData
from pac_core.data.rows import Rows
from pac_core.experiments.own_data import read_own


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def through_a_file(kind, path, **spec):
        read_own({"path": path, **spec}, kind).save("saved")
        return OwnData.load("saved").for_split(1)

    return through_a_file


@given(st.lists(st.integers(0, 30), min_size=20), st.integers(1, 5))
def test_splits_keep_groups_whole_and_never_train_on_the_future(values, number):
    values = pd.factorize(np.array([*range(15), *values]))[0]
    table = pd.DataFrame({"x": values})
    train, test = Rows(table, "groups", groups=values).frames(number)
    assert len(train) + len(test) == len(table)
    assert set(train.group).isdisjoint(test.group)
    if (values == 0).mean() < 0.5:
        train, test = Rows(table, "time", times=values).frames(number)
        assert train.time.max() < test.time.min()


def test_counts_are_the_same_in_every_layout(read):
    counts = generated.words(9, 9, 300).matrix.astype(int)
    wide = pd.DataFrame(counts.toarray(), list("abcdefghi"), list("rstuvwxyz"))
    wide.assign(topic=[*"pqpqpqpq", ""]).to_csv("wide.csv")
    wide.stack().rename_axis(["doc", "word"]).rename("n").reset_index().to_parquet("long.parquet")
    scipy.io.mmwrite("counts.mtx", counts)
    labelled = read("counts", "wide.csv", matrix=True, known_groups={"column": "topic"})
    assert labelled.classes.tolist() == [0, 1] * 4 + [-1]
    assert "".join(labelled.words) == "rstuvwxyz"
    for data in labelled, read("counts", "long.parquet", target="n"), read("counts", "counts.mtx"):
        assert (data.matrix != counts).nnz == 0


def test_a_graph_and_its_groups_are_the_same_in_every_format(read):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"n{node:02}")
    nx.write_gml(graph, "club.gml")
    nx.write_edgelist(graph, "club.txt", data=False)
    clubs = pd.Series(dict(graph.nodes(data="club")), name="club")
    clubs[::-1].to_csv("clubs.csv", index_label="member")
    nx.to_pandas_adjacency(graph, weight=None).to_csv("club.csv")
    for data in (
        read("graph", "club.gml", known_groups={"column": "club"}),
        read("graph", "club.txt", known_groups={"path": "clubs.csv"}),
        read("graph", "club.csv", matrix=True, known_groups={"path": "clubs.csv"}),
    ):
        assert np.array_equal(data.matrix, nx.to_numpy_array(graph, weight=None))
        assert np.array_equal(data.classes, clubs == "Officer")


def test_a_graph_split_by_time_is_tested_on_the_pairs_not_yet_linked(read):
    edges = [(f"n{day}", f"n{day + 1}", f"2020-01-{day + 10}") for day in range(5)]
    pd.DataFrame(edges, columns=["from", "to", "date"]).to_csv("mail.csv", index=False)
    data = read("graph", "mail.csv", time="date", split="time")
    assert (data.train.sum(), data.train[4, 5], np.nansum(data.test), data.test[4, 5]) == (
        8,
        0,
        2,
        1,
    )
    assert np.array_equal(np.isnan(data.test), data.train == 1)


def test_clicks_have_the_same_columns_whatever_the_file_calls_them(read):
    ratings = generated.ratings(9, 9, 50).set_axis(["customer", "product", "n"], axis=1)
    ratings.assign(at=range(50)).iloc[:, ::-1].to_csv("shop.csv", index=False)
    train, _ = read("clicks", "shop.csv", target="n", time="at").frames(1)
    assert list(train) == ["user", "item", "count", "time"]
    assert (
        train.groupby("user").size().tolist()
        == ratings.loc[train.index].groupby("customer").size().tolist()
    )


@pytest.mark.parametrize(
    ("kind", "spec", "message"),
    [
        ("graph", {}, "list the two id columns"),
        ("counts", {"columns": ["a", "b"], "target": "x"}, "row 2, column 'x'.*whole count"),
        ("graph", {"columns": ["a", "b"], "known_groups": {"column": "c"}}, "two known groups"),
        ("clicks", {"columns": ["a", "b"], "groups": "a"}, "3 or more"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(read, tmp_path, kind, spec, message):
    (tmp_path / "t.csv").write_text("a,b,c,x\np,q,k,0.5\np,r,l,1\nq,r,l,2\n")
    with pytest.raises(ValueError, match=message):
        read(kind, "t.csv", header=True, **spec)
