"""Turns a stream of records into the few events that matter: something came, changed or went."""

from collections.abc import Container, Iterator

from msgspec import Struct

from .protocol.records import (
    UNSTAMPED,
    Event,
    Phase,
    Record,
    ShapeEvent,
    ShapeRecord,
    is_polygon,
    scene_concepts,
    shapes_of,
)

STEADY_FRAMES = 3  # a change must last this long to be news


class _Known(Struct):
    latest: ShapeRecord
    announced: object
    differing: int = 0


class ShapeEvents:
    """Events of the types `polygon` and `ellipse`, and `concept` for what holds of the whole scene.

    A shape is news only while it is whole, so one that rides through on a belt comes and goes under its name.
    """

    def __init__(self) -> None:
        self._shapes: dict[str, _Known] = {}
        self._concepts: set[str] = set()
        self._doubts: dict[str, int] = {}

    def after(self, record: Record, present: Container[str]) -> Iterator[Event]:
        """`present` holds the shapes that the tracker is sure of, hidden for a moment or not."""
        for shape in shapes_of(record):
            if shape["id"] in present and not shape["cut"] and (phase := self._phase(shape)):
                yield _shape_event(shape, phase)
        for gone in [shape for shape in self._shapes if shape not in present]:
            yield _shape_event(self._shapes.pop(gone).latest, "end")

        changed = self._concepts.symmetric_difference(scene_concepts(record))
        self._doubts = {concept: self._doubts.get(concept, 0) + 1 for concept in sorted(changed)}
        for concept in [concept for concept, frames in self._doubts.items() if frames >= STEADY_FRAMES]:
            del self._doubts[concept]
            self._concepts ^= {concept}
            yield _concept_event(concept, "new" if concept in self._concepts else "end")

    def _phase(self, shape: ShapeRecord) -> Phase | None:
        watched = shape["concepts"], shape["colour"], shape["zones"]
        known = self._shapes.get(shape["id"])
        if known is None:
            self._shapes[shape["id"]] = _Known(shape, watched)
            return "new"
        known.latest = shape
        known.differing = 0 if watched == known.announced else known.differing + 1
        if known.differing < STEADY_FRAMES:
            return None
        known.announced, known.differing = watched, 0
        return "update"

    def end_all(self) -> list[Event]:
        events: list[Event] = [
            *(_shape_event(known.latest, "end") for known in self._shapes.values()),
            *(_concept_event(c, "end") for c in sorted(self._concepts)),
        ]
        self._shapes, self._concepts = {}, set()
        return events


def _shape_event(shape: ShapeRecord, phase: Phase) -> ShapeEvent:
    if is_polygon(shape):
        return {"type": "polygon", "phase": phase, **shape, **UNSTAMPED}
    return {"type": "ellipse", "phase": phase, **shape, **UNSTAMPED}


def _concept_event(concept: str, phase: Phase) -> Event:
    return {"type": "concept", "phase": phase, "id": concept, "concept": concept}
