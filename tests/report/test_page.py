import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from pac_core import CoClusterClassifier, CoClusterRegressor, rank_features, write_report
from pac_core.data import generated
from pac_core.plots.model import feature_ranking, reordered_matrix
from pac_core.plots.style import save

HOSTILE = "<script>document.title='ran'</script> $\\frac{$"
RATINGS = generated.ratings(40, 30, 1500).rename(columns={"item": HOSTILE})
X, Y = RATINGS.drop(columns="rating"), RATINGS.rating


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    titles = {f"item{i}": f"Film {i} {HOSTILE}" for i in range(30)}
    write_report(CoClusterRegressor().fit(X, Y), path, X, Y, titles=titles, heading="Generated")
    return path


def test_the_page_stands_alone_and_names_no_user(page):
    text = page.read_text()
    assert text.count('src="data:image/png') == text.count("src=") == 4
    assert text.index("What it found</h2>") < text.index("The guarantee</h2>")
    assert re.search(r"Film \d+ &lt;script&gt;", text)
    assert "<script" not in text
    assert not any(user in text for user in X.user.unique() if len(user) > 5)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_guarantee_and_runs_nothing(page, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}", page.as_uri()]
    document = subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=120
    ).stdout
    assert "<title>Generated</title>" in document
    assert "<strong>With probability at least 0.95, the expected" in document


@pytest.mark.parametrize("order", [["user", "item"], ["item", "user"]])
def test_ids_are_listed_only_on_request(text_of, order):
    pairs = X.set_axis(["user", "item"], axis=1)[order].assign(user=X.user + "@example.org")
    model = CoClusterRegressor().fit(pairs, Y)
    for options, column in [
        ({}, None),
        ({"titles": {f"item{i}": f"item{i}!" for i in range(30)}}, "item"),
        ({"members": "user"}, "user"),
    ]:
        shown = re.findall(r"(user|item)\d+[!@ <]", text_of(model, pairs, Y, **options))
        assert text_of.listed == column
        assert set(shown) == {column} - {None}


def test_titles_that_fit_both_columns_need_a_choice(tmp_path):
    model = CoClusterRegressor().fit([(a, b) for a in range(9) for b in range(4)], [1, 5] * 18)
    with pytest.raises(ValueError, match="set members"):
        write_report(model, tmp_path / "page.html", titles=dict.fromkeys(range(4), "Film"))


def test_the_sorted_matrix_shows_the_blocks():
    matrix = pd.DataFrame(
        [[1.0 + 4 * ((row + column) % 2) for column in range(10)] for row in range(12)]
    )
    image = (
        reordered_matrix(CoClusterRegressor().fit_matrix(matrix), matrix)
        .axes[0]
        .images[0]
        .get_array()
    )
    assert [len(set(block.ravel())) for block in (image[:6, :5], image[:6, 5:], image)] == [1, 1, 2]


def test_users_text_is_never_a_formula(tmp_path):
    labels = Y.map(lambda stars: f"${stars}^{{$")
    write_report(CoClusterClassifier().fit(X, labels), tmp_path / "page.html", X, labels)
    save(feature_ranking(rank_features(X, Y)), tmp_path / "ranking.pdf")
    assert (tmp_path / "ranking.pdf").read_bytes().startswith(b"%PDF")
