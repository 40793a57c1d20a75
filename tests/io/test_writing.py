import csv
import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pac_core.io import writing
from pac_core.io.files import atomic

TABLE = pd.DataFrame({"=id": ["=1+1", "@a", "-3", "<b>|_%"], "value": [-1.5, 0.00123456, 2, None]})


def test_text_stays_text(tmp_path):
    assert writing.to_delimited(TABLE).splitlines()[:4] == [
        "'=id,value",
        "'=1+1,-1.5",
        "'@a,0.00123456",
        "-3,2",
    ]
    assert r"\<b\>\|" in writing.to_markdown(TABLE)
    assert r"\_\%" in writing.to_latex(TABLE)
    writing.write_table(TABLE, tmp_path / "t.xlsx")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert pd.read_excel(tmp_path / "t.xlsx", engine="calamine")["=id"].tolist()[0] == "=1+1"


def test_markdown_shows_a_mean_with_its_spread():
    assert "0.7184 ± 0.0051" in writing.to_markdown(
        pd.DataFrame({"x": [0.71843], "x_sd": [0.00512]})
    )


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_old_file(tmp_path, fault):
    def write():
        with atomic(tmp_path / "out") as temporary:
            temporary.write_text("half")
            raise fault

    (tmp_path / "out").write_text("old")
    with pytest.raises(type(fault)):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("dtype", [float, "Float64", object, "category"])
def test_numbers_are_exact_whatever_holds_them(dtype):
    numbers = [1.2e-12, 1 / 3, 12345678901.0, 5e-324, 1.7976931348623157e308, None]
    table = pd.DataFrame({"x": pd.Series(numbers, dtype=object).astype(dtype)})
    assert [row["x"] for row in json.loads(writing.to_json(table))] == numbers
    cells = writing.to_delimited(table).split()[1:]
    assert [*map(float, cells[:-1]), None] == numbers
    assert cells[2] == "12345678901"


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", object, "category"])
@pytest.mark.parametrize("ending", [".csv", ".json", ".md", ".tex"])
def test_a_large_id_beside_a_missing_one_keeps_its_digits(dtype, ending, tmp_path):
    ids = pd.Series([2**60 + 1, None], dtype="Int64").astype(dtype)
    writing.write_table(pd.DataFrame({"id": ids, "x": 0.5}), tmp_path / f"t{ending}")
    assert "1152921504606846977" in (tmp_path / f"t{ending}").read_text()


def test_dates_get_no_time_of_day():
    table = pd.DataFrame({"day": pd.to_datetime(["2020-01-02", None]), "n": 1})
    assert writing.to_delimited(table) == "day,n\n2020-01-02,1\n,1\n"


def test_json_has_text_for_what_it_has_no_number_for():
    row = {
        "low": -np.inf,
        "price": Decimal("0.10000000000000000001"),
        "time": pd.Timestamp("2020-01-02 03:04:05.000000006"),
        "wait": pd.Timedelta(seconds=90),
        "flag": True,
    }
    assert json.loads(writing.to_json(pd.DataFrame([row]))) == [
        {
            "low": "-Infinity",
            "price": "0.10000000000000000001",
            "time": "2020-01-02T03:04:05.000000006",
            "wait": "P0DT0H1M30S",
            "flag": True,
        }
    ]
    with pytest.raises(ValueError, match="two columns named '1'"):
        writing.to_json(pd.DataFrame([[1, 2]], columns=[1, "1"]))


@given(st.text('a\r\n",\t \x85'), st.sampled_from(",\t"))
@example("\rb", ",")
@example('"\r\n"\r', "\t")
def test_delimited_text_is_read_back_as_it_was(ending, separator):
    cell = f"a{ending}"
    text = writing.to_delimited(pd.DataFrame({cell: [cell], "n": [1]}), separator)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    assert list(rows) == [[cell, "n"], [cell, "1"]]
    assert text.endswith("1\n")


@pytest.mark.parametrize(
    ("table", "limit"),
    [
        (pd.DataFrame({"x": np.zeros(1_048_576, bool)}), "1,048,575 rows"),
        (pd.DataFrame(np.zeros((1, 16_385))), "16,384 columns"),
        (pd.DataFrame({"x": ["a" * 32_768]}), "32,767 characters"),
        (pd.DataFrame({"😀" * 16_384: [1]}), "32,767 characters"),
        (pd.DataFrame({"x": [10**15 + 1]}), "round 1000000000000001"),
        (pd.DataFrame({"x": ["a", np.int64(-(2**60))]}), "15 digits"),
        (pd.DataFrame({"x": [Decimal("0.1234567890123456")]}), "15 digits"),
        (pd.DataFrame({"x": [pd.Timestamp("1850-01-01")]}), "from 1900"),
        (pd.DataFrame({"x": [pd.Timestamp("2020-01-01 00:00:00.000001")]}), "milliseconds"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(table, limit, tmp_path):
    with pytest.raises(ValueError, match=rf"t\.xlsx: a sheet holds .*{limit}.*Write \.csv"):
        writing.write_table(table, tmp_path / "t.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_what_a_sheet_can_hold_is_read_back_as_it_was(tmp_path):
    cells = ["a" * 32_767, "{=1+1}", "<r>&</r>", "mailto:a", "007", 10**15 - 1, 1.2e-12, True]
    cells.append(pd.Timestamp("2020-01-02 03:04:05"))
    writing.write_table(pd.DataFrame([cells]), tmp_path / "t.xlsx")
    read = pd.read_excel(tmp_path / "t.xlsx", engine="calamine", dtype=object)
    assert read.iloc[0].tolist() == cells


@pytest.mark.parametrize(
    ("cell", "markdown", "latex"),
    [
        ("_i_", r"\_i\_", r"\_i\_"),
        ("a__b test_loss", r"a\_\_b test_loss", r"a\_\_b test\_loss"),
        ("$x$", r"\$x\$", r"\$x\$"),
        ("&lt;", r"\&lt;", r"\&lt;"),
        ("[x]", r"\[x\]", "{[}x{]}"),
        ("*a\n\nb", r"\*a b", "{*}a b"),
        ("~a~", r"\~a\~", r"\textasciitilde{}a\textasciitilde{}"),
        ("a<b--c", r"a\<b--c", r"a\textless{}b-{}-c"),
        (("_a",), r"('\_a',)", r"('\_a',)"),
    ],
)
def test_markup_in_a_name_or_a_cell_stays_text(cell, markdown, latex):
    table = pd.DataFrame({str(cell): [cell]})
    header, _, row = writing.to_markdown(table).splitlines()
    assert header.strip("| ") == row.strip("| ") == markdown
    assert writing.to_latex(table).splitlines()[2:5:2] == [rf"{latex} \\"] * 2


@pytest.mark.parametrize("render", [writing.to_markdown, writing.to_latex])
def test_a_table_for_reading_shows_no_small_number_as_zero(render):
    assert "0.0000000000012" in render(pd.DataFrame({"x": [1.2e-12]}))


@pytest.mark.parametrize("ending", writing.WRITERS)
def test_a_table_may_have_no_rows(ending, tmp_path):
    writing.write_table(TABLE.iloc[:0], tmp_path / f"t{ending}")
    assert (tmp_path / f"t{ending}").stat().st_size > 0


def test_files_are_utf_8_in_any_locale(tmp_path):
    names = ["t.csv", "t.tsv", "t.json", "t.md", "t.tex"]
    script = "import sys, pandas; from pac_core.io.writing import write_table; "
    script += f"write_table(pandas.DataFrame([{'Łódź'!a}]), *sys.argv[1:])"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    paths = [tmp_path / name for name in names]
    subprocess.run([sys.executable, "-c", script, *paths], env=os.environ | locale, check=True)
    assert all("Łódź".encode() in path.read_bytes() for path in paths)


def test_numbers_of_any_size_are_written_as_python_spells_them():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-12, 20, 2000)
    numbers = [*numbers.tolist(), 0.0, -0.0, 1e-4, 1e9, 1e16, float("inf")]
    lines = writing.to_delimited(pd.DataFrame({"x": [*numbers, None]})).splitlines()
    assert lines == ["x", *(str(number).removesuffix(".0") for number in numbers), '""']
