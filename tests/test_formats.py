"""Stores that each released format wrote open whole. Never rewrite those in formats/; add the next one.

They come from a camera and a hub on the generated portraits, less their caches. The hub's key guards nothing.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from foveal.device.sources.demo import portrait
from foveal.device.store.camera_store import CameraStore
from foveal.device.store.database import FORMAT_VERSION
from tests.support.commands import command, foveal, json_lines

FORMATS = Path(__file__).with_name("formats")
PEOPLE = ["Ada", "Zoë O'Neil"]

pytestmark = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def load(version, dump, store):
    with closing(sqlite3.connect(store)) as database:
        database.executescript((FORMATS / str(version) / dump).read_text(encoding="utf-8"))


def test_a_camera_keeps_its_people_bundle_and_events(version, tmp_path):
    shutil.copytree(FORMATS / str(version) / "updates", tmp_path / "state/updates")
    load(version, "camera.sql", tmp_path / "state/foveal.db")
    sign = cv2.fillPoly(
        np.full((200, 200, 3), 255, np.uint8), [np.array([[90, 30], [170, 160], [30, 150]])], (0, 0, 220)
    )
    for number, image in enumerate([*map(portrait, range(3)), sign]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
    done = foveal("look", tmp_path, "--json", "--front-end=classic", "--state", tmp_path / "state")
    records = json_lines(done.stdout)
    assert [face["name"] for record in records for face in record["faces"]] == [*PEOPLE, None]
    assert "danger" in records[-1]["concepts"]
    with closing(CameraStore(tmp_path / "state")) as store:
        assert [event["phase"] for event in store.outbox.after(0, 10)] == ["end"]
        assert len(store.labels.ledger.tombstones) == 1


def test_a_hub_keeps_its_people_concepts_and_rollouts(version, tmp_path):
    load(version, "hub.sql", tmp_path / "hub.db")

    def listed(what, key):
        return [
            row[key] for row in json_lines(command("foveal-hub", what, "--json", "--state", tmp_path).stdout)
        ]

    assert listed("people", "name") == PEOPLE
    assert listed("concepts", "name") == ["danger"]
    assert listed("rollouts", "state") == ["done"]
    assert listed("bundles", "number") == [1]
    assert listed("camera-groups", "cameras") == [["door"]]
    assert listed("key", "key")[0].startswith("7c801e3afd1031b8")
