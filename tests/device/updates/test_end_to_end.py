"""Updates as an operator makes them: the commands, a real hub and a real camera."""

import cv2
import msgspec
import numpy as np
import pytest

from foveal.device.store.database import Database
from foveal.device.store.location import STORE
from foveal.device.updates.bundle import Bundle, parcel_of
from foveal.device.updates.part import PATIENCE
from foveal.device.updates.storage import BundleStorage, UpdateStatus
from foveal.engine.faces import builtin_rules
from tests.support.commands import command, foveal, json_lines

WEDGE = "wedge(X) :- sides(X, 3).\n"
BOX = "box(X) :- sides(X, 4).\n"
# It passes its examples, which are black, and runs away on the camera's red triangle.
RUNAWAY = "hot(X) :- colour(X, red), up(0).\nup(N) :- M is N + 1, up(M).\n"
RED = (0, 0, 220)


def save_triangle(path, colour):
    image = np.full((120, 160, 3), 255, np.uint8)
    cv2.fillPoly(image, [np.array([(20, 100), (140, 95), (70, 15)])], colour, cv2.LINE_AA)
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), image)


class Site:
    def __init__(self, broker, start, folder):
        self.broker, self.start, self.folder = broker, start, folder
        self.frames, self.state = folder / "frames", folder / "camera"
        save_triangle(self.frames / "1.png", RED)
        hub = start("foveal-hub", "serve", "--broker", broker.url, "--port", 0, "--state", folder / "hub")
        hub.until(lambda: hub.stdout)

    def start_camera(self, *options, faces=False, **keys):
        pace = ("--loop", "--realtime", "--fps", 20, "--json", *(() if faces else ("--no-faces",)))
        where = ("--broker", self.broker.url, "--camera", "belt", "--state", self.state)
        self.camera = self.start("foveal", "run", self.frames, *pace, *where, *options, **keys)
        self.camera.until(lambda: any(row["online"] for row in self.hub("cameras")) and self.camera.stdout)

    def hub(self, *arguments, **options):
        done = command("foveal-hub", *arguments, "--json", "--state", self.folder / "hub", **options)
        return json_lines(done.stdout)

    def file(self, text):
        (path := self.folder / "given").write_text(text)
        return path

    def roll_out(self, theory, *options):
        """The rollout as it was last shown."""
        return self.hub("rollout", "--theory", self.file(theory), *options, check=False)[-1]

    def sees(self, concept):
        self.camera.until(lambda: concept in self.camera.records()[-1]["concepts"])

    def look(self, *options):
        done = foveal("look", self.frames, "--no-faces", "--json", "--state", self.state, *options)
        return json_lines(done.stdout)[0]["concepts"]


@pytest.fixture
def site(broker, start, tmp_path):
    return Site(broker, start, tmp_path)


def test_a_theory_is_swapped_in_kept_across_restarts_and_rolled_back(site):
    site.start_camera()
    assert site.roll_out(WEDGE, "--trial", 0, "--wait")["state"] == "done"
    site.sees("wedge")
    records = site.camera.records()
    assert [record["frame"] for record in records] == list(range(len(records)))
    assert len({record["polygons"][0]["id"] for record in records}) == 1
    assert site.hub("key")[0]["key"] in site.camera.stderr
    assert site.hub("cameras")[0]["bundle"] == 1
    assert site.look() == ["wedge"]
    assert site.look("--theory", site.file(BOX)) == []

    site.camera.kill()
    site.start_camera()
    assert site.camera.records()[0]["concepts"] == ["wedge"]
    site.hub("rollback")
    site.sees("triangle")
    site.camera.until(lambda: site.hub("rollouts")[0]["state"] == "rolled back")


def test_a_bundle_that_fails_on_real_frames_or_dies_on_trial_is_undone(site):
    site.start_camera()
    site.roll_out(WEDGE, "--trial", 0, "--wait")
    row = site.roll_out(RUNAWAY, "--wait")
    assert row["state"] == "halted" and "runaway" in row["reason"]
    site.sees("wedge")

    site.roll_out("pointed(X) :- sides(X, 3).", "--trial", 600)
    site.sees("pointed")
    assert site.camera.stop() == 0
    site.start_camera()
    assert site.camera.records()[0]["concepts"] == ["pointed"]
    site.camera.kill()
    site.start_camera()
    assert site.camera.records()[0]["concepts"] == ["wedge"]
    site.camera.until(lambda: "stopped without warning" in (site.hub("rollouts")[0]["reason"] or ""))


def test_face_models_and_rules_reach_a_camera_that_has_none(site, shared, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("FOVEAL_MODELS", str(site.frames))
        site.start_camera(faces=True)
    site.camera.until(lambda: site.hub("cameras")[0]["front_end"] == "classic")
    rules = site.file(builtin_rules().text)
    assert site.hub("rollout", "--face-models", "--rules", rules, "--trial", 0, "--wait")[-1]["done"] == 1
    site.camera.until(lambda: site.hub("cameras")[0]["front_end"] == "neural")


def test_a_bad_file_is_named(site):
    for option, text, cause in (
        ("--theory", "wedge(X) :- ", "given, line 1"),
        ("--rules", "1 Moon(b) => Label(b, p)", "given:1"),
        ("--settings", "[source]\naddress = 'demo'", "given: A bundle cannot set 'source'"),
    ):
        done = command("foveal-hub", "rollout", option, site.file(text), check=False)
        assert done.returncode == 1 and cause in done.stderr


def test_a_proven_theory_is_kept_through_a_hard_scene_but_not_for_ever(tmp_path):
    data = msgspec.json.encode(Bundle(1, 1, RUNAWAY + WEDGE))
    (state := tmp_path / "state").mkdir()
    with Database(state / STORE) as database:
        storage = BundleStorage(state, database)
        storage.append(parcel_of(data), data)
        storage.save(UpdateStatus(bundle=parcel_of(data)))
    colours = [RED] * 3 + [(220, 0, 0)] + [RED] * (PATIENCE + 1)
    for number, colour in enumerate(colours):
        save_triangle(tmp_path / "frames" / f"{number}.png", colour)
    done = foveal("run", tmp_path / "frames", "--no-faces", "--json", "--state", state)
    concepts = [record["concepts"][:1] for record in json_lines(done.stdout)]
    assert concepts == [[]] * 3 + [["wedge"]] + [[]] * PATIENCE + [["triangle"]]
