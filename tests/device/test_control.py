"""A command gets the same from a state's writer, whether that is running or is opened for it."""

import socket
import threading
from contextlib import closing, contextmanager

import pytest

from foveal.device.store.camera_store import CameraStore, camera_at
from foveal.device.system.control import SOCKET, ControlServer, NotRunningError, call_running
from foveal.engine.errors import FovealError
from foveal.engine.faces.values import Keepsake


@contextmanager
def running(folder):
    with (
        closing(CameraStore(folder)) as store,
        closing(ControlServer(folder, store.services)) as server,
        server.serving_from_thread(),
    ):
        yield


@pytest.fixture(params=["running", "stopped"])
def call(request, tmp_path):
    if request.param == "running":
        with running(tmp_path), camera_at(tmp_path) as caller:
            yield caller
            assert caller.local is None
    else:
        with camera_at(tmp_path) as caller:
            yield caller


def test_results_and_refusals_come_back(call):
    photo = {"photos": [Keepsake(b"crop", b"memo")], "front_end": "classic"}
    assert call("labelling.enrol", name="Ada", **photo)[1] == []
    label, others = call("labelling.enrol", name="Bo", **photo)
    assert others == ["Ada"]
    call("labelling.label", op="undo", label=label)
    with pytest.raises(FovealError, match="Nobody is called Bo"):
        call("labelling.label", op="rename", name="Bo", to="Cy")
    with pytest.raises(FovealError, match=r"not valid.*photos"):
        call("labelling.enrol", name="Ada", photos=7, front_end="classic")


@pytest.mark.parametrize("function", ["labelling.__init__", "labelling.dance", "nobody.label"])
def test_only_what_is_offered_can_be_called(call, function):
    with pytest.raises(FovealError, match="another version"):
        call(function)


def test_asking_a_stopped_camera_makes_no_state(tmp_path):
    with pytest.raises(NotRunningError):
        call_running(tmp_path / "none", "camera.check", begin=True)
    assert not (tmp_path / "none").exists()


def test_a_camera_left_running_through_an_upgrade_is_named_as_the_cause(tmp_path, monkeypatch):
    def answer_in_json():
        with server.accept()[0] as connection, connection.makefile("rb") as stream:
            stream.read()
            connection.sendall(b'{"lines":[],"error":"The message is not JSON in UTF-8."}')

    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(SOCKET)
        server.listen()
        threading.Thread(target=answer_in_json, daemon=True).start()
        with pytest.raises(FovealError, match=r"another version\. Restart it"):
            camera_at(tmp_path)("labelling.label", op="undo")
