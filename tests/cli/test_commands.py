import io
import json
import os
import pty
import subprocess
import sys
import termios

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import pac_core
from pac_core.cli.main import main
from pac_core.data import generated

RATINGS = generated.ratings(40, 30, 1500)
COMMAND = [sys.executable, "-c", "import sys; from pac_core.cli.main import main; sys.exit(main())"]


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_the_command_gives_the_librarys_result(run):
    expected = pac_core.CoClusterRegressor().fit(RATINGS[["user", "item"]], RATINGS.rating)
    assert "at most" in run("fit ratings.csv --target rating --output m.pac")
    assert table(run("predict m.pac ratings.csv")).prediction.to_numpy() == pytest.approx(
        expected.predict(RATINGS[["user", "item"]])
    )
    assert json.loads(run("summary m.pac --json --delta 0.01"))["certificate"][
        "bound"
    ] == pytest.approx(expected.certificate(0.01).bound)
    top = json.loads(run("recommend m.pac --user user3 -n 2 --json"))
    assert [row["item"] for row in top] == expected.recommend("user3", 2)["item"].tolist()
    assert (
        table(run("clusters m.pac --column item")).cluster.tolist()
        == expected.clusters("item").tolist()
    )


def test_column_order_and_extra_columns_change_nothing(run):
    RATINGS[["rating", "item", "user"]].assign(note="x", timestamp=1).to_csv(
        "other.csv", index=False
    )
    assert run("fit other.csv --target RATING -o a.pac") == run(
        "fit ratings.csv --target rating -o b.pac"
    )
    assert run("predict a.pac other.csv") == run("predict b.pac ratings.csv")


def test_a_model_with_numeric_ids_reads_them_from_a_file(run, tmp_path):
    pac_core.CoClusterRegressor().fit(
        [(user, item) for user in range(20) for item in (0, 1)], [1, 5] * 20
    ).save("m.pac")
    (tmp_path / "pairs.csv").write_text("1,1\n007,0\n")
    result = table(run("predict m.pac pairs.csv"))
    assert (result.prediction.round().tolist(), result.known.tolist()) == ([5, 1], [True, False])


def test_new_users_get_recommendations(run):
    run("fit ratings.csv --target rating -o m.pac")
    new = pd.DataFrame({"user": "zed", "item": ["item1", "item2"], "rating": [5, 1]})
    new.to_csv("new.csv", index=False)
    top = table(run("recommend m.pac --new-ratings new.csv -n 50"))
    assert (set(top.user), len(top)) == ({"zed"}, 28)


def write_inputs():
    generated.categories(500).to_csv("table.csv", index=False)
    generated.tensor((9, 8, 7), n_observations=900).to_csv("tensor.csv", index=False)
    network = generated.network(60, 2).matrix
    pd.DataFrame(np.argwhere(network), columns=["from", "to"]).to_csv("edges.csv", index=False)
    pd.DataFrame(network).add_prefix("n").add_prefix("n", axis=0).to_csv("matrix.csv")
    generated.rating_attributes(40, 30)["user"].rename_axis("user").to_csv("users.csv")


@pytest.mark.parametrize(
    ("file", "target", "options", "estimator"),
    [
        ("ratings.csv", "rating", "--model ensemble", "CoClusterEnsemble"),
        ("ratings.csv", "rating", "--loss zero_one --certify holdout", "CoClusterClassifier"),
        (
            "ratings.csv",
            "rating",
            "--attributes user users.csv --clusters 4x3 --set hard=true",
            "CoClusterRegressor",
        ),
        ("ratings.csv", "rating", "--model density --clusters 3xauto", "CoClusterDensity"),
        ("tensor.csv", "value", "--scale 1 5 --beta bound", "CoClusterRegressor"),
        ("tensor.csv", None, "--model density --ids axis0,axis1,axis2", "CoClusterDensity"),
        ("table.csv", "label", "", "ClusterTreeClassifier"),
        ("table.csv", None, "--model tree-density", "ClusterTreeDensity"),
        ("edges.csv", None, "--model graph", "GraphClustering"),
    ],
)
def test_every_model_fits_predicts_scores_and_reports(
    run, tmp_path, file, target, options, estimator
):
    write_inputs()
    target = f"--target {target}" if target else ""
    summary = json.loads(run(f"fit {file} {target} {options} -o m.pac --json"))
    assert summary["model"] == estimator
    assert len(table(run(f"predict m.pac {file}")).dropna()) == len(pd.read_csv(file))
    loss = json.loads(run(f"score m.pac {file} {target} --json"))["mean"]
    assert 0 < loss < (1 if estimator == "GraphClustering" else summary["certificate"]["bound"])
    run(f"report m.pac {file} {target} -o page.html")
    assert "data:image/png" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("kind", ["regressor --loss quadratic", "density", "graph"])
def test_a_matrix_file(run, kind):
    write_inputs()
    assert json.loads(
        run(f"fit matrix.csv --matrix --model {kind} -o m.pac --json --report r.html")
    )["distinct_ids"] == [60, 60]
    pd.DataFrame({"a": ["n0", "n0"], "b": ["n2", "n1"]}).to_csv("pairs.csv", index=False)
    inside, across = table(run("predict m.pac pairs.csv --ids a,b")).iloc[:, 2]
    assert inside > across


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_matrix_with_numbers_for_names(run, ending):
    matrix = pd.DataFrame(np.random.default_rng(0).random((30, 20)))
    getattr(matrix, "to_excel" if ending == "xlsx" else f"to_{ending}")(f"m.{ending}")
    assert json.loads(run(f"fit m.{ending} --matrix -o m.pac --json"))["distinct_ids"] == [30, 20]


def test_parquet_keeps_an_index_of_names_and_may_hold_lists(run):
    RATINGS.set_index("user").rename_axis(None).assign(tags=[[1, 2]] * 1500).to_parquet("r.parquet")
    summary = run("fit r.parquet --target rating --ids index,item -o m.pac --json")
    assert json.loads(summary)["distinct_ids"] == [40, 30]


@pytest.mark.parametrize(("header", "target"), [(True, "rating"), (False, 3)])
def test_pairs_without_a_header_keep_their_first_row(run, tmp_path, header, target):
    RATINGS.to_csv("r.csv", index=False, header=header)
    (tmp_path / "pairs.csv").write_text("user1,item1\nuser2,item2\n")
    run(f"fit r.csv --target {target} -o m.pac")
    assert table(run("predict m.pac pairs.csv")).known.tolist() == [True, True]


def test_measurements_are_not_ids(run, tmp_path):
    x = np.random.default_rng(0).normal(size=400)
    pd.DataFrame({"x": x, "a": "k", "sign": np.where(x > 0, "p", "n")}).to_csv("t.csv", index=False)
    assert "ClusterTreeClassifier" in run("fit t.csv --target sign -o m.pac")
    (tmp_path / "new.csv").write_text("x,a\n,k\n")
    assert len(table(run("predict m.pac new.csv"))) == 1
    assert "holds measurements" in run(
        "fit t.csv --target sign --model classifier -o m.pac", fails=True
    )


def test_rank(run, tmp_path):
    write_inputs()
    assert table(run("rank table.csv --target label --plot rank.png")).feature[0] == "feature2"
    assert (tmp_path / "rank.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target rating -o m.pac", "absent.csv"),
        ("fit ratings.csv --target stars -o m.pac", "ratings.csv: there is no column 'stars'"),
        ("fit ratings.csv --target rating --scale 1 4 -o m.pac", "column 'rating': '5' is outside"),
        ("fit ratings.csv --target rating -o ./ratings.csv", "choose a new name"),
        ("fit ratings.csv --target rating -o m.pac --delta 1", "--delta"),
        ("fit ratings.csv --target rating -o m.pac --beta big", "beta must be"),
        ("fit ratings.csv --target rating -o m.pac --set nit=3", "no 'nit'"),
        ("fit ratings.csv -o m.pac", "--target"),
        ("predict ratings.csv ratings.csv", "not a pac-core model"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, tmp_path, line, message):
    assert message in run(line, fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]
    assert pd.read_csv("ratings.csv").equals(RATINGS)


CELLS = st.sampled_from(
    [
        "a",
        "b",
        "1",
        "2.5",
        "",
        " ",
        '"',
        '"x,y"',
        "NaN",
        "1e999",
        "-1",
        "é",
        ";",
        "\t",
        "rating",
        "$x^$",
        "\r",
    ]
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.sampled_from(["", "user,item,rating\n", "rating\n", ",,rating\n"]),
    st.lists(st.lists(CELLS, min_size=2, max_size=4).map(",".join), max_size=5),
    st.sampled_from(
        [
            "fit -o m.pac",
            "fit -o m.pac --model density",
            "fit -o m.pac --model graph",
            "fit -o m.pac --model tree",
            "rank",
        ]
    ),
)
def test_ill_formed_tables_never_crash(run, tmp_path, capsys, header, rows, command):
    (tmp_path / "odd.csv").write_text(header + "\n".join(rows), encoding="utf-8")
    status, captured = (
        main([*command.split(), "odd.csv", "--target", "rating", "--json"]),
        capsys.readouterr(),
    )
    if status:
        assert "odd.csv" in captured.err.splitlines()[-1]
    else:
        json.loads(captured.out, parse_constant=pytest.fail)


def test_help_imports_nothing_heavy():
    code = "from pac_core.cli.main import main; main(['--help'])"
    code += "; import sys; assert 'numpy' not in sys.modules"
    assert (
        "recommend"
        in subprocess.run(
            [sys.executable, "-c", code], check=True, capture_output=True, text=True
        ).stdout
    )


def test_progress_shows_only_on_a_terminal(run):
    command = [*COMMAND, "fit", "ratings.csv", "--target", "rating", "-o", "m.pac"]
    assert subprocess.run(command, check=True, capture_output=True).stderr == b""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=theirs)
    assert b"Choosing beta" in os.read(ours, 4096)


def test_groups_are_held_out_whole_and_are_no_feature(run):
    sessions = RATINGS.set_axis(["a", "b", "rating"], axis=1).assign(visit=RATINGS.index // 10)
    sessions.to_csv("visits.csv", index=False)
    fitted = json.loads(run("fit visits.csv --target rating --groups visit -o m.pac --json"))
    assert (fitted["columns"], fitted["certificate"]["sample_size"]) == (["a", "b"], 30)
    assert "new groups" in run("fit ratings.csv --target rating --groups user -o m.pac")
    assert "within" in run("score m.pac ratings.csv --target rating --groups user")


def test_score_sets_the_loss_beside_the_certificate(run):
    run("fit ratings.csv --target rating -o m.pac")
    assert "within the certificate" in run("score m.pac ratings.csv --target rating")
    RATINGS.assign(user="new", rating=6 - RATINGS.rating).to_csv("later.csv", index=False)
    assert "BREACHED" in run("score m.pac later.csv --target rating")
    result = json.loads(run("score m.pac later.csv --target rating --json"))
    assert (result["breached"], result["unknown_share"]) == (True, 1)
    assert result["mean"] > result["bound"]


def test_predict_adds_intervals_on_request(run):
    run("fit ratings.csv --target rating -o m.pac")
    wide, narrow = (
        table(run(f"predict m.pac ratings.csv {option}"))
        for option in ("--interval", "--coverage 0.3")
    )
    assert RATINGS.rating.between(wide.low, wide.high).mean() > 0.9
    assert (narrow.high - narrow.low).mean() < (wide.high - wide.low).mean()
    run("fit ratings.csv --target rating --model classifier -o c.pac")
    assert "no intervals" in run("predict c.pac ratings.csv --interval", fails=True)
