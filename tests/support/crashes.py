"""Kills a camera at random moments while it is being labelled. A test runs a few, and a benchmark many."""

import json
import random
import time
from contextlib import closing

from foveal.device.sources.demo import portrait
from foveal.device.store.camera_store import CameraStore, reading
from foveal.engine.faces import ClassicFrontEnd, keepsake_of

from .commands import Running
from .mosquitto import Listener


def crash_repeatedly(folder, broker, kills, seed=0):
    """Returns how many labels were acknowledged, and how many of those a crash lost."""
    chance, state = random.Random(seed), folder / "state"
    with closing(CameraStore(state)) as store:
        store.labels.faces.keep("face", keepsake_of(ClassicFrontEnd(), portrait(0)).crop)
    listener = Listener(broker.port, "foveal/crash/#")
    line = (
        "run",
        "demo",
        "--no-faces",
        "--quiet",
        "--camera=crash",
        "--broker",
        broker.url,
        "--state",
        state,
    )
    sent, lost = 0, set()

    def label_for(seconds):
        nonlocal sent
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            label = {"id": "face", "name": f"Person {sent % 50}", "request": sent}
            listener.client.publish("foveal/crash/label", json.dumps(label), 1)
            sent += 1
            time.sleep(0.01)

    for kill in range(kills):
        heard = listener.payloads("foveal/crash/status").count(b"online")
        camera = Running(folder / "output", "foveal", *line)
        try:
            if kill % 4 != 3:  # the rest die while they start, create tables or recover from the last crash
                camera.until(lambda: listener.payloads("foveal/crash/status").count(b"online") > heard)  # noqa: B023
            label_for(chance.uniform(0, 0.4))
        finally:
            camera.kill()
        replies = [reply for reply in listener.json("foveal/crash/reply") if reply["ok"]]
        acknowledged = {reply["label"] for reply in replies}
        assert "damaged" not in camera.stderr
        if kill % 2 or kill == kills - 1:  # else the next camera is the one to meet the crashed store
            with reading(state) as (database, labels):
                assert database.value("PRAGMA integrity_check") == "ok"
                lost |= acknowledged - labels.ledger.operations.keys()
    assert len({reply["request"] for reply in replies}) == len(acknowledged), "a label was applied twice"
    listener.close()
    return len(acknowledged), len(lost)
