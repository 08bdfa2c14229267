"""Real faces on a staged wall, through the real front ends."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.faces import Example
from foveal.engine.faces.attention import SWEEP_SECONDS
from foveal.engine.faces.stills import TILE
from foveal.engine.picture import Yuv
from foveal.engine.settings import Areas, FaceSettings
from tests.engine.faces.helpers import enrol, new_recogniser, stage

LEFT = ((0, 0), (320, 0), (320, 360), (0, 360))


def watch(recogniser, frames, fps=15, start=0):
    return [recogniser.watch(frame, start + index / fps) for index, frame in enumerate(frames)]


def walk(head, *others, steps=range(40, 440, 20)):
    return [stage(*others, (head, x, 100)) for x in steps]


def story(recogniser):
    return [(change.phase, change.face.id, change.face.person) for change in recogniser.changes()]


def test_a_visit_is_one_sighting_named_from_its_first_frame(front_end, heads):
    recogniser = new_recogniser(front_end)
    enrol(recogniser, "ada", heads[0])
    seen = watch(recogniser, walk(heads[0]) + [stage()] * 40)
    assert [[(face.id, face.person) for face in faces] for faces in seen[:20]] == [[("s0", "ada")]] * 20
    assert not any(seen[21:])
    assert story(recogniser) == [("new", "s0", "ada"), ("end", "s0", "ada")]
    assert len(recogniser.keepsake("s0").crop) < 32_000


def test_a_label_names_a_face_in_view_and_outlives_a_restart(front_end, heads):
    recogniser = new_recogniser(front_end)
    watch(recogniser, walk(heads[1]))
    keepsake = recogniser.keepsake("s0")
    example = Example("s0", keepsake.crop, keepsake.memo, "bob")
    recogniser.teach(example)
    assert story(recogniser) == [("new", "s0", None), ("update", "s0", "bob")]
    restarted = new_recogniser(front_end)
    assert restarted.teach(Example("old", keepsake.crop, keepsake.memo, "bob")) == keepsake.memo
    faces = restarted.watch(stage((heads[1], 50, 50), (heads[2], 400, 50)), 0)
    assert [face.person for face in sorted(faces, key=lambda face: face.box)] == ["bob", None]


@pytest.mark.parametrize(("fps", "step", "turn_back"), [(30, 6, False), (30, 6, True), (4, 45, False)])
def test_two_people_who_meet_do_not_swap_names(front_end, heads, fps, step, turn_back):
    recogniser = new_recogniser(front_end)
    enrol(recogniser, "ada", heads[0])
    enrol(recogniser, "bob", heads[3])
    for index, apart in enumerate(range(-180, 181, step)):
        offset = -abs(apart) if turn_back else apart
        places = {"ada": 260 + offset, "bob": 260 - offset}
        faces = recogniser.watch(
            stage((heads[0], places["ada"], 100), (heads[3], places["bob"], 100)), index / fps
        )
        for face in faces:
            off = {who: abs(face.box[0] + face.box[2] / 2 - x - 60) for who, x in places.items()}
            assert face.person is None or off[face.person] < min(off.values()) + 15
    assert {face.person for face in faces} == {"ada", "bob"}


def test_a_stranger_who_takes_somebody_s_place_does_not_take_their_name(neural, heads):
    recogniser = new_recogniser(neural)
    enrol(recogniser, "ada", heads[0])
    seen = watch(recogniser, [stage((heads[0], 200, 100))] * 20 + [stage((heads[4], 200, 100))] * 5)
    assert [[face.person for face in faces] for faces in seen] == [["ada"]] * 20 + [[None]] * 5


def test_somebody_briefly_hidden_is_the_same_sighting(neural, heads):
    frames = walk(heads[0])
    frames[6:14] = [stage()] * 8
    seen = watch(new_recogniser(neural), frames)
    assert seen[-1] and {face.id for faces in seen for face in faces} == {"s0"}


def test_not_a_face_silences_a_poster_but_not_its_subject(neural, heads, photos):
    recogniser, poster = new_recogniser(neural), (heads[0], 500, 20)
    watch(recogniser, [stage(poster)] * 2)
    memo = recogniser.teach(Example("s0", is_face=False))
    assert not any(watch(recogniser, [stage(poster)] * 5, start=1))
    assert story(recogniser) == [("new", "s0", None), ("end", "s0", None)]
    restarted = new_recogniser(neural)
    restarted.teach(Example("poster", None, memo, is_face=False))
    dusk = cv2.convertScaleAbs(stage(poster), alpha=0.6)
    assert restarted.watch(dusk, 0) == [] and restarted.add_still(dusk) == []
    in_person = cv2.GaussianBlur(cv2.resize(heads[0][:, ::-1], (44, 50)), (0, 0), 0.8)
    assert len(watch(restarted, [stage(poster, (in_person, 100, 100))] * 3, start=1)[-1]) == 1
    recogniser.teach(Example("s0"))
    assert recogniser.watch(stage(poster), 2)


def test_the_sweep_finds_somebody_who_never_moves(neural, heads):
    """They fade in too slowly for any probe to notice."""
    recogniser, there = new_recogniser(neural), stage((heads[0], 230, 180))
    frames = [cv2.addWeighted(there, share, stage(), 1 - share, 0) for share in np.linspace(0, 1, 120)]
    watch(recogniser, [*frames, *[there] * int(5 * SWEEP_SECONDS)], fps=5)
    assert [phase for phase, *_ in story(recogniser)] == ["new"]


def test_noise_and_a_change_of_exposure_start_no_search(neural):
    random = np.random.default_rng(0)
    scene = cv2.resize(random.uniform(40, 160, (9, 16, 3)), (640, 360))
    frames = [(scene * (1 + n / 100) + random.normal(0, 4, scene.shape)).astype(np.uint8) for n in range(40)]
    recogniser = new_recogniser(neural)
    recogniser.watch(frames[0], 0)
    neural.pixels = 0
    watch(recogniser, frames, fps=30)
    assert neural.pixels < 0.2 * 640 * 360


def test_a_face_that_keeps_still_is_not_embedded_again(neural, heads):
    neural.embeddings = 0
    seen = watch(new_recogniser(neural), [stage((heads[0], 200, 100))] * 100, fps=5)
    assert all(seen) and neural.embeddings <= 2


def test_a_large_frame_is_searched_in_tiles_for_faces_of_every_size(neural, heads):
    sizes = [
        (cv2.resize(heads[n], None, fx=f, fy=f), x, 60)
        for n, f, x in ((0, 0.4, 600), (1, 1.5, 80), (2, 6, 1100))
    ]
    neural.largest = 0
    assert len(new_recogniser(neural).watch(stage(*sizes, size=(1920, 1080)), 0)) == 3
    assert neural.largest <= (TILE + 1) ** 2


def test_zones_masks_and_least_size(neural, heads):
    recogniser = new_recogniser(neural, areas=Areas(zones={"porch": LEFT}))
    watch(recogniser, walk(heads[0]))
    assert [(c.phase, c.face.zones) for c in recogniser.changes()] == [("new", ("porch",)), ("update", ())]
    assert ("InZone", ("porch",), 1) in recogniser.snapshot().evidence["s0"]
    masked = watch(new_recogniser(neural, areas=Areas(masks=(LEFT,))), walk(heads[0]))
    assert not any(masked[:10]) and masked[-1]
    assert not any(watch(new_recogniser(neural, settings=FaceSettings(min_size=120)), walk(heads[0])))


def cues_seen(front_end, frame, **options):
    recogniser = new_recogniser(front_end)
    recogniser.watch(frame, 0, **options)
    return {(atom.predicate, *atom.args) for atom in recogniser.snapshot().evidence["s0"]} - {("Crowd",)}


def test_cues_and_the_infrared_night(neural, heads):
    frame = stage((np.full((130, 200, 3), (190, 60, 30)), 160, 225), (heads[0], 200, 75))
    shapes = [((250, 250, 20, 20), ["triangle"]), ((600, 20, 20, 20), ["square"])]
    assert cues_seen(neural, frame) == {("Wears", "Blue")}
    assert cues_seen(neural, frame, hour=7.5, beside=shapes) == {
        ("Wears", "Blue"),
        ("TimeOfDay", "06-09"),
        ("Beside", "triangle"),
    }
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    for night in (grey, np.dstack([grey] * 3), (grey[..., None] * (1, 0.8, 0.95)).astype(np.uint8)):
        assert cues_seen(neural, night) == set()


def test_a_camera_s_own_planes_give_the_same_answer(front_end, heads):
    recogniser = new_recogniser(front_end)
    enrol(recogniser, "ada", heads[0])
    planes = cv2.cvtColor(stage((heads[0], 200, 100)), cv2.COLOR_BGR2YUV_I420)
    planes.flags.writeable = False
    mirrored = Yuv(planes[:360, ::-1], *planes[360:].reshape(2, 180, 320)[..., ::-1])
    (face,) = recogniser.watch(mirrored, 0)
    assert face.person == "ada" and 320 < face.box[0] < 380


def test_a_new_frame_size_or_a_long_gap_ends_the_visit(classic, heads):
    recogniser = new_recogniser(classic)
    for time, size in ((0, (640, 360)), (0.1, (400, 300)), (600, (400, 300))):
        recogniser.watch(stage((heads[0], 200, 100), size=size), time)
    recogniser.end_all()
    assert [phase for phase, *_ in story(recogniser)] == ["new", "end"] * 3


@settings(max_examples=25)
@given(st.integers(1, 90), st.integers(1, 90), st.booleans())
def test_any_frame_however_small(classic, width, height, grey):
    frames = np.random.default_rng(0).integers(0, 256, (2, height, width, 3), np.uint8)
    recogniser = new_recogniser(classic)
    assert watch(recogniser, frames[..., 0] if grey else frames, fps=1) == [[], []]
    assert recogniser.add_still(frames[0]) == []


def test_bad_frames_and_times_are_refused(classic):
    recogniser = new_recogniser(classic)
    for frame, time in (
        (stage(), np.nan),
        (stage() / 255, 0),
        (stage()[:0], 0),
        (np.zeros((9, 9, 4), np.uint8), 0),
    ):
        with pytest.raises(FovealError):
            recogniser.watch(frame, time)


def test_a_tiny_window_shows_no_ghosts(neural):
    """OpenCV's detector reads stale memory when both sides are 32 pixels or fewer."""
    random = np.random.default_rng(0)
    for side in random.choice([31, 128, 200], 150):
        random.normal(0, 30, (8, random.integers(10, 9000))).astype(np.float32)
        assert neural.detect(stage(size=(side, side)), (0, side)) == []
