"""The demo scene, through the real sampler and the real recogniser."""

import itertools
import time
from collections import Counter, defaultdict

import numpy as np
import pytest

from foveal.device.models import load_front_end
from foveal.device.sources.demo import CAST, Scene, portrait
from foveal.device.sources.demo.scene import ROUND_SECONDS
from foveal.engine.errors import FovealError
from foveal.engine.faces import Recogniser, keepsake_of
from foveal.engine.faces.frontend import iou
from foveal.engine.faces.values import Example
from foveal.engine.shapes import find_shapes
from tests.device.sources.helpers import next_frame, source_at

EVERYONE = range(len(CAST))


@pytest.fixture(scope="module", params=["classic", "neural"])
def front_end(request):
    if request.param == "neural":
        request.getfixturevalue("shared")
    return load_front_end(request.param)


def watch(recogniser, view, fps=3):
    """One round: each face found, with who it really is."""
    scene = Scene(view)
    for moment in np.arange(0, ROUND_SECONDS, 1 / fps):
        for face in recogniser.watch(scene.draw(moment), moment):
            yield from ((who, face) for who, box in scene.faces(moment).items() if iou(box, face.box) > 0.3)


def new_recogniser(front_end):
    return Recogniser(front_end, new_id=map(str, itertools.count()).__next__)


def teach(recogniser, face_id, keepsake, who):
    recogniser.teach(Example(face_id, keepsake.crop, None, str(who), frozenset(), True))


def test_it_is_live_paced_and_never_behind():
    with source_at("demo:2", size=(320, 240), fps=20) as source:
        frames, start = source.frames(), time.monotonic()
        assert [next_frame(frames) for _ in range(5)][-1].time <= time.monotonic() - start
        time.sleep(0.5)
        frame = next_frame(frames)
    assert source.live and frame.time >= 0.65
    assert np.array_equal(frame.picture, Scene(2, (320, 240)).draw(frame.time))


def test_another_view_is_refused():
    with pytest.raises(FovealError, match="demo:2"):
        source_at("demo:3")


@pytest.mark.parametrize("size", [(64, 64), (64, 900), (641, 479), (1920, 1080)])
def test_any_size_at_any_time(size):
    scene = Scene(1, size)
    frames = [scene.draw(moment) for moment in (0, 3.2, 1e7)]
    assert all(frame.shape == (size[1], size[0], 3) for frame in frames)
    assert not np.array_equal(*frames[:2])


@pytest.mark.parametrize("view", [1, 2])
def test_somebody_is_there_at_once_and_everybody_comes_and_goes(view):
    scene = Scene(view)
    present = [scene.faces(moment) for moment in np.arange(0, ROUND_SECONDS, 0.5)]
    assert present[0]
    assert all(8 < sum(who in faces for faces in present) < len(present) - 8 for who in EVERYONE)


@pytest.mark.parametrize("view", [1, 2])
def test_the_sampler_finds_the_shapes_on_the_belt(view):
    scene, sides, round_ones = Scene(view), Counter(), 0
    for moment in range(0, 45, 5):
        shapes = find_shapes(scene.draw(moment))
        sides.update(len(p.vertices) for p in shapes.polygons if p.vertices[:, 1].min() > 385 and not p.cut)
        round_ones += sum(ellipse.centre[1] > 385 for ellipse in shapes.ellipses)
    assert set(sides) == {3, 4, 5, 6, 8} and sides.total() >= 30 and round_ones >= 3


def test_one_label_names_a_visitor_on_both_views_and_nobody_else(front_end):
    first, second = new_recogniser(front_end), new_recogniser(front_end)
    seen = watch(first, 1)
    face = next(face for who, face in seen if who == 0 and first.keepsake(face.id))
    for recogniser in (first, second):
        teach(recogniser, face.id if recogniser is first else "elsewhere", first.keepsake(face.id), 0)
    for faces in (seen, watch(second, 2)):
        names, visits = defaultdict(Counter), set()
        for who, face in faces:
            names[who][face.person] += 1
            visits |= {face.id} if face.person else set()
        assert len(visits) >= 2 and names[0]["0"] >= 0.9 * names[0].total()
        assert all(set(names[who]) == {None} and names[who].total() >= 10 for who in EVERYONE[1:])


@pytest.mark.parametrize("known", EVERYONE)
def test_a_portrait_enrols_that_person_alone(front_end, known):
    recogniser = new_recogniser(front_end)
    teach(recogniser, "photo", keepsake_of(front_end, portrait(known), None), known)
    scene, names = Scene(1, (640, 360)), {}
    for moment in (5, 14.5, 20):
        for face_id in recogniser.add_still(scene.draw(moment)):
            box = recogniser.face(face_id).box
            names[face_id] = max(scene.faces(moment).items(), key=lambda item: iou(item[1], box))[0]
    assert {(who, recogniser.face(face_id).person) for face_id, who in names.items()} == {
        (who, str(who) if who == known else None) for who in EVERYONE
    }
