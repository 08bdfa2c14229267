"""Shapes on video."""

import itertools

import numpy as np
import pytest

from foveal.engine.errors import FovealError
from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import ShapeTracker, find_shapes
from tests.support.shapes_scenes import Scene, corner_error, moving_shapes, regular

RED, BLUE = (30, 30, 220), (220, 70, 30)


def new_tracker(areas=None, **settings):
    return ShapeTracker(ShapeSettings(**settings), areas or Areas(), map(str, itertools.count()).__next__)


def play(tracker, script, frames):
    """The shapes, and the ids present, after each frame. `script` gives a frame's outlines and colours."""
    for index in range(frames):
        scene = Scene.plain(400, 300)
        for outline, colour in script(index):
            scene.paint(outline, colour)
        shapes = tracker.update(scene.photograph(0.7, 2, index), index / 30)
        yield [*shapes.polygons, *shapes.ellipses], tracker.present


def test_shapes_over_clutter_keep_their_ids_for_a_fraction_of_the_reads():
    tracker, ids, reads = new_tracker(), set(), []
    for index, (frame, truths) in enumerate(moving_shapes(640, 480, 40)):
        shapes = tracker.update(frame, index / 30)
        reads.append(shapes.reads)
        for number, truth in enumerate(truths):
            (match,) = (p for p in shapes.polygons if corner_error(truth, [p.vertices]) < 1)
            ids.add((number, match.id))
    assert len(ids) == 4
    assert np.mean(reads[1:]) < find_shapes(frame).reads / 2


@pytest.mark.parametrize("sides", [3, 6, 90])
@pytest.mark.parametrize("speed", [0.3, 4, 25])
def test_one_id_at_any_speed(sides, speed):
    def script(index):
        return [(regular(sides, (50 + speed * index, 150), 35, index / 20), RED)]

    for index, ((shape,), _) in enumerate(play(new_tracker(), script, 12)):
        centre = shape.centre if sides == 90 else shape.vertices.mean(0)
        assert shape.id == "0"
        assert centre == pytest.approx((50 + speed * index, 150), abs=0.7)


@pytest.mark.parametrize(("arrival", "y", "radius"), list(itertools.product((4, 5), (100, 108), (10, 40))))
def test_a_new_shape_is_confirmed_within_three_frames(arrival, y, radius):
    frames = list(
        play(new_tracker(), lambda i: [(regular(4, (200, y), radius, 0.6), RED)] * (i >= arrival), 9)
    )
    assert [len(present) for _, present in frames[:arrival]] == [0] * arrival
    assert all(present == {"0"} for _, present in frames[arrival + 2 :])


def test_a_hidden_shape_keeps_its_id_for_a_second_and_then_ends():
    def script(index):
        return [(regular(3, (60 + 3 * index, 150), 35), RED)] * (index < 10 or 25 <= index < 30)

    frames = list(play(new_tracker(), script, 65))
    assert [shape.id for shapes, _ in frames for shape in shapes] == ["0"] * 15
    assert [(key, len(list(run))) for key, run in itertools.groupby(present for _, present in frames)][
        1:
    ] == [
        ({"0"}, pytest.approx(59, abs=1)),
        (set(), pytest.approx(5, abs=1)),
    ]


def test_a_flash_of_one_frame_is_never_present():
    frames = play(new_tracker(), lambda i: [(regular(3, (200, 150), 50), RED)] * (i == 3), 10)
    assert not any(present for _, present in frames)


def test_shapes_that_cross_keep_their_ids():
    def script(index):
        return [(regular(4, (60 + 7 * index, 140), 40), RED), (regular(4, (340 - 7 * index, 160), 40), BLUE)]

    frames = list(play(new_tracker(), script, 40))
    assert {s.colour: s.id for s in frames[0][0]} == {s.colour: s.id for s in frames[-1][0]}
    assert len(frames[-1][0]) == 2


def test_a_shape_that_comes_into_the_frame_is_cut_and_then_whole():
    frames = list(play(new_tracker(), lambda i: [(regular(5, (5 + 4 * i, 150), 45, 0.2), RED)], 20))
    (first,), (last,) = frames[3][0], frames[-1][0]
    assert (first.cut, last.cut, len(last.vertices), last.id) == (True, False, 5, first.id)


def test_a_shape_replaced_in_place_is_seen_afresh():
    frames = list(play(new_tracker(), lambda i: [(regular(4 if i < 5 else 3, (200, 150), 60), RED)], 8))
    assert [len(shape.vertices) for shape in frames[-1][0]] == [3]


def test_zones_and_masks_follow_a_moving_shape():
    zone, mask = (((x, 0), (x + 100, 0), (x + 100, 300), (x, 300)) for x in (100, 250))
    tracker = new_tracker(Areas(zones={"gate": zone}, masks=(mask,)))
    frames = play(tracker, lambda i: [(regular(4, (55 + 10 * i, 150), 30), RED)], 26)
    seen = [key for key, _ in itertools.groupby([shape.zones for shape in shapes] for shapes, _ in frames)]
    assert seen == [[()], [("gate",)], [()], []]


def test_a_shape_at_the_smallest_size_does_not_flicker():
    frames = play(new_tracker(min_size=60), lambda i: [(regular(4, (200, 150), 30.5 - i % 2), RED)], 10)
    assert [len(shapes) for shapes, _ in frames] == [1] * 10


def test_a_time_that_is_no_number_is_refused():
    with pytest.raises(FovealError, match="not nan"):
        new_tracker().update(np.zeros((9, 9), np.uint8), float("nan"))


def test_the_frame_may_change_size():
    tracker = new_tracker()
    for time, (width, height) in enumerate([(400, 300), (120, 90), (640, 480)]):
        scene = Scene.plain(width, height)
        scene.paint(regular(3, (width / 2, height / 2), height / 3), RED)
        assert len(tracker.update(scene.photograph(), time).polygons) == 1
