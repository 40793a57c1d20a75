import re

import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core.data import generated
from pac_core.plots.entries import entries_of
from pac_core.report import tastes
from pac_core.report.clusters import cluster_findings


def findings(model, X=None, y=None, listed=None):
    about = model.describe()
    return cluster_findings(
        model, about, None if X is None else entries_of(about, X, y), listed, {}
    )


def ratings(taste):
    """Even users like even films, under far larger differences of generosity and quality."""
    users, films = np.indices((60, 24)).reshape(2, -1)
    stars = 2 * (users % 3) + 2 * (films % 3) + taste * (users % 2 == films % 2)
    return pd.DataFrame({"user": users, "film": films}), stars


@pytest.mark.parametrize("has_data", [True, False])
def test_tastes_are_told_apart_from_generosity_and_quality(has_data):
    X, y = ratings(taste=1.5)
    model = pac_core.CoClusterRegressor(certify="none").fit(X, y)
    (divide,) = findings(model, *[X, y] * has_data, listed=1).overview
    for clusters, size, films in divide.rows:
        users = model.clusters(0).isin(list(map(int, clusters.split(", ")))).loc[lambda s: s].index
        assert size == "30"
        assert len({*(users % 2), *(int(film) % 2 for film in films.split(" · "))}) == 1


def test_no_taste_is_claimed_where_there_is_none():
    X, y = ratings(taste=0)
    found = findings(pac_core.CoClusterRegressor(certify="none").fit(X, y), X, y, listed=1)
    assert not found.overview
    assert {row[1] for row in found.tables[0].rows} == {"Harsh", "Middling", "Generous"}


def test_residuals_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    codes, values = rng.integers(6, size=(2, 200)), rng.normal(size=200)
    design = np.hstack(np.eye(6)[codes])
    expected = values - design @ np.linalg.lstsq(design, values)[0]
    assert tastes.residuals(codes, values, np.ones(200)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", ["CoClusterDensity", "CoClusterRecommender"])
def test_topics_are_named_after_their_words_in_the_table_and_the_picture(kind):
    words = generated.words()
    entries = words.matrix.tocoo()
    X = pd.DataFrame({"document": entries.row, "word": words.words[entries.col]})
    model = getattr(pac_core, kind)(n_clusters=3).fit(X)
    found = findings(model, X, listed=1)
    rows, sizes = found.tables[0].rows, model.clusters(0).value_counts()
    assert [row[2] for row in rows] == [str(sizes[cluster]) for cluster in range(3)]
    assert sorted(re.sub(r"[^abc]", "", row[1]) for row in rows) == ["aaa", "bbb", "ccc"]
    ticks = [label.get_text() for label in found.figures["matrix"].axes[0].get_yticklabels()]
    assert ticks == [f"{row[0]}: {row[1]}" for row in rows]


def test_a_graph_is_drawn_and_its_links_inside_are_counted():
    matrix, blocks, _ = generated.network(80, 2)
    found = findings(pac_core.GraphClustering(2).fit(matrix), matrix)
    inside = matrix[blocks[:, None] == blocks].sum() / matrix.sum()
    assert int(re.search(r"(\d+)% of the links", found.summary)[1]) == pytest.approx(
        100 * inside, abs=2
    )
    assert next(iter(found.figures)) == "groups"
    assert len(found.figures["groups"].axes[0].collections[-1].get_segments()) == matrix.sum() / 2


def test_measured_weights_are_not_taken_for_links():
    matrix = generated.latencies(40).matrix
    found = findings(pac_core.GraphClustering().fit(matrix), matrix)
    assert "links" not in found.summary
    assert "Mean weight inside" in found.tables[0].header


def test_rules_quote_values_but_ids_only_on_request(text_of):
    rng = np.random.default_rng(0)
    people, colours = rng.integers(60, size=3000), rng.choice(["<b>red", "blue"], 3000)
    X = pd.DataFrame({"person": [f"p{n}@example.org" for n in people], "colour": colours})
    model = pac_core.ClusterTreeClassifier().fit(X, (people < 20) & (colours == "blue"))
    text = text_of(model)
    assert re.search("colour is (not )?&#39;(blue|&lt;b&gt;red)", text)
    assert "@example.org" not in text
    assert "@example.org" in text_of(model, members="person")


TINY = pd.DataFrame({"a": list("xyxyzz"), "b": list("uuvvuv"), "c": list("mnnmmn")})


@pytest.mark.parametrize(
    ("kind", "n_columns"),
    [
        *(("CoClusterRegressor", n) for n in (1, 2, 3)),
        *(("CoClusterClassifier", n) for n in (1, 3)),
        *(("CoClusterDensity", n) for n in (1, 2, 3)),
        ("CoClusterRecommender", 2),
    ],
)
def test_a_model_of_six_rows_has_a_report_and_is_described_once(
    kind, n_columns, text_of, monkeypatch
):
    model, X, calls = getattr(pac_core, kind)(), TINY.iloc[:, :n_columns], []
    y = [1, 2, 3, 4, 5, 6]
    (model.fit_events if kind == "CoClusterDensity" else model.fit)(X, y)
    describe = model.describe
    monkeypatch.setattr(model, "describe", lambda *delta: calls.append(1) or describe(*delta))
    text = text_of(model, X, y, members=n_columns - 1)
    assert "Clusters of “a”" in text
    assert not re.search(r"\bnan\b", text)
    assert len(calls) == 1
