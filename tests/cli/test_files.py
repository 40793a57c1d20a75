"""Files as users have them, through the command."""

import gzip
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pac_core
from pac_core.data.datasets import split_rows
from pac_core.experiments.own_data import read_own

DENSITY = "--matrix --model density"


@pytest.fixture(autouse=True)
def _cases(tmp_path):
    shutil.copytree(Path(__file__).parent / "cases", tmp_path, dirs_exist_ok=True)


def fitted(run, arguments):
    summary = json.loads(run(f"fit {arguments} -o m.pac --json"))
    return summary["observations"], summary["distinct_ids"]


def table(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    "arguments",
    [
        "counts.mtx --model density",
        f"counts.mtx {DENSITY}",
        f"r-matrix.tsv {DENSITY}",
        f"headerless-matrix.tsv {DENSITY} --no-header",
        f"headerless-matrix.tsv {DENSITY}",
        f"annotated-matrix.txt {DENSITY} --exclude Chr,Start,End,Strand,Length",
    ],
)
def test_count_matrices(run, arguments):
    assert fitted(run, arguments) == (699, [30, 8])


@pytest.mark.parametrize(
    "arguments",
    [
        "r-ratings.txt --target rating",
        "stray-quotes.tsv --target plays --quotes none",
        "ratings.jsonl --target overall",
    ],
)
def test_ratings(run, arguments):
    assert fitted(run, arguments)[0] == 594
    model = pac_core.load("m.pac")
    assert (len(model.ids_), len(model.ids_[0]), model.target_.levels.max()) == (2, 40, 5)


@pytest.mark.parametrize(
    ("name", "target"), [("r-ratings.txt", "rating"), ("ratings.jsonl", "overall")]
)
@pytest.mark.filterwarnings("ignore:.*a field short")
def test_the_workflow_reads_them_too(tmp_path, name, target):
    rows = read_own({"path": tmp_path / name, "target": target}, "ratings").rows
    split = split_rows(rows, 1, numeric=True)
    assert (len(split.train) + len(split.test), split.train.shape) == (594, (40, 30))


@pytest.mark.filterwarnings("ignore:.*a field short")
def test_a_position_is_unclear_below_a_short_header(run):
    assert "no column '3'" in run("fit r-ratings.txt --target 3 -o m.pac", fails=True)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        (f"fit annotated-matrix.txt {DENSITY} -o m.pac", ["'Chr'", "--exclude"]),
        (f"fit repeated-name.tsv {DENSITY} -o m.pac", ["row 11", "'g3' names two rows"]),
        ("fit stray-quotes.tsv --target plays -o m.pac", ["row 252", "--quotes"]),
        ("rank table.arff --target class", ["ARFF"]),
    ],
)
def test_refusals_name_the_cause(run, line, parts):
    message = run(line, fails=True)
    assert [part for part in parts if part not in message] == []


def test_10x_names_and_a_row_with_no_entry(run):
    text = Path("counts.mtx").read_text().replace("30 8 149", "31 8 149")
    genes = "".join(f"G{i}\tsymbol\tGene Expression\n" for i in range(31))
    for name, content in [("matrix.mtx", text), ("features.tsv", genes)]:
        Path(f"a_{name}.gz").write_bytes(gzip.compress(content.encode()))
    Path("a_barcodes.tsv").write_text("".join(f"AC-{i}\n" for i in range(8)))
    assert fitted(run, "a_matrix.mtx.gz --model density") == (699, [31, 8])
    assert [ids[-1] for ids in pac_core.load("m.pac").ids_] == ["G30", "AC-7"]
    assert json.loads(run("score m.pac a_matrix.mtx.gz --json"))["rows"] == 149
    Path("a_barcodes.tsv").write_text("AC-1\n")
    assert "a_barcodes.tsv must hold 8" in run("fit a_matrix.mtx.gz -o m.pac", fails=True)


def test_a_compressed_edge_list(run):
    assert fitted(run, "edges.txt.gz --model graph")[1] == [40, 40]


def test_gml_keeps_labels_direction_and_lone_nodes(run):
    nodes = "".join(f'node [ id {i} label "n{i} " ]\n' for i in range(7))
    edges = "".join(f"edge [ source {i // 2} target {i} ]\n" for i in [1, 1, 2, 3, 4, 5])
    Path("g.gml").write_text(f"graph [\ndirected 1\n{nodes}{edges}]")
    run("fit g.gml -o m.pac")
    model = pac_core.load("m.pac")
    assert (model.nodes_.tolist(), model.directed_) == ([f"n{i}" for i in range(7)], True)


def test_standard_input(run, monkeypatch):
    def pipe(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))

    pipe(Path("ratings.csv").read_bytes())
    assert fitted(run, "- --target rating") == (1500, [40, 30])
    pipe(b"user1,item1\nuser2,item2\n")
    assert table(run("predict m.pac -")).known.tolist() == [True, True]


def test_purchases_give_lists_that_follow_the_two_tastes(run):
    run("fit purchases.csv --target rating -o m.pac")
    assert "a recommender is fitted" in run.said
    top, bought = table(run("recommend m.pac -n 3")), pd.read_csv("purchases.csv")
    tastes = [top[name].str[1:].astype(int) % 2 for name in ("user", "item")]
    assert (tastes[0] == tastes[1]).mean() > 0.9
    assert (set(top.user), len(top.merge(bought))) == (set(bought.user), 0)


def test_titles_with_escaped_quotes(run):
    books = [(user, f"00000000{book}X", book % 5) for user in range(9) for book in (3, 7)]
    pd.DataFrame(books, columns=["user", "isbn", "n"]).to_csv("books.csv", index=False)
    run("fit books.csv --target n -o m.pac")
    line = "recommend m.pac --user new --titles escaped-titles.csv"
    assert "row 4 has a backslash" in run(line, fails=True)
    titles = set(table(run(f"{line} --quotes backslash")).title)
    assert titles == {'The "Blue" Café', 'Say "Yes"; or No'}


def test_dates_are_ranked_and_predicted_from_as_in_the_library(run):
    data = pd.read_csv("dates.csv", parse_dates=["joined"])
    X, y = data.drop(columns="label"), data.label
    best = table(run("rank dates.csv --target label")).iloc[0]
    assert best.feature == "joined"
    assert best.bound == pytest.approx(pac_core.rank_features(X, y).bound.iloc[0])
    assert best.bound < 0.3
    run("fit dates.csv --target label -o m.pac")
    predicted = table(run("predict m.pac dates.csv")).prediction
    assert predicted.tolist() == pac_core.ClusterTreeClassifier().fit(X, y).predict(X).tolist()


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 5"])
def test_one_bad_price_is_named(run, cell):
    Path("bad.csv").write_text(Path("dates.csv").read_text().replace("491.62", cell))
    message = run("rank bad.csv --target label", fails=True)
    assert f"row 3, column 'price': {cell!r} is not a number" in message


@pytest.mark.parametrize("spelling", ["${:.2f}", "{:g}%"])
def test_a_target_with_a_unit_is_a_number(run, spelling):
    ratings = pd.read_csv("ratings.csv")
    ratings.assign(rating=ratings.rating.map(spelling.format)).to_csv("unit.csv", index=False)
    line = "--target rating -o m.pac"
    assert run(f"fit unit.csv {line}") == run(f"fit ratings.csv {line}")


def test_totals_are_named(run):
    lines = Path("ratings.csv").read_text().splitlines()
    Path("t.csv").write_text("\n".join([*lines[:9], "user1,Total,4500", *lines[9:]]))
    assert "row 10, column 'item': 'Total'" in run("fit t.csv --target rating -o m.pac", fails=True)
    Path("t.csv").write_text("\n".join([*lines[:9], "user1,Total,5", *lines[9:]]))
    assert fitted(run, "t.csv --target rating") == (1501, [40, 31])
    matrix = pd.read_csv("r-matrix.tsv", sep="\t")
    matrix.assign(Total=matrix.sum(axis=1)).to_csv("t.csv")
    assert "column 'Total'" in run(f"fit t.csv {DENSITY} -o m.pac", fails=True)


def test_a_matrix_without_row_names_keeps_its_first_column(run):
    pd.DataFrame(np.random.default_rng(0).random((9, 3))).add_prefix("s").to_csv(
        "m.csv", index=False
    )
    assert "--no-row-names" in run("fit m.csv --matrix -o m.pac", fails=True)
    assert fitted(run, "m.csv --matrix --no-row-names") == (27, [9, 3])


def test_a_pipe_gets_utf_8_in_any_locale(run, monkeypatch):
    Path("r.csv").write_text("user,item,n\na,Łódź,1\nb,Łódź,2\n", encoding="utf-8")
    run("fit r.csv --target n -o m.pac")
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        run("clusters m.pac")
    assert "Łódź".encode() in pipe.buffer.getvalue()


def test_the_command_says_whose_ids_a_report_lists(run):
    run("fit ratings.csv --target rating -o m.pac --report page.html")
    assert "lists no id" in run.said
    run("report m.pac -o page.html --members item")
    assert "lists typical ids of 'item'" in run.said


def test_users_in_the_second_column_get_items(run):
    pd.read_csv("ratings.csv").set_axis(["who", "what", "n"], axis=1).to_csv("r.csv", index=False)
    run("fit r.csv --target n --ids what,who -o m.pac")
    assert "--user-column" in run("recommend m.pac", fails=True)
    for option in "--user user3", "--user-column who":
        top = table(run(f"recommend m.pac {option}"))
        assert top.columns.tolist() == ["who", "rank", "what", "score"]
        assert set(top.what.str[:4]) == {"item"}
