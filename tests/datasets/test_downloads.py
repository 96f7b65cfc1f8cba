"""Downloads from a server on loopback, with files made for the test."""

import hashlib
import runpy
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import heavytails as ht
from heavytails.datasets import downloads

CONTENT = b"a,b\n1,2\n" * 500
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = b"<html>Please log in</html>" if self.path == "/wrong" else CONTENT
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HEAVYTAILS_DATA", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def pin(server, folder, monkeypatch):
    """Make "table.csv", at some path on the server, the only known download."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def pin(path="good", port=server.server_port):
        source = downloads.Source(f"http://127.0.0.1:{port}/{path}", DIGEST)
        monkeypatch.setattr(downloads, "FILES", {"table.csv": source})

    pin()
    return pin


def test_a_file_is_fetched_once(pin, server):
    assert ht.datasets.absent() == ["table.csv"]
    assert server.requests == []
    for _ in range(2):
        assert ht.datasets.download("table.csv").read_bytes() == CONTENT
    assert ht.datasets.absent() == []
    assert server.requests == ["/good"]


def test_a_damaged_copy_counts_as_absent_and_is_replaced(pin):
    ht.datasets.download("table.csv").write_bytes(CONTENT[:-1])
    assert ht.datasets.absent() == ["table.csv"]
    assert ht.datasets.download("table.csv").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "message"),
    [("wrong", "not match the known hash"), ("cut", "Connection broken"), ("missing", "404")],
)
def test_a_broken_download_is_never_kept(pin, folder, path, message):
    pin(path)
    with pytest.raises(ht.datasets.DownloadError, match=message):
        ht.datasets.download("table.csv")
    assert list(folder.iterdir()) == []


def test_being_offline_names_the_cures(pin):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        pin(port=deaf.getsockname()[1])
        with pytest.raises(ht.datasets.DownloadError, match=r"online.*/good.*HEAVYTAILS_DATA"):
            ht.datasets.download("table.csv")


def test_a_full_cache_is_only_read(pin, folder, server):
    folder.mkdir()
    (folder / "table.csv").write_bytes(CONTENT)
    folder.chmod(0o555)
    modified = folder.stat().st_mtime_ns
    assert ht.datasets.download("table.csv") == folder / "table.csv"
    assert (server.requests, folder.stat().st_mtime_ns) == ([], modified)
    folder.chmod(0o755)


def test_a_cache_that_cannot_be_written_is_named(pin, folder):
    folder.write_text("a file where the folder should be")
    with pytest.raises(
        ht.datasets.DownloadError, match=r"none could be put there.*cause: .*Not a directory"
    ):
        ht.datasets.download("table.csv")


def test_an_unknown_name_lists_the_files(pin):
    with pytest.raises(ValueError, match=r"Choose from 'table\.csv'"):
        ht.datasets.download("other.csv")


def test_the_command_fetches_everything_or_exits_with_the_reason(pin, folder, capsys):
    pin("missing")
    with pytest.raises(SystemExit, match="404"):
        runpy.run_module("heavytails.datasets", run_name="__main__")
    pin()
    runpy.run_module("heavytails.datasets", run_name="__main__")
    assert capsys.readouterr().out == f"{folder / 'table.csv'}\n"
    assert ht.datasets.absent() == []
