import errno
import zipfile

import pandas as pd
import pytest

from pac_core.data import writing
from pac_core.files import atomic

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


def test_numbers_have_ten_digits_whatever_holds_them():
    objects = pd.Series([1, None, 1 / 3], dtype=object)
    table = pd.DataFrame(
        {"f": objects.astype(float), "o": objects, "c": objects.astype("category")}
    )
    third = "0.3333333333"
    assert writing.to_delimited(table).split() == [
        "f,o,c",
        "1,1,1",
        ",,",
        f"{third},{third},{third}",
    ]
