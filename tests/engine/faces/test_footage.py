"""Accuracy on real footage, at other rates and with other people enrolled than in the benchmarks."""

import itertools

import pytest

from foveal.engine.faces import Example
from foveal.engine.faces.looks import from_memo
from tests.engine.faces.helpers import new_recogniser
from tests.support.faces_sets import FaceSet, ever_named, everybody, frames_of, labelled, taught, watched


@pytest.mark.usefixtures("shared")
def test_a_crowded_doorway_at_six_frames_a_second(front_end):
    doorway = FaceSet("doorway")
    score = doorway.score(watched(doorway, taught(front_end, doorway.examples(front_end)[:5]), 5), 5, 5)
    assert max(score["wrong"], score["settled_wrong"]) <= 0.005
    assert score["right"] >= {"neural": 0.85, "classic": 0.05}[front_end.name]


@pytest.mark.usefixtures("shared")
def test_a_stranger_posed_and_lit_as_in_a_photo_is_not_named(classic):
    """The first man to come in passes the very spot where the last photo was taken."""
    doorway = FaceSet("doorway")
    boxes = {("p3", 315), ("p12", 437), ("p4", 288), ("p10", 436), ("p5", 356)}
    doorway.enrol = [
        {"file": row["file"], **face}
        for row in doorway.truth
        for face in row["faces"]
        if (face["person"], int(row["file"][-8:-4])) in boxes
    ]
    recogniser = taught(classic, doorway.examples(classic))
    doorway.truth = doorway.truth[180:230]
    score = doorway.score(watched(doorway, recogniser))
    assert len(doorway.enrol) == 5 and score["found"] > 0.5 and score["wrong"] == 0


@pytest.mark.parametrize(("mirrored", "people"), [(False, slice(1, 2)), (True, slice(None))])
def test_a_stranger_seen_from_behind_is_not_named(neural, shared, mirrored, people):
    frames = frames_of(shared / "data/faces/clips/one-by-one-person-detection.mp4", mirrored)
    named = ever_named(taught(neural, everybody(neural)[people]), itertools.islice(frames, 740, 790))
    assert named and not any(named)


@pytest.fixture(scope="module")
def stills(neural):
    poses, recogniser = FaceSet("poses"), new_recogniser(neural)
    return [recogniser.read_still(poses.image(row)) for row in poses.truth[::14]]


def test_a_photo_in_profile_does_not_name_strangers(neural, stills):
    poses = FaceSet("poses").other_choice(neural, 2)
    (photo,) = examples = poses.examples(neural)
    assert from_memo(neural, photo.memo).quality < 0.5
    assert poses.score(labelled(taught(neural, examples), stills), 14)["wrong"] == 0


def test_turned_heads_are_named_and_strangers_grouped(neural, stills):
    poses = FaceSet("poses")
    recogniser = taught(neural, poses.examples(neural))
    found = labelled(recogniser, stills)
    score = poses.score(found, 14)
    assert score["right"] >= 0.85 and score["wrong"] == 0
    groups = {}
    for row, faces in zip(poses.truth[::14], found, strict=True):
        for face in faces:
            groups.setdefault(recogniser.face(face["id"]).group, []).append(row["faces"][0]["person"])
    large = [people for people in groups.values() if len(people) > 2]
    assert len(large) >= 3 and all(len(set(people)) == 1 for people in large)


def test_a_hub_groups_the_crops_of_two_cameras(neural, shared):
    clip = shared / "data/faces/clips/head-pose-face-detection-female-and-male-preview.mp4"
    frames = [frame for frame, _ in frames_of(clip, mirrored=False)]
    hub, left_to_right = new_recogniser(neural), []
    for camera, part in enumerate((frames[:20], frames[30:])):
        recogniser = new_recogniser(neural)
        faces = [recogniser.watch(frame, index / 12) for index, frame in enumerate(part)][-1]
        for face in sorted(faces, key=lambda face: face.box):
            left_to_right.append(f"{camera}/{face.id}")
            hub.teach(Example(left_to_right[-1], recogniser.keepsake(face.id).crop))
    a, b, c, d = (hub.face(face).group for face in left_to_right)
    assert a == c != b == d
