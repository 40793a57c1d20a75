import gzip
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pac_core.data import download
from pac_core.data.catalog import Source
from pac_core.data.fetch import DataError, fetch

CONTENT = b"1,2,3\n" * 1000
FILES = {"set.data": hashlib.sha256(CONTENT).hexdigest()}


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("inner/set.data", CONTENT)
        archive.writestr("inner/README", "not wanted")
    return buffer.getvalue()


class Publisher(BaseHTTPRequestHandler):
    asked = None

    def do_GET(self):
        _, mood, name = self.path.split("/")
        body = {"set.data": CONTENT, "set.zip": zipped(), "set.data.gz": gzip.compress(CONTENT)}[
            name
        ]
        body = body[::-1] if mood == "wrong" else body
        body = body.replace(b"\n", b"\r\n") if mood == "windows" else body
        self.asked.append(mood)
        is_busy = mood == "busy" or (mood == "shaky" and len(self.asked) < 3)
        self.send_response(503 if is_busy else 404 if mood == "gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if mood == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.delenv("PAC_CORE_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES_SECONDS", (0, 0))
    monkeypatch.setattr(Publisher, "asked", [])
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda path: Source("Set", (f"http://127.0.0.1:{server.server_port}/{path}",), FILES)
        server.shutdown()


NAMES = pytest.mark.parametrize("name", ["set.data", "set.zip", "set.data.gz"])


@NAMES
def test_download(publisher, tmp_path, name):
    fetch("set", tmp_path / "set", publisher(f"fine/{name}"))
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [CONTENT]


@NAMES
@pytest.mark.parametrize("mood", ["busy", "cut", "wrong"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(publisher, tmp_path, mood, name):
    with pytest.raises(DataError, match=r"put set\.data in FOLDER/set and set PAC_CORE_DATA"):
        fetch("set", tmp_path / "set", publisher(f"{mood}/{name}"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("moods", "asked"),
    [
        ("shaky fine", "shaky shaky shaky"),
        ("busy gone wrong cut fine busy", "busy busy busy gone wrong cut cut cut fine"),
        ("windows fine", "windows"),
    ],
)
def test_passing_faults_are_retried_and_then_each_mirror_is_tried(
    publisher, tmp_path, moods, asked
):
    first, *others = moods.split()
    mirrors = [publisher(f"{mood}/").urls[0] for mood in others]
    fetch("set", tmp_path / "set", publisher(f"{first}/set.data"), mirrors)
    assert (tmp_path / "set/set.data").read_bytes() == CONTENT
    assert Publisher.asked == asked.split()


def test_a_mirrors_token_is_not_shown(publisher, tmp_path):
    mirror = publisher("gone/set.data").urls[0].replace("//", "//me:secret@")
    with pytest.raises(DataError, match="HTTP status 404") as raised:
        fetch("set", tmp_path / "set", publisher("wrong/set.data"), [mirror])
    assert "secret" not in str(raised.value)


def test_a_local_copy_is_used_and_checked(publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("PAC_CORE_DATA", str(tmp_path))
    (tmp_path / "set").mkdir()
    (tmp_path / "set/set.data").write_bytes(CONTENT)
    fetch("set", tmp_path / "first", publisher("busy/set.data"))
    assert (tmp_path / "first/set.data").read_bytes() == CONTENT
    (tmp_path / "set/set.data").write_bytes(b"edited")
    with pytest.raises(DataError, match="hash"):
        fetch("set", tmp_path / "second", publisher("fine/set.data"))
    assert not (tmp_path / "second").exists()
