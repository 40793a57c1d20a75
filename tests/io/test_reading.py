import gzip
import json
import unicodedata
import zipfile
from decimal import Decimal

import pandas as pd
import pyarrow.parquet
import pytest

from pac_core.io import delimited, formats
from pac_core.io.reading import read_table
from pac_core.io.table_file import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*taken as a title")

CLEAN = "user,item,rating\n007,Amélie,4.5\n7,Heat,3\nNA,Heat,0.5\n"
EXPECTED = [["007", "Amélie", 4.5], ["7", "Heat", 3.0], ["NA", "Heat", 0.5]]


def read(path, target="rating", **options):
    file = read_table(path, [target], **options)
    target = file.find(target)
    return file.ids(file.other_columns(target)).join(file.numbers(target)).to_numpy().tolist()


def saved(folder, content, name="data.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in ["\t", ";", "|", "::", "  ", " , "]),
        *(CLEAN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "cp1252"]),
        *(CLEAN.replace("\n", ending) for ending in ["\r\n", "\r", ",\n", "\n\n,,\n"]),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("user,item,rating", '"User","ITEM"," Rating "'),
        "Film club, spring\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("NA,", "user,item,rating\nNA,"),
        unicodedata.normalize("NFD", CLEAN),
        ",user,item,rating,Timestamp\n0,007,Amélie,4.5,1\n1,7,Heat,3,1\n2,NA,Heat,.5,2",
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    assert read(saved(tmp_path, content)) == EXPECTED


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    assert read(saved(tmp_path, CLEAN.partition("\n")[2]), target=3) == EXPECTED


@pytest.mark.parametrize(("name", "separator"), [("u1.base", "\t"), ("ratings.dat", "::")])
def test_movielens_files(tmp_path, name, separator):
    content = "1,20,5,874965758\n2,20,3,876893171\n".replace(",", separator)
    assert read(saved(tmp_path, content, name)) == [["1", "20", 5], ["2", "20", 3]]


def test_parquet_and_excel(tmp_path):
    table = pd.DataFrame(EXPECTED, columns=["user", "item", "rating"])
    table.to_parquet(tmp_path / "data.parquet")
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    assert read(tmp_path / "data.parquet") == read(tmp_path / "data.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN + "\n1,2,five\n", "row 8, column 'rating': 'five' is not a number"),
        (CLEAN + "1,,2\n", "row 5, column 'item': the cell is empty"),
        (CLEAN + "1,2,3,4\n", "row 5"),
        (CLEAN + "1,2,3,4,5,6\n", "row 5"),
        (CLEAN + "1,HEAT,3\n", "row 5, column 'item': 'HEAT' differs .* letter case"),
        ('user,item,rating\na,b,"1,234"\n', "row 2.*decimal point or comma"),
        ("user;item;rating\na;b;1.234\n", "row 2.*decimal point or comma"),
        ("user,item,stars\na,b,1\n", "no column 'rating', only 'user', 'item', 'stars'"),
        ("user,rating,rating\na,1,1\n", "two columns"),
        ("user,item,rating\n", "no rows"),
        (CLEAN + "1,2\n", "row 5 .* must have 3 fields"),
        (CLEAN + '1,"Up,2\n2,Heat,3\n', "row 5 opens a quote"),
        (CLEAN + '1,"Up,2\n2,Heat,3\n3,Mix 12",4\n', "row 5 opens a quote.*--quotes"),
        (CLEAN + '1,Up,"2\n2,Heat,3\n', "row 5 opens a quote"),
        (CLEAN + "1,Heat.,3\n", "row 5, column 'item': 'Heat.' differs"),
        ("user,item,rating\n1,2,3,99\n1,3,4,99\n", "row 1 has 3 fields.* have 4"),
        ("user,item,rating\na,b,$3\na,c,$4\na,d,€5\n", "row 4.*'€5' is not a number"),
        ("user,item,rating\na,b,3%\na,c,4%\na,d,0.05\n", "row 4.*'0.05' is not a number"),
        ("%%MatrixMarket matrix coordinate\n1 1 1\n", "another format"),
        ("", "no table"),
        (bytes(range(256)), "not text"),
    ],
)
def test_bad_input_names_the_file_row_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        read(saved(tmp_path, content))


def test_options_settle_what_is_unclear(tmp_path):
    path = saved(tmp_path, 'user,item,rating\na,b,"1,234"\nA,b,2\n')
    assert read(path, decimal=",", case="keep") == [["a", "b", 1.234], ["A", "b", 2]]
    assert read(path, decimal=".", case="ignore") == [["a", "b", 1234], ["a", "b", 2]]


def test_features_are_numbers_only_where_every_cell_is(tmp_path):
    file = read_table(saved(tmp_path, "age,code,protocol\n31,007,tcp\n?,7,?\n4.5,8,\n"))
    table = file.features(file.names)
    assert table.age.fillna(-1).tolist() == [31, -1, 4.5]
    assert (table.code.tolist(), table.protocol.tolist()) == (["007", "7", "8"], ["tcp", "?", ""])


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(formats.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "huge.csv")


def test_a_column_of_digits_keeps_its_leading_zeros(tmp_path):
    file = read_table(saved(tmp_path, "007,1\n7,2\n7.0,3\n"))
    assert file.ids([1])["1"].tolist() == ["007", "7", "7"]


def test_chunks_change_neither_the_cells_nor_a_rows_number(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 32)
    assert read(saved(tmp_path, CLEAN.replace("NA,", "\n\n\n\nNA,"))) == EXPECTED
    for extra in "1,2,3,4\n", "1,2,3,4,5,6\n", "1,2,3,,5\n":
        with pytest.raises(InputError, match="row 5"):
            read(saved(tmp_path, CLEAN + extra))


def test_gzip_zip_and_json_lines(tmp_path):
    records = [dict(zip(["user", "item", "rating"], row, strict=True)) for row in EXPECTED]
    lines = "\n\n".join(map(json.dumps, records))
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("export/data.jsonl", lines)
    assert read(tmp_path / "data.zip") == EXPECTED
    assert read(saved(tmp_path, gzip.compress(CLEAN.encode()), "data.CSV.GZ")) == EXPECTED
    with pytest.raises(InputError, match="row 6 is not one JSON object"):
        read(saved(tmp_path, lines + "\n{cut", "data.jsonl"))
    with pytest.raises(InputError, match=r"data\.csv\.gz: Compressed file ended"):
        read(saved(tmp_path, gzip.compress(CLEAN.encode())[:-12], "data.csv.gz"))
    with zipfile.ZipFile(tmp_path / "data.zip", "a") as archive:
        archive.writestr("more.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files; unzip"):
        read(tmp_path / "data.zip")


def test_the_limit_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read(saved(tmp_path, gzip.compress(CLEAN.encode() * 100), "data.csv.gz"))


@pytest.mark.parametrize("cell", ["x" * 200_000, "two\nlines, quoted", 'a ""b"", c'], ids=len)
def test_unusual_cells_are_read_whole(tmp_path, cell):
    path = saved(tmp_path, CLEAN.replace("Amélie", f'"{cell}"'))
    assert read(path) == [["007", cell.replace('""', '"'), 4.5], *EXPECTED[1:]]


@pytest.mark.parametrize("spelling", ["${}", "{}%", "{} €", "{} kg"])
def test_numbers_with_a_unit(tmp_path, spelling):
    rows = [f"{user},{item},{spelling.format(value)}" for user, item, value in EXPECTED]
    assert read(saved(tmp_path, "\n".join(["user,item,rating", *rows]))) == EXPECTED


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT01:00+01:00"]
)
def test_dates_are_dates(tmp_path, spelling):
    days = pd.to_datetime(["2024-01-02", "2024-03-31"])
    rows = [f"{day:{spelling}},1" for day in days]
    file = read_table(saved(tmp_path, "\n".join(["day,n", *rows, "NA,1"])))
    assert file.features(["day"]).day.tolist() == [*days, pd.NaT]


def test_unclear_dates_need_an_option(tmp_path):
    path = saved(tmp_path, "day,n\n01/02/2024,1\n")
    with pytest.raises(InputError, match=r"row 2.*--dates"):
        read_table(path).features(["day"])
    assert read_table(path, dates="day-first").features(["day"]).day.dt.month.tolist() == [2]


def test_many_numbers_beside_a_remark_are_not_categories(tmp_path):
    path = saved(tmp_path, "dose,n\n" + "".join(f"{n},1\n<5,1\n" for n in range(20)))
    with pytest.raises(InputError, match=r"row 3.*'<5' is not a number.*--text"):
        read_table(path, ["dose"]).features(["dose"])
    assert read_table(path, ["dose"], text=["dose"]).features(["dose"]).dose.nunique() == 21


def test_parquet_types(tmp_path):
    columns = {
        "id": [2**60 + 1, 2**60 + 2, None],
        "price": [Decimal("1.25"), Decimal("1.50"), Decimal("3.00")],
        "wait": pd.to_timedelta([1, 2, 3], "min"),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "data.parquet")
    file = read_table(tmp_path / "data.parquet")
    assert file.ids(["id"], blanks=True).id.tolist() == [str(2**60 + 1), str(2**60 + 2), ""]
    assert file.numbers("wait").tolist() == [60, 120, 180]
    table = file.features(file.names)
    assert table.id.dropna().tolist() == columns["id"][:2]
    assert (table.price.tolist(), table.wait.dtype.kind) == ([1.25, 1.5, 3], "m")


@pytest.mark.parametrize(
    "content",
    [
        "ann,bob\ncy,dee\neve,flo\n",
        "1,2,five\n1,3,4\n2,3,4\n",
        "0,1,2\n5,6,7\n8,9,10\n",
    ],
)
def test_an_unclear_first_row_needs_an_option(tmp_path, content):
    path = saved(tmp_path, content)
    with pytest.raises(InputError, match="--header or --no-header"):
        read_table(path)
    assert [len(read_table(path, header=header).cells) for header in (True, False)] == [2, 3]


def test_a_first_row_with_a_gap_is_data_and_columns_keep_their_numbers(tmp_path):
    file = read_table(saved(tmp_path, "a,,x,NA\na,,y,2\nb,,y,3\n"))
    assert file.ids([3])["3"].tolist() == ["x", "y", "y"]


def test_a_sheet_keeps_awkward_cells_and_row_numbers(tmp_path):
    cells = ['a, "b"\nc, d, e', 'f\\"']
    table = pd.DataFrame({"item": cells, "rating": [4.5, "five"]})
    table.to_excel(tmp_path / "data.xlsx", startrow=2, index=False)
    file = read_table(tmp_path / "data.xlsx", ["rating"])
    assert file.ids(["item"]).item.tolist() == cells
    with pytest.raises(InputError, match="row 5, column 'rating': 'five'"):
        file.numbers("rating")


def test_a_matrix_may_have_numbers_as_names(tmp_path):
    path = saved(tmp_path, "year,1,2\n2020,5,6\n2021,7,8\n")
    assert read_table(path, matrix=True).names == ["year", "1", "2"]


def test_a_guessed_header_and_a_skipped_title_are_announced(tmp_path):
    with pytest.warns(UserWarning, match="cap, smell is taken as the header"):
        assert len(read_table(saved(tmp_path, "cap,smell\n" + "x,n\ny,p\n" * 5)).cells) == 10
    with pytest.warns(UserWarning, match="above row 2 are taken as a title"):
        assert read(saved(tmp_path, "Films\n" + CLEAN)) == EXPECTED


def test_compact_columns_hold_the_same_values(tmp_path):
    rows = ["whole,gap,long,code,word", "1,,12345678901,007,Ann", "20,3,1,7,ann", "0,4,2,08,Bo"]
    file = read_table(saved(tmp_path, "\n".join(rows)), header=True, case="ignore")
    plain, compact = file.features(file.names), file.features(file.names, compact=True)
    assert list(map(str, compact.dtypes)) == ["int32", *["float64"] * 2, *["category"] * 2]
    pd.testing.assert_frame_equal(compact.astype(plain.dtypes), plain)
    assert compact.word.tolist() == ["Ann", "Ann", "Bo"]


def test_small_blocks_keep_the_rows_in_order_and_a_long_one_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "QUICK_BLOCK_BYTES", 64)
    for item in ("Heat", "Heat" * 100):
        expected = [[str(user), item, user % 5] for user in range(200)]
        rows = ["user,item,rating", *(",".join(map(str, row)) for row in expected)]
        assert read(saved(tmp_path, "\n".join(rows))) == expected
