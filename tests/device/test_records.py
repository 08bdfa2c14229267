"""Records and events are as they are declared, and every reader calls a shape the same."""

import msgspec
import numpy as np
import pytest

from foveal.device.assembly import open_camera
from foveal.device.camera import Part
from foveal.device.config import load_config
from foveal.device.labels.roster import Roster
from foveal.device.observation import Observation, engine_shapes, record_of
from foveal.device.protocol.records import (
    ADJECTIVES,
    EVENT_TYPES,
    NOUNS,
    Record,
    best_name,
    checked_event,
    shapes_of,
)
from foveal.device.wording import event_words, shape_words
from foveal.engine.logic import Theory, builtin_theory
from foveal.engine.shapes.values import Ellipse, Polygon, Shapes

BUILT_IN = builtin_theory().text
SQUARE = [(0, 0), (50, 0), (50, 50), (0, 50)]
HEPTAGON = [(40 * np.cos(turn), 40 * np.sin(turn)) for turn in np.arange(7) * 2 * np.pi / 7]


def seen(outline, theory=BUILT_IN):
    shapes = Shapes()
    shapes.add(outline if isinstance(outline, Ellipse) else Polygon(np.array(outline, float), colour="red"))
    [shape] = shapes_of(record_of(Observation(shapes, Theory.parse(theory).classify(shapes)), Roster(), 0))
    return shape


@pytest.mark.parametrize(
    ("outline", "name"),
    [
        (SQUARE, "square"),
        ([(0, 0), (90, 0), (90, 30), (0, 30)], "rectangle"),
        ([(0, 0), (90, 10), (60, 50), (10, 30)], "quadrilateral"),
        ([(0, 0), (60, 35), (0, 35)], "right_triangle"),
        (HEPTAGON, "7-sided shape"),
        (Ellipse((50, 50), (20, 20), 0), "circle"),
        (Ellipse((50, 50), (40, 20), 0), "ellipse"),
    ],
)
def test_the_most_specific_name_is_best_in_any_order_of_rules(outline, name):
    backwards = "\n".join(reversed(BUILT_IN.splitlines()))
    assert best_name(seen(outline)) == best_name(seen(outline, backwards)) == name


@pytest.mark.parametrize(
    ("theory", "name"),
    [
        (BUILT_IN + "tile(A) :- sides(A, 4).", "tile"),
        ("tile(A) :- sides(A, 4).\n" + BUILT_IN, "tile"),
        ("alarm(A) :- tile(A), colour(A, red).\ntile(A) :- square(A).\n" + BUILT_IN, "alarm"),
        ("alarm(A) :- has(A, red).\nhas(A, C) :- tile(A), colour(A, C).\ntile(A) :- sides(A, 4).", "alarm"),
    ],
)
def test_a_taught_name_comes_before_a_built_in_one_and_before_those_it_builds_on(theory, name):
    assert best_name(seen(SQUARE, theory)) == name


def test_every_built_in_concept_is_ranked():
    assert sorted(NOUNS + ADJECTIVES) == sorted(builtin_theory().concepts)


def test_the_terminal_leads_with_the_best_name():
    assert shape_words(seen(SQUARE)) == "red square (quadrilateral, regular, rectangle)"


def test_a_camera_gives_the_declared_keys_and_no_others(tmp_path):
    theory, records, events = tmp_path / "busy.pl", [], []
    theory.write_text(BUILT_IN + "busy :- shape(_).\n")

    class Listening(Part):
        def on_frame(self, frame, record):
            records.append(record)
            camera.stopping = {event["type"] for event in events} == set(EVENT_TYPES) or frame.time > 60

        def on_events(self, new):
            events.extend(new)

    settings = {"source": {"address": "demo"}, "faces": {"front_end": "classic"}, "theory": theory}
    with open_camera(load_config(None, tmp_path / "state", **settings)) as camera:
        camera.parts.append(Listening())
        camera.run()
    assert {event["type"] for event in events} == set(EVENT_TYPES)
    assert list(map(checked_event, events)) == events
    assert msgspec.convert(records, list[Record]) == records
    again = record_of(Observation(engine_shapes(shapes_of(records[-1]))), Roster(), 0)
    assert [shape | {"concepts": [], "inferred": {}} for shape in shapes_of(records[-1])] == [
        shape | {"inferred": {}} for shape in shapes_of(again)
    ]


@pytest.mark.parametrize("change", [{"type": "barcode"}, {"vertices": [[1, 2]]}, {"concepts": "square"}])
def test_an_event_of_another_makers_camera_is_not_taken_for_a_shape(change):
    event = {"type": "polygon", "phase": "new", **seen(SQUARE), "id": "1"}
    assert checked_event(event) == event and checked_event(event | change) is None


def test_another_makers_camera_may_leave_out_what_is_usual():
    whole = {"type": "polygon", "phase": "new", **seen(SQUARE), "id": "1"}
    least = {key: whole[key] for key in ("type", "phase", "id", "colour", "concepts", "vertices")}
    assert event_words(checked_event(least)) == event_words(whole)
