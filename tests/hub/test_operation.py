"""`foveal-hub` and real cameras on a real Mosquitto, as an operator uses them."""

import json
import sqlite3
import subprocess
from contextlib import closing

import cv2
import numpy as np
import pytest

from foveal.device.sources.demo import portrait
from foveal.device.store.location import WriterLock
from tests.hub.rig import drawing, on_disk
from tests.support.commands import command, foveal, json_lines
from tests.support.mosquitto import Listener, eventually


@pytest.fixture
def hub(tmp_path):
    def run(*arguments, state="hub", **options):
        return command("foveal-hub", *arguments, "--state", tmp_path / state, **options)

    run.rows = lambda *arguments, **options: json_lines(run(*arguments, "--json", **options).stdout)
    return run


@pytest.fixture
def serve(start, broker, listener, tmp_path):
    started = []

    def launch():
        where = ("--broker", broker.url, "--state", tmp_path / "hub", "--port", 0)
        started.append(running := start("foveal-hub", "serve", *where, "--front-end", "classic"))
        running.until(lambda: listener.payloads("foveal/hub/status").count(b"online") >= len(started))
        return running

    return launch


@pytest.fixture
def visit(tmp_path):
    """Frames of a drawn visitor beside a triangle."""
    frame = np.full((320, 560, 3), 235, np.uint8)
    frame[:, :320] = portrait(0)
    cv2.fillPoly(frame, [np.array([[380, 220], [520, 215], [450, 90]])], (0, 0, 220), cv2.LINE_AA)
    (folder := tmp_path / "visit").mkdir()
    for number in range(15):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


def watching(name, folder, broker):
    return "--camera", name, "--broker", broker.url, "--state", folder / name, "--front-end", "classic"


def test_a_visitor_named_at_the_hub_is_known_at_another_camera_until_forgotten(
    hub, serve, start, broker, listener, visit, tmp_path
):
    serve()
    foveal("run", visit, *watching("door", tmp_path, broker))  # it ends once the hub has taken everything
    assert {(e["type"], e["phase"]) for e in hub.rows("events")} >= {("face", "new"), ("polygon", "end")}
    [group] = hub.rows("inbox", "--crops", tmp_path / "crops")
    assert len(list((tmp_path / "crops" / group["id"]).glob("*.jpg"))) == 1

    yard = start(
        "foveal",
        "run",
        visit,
        "--loop",
        "--realtime",
        "--fps",
        5,
        "--json",
        *watching("yard", tmp_path, broker),
    )
    [seen] = yard.until(lambda: yard.records() and yard.records()[-1]["faces"])
    hub("settle", group["id"], "--name", "Augusta O'Neil", "--leave-out", seen["id"])
    yard.until(lambda: [face["name"] for face in yard.records()[-1]["faces"]] == ["Augusta O'Neil"])
    eventually(lambda: hub.rows("people")[0]["last_seen"]["camera"] == "yard")
    eventually(lambda: len(hub.rows("people", "augusta o'neil")[0]["why"]) > 1)
    assert [(c["id"], c["online"], c["front_end"]) for c in hub.rows("cameras")] == [
        ("door", False, "classic"),
        ("yard", True, "classic"),
    ]

    [picture] = hub.rows("snapshot", "yard", "--out", tmp_path / "yard.jpg")
    assert cv2.imread(str(tmp_path / "yard.jpg")).shape == (320, 560, 3)
    hub("mark", "sign", picture["id"], picture["record"]["polygons"][0]["id"])
    assert "door is offline" in hub("snapshot", "door", check=False).stderr

    hub("forget", "augusta o’neil")
    eventually(lambda: b"Augusta" not in on_disk(tmp_path / "yard") + on_disk(tmp_path / "hub"))
    hub("cameras", "--remove", "door")
    eventually(lambda: b"" in listener.payloads("foveal/door/health"))  # the last that the hub clears
    with closing(Listener(broker.port)) as newcomer:
        eventually(lambda: newcomer.payloads("foveal/yard/health"))
        assert not any(b"Augusta" in payload or "door" in to for to, payload in newcomer.messages)


def test_a_camera_with_no_hub_sends_no_crop_and_holds_no_event(broker, listener, visit, tmp_path):
    foveal("run", visit, *watching("door", tmp_path, broker))
    assert eventually(lambda: listener.json("foveal/door/events"))
    assert not listener.payloads("foveal/door/sync")
    with closing(sqlite3.connect(tmp_path / "door" / "foveal.db")) as store:
        assert store.execute("SELECT count(*) FROM outbox").fetchone() == (0,)


def test_a_hub_is_backed_up_while_it_runs_and_restored(hub, serve, listener, tmp_path):
    cv2.imwrite(str(photo := tmp_path / "ada.png"), portrait(0))
    running, archive = serve(), tmp_path / "saved"
    hub("enrol", "Ada", photo, "--front-end", "classic")
    listener.client.publish("foveal/hub/label", json.dumps({"op": "rename", "name": "ada", "to": "Ada L"}))
    assert eventually(lambda: listener.json("foveal/hub/reply"))[0]["ok"]
    hub("backup", archive)
    assert archive.stat().st_mode & 0o777 == 0o600
    assert "Stop it first" in hub("restore", archive, check=False).stderr
    assert running.stop() == 0
    assert "--replace" in hub("restore", archive, check=False).stderr

    hub("restore", archive, state="new")
    assert [person["name"] for person in hub.rows("people", state="new")] == ["Ada L"]


def test_damage_is_looked_for_at_the_start_only_after_an_unclean_end(hub, serve, tmp_path):
    assert serve().stop() == 0
    store = tmp_path / "hub/hub.db"
    with closing(sqlite3.connect(store)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'bundles'")
    with store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    running = serve()
    assert "is damaged" in hub("bundles", check=False).stderr
    assert running.process.wait(60) == 1
    assert "a new store is started" in serve().stderr
    assert hub.rows("bundles") == []


def test_a_hub_waits_for_a_command_to_end_but_not_for_another_hub(hub, start, broker, listener, tmp_path):
    where = ("--broker", broker.url, "--port", 0)
    with WriterLock(tmp_path / "hub"):
        running = start("foveal-hub", "serve", *where, "--state", tmp_path / "hub")
        with pytest.raises(subprocess.TimeoutExpired):
            running.process.wait(2)
    running.until(lambda: listener.payloads("foveal/hub/status"))
    assert "is in use" in hub("serve", *where, check=False, timeout=50).stderr


def test_a_concept_is_learned_from_folders_with_no_hub_running(hub, tmp_path):
    for answer, kinds in {
        "yes": [(5, "red"), (5, "blue")],
        "no": [(4, "red"), (6, "blue"), (3, "red")],
    }.items():
        (tmp_path / answer).mkdir()
        for number, kind in enumerate(kinds * 3):
            (tmp_path / answer / f"{number}.png").write_bytes(drawing(*kind, turn=number / 7))
    [concept] = hub.rows("learn", "nut", "--yes", tmp_path / "yes", "--no", tmp_path / "no")
    assert (concept["state"], concept["accuracy"]) == ("learned", 1)
    (theory := tmp_path / "theory.pl").write_text(hub("concepts", "--theory").stdout)
    seen = foveal("look", tmp_path / "yes" / "0.png", "--theory", theory, "--no-faces", "--json")
    assert "nut" in json.loads(seen.stdout)["concepts"]


def test_a_label_crosses_from_a_neural_camera_to_a_classic_one(shared, serve, broker, visit, tmp_path):
    serve()
    cv2.imwrite(str(photo := tmp_path / "ada.png"), portrait(0))
    foveal("enrol", "Ada", photo, "--state", tmp_path / "door", "--front-end", "neural")
    for camera in ("door", "yard"):  # each syncs, and sees nothing
        foveal("run", photo, *watching(camera, tmp_path, broker), "--no-faces", "--no-shapes")
    seen = foveal("look", visit / "0.png", "--state", tmp_path / "yard", "--front-end", "classic", "--json")
    assert [face["name"] for face in json.loads(seen.stdout)["faces"]] == ["Ada"]
