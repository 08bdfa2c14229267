"""The downloader, against a server on loopback only."""

import hashlib
import io
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from foveal.device import models
from foveal.engine.errors import FovealError

BODY = bytes(range(256)) * 1000
MODEL = models.ModelFile("tiny.onnx", "maker/tiny", "abc", len(BODY), hashlib.sha256(BODY).hexdigest())


class Hub(BaseHTTPRequestHandler):
    """Redirects to the file, as the real hub does, then behaves as `server.mode` says."""

    def do_GET(self):
        self.server.asked.append(self.path)
        mode = self.server.mode
        if mode == "silent":
            self.server.over.wait()
        elif mode == "forbidden":
            self.send_error(403)
        elif "/resolve/" in self.path:
            self.send_response(302)
            self.send_header("Location", "/files/" + self.path.rpartition("/")[2])
            self.end_headers()
        else:
            self.send_file(mode, self.server.files[self.path.rpartition("/")[2]])

    def send_file(self, mode, body):
        self.send_response(200)
        if mode != "endless":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:1000], "stalled": body[:1000], "wrong": body[::-1]}.get(mode, body))
        if mode == "stalled":
            self.server.over.wait()
        while mode == "endless":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.mode, server.asked, server.over, server.files = "", [], threading.Event(), {MODEL.file: BODY}
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    monkeypatch.setattr(models, "MODEL_HUB", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(models, "SERVICE_CACHE", tmp_path / "service")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("FOVEAL_MODELS")
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_from_its_pinned_revision(hub):
    for _ in range(2):
        assert models.fetch_model(MODEL).read_bytes() == BODY
    assert hub.asked == ["/maker/tiny/resolve/abc/tiny.onnx", "/files/tiny.onnx"]
    assert [path.name for path in models.cache_folder().iterdir()] == ["tiny.onnx"]


def test_a_terminal_shows_a_progress_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    models.fetch_model(MODEL)
    assert "tiny.onnx" in terminal.getvalue() and "%|" in terminal.getvalue()


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("forbidden", "403"),
        ("wrong", "pinned hash"),
        ("endless", "pinned hash"),
        ("cut", "connection was cut"),
        ("stalled", "no answer in time"),
        ("silent", "no answer in time"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(hub, monkeypatch, mode, cause):
    hub.mode = mode
    if patience := {"silent": "CONNECT_SECONDS", "stalled": "STALL_SECONDS"}.get(mode):
        monkeypatch.setattr(models, patience, 0.3)
    with pytest.raises(FovealError, match=f"tiny.onnx.*{cause}"):
        models.fetch_model(MODEL)
    assert not list(models.cache_folder().glob("*"))


def test_a_name_server_that_hangs_is_not_waited_for(hub, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: hub.over.wait() and [])
    monkeypatch.setattr(models, "CONNECT_SECONDS", 0.2)
    start = time.monotonic()
    with pytest.raises(FovealError, match="no answer in time"):
        models.fetch_model(MODEL)
    assert time.monotonic() - start < 5


def test_what_the_service_has_downloaded_is_not_downloaded_again(hub):
    models.SERVICE_CACHE.mkdir()
    (models.SERVICE_CACHE / MODEL.file).write_bytes(BODY)
    assert models.fetch_model(MODEL).parent == models.SERVICE_CACHE
    assert not hub.asked


def test_a_damaged_copy_is_replaced():
    path = models.fetch_model(MODEL)
    path.write_bytes(bytes(len(BODY)))
    assert models.find_model(MODEL) is None
    assert models.fetch_model(MODEL).read_bytes() == BODY


def test_a_cache_that_cannot_be_written_is_named_before_any_download(hub, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(FovealError, match=r"cache.*Not a directory|Not a directory.*cache"):
        models.fetch_model(MODEL)
    assert not hub.asked


def test_given_folders_come_first_and_foveal_models_never_downloads(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("FOVEAL_MODELS", str(tmp_path))
    with pytest.raises(FovealError, match="is missing in FOVEAL_MODELS"):
        models.fetch_model(MODEL)
    (tmp_path / MODEL.file).write_bytes(BODY[:-1])
    with pytest.raises(FovealError, match="is damaged"):
        models.fetch_model(MODEL)
    (tmp_path / "sent").mkdir()
    for folder in (tmp_path, tmp_path / "sent"):
        (folder / MODEL.file).write_bytes(BODY)
        assert models.fetch_model(MODEL, [tmp_path / "sent"]).parent == folder
    assert not hub.asked


def test_the_real_models_pass_their_pins_and_load(hub, shared):
    hub.files = {model.file: (shared / "models" / model.file).read_bytes() for model in models.MODELS}
    assert models.load_front_end(None).name == "neural"
    assert not replace(models.DETECTOR, sha256="0" * 64).is_at(models.cache_folder() / models.DETECTOR.file)


def test_without_the_hub_classic_runs_and_says_so_once(hub, caplog):
    hub.mode = "forbidden"
    assert [models.load_front_end(None).name for _ in range(3)] == ["classic"] * 3
    assert len(caplog.messages) == len(hub.asked) == 1
    assert "classic" in caplog.text and "403" in caplog.text
    with pytest.raises(FovealError, match="403"):
        models.load_front_end("neural")


def test_classic_needs_no_hub(hub):
    assert models.load_front_end("classic").name == "classic"
    assert not hub.asked
