"""Enrolment, and the crops and memos that are stored."""

import contextlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foveal.device.sources.demo import portrait
from foveal.engine.errors import FovealError
from foveal.engine.faces import (
    Example,
    NeuralFrontEnd,
    NoFaceError,
    PoorFaceError,
    SeveralFacesError,
    keepsake_of,
)
from foveal.engine.faces.alignment import from_jpeg, to_jpeg
from foveal.engine.faces.looks import from_memo, to_memo
from tests.engine.faces.helpers import NoModels, World, enrol, new_recogniser, stage


def test_the_classic_front_end_needs_no_files(classic):
    recogniser = new_recogniser(classic)
    recogniser.teach(Example("photo", keepsake_of(classic, portrait(0)).crop, person="ada"))
    faces = [face for who in (0, 1) for face in recogniser.add_still(portrait(who, 260))]
    assert [recogniser.face(face).person for face in faces] == ["ada", None]


def test_a_photo_of_two_lists_boxes_that_then_work(front_end, heads):
    photo = stage((heads[0], 50, 50), (heads[1], 400, 120))
    with pytest.raises(SeveralFacesError, match=r"2 faces.*--box=\d+,\d+,\d+,\d+ or --box") as caught:
        keepsake_of(front_end, photo)
    assert len({keepsake_of(front_end, photo, box).crop for box in caught.value.boxes}) == 2
    with pytest.raises(SeveralFacesError):
        keepsake_of(front_end, photo, (0, 0, 640, 360))
    assert keepsake_of(front_end, photo, (-50, -50, 350, 400))


def test_a_photo_or_a_box_without_a_face(front_end, heads):
    with pytest.raises(NoFaceError):
        keepsake_of(front_end, stage())
    with pytest.raises(NoFaceError, match="200,60,100,100"):
        keepsake_of(front_end, stage((heads[0], 50, 50)), (200, 60, 100, 100))
    for box in ((700, 0, 50, 50), (10, 10, 0, 50), (90, 90, -50, -50)):
        with pytest.raises(FovealError, match="no part of the 640×360 photo"):
            keepsake_of(front_end, stage(), box)


@pytest.mark.parametrize(
    ("flaw", "spoil"),
    [
        ("small", lambda image: cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)),
        ("blurred", lambda image: cv2.GaussianBlur(image, (0, 0), 4)),
        ("dark", lambda image: image // 7),
    ],
)
def test_enrolling_a_poor_photo_says_why(neural, photos, flaw, spoil):
    with pytest.raises(PoorFaceError, match=f"too {flaw}"):
        keepsake_of(neural, spoil(photos[0][0]))


@pytest.mark.parametrize("size", [(92, 112), (3000, 3750)])
def test_a_tight_portrait_and_a_huge_one(front_end, heads, size):
    keepsake = keepsake_of(front_end, cv2.resize(heads[0][15:125, 15:105], size))
    assert len(keepsake.crop) < 32_000


def test_labels_survive_a_change_of_front_end(neural, classic, photos):
    for before, after in ((neural, classic), (classic, neural)):
        recogniser, keepsake = new_recogniser(after), keepsake_of(before, photos[0][0])
        assert recogniser.teach(Example("photo", keepsake.crop, keepsake.memo, "ada")) != keepsake.memo
        faces = [recogniser.add_still(image)[0] for image, _ in photos[:3]]
        assert [recogniser.face(face).person for face in faces] == ["ada", None, None]


@pytest.mark.parametrize("degrees", [-30, 20, 40])
def test_a_tilted_head_is_named_and_can_be_enrolled(front_end, photos, degrees):
    upright = [photos[n][0] for n in (2, 7)]
    tilt = cv2.getRotationMatrix2D((170, 144), degrees, 1)
    tilted = [cv2.warpAffine(image, tilt, (384, 288), borderMode=cv2.BORDER_REPLICATE) for image in upright]
    for enrolled, shown in ((upright, tilted), (tilted, upright)):
        recogniser = new_recogniser(front_end)
        enrol(recogniser, "ada", enrolled[0])
        faces = [recogniser.face(face) for image in shown for face in recogniser.add_still(image)]
        assert [face.person for face in faces] == ["ada", None] and faces[0].confidence > 0.999


def test_the_embedder_is_loaded_for_the_first_face_or_frame(shared, heads, tmp_path):
    (broken := tmp_path / "sface.onnx").write_bytes(b"<html>")
    recogniser = new_recogniser(NeuralFrontEnd(min((shared / "models").glob("*.onnx")), broken))
    assert recogniser.add_still(stage()) == []
    for work in (lambda: recogniser.add_still(heads[0]), lambda: recogniser.watch(stage(), 0)):
        with pytest.raises(FovealError, match="sface"):
            work()


def test_a_damaged_model_is_named(tmp_path):
    (path := tmp_path / "yunet.onnx").write_bytes(b"<html>")
    with pytest.raises(FovealError, match="yunet"):
        NeuralFrontEnd(path, path)


CROP = to_jpeg(np.random.default_rng(0).integers(0, 256, (160, 160, 3), np.uint8))
MEMO = to_memo(NoModels(), World().look("ada", zones=("porch",)))


@pytest.mark.parametrize(
    "crop",
    [b"GIF89a", CROP[:4000], CROP + bytes(300_000), to_jpeg(np.zeros((2000, 2000, 3), np.uint8))],
    ids=len,
)
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(FovealError, match="crop"):
        from_jpeg(crop)


def damaged(data, edits):
    data = bytearray(data)
    for place, value in edits:
        data[place % len(data)] = value
    return bytes(data)


@given(st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4))
def test_damage_gives_a_usable_value_or_a_refusal(edits):
    with contextlib.suppress(FovealError):
        assert from_jpeg(damaged(CROP, edits)).shape[2] == 3
    if look := from_memo(NoModels(), damaged(MEMO, edits)):
        world = World()
        world.enrol("ada")
        assert 0 <= world.recogniser.face(world.teach(look)).confidence <= 1
