import pytest

from pac_core.report import page


@pytest.fixture
def text_of(tmp_path, monkeypatch):
    """Write a page without its pictures, which are slow to draw, and give its text."""
    monkeypatch.setattr(page, "_data_address", lambda figure: "")

    def text_of(model, *data, **options):
        text_of.listed = page.write_report(model, tmp_path / "page.html", *data, **options)
        return (tmp_path / "page.html").read_text()

    return text_of
