import unicodedata

import pandas as pd
import pytest

from pac_core.data import reading
from pac_core.data.reading import read_table
from pac_core.data.table_file import InputError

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
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "huge.csv")


def test_a_column_of_digits_keeps_its_leading_zeros(tmp_path):
    file = read_table(saved(tmp_path, "007,1\n7,2\n7.0,3\n"))
    assert file.ids([1])["1"].tolist() == ["007", "7", "7"]


def test_chunks_change_neither_the_cells_nor_a_rows_number(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_ROWS", 2)
    assert read(saved(tmp_path, CLEAN.replace("NA,", "\n\n\n\nNA,"))) == EXPECTED
    for extra in "1,2,3,4\n", "1,2,3,4,5,6\n", "1,2,3,,5\n":
        with pytest.raises(InputError, match="row 5"):
            read(saved(tmp_path, CLEAN + extra))
