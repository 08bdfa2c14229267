"""The `foveal` command, as users call it."""

import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest

from foveal.device.sources.demo import portrait
from foveal.device.store import location
from foveal.engine.errors import FovealError
from tests.support.commands import foveal, json_lines

TRIANGLE = [[40, 200], [260, 190], [150, 30]]


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)
    return path


@pytest.fixture
def photo(tmp_path):
    image = np.full((240, 480, 3), 245, np.uint8)
    cv2.fillPoly(image, [np.array(TRIANGLE)], (20, 20, 210), cv2.LINE_AA)
    cv2.circle(image, (370, 120), 60, (200, 60, 10), -1, cv2.LINE_AA)
    return save(tmp_path / "photos" / "parts.png", image)


@pytest.fixture
def faces(tmp_path):
    """The options for a new state, with the front end that needs no download."""
    return "--state", tmp_path / "state", "--front-end=classic"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_loads_neither_numpy_nor_opencv():
    for module in ("device", "hub"):
        script = (
            f"import sys; from foveal.{module}.cli import main\n"
            "for name in ['', *main.table]: main([*name.split(), '--help'], standalone_mode=False)\n"
            "assert not {'numpy', 'cv2'} & set(sys.modules)"
        )
        subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


def test_look_finds_and_names_shapes(photo):
    (record,) = json_lines(foveal("look", photo, "--json", "--no-faces").stdout)
    (triangle,), (disc,) = record["polygons"], record["ellipses"]
    assert (record["file"], triangle["colour"], disc["colour"]) == (str(photo), "red", "blue")
    assert "triangle" in set(triangle["concepts"]) & set(record["concepts"])
    assert np.allclose(sorted(triangle["vertices"]), sorted(TRIANGLE), atol=2.5)
    assert np.allclose([*disc["centre"], *disc["axes"]], [370, 120, 60, 60], atol=1.5)
    assert "red triangle" in foveal("look", photo, "--no-faces").stdout


def test_look_says_why_and_why_not(photo):
    assert "sides(" in foveal("look", photo, "--no-faces", "--why").stdout
    assert "hexagon" in foveal("look", photo, "--no-faces", "--why-not", "Hexagon").stdout
    assert "heptagram" in foveal("look", photo, "--no-faces", "--why-not", "heptagram", check=False).stderr


def test_look_draws_every_image_and_never_over_the_originals(photo, tmp_path):
    twin = save(tmp_path / "others" / photo.name, cv2.imread(str(photo)))
    foveal("look", photo, twin, "--no-faces", "--draw", tmp_path / "drawn")
    drawings = [cv2.imread(str(path)) for path in (tmp_path / "drawn").iterdir()]
    assert len(drawings) == 2
    assert all((drawing != cv2.imread(str(photo))).any() for drawing in drawings)
    assert foveal("look", photo, "--no-faces", "--draw", photo.parent, check=False).returncode == 1


def test_one_bad_file_is_reported_and_the_rest_are_seen(photo):
    (photo.parent / "broken.jpg").write_bytes(b"not a photo")
    for command in ("look", "run"):
        done = foveal(command, photo.parent, "--json", "--no-faces", check=False)
        assert [record["file"] for record in json_lines(done.stdout)] == [str(photo)]
        assert (done.returncode, done.stderr.count("\n"), done.stderr.count("broken.jpg")) == (1, 1, 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run nowhere.mp4", "nowhere.mp4"),
        ("run demo --camera a#b", "camera id"),
        ("run demo --fps nan", "fps"),
        ("run demo --broker localhost", "broker's URL"),
        ("run demo --config nowhere.toml", "nowhere.toml"),
        ("run demo --theory nowhere.pl", "nowhere.pl"),
        ("look nowhere.png --no-faces", "nowhere.png"),
        ("forget Nobody --state .", "Nobody is called Nobody"),
        ("forget Nobody --state mistyped", "no state in mistyped"),
        ("enrol Ada Lovelace ada.jpg", '"Ada Lovelace", put it in quotes'),
        ("why 1234", "No camera is running"),
    ],
)
def test_a_mistake_gets_one_line(line, cause, tmp_path):
    done = foveal(*line.split(), check=False, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_mistyped_command_is_given_the_nearest():
    assert "Did you mean 'enrol'?" in foveal("enroll", check=False).stderr


def test_a_shape_that_no_concept_names_is_given_its_sides(tmp_path):
    turns = np.linspace(0, 2 * np.pi, 7, endpoint=False)
    corners = np.int32(150 + 120 * np.column_stack([np.cos(turns), np.sin(turns)]))
    photo = save(tmp_path / "a.png", cv2.fillPoly(np.full((300, 300), 255, np.uint8), [corners], 0))
    assert "black 7-sided shape (regular)" in foveal("look", photo, "--no-faces").stdout


def test_enrolled_people_are_named_and_look_changes_nothing(tmp_path, faces):
    for number, name in enumerate(["Ada", "Zoë O'Neil"]):
        save(tmp_path / "people" / name / "1.png", portrait(number))
    foveal("enrol", tmp_path / "people", *faces)
    foveal("enrol", "ada", tmp_path / "people/Ada/1.png", *faces)
    people = json_lines(foveal("people", "--json", *faces[:2]).stdout)
    assert [(person["name"], person["faces"]) for person in people] == [("Ada", 1), ("Zoë O'Neil", 1)]

    visits = [save(tmp_path / "visits" / f"{number}.jpg", portrait(number, 280)) for number in range(3)]
    before = files_in(tmp_path / "state")
    records = json_lines(foveal("look", *visits, "--json", "--why", "--no-shapes", *faces).stdout)
    assert [face["name"] for record in records for face in record["faces"]] == ["Ada", "Zoë O'Neil", None]
    assert any("labelled face" in line for line in records[0]["why"])
    assert files_in(tmp_path / "state") == before


def test_enrolment_skips_a_photo_with_no_face_or_two(tmp_path, photo, faces):
    pair = save(tmp_path / "pair.png", np.hstack([portrait(0), portrait(1)]))
    done = foveal("enrol", "Ada", photo, pair, save(tmp_path / "ada.png", portrait(0)), *faces, check=False)
    none, two = done.stderr.splitlines()
    assert (done.returncode, done.stdout.split(",")[0]) == (1, "Enrolled Ada from 1 photo")
    assert "parts.png: no face" in none
    assert "pair.png: 2 faces" in two
    foveal("enrol", "Bo", pair, two.split()[-1], *faces)
    assert foveal("people", *faces[:2]).stdout.splitlines() == ["Ada  (1 face)", "Bo  (1 face)"]


def test_enrolment_mistakes_lose_nobody(tmp_path, faces):
    photo = save(tmp_path / "people/Ada/1.png", portrait(0))
    save(tmp_path / "people/loose.png", portrait(1))
    done = foveal("enrol", tmp_path / "people", *faces, check=False)
    assert (done.returncode, "loose.png" in done.stderr) == (1, True)
    assert "name first" in foveal("enrol", photo, photo, *faces, check=False).stderr
    assert "enrolled as Ada too" in foveal("enrol", "Bo", photo, *faces).stderr
    assert foveal("people", *faces[:2]).stdout.splitlines() == ["Ada  (1 face)", "Bo  (1 face)"]


def test_labels_survive_a_change_of_front_end(shared, tmp_path, faces):
    ada, stranger = (shared / f"data/faces/poses/enrol/{person}.jpg" for person in ("p1", "p2"))
    foveal("enrol", "Ada", ada, *faces)
    records = json_lines(foveal("look", ada, stranger, "--json", *faces[:2], "--front-end=neural").stdout)
    assert [face["name"] for record in records for face in record["faces"]] == ["Ada", None]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_demo_stops_cleanly_and_leaves_no_state(start, tmp_path, stop):
    (home := tmp_path / "home").mkdir()
    environment = {**os.environ, "XDG_DATA_HOME": str(home), "TMPDIR": str(home)}
    running = start("foveal", "run", "demo", "--front-end=classic", env=environment)
    running.until(lambda: "unknown face" in running.stdout and "triangle" in running.stdout)
    running.process.send_signal(stop)
    assert running.process.wait(30) == 0
    assert not list(home.iterdir())


def test_a_state_has_one_writer(start, tmp_path):
    as_a_service = {**os.environ, "STATE_DIRECTORY": str(tmp_path / "state")}
    running = start("foveal", "run", "demo", "--no-faces", env=as_a_service)
    running.until(lambda: running.stdout)
    assert "in use" in foveal("run", "demo", "--no-faces", "--state", tmp_path / "state", check=False).stderr


def test_a_camera_waits_for_a_short_command_that_holds_its_state(start, tmp_path):
    with location.WriterLock(tmp_path / "state"):
        running = start("foveal", "run", "demo", "--no-faces", "--state", tmp_path / "state")
        with pytest.raises(subprocess.TimeoutExpired):
            running.process.wait(2)
    running.until(lambda: running.stdout)


def test_the_services_state_is_used_or_the_sudo_line_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(location, "SERVICE_STATE", tmp_path)
    assert location.find_state(None) == tmp_path
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr(sys, "argv", ["/opt/bin/foveal", "enrol", "Ada L", "a.jpg"])
    with pytest.raises(FovealError, match=r"Run: sudo /opt/bin/foveal enrol 'Ada L' a\.jpg$"):
        location.find_state(None)


def test_marks_on_a_face_are_not_reported_as_shapes(tmp_path, faces):
    spotted = cv2.circle(portrait(0, 640).copy(), (320, 215), 14, (200, 0, 0), -1, cv2.LINE_AA)
    photo = save(tmp_path / "portrait.png", spotted)
    (alone,) = json_lines(foveal("look", photo, "--json", "--no-faces").stdout)
    (record,) = json_lines(foveal("look", photo, "--json", *faces).stdout)
    x, y, width, height = record["faces"][0]["box"]

    def in_face(found):
        small = [shape["centre"] for shape in found["ellipses"] if shape["axes"][0] < width / 4]
        return [(cx, cy) for cx, cy in small if x < cx < x + width and y < cy < y + height]

    assert in_face(alone)
    assert not in_face(record)


def test_a_colour_that_no_shape_has_is_refused_with_its_line(photo, tmp_path):
    (tmp_path / "dull.pl").write_text("\ndull(A) :- colour(A, gray).")
    refusal = foveal("look", photo, "--no-faces", "--theory", tmp_path / "dull.pl", check=False).stderr
    assert all(words in refusal for words in ("dull.pl", "2", "'gray'", "grey"))
